"""Selects among systems without references, by the round trip and a language model."""

from collections.abc import Mapping
from statistics import mean

from fewpair.common.types import DomainPair
from fewpair.text.profile import Profile
from fewpair.translation.back_translation import Translate
from fewpair.translation.job import Job
from fewpair.translation.methods.unpaired.fluency import Fluency
from fewpair.translation.monolingual import MonolingualCorpus

MAX_CHECKED, MAX_MODELLED = 200, 40_000
WORTH_OF_A_COPY = 0.1
MIN_GAP = 0.05


class RoundTrip:
    """Copying makes a perfect round trip, and ignoring the input is perfectly fluent. Neither does both."""

    def __init__(self, job: Job) -> None:
        self._metric = job.metric
        self._checks = [checks[:MAX_CHECKED] for _, checks in job.data.domains]
        self._fluencies = []
        for text, checks in job.data.domains:
            unit = "word" if job.options.unit != "char" and Profile.of(text).spaced else "char"
            language = MonolingualCorpus.of(job, text[:: 1 + len(text) // MAX_MODELLED], unit)  # type: ignore[arg-type]
            self._fluencies.append(Fluency.of(language.model, checks))

    def __call__(self, systems: Mapping[DomainPair, Translate]) -> float:
        """From 0 to 1: the metric of the round trip, times the share of the gap in fluency that is closed."""
        return mean(self._score(systems, source, target) for source, target in systems)

    def _score(self, systems: Mapping[DomainPair, Translate], source: int, target: int) -> float:
        texts, fluency = self._checks[source], self._fluencies[target]
        outputs = systems[source, target](texts)
        before, after = fluency.of_texts(texts), fluency.of_texts(outputs)
        closed = min(max((after - before) / max(1 - before, MIN_GAP), 0), 1)
        kept = self._metric(systems[target, source](outputs), texts)
        return kept * (WORTH_OF_A_COPY + (1 - WORTH_OF_A_COPY) * closed)
