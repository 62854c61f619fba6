"""Scores mappings between texts without references. They select a model, and never reach a loss."""

from collections.abc import Mapping, Sequence
from itertools import chain, permutations
from statistics import mean

import numpy as np

from fewpair.common.types import DomainPair
from fewpair.phrase_based.style.training import learn_style
from fewpair.text.profile import Profile
from fewpair.text.tokens.tokeniser import Unit
from fewpair.translation.methods.unpaired.fluency import Fluency
from fewpair.translation.training.back_translation import Translate
from fewpair.translation.training.job import Job
from fewpair.translation.training.monolingual import MonolingualCorpus

MAX_CHECKED, MAX_MODELLED = 200, 40_000  # Lines of each text.
WORTH_OF_A_COPY, MIN_GAP = 0.1, 0.05


class RoundTrip:
    """Copying makes a perfect round trip, and ignoring the input is perfectly fluent. Neither does both."""

    name = "round trip and fluency"

    def __init__(self, job: Job) -> None:
        self._metric = job.metric
        self._checks = [checks[:MAX_CHECKED] for _, checks in job.data.domains]
        self._fluencies = []
        for text, checks in job.data.domains:
            language = MonolingualCorpus.of(job, _sample(text), _unit(job, text))
            self._fluencies.append(Fluency.of(language.model, checks))

    def __call__(self, systems: Mapping[DomainPair, Translate], power: int = 0) -> float:
        """From 0 to 1: the round trip's metric, the share of the gap in fluency that is closed, and the
        outputs' fluency to that `power`, multiplied."""
        return mean(self._score(systems, source, target, power) for source, target in systems)

    def _score(self, systems: Mapping[DomainPair, Translate], source: int, target: int, power: int) -> float:
        texts, fluency = self._checks[source], self._fluencies[target]
        outputs = systems[source, target](texts)
        before, after = fluency.of_texts(texts), fluency.of_texts(outputs)
        closed = min(max((after - before) / max(1 - before, MIN_GAP), 0), 1)
        kept = self._metric(systems[target, source](outputs), texts)
        return (
            kept
            * (WORTH_OF_A_COPY + (1 - WORTH_OF_A_COPY) * closed)
            * float(np.clip(after, MIN_GAP, 1)) ** power
        )


class Restyling:
    """In a change of style a copy is already fluent, so a classifier of the styles judges the outputs."""

    name = "new style and content kept"

    def __init__(self, job: Job) -> None:
        self._metric = job.metric
        self._checks = [checks[:MAX_CHECKED] for _, checks in job.data.domains]
        samples = [_sample(text) for text, _ in job.data.domains]
        lines = list(chain(*samples))
        both = MonolingualCorpus.of(job, lines, _unit(job, lines))
        sides = [both.vocabulary.encode(list(map(both.tokeniser.forms, each))) for each in samples]
        self._styles = {
            (source, target): learn_style(both.tokeniser, both.vocabulary, sides[source], sides[target])
            for source, target in permutations(range(len(sides)), 2)
        }

    def __call__(self, systems: Mapping[DomainPair, Translate], power: int = 0) -> float:
        """From 0 to 1: the share of outputs in the new style, times their metric against the inputs."""
        scores = []
        for way, translate in systems.items():
            texts = self._checks[way[0]]
            outputs = translate(texts)
            scores.append(
                float(np.mean(self._styles[way].log_odds(outputs) > 0)) * self._metric(outputs, texts)
            )
        return mean(scores)


def _sample(text: Sequence[str]) -> Sequence[str]:
    return text[:: 1 + len(text) // MAX_MODELLED]


def _unit(job: Job, text: Sequence[str]) -> Unit:
    return "word" if job.options.unit != "char" and Profile.of(text).spaced else "char"
