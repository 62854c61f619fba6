"""Weighs the members by the likelihood of held-out labels, which also calibrates their sum.

A handful of labels cannot choose between members, so the weights start from each member's preference and
move as far as the evidence takes them. With many labels that leads from generative to discriminative.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fewpair.classification.members import Validated, spread
from fewpair.classification.task import Task
from fewpair.common.compute import Floats

USUAL_TOTAL = 2.0
"""The sum of the weights, for scores with a spread of 1."""
TOTAL_DEVIATION, SHARE_DEVIATION, BIAS_DEVIATION = 1.0, 0.8, 0.2
"""Of the normal priors on the logs of that sum and of each member's share, and on each class's bias."""


class Stack(NamedTuple):
    weights: dict[str, float]
    bias: Floats
    shares: dict[str, float]
    """Each member's part in the decision."""
    logits: Floats
    """Of the held-out rows."""
    hits: Floats
    """For each held-out row, its importance if it is classified right, else 0."""

    @property
    def accuracy(self) -> float | None:
        return 100 * float(self.hits.mean()) if len(self.hits) else None


def is_clearly_worse(stack: Stack, other: Stack) -> bool:
    """By more than a standard error, on the same held-out rows."""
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
