"""What a recipe is given, and what it gives back."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fewpair.common import distributed
from fewpair.ngram.language_model import LanguageModel
from fewpair.scoring.overlap import METRICS, Metric, MetricName
from fewpair.scoring.system import System
from fewpair.text.policy import Policy, summarises
from fewpair.text.profile import Profile
from fewpair.translation.data import Data
from fewpair.translation.options import Options

RICH_MORPHOLOGY = 0.33  # The share of words seen once, above which whole words seldom match.


@dataclass(frozen=True)
class Job:
    data: Data
    options: Options
    policy: Policy
    folder: Path | None = None
    """The claimed model folder, for checkpoints and logs. None in memory, and in all processes but one."""
    started: float = field(default_factory=time.monotonic)

    @cached_property
    def metric_name(self) -> MetricName:
        if self.options.metric != "auto":
            return self.options.metric
        source, target = map(Profile.of, self.data.samples())
        if source.single_words or target.single_words:
            return "accuracy"
        if summarises(self.data.pairs):
            return "rouge"
        return "bleu" if target.spaced and target.novelty < RICH_MORPHOLOGY else "chrf"

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_name]

    def dev_score(self, system: System) -> float:
        """The selection criterion, from 0 to 1."""
        sources, references = zip(*self.data.dev, strict=True)
        return self.metric(system.best(sources), references)

    def seconds_left(self) -> float:
        minutes = self.options.minutes
        return math.inf if minutes is None else 60 * minutes - (distributed.now() - self.started)

    def resumes(self) -> bool:
        """The folder may then hold a better model than the counts, which must not take its place."""
        folder = self.folder if self.options.resume else None
        return distributed.from_leader(lambda: folder is not None and any(folder.glob("checkpoint*")))

    def swapped(self) -> "Job":
        return replace(self, data=self.data.swapped())

    def between(self, source: int, target: int) -> "Job":
        return replace(self, data=self.data.between(source, target))


@dataclass(frozen=True)
class Trained:
    """One direction."""

    system: System
    """Tuned on the dev pairs and never trained on them. Scores and confidence are measured with it."""
    refitted: System | None = None
    """The same weights on parts that also learned from the held-out pairs. If given, this one is kept."""
    source_model: LanguageModel | None = None
    """p(x), if the recipe has one at hand."""
    policy: Policy | None = None
    """If this direction handles text otherwise than the rest of the model."""


@dataclass(frozen=True)
class Outcome:
    forward: Trained
    backward: Trained | None = None
    record: dict[str, Any] = field(default_factory=dict)
    """JSON values for `inspect`. The summary prints `chosen`, and each sentence in the list `notes`.
    A recipe that trains networks sets `training`: its `steps`, `resumed_from_step` and `processes`."""
    policy: Policy | None = None
    """In place of the job's, if the recipe has found out that the text needs other handling."""
    others: dict[tuple[int, int], Trained] = field(default_factory=dict)
    """With over two domains, every further direction, by the numbers of its source and target."""

    @classmethod
    def of(cls, directions: dict[tuple[int, int], Trained], record: dict[str, Any]) -> "Outcome":
        others = dict(directions)
        return cls(others.pop((0, 1)), others.pop((1, 0)), record, others=others)

    @property
    def directions(self) -> dict[tuple[int, int], Trained]:
        return {(0, 1): self.forward} | ({(1, 0): self.backward} if self.backward else {}) | self.others


Recipe = Callable[[Job], Iterator[Outcome]]
"""Yields ever better outcomes. Each is saved at once."""
