"""The candidates that a recipe puts forward, and how they score on labels that they have not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewpair.classification.scorers.scorer import ClassScorer
from fewpair.classification.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import task as announce

VALIDATION_POOL = 8000  # Folds self-train on no more texts than this; the final model has them all.


class Member(NamedTuple):
    """`scale × scores + bias` stands for log p(x | y): it leaves the prior out."""

    scorer: ClassScorer
    bias: Floats
    scale: float = 1.0
    is_self_trained: bool = False
    preference: float = 1.0
    """Its relative weight before any held-out label is seen."""

    @classmethod
    def self_trained(
        cls, scorer: ClassScorer, pool_scores: Floats, bias: Floats, prior: Floats, preference: float = 1.0
    ) -> "Member":
        """Scaled by its spread over the pool, which is smaller in the folds than afterwards."""
        scale = 1 / spread(pool_scores + bias)
        return cls(scorer, scale * (bias - np.log(prior)), scale, True, preference)

    def scores(self, task: Task, rows: Ints) -> Floats:
        return self.scale * task.scores(self.scorer, rows) + self.bias


Members = dict[str, Member]
Learner = Callable[[Task, Ints, Ints], Members]
"""Learns from the given labelled and unlabelled rows."""


class Validated(NamedTuple):
    members: Members
    held_out: Ints
    scores: dict[str, Floats]
    """Each member's, for the held-out rows."""


def cross_validate(task: Task, learn: Learner) -> Validated:
    """Score each fold, and then learn from all the labels. A dev file takes the place of the folds."""
    if len(task.dev) or not len(task.splits[0].held_out):
        with announce("Training"):
            return validate(task, learn(task, task.labelled, task.unlabelled), task.dev)
    folds = []
    with announce(
        "Cross-validating " + ("with unlabelled text" if len(task.unlabelled) else "on labels alone"),
        len(task.splits) + 1,
    ) as advance:
        for split in task.splits:
            members = learn(task, split.train, task.unlabelled[:VALIDATION_POOL])
            folds.append(validate(task, members, split.held_out).scores)
            advance(1)
        members = learn(task, task.labelled, task.unlabelled)
    scores = {name: np.concatenate([fold[name] for fold in folds]) for name in members}
    return Validated(members, np.concatenate([split.held_out for split in task.splits]), scores)


def validate(task: Task, members: Members, held_out: Ints) -> Validated:
    return Validated(
        members, held_out, {name: member.scores(task, held_out) for name, member in members.items()}
    )


def spread(scores: Floats) -> float:
    """The usual distance of a class's score from the mean of its row."""
    return float(np.sqrt(scores.var(axis=1).mean())) + 1e-6 if len(scores) else 1.0
