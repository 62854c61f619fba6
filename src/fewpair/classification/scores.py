"""Scores of predicted labels, from 0 to 100, with 95% intervals. Labels are flags of the shape [N, C]."""

from collections.abc import Sequence

import numpy as np

from fewpair.classification.decision import Flags
from fewpair.classification.record import ClassResult, Interval
from fewpair.common.compute import Floats

Z = 1.959964
RESAMPLES = 300


def wilson(share: float, count: float) -> Interval:
    """Wilson's interval, from 0 to 1, for a share of `count` texts. The count may be an effective one."""
    centre, margin = share * count + Z**2 / 2, Z * np.sqrt(max(count * share * (1 - share), 0) + Z**2 / 4)
    return float(max(centre - margin, 0) / (count + Z**2)), float(min((centre + margin) / (count + Z**2), 1))


def percent(interval: Interval) -> Interval:
    return 100 * interval[0], 100 * interval[1]


def f1_scores(truth: Flags, predicted: Flags, weights: Floats) -> dict[str, Floats]:
    """Macro and micro F1 under each row of `weights`, [R, N]. A class that neither side has is skipped."""
    right, total = 2 * weights @ (truth & predicted), weights @ truth + weights @ predicted
    by_class = right / np.maximum(total, 1e-12)
    return {
        "macro_f1": 100 * by_class.sum(axis=1) / np.maximum((total > 0).sum(axis=1), 1),
        "micro_f1": 100 * right.sum(axis=1) / np.maximum(total.sum(axis=1), 1e-12),
    }


def f1_intervals(truth: Flags, predicted: Flags, weights: Floats) -> dict[str, Interval]:
    """By the Bayesian bootstrap, in which a rare class never drops out of a resample."""
    resampled = weights * np.random.default_rng(0).standard_exponential((RESAMPLES, len(weights)), np.float32)
    return {
        name: (float(np.quantile(values, 0.025)), float(np.quantile(values, 0.975)))
        for name, values in f1_scores(truth, predicted, resampled).items()
    }


def class_results(
    labels: Sequence[str], truth: Flags, predicted: Flags, weights: Floats
) -> dict[str, ClassResult]:
    """A precision or recall of no texts is None."""
    results = {}
    for label, has, given in zip(labels, truth.T, predicted.T, strict=True):
        shares: dict[str, float] = {}
        intervals = {}
        for name, rows in (("precision", given), ("recall", has)):
            if rows.any():
                share = float(weights[has & given].sum() / weights[rows].sum())
                shares[name], intervals[name] = 100 * share, percent(wilson(share, int(rows.sum())))
        results[label] = ClassResult(
            texts=int(has.sum()),
            predicted=int(given.sum()),
            precision=shares.get("precision"),
            recall=shares.get("recall"),
            intervals=intervals,
        )
    return results
