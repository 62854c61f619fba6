"""What a recipe is given, and what it gives back."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fewpair.common import distributed
from fewpair.common.types import FORWARD, DomainPair
from fewpair.ngram.language_model import LanguageModel
from fewpair.phrase_based.alignment.bitext import Links
from fewpair.scoring.overlap import METRICS, Metric, MetricName
from fewpair.scoring.system import System
from fewpair.text.policy import Policy
from fewpair.translation.record import Record
from fewpair.translation.training.data import Data
from fewpair.translation.training.metric_choice import Kind, MetricChoice, choose_metric, kind_of
from fewpair.translation.training.options import Options

if TYPE_CHECKING:
    from fewpair.phrase_based.mixing.mixture import Mixture

STAGE_SECONDS = 30  # With less of the budget left, no optional stage is begun.


@dataclass(frozen=True)
class Budget:
    """The wall time of a run. All processes go by the leader's clock, so that they take the same turns."""

    minutes: float | None = None
    started: float = field(default_factory=time.monotonic)
    reserved: float = 0.0
    """Seconds that are kept back for later stages."""

    def spent(self) -> float:
        return distributed.now() - self.started

    def left(self) -> float:
        return math.inf if self.minutes is None else 60 * self.minutes - self.spent() - self.reserved


@dataclass(frozen=True)
class Job:
    data: Data
    options: Options
    policy: Policy
    folder: Path | None = None
    """The claimed model folder, for checkpoints and logs. None in memory, and in all processes but one."""
    budget: Budget = field(default_factory=Budget)
    alignments: dict[int, Links] = field(default_factory=dict)
    """By the hash of what was aligned. All the jobs that are made from one share them."""

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.data)

    @cached_property
    def metric_choice(self) -> MetricChoice:
        if self.options.metric == "auto":
            return choose_metric(self.data, self.kind)
        return MetricChoice(self.options.metric, "it was asked for")

    @property
    def metric_name(self) -> MetricName:
        return self.metric_choice.name

    @property
    def metric(self) -> Metric:
        return METRICS[self.metric_name]

    def dev_score(self, system: System) -> float:
        """The selection criterion, from 0 to 1."""
        sources, references = zip(*self.data.dev, strict=True)
        return self.metric(system.best(sources), references)

    def reserving(self, seconds: float) -> "Job":
        """For a stage that must leave time for a later one."""
        return replace(self, budget=replace(self.budget, reserved=self.budget.reserved + seconds))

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
    mixture: "Mixture | None" = None


@dataclass(frozen=True)
class Outcome:
    directions: dict[DomainPair, Trained]
    """`FORWARD`, and any others that the method learns."""
    record: Record = field(default_factory=lambda: Record())
    policy: Policy | None = None
    """In place of the job's, if the recipe has found out that the text needs other handling."""

    @property
    def forward(self) -> Trained:
        return self.directions[FORWARD]

    def noting(self, *notes: str) -> "Outcome":
        """With more sentences for the summary."""
        return replace(self, record=self.record | {"notes": [*self.record.get("notes", ()), *notes]})


Recipe = Callable[[Job], Iterator[Outcome]]
"""Yields ever better outcomes. Each is saved at once."""
