"""Stacking: cross-validates a method's members, and weighs them by the likelihood of held-out labels.

A handful of labels cannot choose between members, so the weights start from each member's preference and
move as far as the evidence takes them. With many labels that leads from generative to discriminative.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fewpair.classification.scorers import ClassScorer
from fewpair.classification.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.progress import task as announce

VALIDATION_POOL = 8000  # Folds self-train on no more texts than this; the final model has them all.
# Tuned constants, measured by `benchmarks.classify accuracy`.
USUAL_TOTAL = 2.0
"""The sum of the weights, for scores with a spread of 1."""
TOTAL_DEVIATION, SHARE_DEVIATION, BIAS_DEVIATION = 1.0, 0.8, 0.2
"""The widths of normal priors on the logs of that sum and of each member's share, and on the biases."""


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
    """Each member's scores of the held-out rows."""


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


class Stack(NamedTuple):
    weights: dict[str, float]
    bias: Floats
    shares: dict[str, float]
    """Each member's part in the decision."""
    logits: Floats
    """The logits of the held-out rows."""
    hits: Floats
    """For each held-out row, its importance if it is classified right, else 0."""

    @property
    def accuracy(self) -> float | None:
        return 100 * float(self.hits.mean()) if len(self.hits) else None


def is_clearly_worse(stack: Stack, other: Stack) -> bool:
    """Whether `stack` loses to `other` by more than a standard error, on the same held-out rows."""
    losses = other.hits - stack.hits
    return bool(losses.sum() > np.sqrt(losses @ losses))


def weigh(task: Task, validated: Validated) -> Stack:
    names = list(validated.members)
    if task.options.new_classes:  # Held-out labels lack those, and would favour members that never give them.
        names = [name for name in names if validated.members[name].is_self_trained] or names
    spreads = np.array([spread(validated.scores[name]) for name in names])
    scores = np.stack([validated.scores[name] for name in names], axis=2) / spreads  # [rows, C, members]
    scores -= scores.mean(axis=1, keepdims=True)
    truth = task.one_hot(validated.held_out)
    importance = truth @ (task.prior / np.maximum(truth.sum(axis=0), 1))  # Held-out classes may be too even.
    importance *= len(truth) / max(importance.sum(), 1e-12)
    preferences = np.log([validated.members[name].preference for name in names])
    centre = np.concatenate([[np.log(USUAL_TOTAL)], preferences, np.log(task.prior)])
    deviations = np.repeat(
        [TOTAL_DEVIATION, SHARE_DEVIATION, BIAS_DEVIATION], [1, len(names), task.class_count]
    )

    def unpack(point: Floats) -> tuple[float, Floats, Floats]:
        total, shares, bias = np.split(centre + deviations * point, [1, 1 + len(names)])
        return float(np.exp(total[0])), np.exp(log_softmax(shares)), bias

    def loss(point: Floats) -> tuple[float, Floats]:
        total, shares, bias = unpack(point)
        log_p = log_softmax(scores @ (total * shares) + bias, axis=1)
        errors = importance[:, None] * (np.exp(log_p) - truth)
        by_member = total * shares * np.tensordot(errors, scores)
        gradient = np.concatenate(
            [[by_member.sum()], by_member - shares * by_member.sum(), errors.sum(axis=0)]
        )
        return point @ point / 2 - importance @ (log_p * truth).sum(axis=1), point + deviations * gradient

    point = np.zeros(len(centre))
    if len(truth):
        point = minimize(loss, point, jac=True, method="L-BFGS-B", bounds=[(-15, 15)] * len(point)).x
    total, shares, bias = unpack(point)
    logits = scores @ (total * shares) + bias
    hits = importance * (logits.argmax(axis=1) == task.classes[validated.held_out])
    weights = dict(zip(names, (total * shares / spreads).tolist(), strict=True))
    return Stack(weights, bias, dict(zip(names, shares.tolist(), strict=True)), logits, hits)
