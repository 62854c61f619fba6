"""How common each class is among some texts, corrected for the classifier's errors on held-out labels.

If the labels are a random sample of the texts, the estimate is their share, moved by what the model sees in
the other texts (prediction-powered inference with cross-fitting; Angelopoulos et al. 2023):

    share = mean(y) + λ (mean over all texts of p - mean over the labelled texts of p)

Otherwise, and for groups, it assumes that a class's texts look the same everywhere (label shift), and finds
the mixture of classes that explains the mean probabilities: the probabilistic adjusted count.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.stats import mannwhitneyu, norm

from fewpair.classification.held_out import HeldOutPredictions
from fewpair.classification.record import Interval
from fewpair.classification.scores import wilson
from fewpair.classification.training.prior import looks_balanced
from fewpair.common.compute import Floats, Ints

# Tuned constants, measured by `benchmarks.survey shares`.
IMAGINED_ERRORS = 1.0
"""A sample may happen to lack the model's rarer errors, so this many are added to those that it shows."""
SIGNIFICANCE = 0.001
"""What it takes to conclude that two sets of texts differ."""
RESAMPLES = 400


@dataclass(frozen=True)
class Share:
    """A class's share of the texts and its 95% interval, from 0 to 1."""

    share: float
    low: float
    high: float


class Quantifier:
    """Estimates shares among the texts that have these `probabilities`, and among groups of them."""

    def __init__(self, held_out: HeldOutPredictions, probabilities: Floats, multi_label: bool) -> None:
        self._held_out, self._multi_label = held_out, multi_label
        self._probabilities = probabilities - held_out.drift  # As the folds' models would see them
        self._is_dev = not np.isin(held_out.keys, held_out.trained_keys).all()
        counts = held_out.truth.sum(axis=0) if self._is_dev else held_out.counts
        self.labels_look_balanced = not multi_label and looks_balanced(counts)
        of_training = held_out.pool if len(held_out.pool) else held_out.probabilities
        self.texts_differ = self._differ(self._probabilities, of_training)

    @property
    def takes_a_sample(self) -> bool:
        return not (self.labels_look_balanced or self.texts_differ)

    def labels_look_chosen(self, lengths: Ints) -> bool:
        """Whether the labelled texts differ from the others in length, or in their likely classes."""
        held_out = self._held_out
        if not len(held_out.pool):
            return bool(mannwhitneyu(held_out.lengths, lengths).pvalue < SIGNIFICANCE)
        is_tilted = not self.labels_look_balanced and self._differ(held_out.probabilities, held_out.pool)
        return is_tilted or bool(mannwhitneyu(held_out.lengths, held_out.pool_lengths).pvalue < SIGNIFICANCE)

    def overall(self) -> list[Share]:
        if not self.takes_a_sample:
            return self._by_label_shift(self._probabilities)
        shares, counts = self._from_sample()
        return [
            Share(share, *wilson(share, count)) for share, count in zip(shares.tolist(), counts, strict=True)
        ]

    def of_group(self, rows: list[int]) -> list[Share]:
        if len(rows) == len(self._probabilities):
            return self.overall()
        return self._by_label_shift(self._probabilities[rows])

    def _from_sample(self) -> tuple[Floats, Floats]:
        """Each share, and how many labels alone would be needed to know it as well."""
        truth, predicted = self._held_out.truth.astype(float), self._held_out.probabilities
        count, texts = len(truth), len(self._probabilities)
        y, p = truth - truth.mean(axis=0), predicted - predicted.mean(axis=0)
        slope = ((y * p).sum(axis=0) / ((p * p).sum(axis=0) + 1e-9)).clip(0, 1.5) * texts / (texts + count)
        shares = truth.mean(axis=0) + slope * (self._probabilities.mean(axis=0) - predicted.mean(axis=0))
        left = ((y - slope * p) ** 2).sum(axis=0) + slope**2 * (p * p).sum(axis=0) * count / texts
        worth = count * ((y * y).sum(axis=0) + IMAGINED_ERRORS) / (left + IMAGINED_ERRORS)
        rest, in_rest = (
            (0, 0.0)
            if self._is_dev
            else (len(self._held_out.trained_keys) - count, self._held_out.counts - truth.sum(axis=0))
        )
        shares = ((worth * shares + in_rest) / (worth + rest)).clip(0, 1)
        return shares if self._multi_label else shares / shares.sum(), worth + rest

    def _by_label_shift(self, probabilities: Floats) -> list[Share]:
        """The interval comes from resampling the held-out labels and the texts."""
        truth, predicted = self._held_out.truth.astype(float), self._held_out.probabilities
        random, mean = np.random.default_rng(0), probabilities.mean(axis=0)
        error = np.sqrt(self._probabilities.var(axis=0) / len(probabilities))
        shares = self._unmix(truth, predicted, np.ones(len(truth)), mean)
        resampled = [
            self._unmix(truth, predicted, random.exponential(size=len(truth)), random.normal(mean, error))
            for _ in range(RESAMPLES)
        ]
        lows, highs = np.quantile(resampled, [0.015, 0.985], axis=0)

        def widened(share: float, low: float, high: float, count: int) -> Interval:
            """No estimate is surer than the count of the texts, or than its class's few held-out labels."""
            floor, ceiling = wilson(share, len(probabilities))
            return (min(low, floor), max(high, ceiling)) if count > 1 else (0.0, 1.0)

        columns = shares.tolist(), lows.tolist(), highs.tolist(), truth.sum(axis=0).tolist()
        return [Share(row[0], *widened(*row)) for row in zip(*columns, strict=True)]

    def _unmix(self, truth: Floats, predicted: Floats, weights: Floats, mean: Floats) -> Floats:
        has = weights[:, None] * truth
        if self._multi_label:
            lacks = weights[:, None] - has
            hit, false = ((each * predicted).sum(axis=0) / (each.sum(axis=0) + 1e-9) for each in (has, lacks))
            return np.asarray(((mean - false) / np.maximum(hit - false, 1e-3)).clip(0, 1))
        # A class without held-out labels is taken to be recognised without error.
        by_class = (predicted.T @ has + 1e-6 * np.eye(len(mean))) / (has.sum(axis=0) + 1e-6)
        shares: Floats = nnls(np.vstack([by_class, np.ones(len(mean))]), [*mean, 1], maxiter=50 * len(mean))[
            0
        ]
        return np.asarray(shares / shares.sum())

    def _differ(self, ours: Floats, theirs: Floats) -> bool:
        """Whether two sets of texts have other mean probabilities, and not by a trifle."""
        gap, variance = np.abs(ours.mean(axis=0) - theirs.mean(axis=0)), theirs.var(axis=0)
        error = np.sqrt(variance / len(theirs) + variance / len(ours))
        trifle = np.sqrt(variance / len(self._held_out.truth))
        return bool((gap > np.maximum(norm.isf(SIGNIFICANCE / 2 / len(gap)) * error, trifle)).any())
