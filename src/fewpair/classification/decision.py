"""From a classifier's probabilities to its labels.

With few labels, the likeliest class is seldom a rare one, however well the texts are ranked. So where the
classes are known to be uneven, the rule gives each class about its share of the texts.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

from fewpair.common.compute import Floats, Ints

Flags = NDArray[np.bool_]

# Tuned constants, measured by `benchmarks.survey samples`.
SOFTNESS = 0.3
"""Shares are matched at this temperature, relative to the scores' spread. Zero would match them exactly."""
MATCHING_STEPS = 60


@dataclass(eq=False)
class DecisionRule:
    offsets: Floats | None = None
    """What is added to each class's log-probability before the highest is chosen."""
    threshold: float | None = None
    """In a multi-label model, the probability from which a text gets a label."""
    allows_none: bool = False
    """Whether a multi-label model may give a text no label at all."""

    @property
    def multi_label(self) -> bool:
        return self.threshold is not None

    @classmethod
    def matching(cls, logits: Floats, prior: Floats) -> "DecisionRule":
        """The rule under which these texts fall into the classes as `prior` says, by Sinkhorn's scaling."""
        means = logits.mean(axis=0)
        temperature = SOFTNESS * float(np.sqrt((logits - means).var(axis=1).mean())) + 1e-6
        offsets = -means
        for _ in range(MATCHING_STEPS):
            shares = softmax((logits + offsets) / temperature, axis=1).mean(axis=0)
            offsets += temperature * np.log(prior / (shares + 1e-9))
        return cls(offsets - offsets.mean())

    @classmethod
    def for_f1(cls, probabilities: Floats, truth: Floats, allows_none: bool) -> "DecisionRule":
        """For calibrated probabilities, the best threshold is half the best F1 (Lipton et al. 2014)."""
        rule = cls(threshold=0.5, allows_none=allows_none)
        for _ in range(3 if truth.any() else 0):
            chosen = rule.choose(probabilities)
            rule.threshold = max(float((chosen * truth).sum() / (chosen.sum() + truth.sum())), 0.1)
        return rule

    def resized(self, label_count: int) -> "DecisionRule":
        """For a model that has lost its last labels, or gained some."""
        offsets = None if self.offsets is None else np.pad(self.offsets, (0, label_count))[:label_count]
        return replace(self, offsets=offsets)

    def probabilities(self, logits: Floats) -> Floats:
        return np.asarray(expit(logits) if self.multi_label else softmax(logits, axis=1))

    def best(self, probabilities: Floats) -> Ints:
        scores = probabilities if self.offsets is None else probabilities * np.exp(self.offsets)
        return np.asarray(scores.argmax(axis=1))

    def choose(self, probabilities: Floats) -> Flags:
        """[N, C]: whether each text gets each label."""
        is_best: Flags = np.equal.outer(self.best(probabilities), np.arange(probabilities.shape[1]))
        if self.threshold is None:
            return is_best
        return (probabilities >= self.threshold) | (is_best & (not self.allows_none))

    def leading(self, reported: Floats) -> Flags:
        """As `choose`, for probabilities that `reported` has given."""
        return replace(self, offsets=None).choose(reported)

    def reported(self, probabilities: Floats) -> Floats:
        """The nearest probabilities in which the chosen class leads: it draws level with those above it."""
        if self.offsets is None:
            return probabilities
        is_best = self.choose(probabilities)
        own = probabilities[is_best][:, None]
        others = -np.sort(-np.where(is_best, 0, probabilities), axis=1)
        pooled = (own + others.cumsum(axis=1)) / np.arange(2, others.shape[1] + 2)
        level: Floats = np.maximum(own, pooled.max(axis=1, keepdims=True))
        return np.where(is_best, level, np.minimum(probabilities, level * (1 - 1e-9)))


def cross_entropy(logits: Floats, truth: Floats, multi_label: bool) -> tuple[Floats, Floats]:
    """Each row's loss, and its gradient with respect to the logits."""
    if multi_label:
        return (np.logaddexp(0, logits) - truth * logits).sum(axis=1), expit(logits) - truth
    log_p = log_softmax(logits, axis=1)
    return -(log_p * truth).sum(axis=1), np.exp(log_p) - truth
