"""From a classifier's probabilities to its labels.

With few labels, the likeliest class is seldom a rare one, however well the texts are ranked. So where the
classes are known to be uneven, the rule gives each class about its share of the texts.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_softmax, softmax

from fewpair.common.compute import Floats, Ints, compiled

Flags = NDArray[np.bool_]

# Tuned constants, measured by `benchmarks.survey samples`.
SOFTNESS = 0.3
"""Shares are matched at this temperature, relative to the scores' spread. Zero would match them exactly."""
SINKHORN_STEPS = 10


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
        """The rule under which these texts fall into the classes as `prior` says."""
        temperature = SOFTNESS * float(np.sqrt((logits - logits.mean(axis=0)).var(axis=1).mean())) + 1e-6
        return cls(temperature * match_prior(logits / temperature, prior, steps=6 * SINKHORN_STEPS)[1])

    @classmethod
    def for_f1(cls, probabilities: Floats, truth: Flags, allows_none: bool) -> "DecisionRule":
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


def match_prior(
    logits: Floats, prior: Floats, bias: Floats | None = None, steps: int = SINKHORN_STEPS
) -> tuple[Floats, Floats]:
    """softmax(logits + bias), with the bias that brings its mean row to `prior`, by Sinkhorn's scaling."""
    start = np.log(prior) - logits.mean(axis=0) if bias is None else bias
    posteriors = row_softmax((logits + start).astype(np.float32)) + np.float32(1e-20)
    target = (prior * len(logits)).astype(np.float32)
    scale: Floats = np.ones_like(target)
    for _ in range(steps):
        scale = target / ((1 / (posteriors @ scale)) @ posteriors)
        scale /= scale.max()
    posteriors *= scale
    posteriors /= (posteriors @ np.ones_like(scale))[:, None]
    found = start + np.log(scale)
    return posteriors, found - found.mean()


@compiled
def row_softmax(logits: Floats) -> Floats:
    """SciPy's softmax is slow, because NumPy's reductions are, over rows of a few classes."""
    result = np.empty_like(logits)
    for row in range(len(logits)):
        top, total = logits[row].max(), 0.0
        for column in range(logits.shape[1]):
            result[row, column] = np.exp(logits[row, column] - top)
            total += result[row, column]
        for column in range(logits.shape[1]):
            result[row, column] /= total
    return result


def cross_entropy(logits: Floats, truth: Floats, multi_label: bool) -> tuple[Floats, Floats]:
    """Each row's loss, and its gradient with respect to the logits."""
    if multi_label:
        return (np.logaddexp(0, logits) - truth * logits).sum(axis=1), expit(logits) - truth
    log_p = log_softmax(logits, axis=1)
    return -(log_p * truth).sum(axis=1), np.exp(log_p) - truth
