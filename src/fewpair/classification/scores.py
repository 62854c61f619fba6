"""Scores of predicted labels, and the record of training that holds them.

Scores run from 0 to 100, and have 95% intervals. Labels are flags of the shape [N, C].
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from fewpair.classification.decision import Flags
from fewpair.common.compute import Floats

Z = 1.959964
RESAMPLES = 300
Interval = tuple[float, float]


class ClassResult(TypedDict):
    texts: int
    predicted: int
    precision: float | None
    recall: float | None
    intervals: dict[str, Interval]


class HeldOut(TypedDict):
    """Scores on labels that were held out, with 95% intervals. They run from 0 to 100."""

    texts: int
    accuracy: float | None
    """With several labels a text, it is the mean overlap of the predicted and the true ones."""
    accuracy_without_unlabelled: NotRequired[float | None]
    macro_f1: NotRequired[float]
    micro_f1: NotRequired[float]
    intervals: NotRequired[dict[str, Interval]]
    commonest_class: NotRequired[dict[str, float]]
    """The scores of always guessing the commonest class."""
    classes: NotRequired[dict[str, ClassResult]]
    gain_from_doubling: NotRequired[float]
    """How much macro F1 a simple model gained from the second half of the labels."""


class Record(TypedDict):
    """How a classifier was trained. It is stored with the model, and `fewpair inspect` shows it."""

    method: str
    seed: int
    options: dict[str, Any]
    members: dict[str, float]
    """Each member's part in the decision."""
    prior: dict[str, float]
    labelled: int
    label_counts: NotRequired[dict[str, int]]
    """How many of the labelled texts have each class."""
    unlabelled: int
    held_out: HeldOut
    familiarity_reference: int
    never_predicted: NotRequired[list[str]]
    """The classes that no held-out or unlabelled text was given."""
    far_from_labels: NotRequired[list[str]]
    """The classes whose estimated share a random sample could hardly have missed so widely."""
    seconds: NotRequired[float]
    data: NotRequired[dict[str, Any]]
    """For each role, the name, size and fingerprint of each file."""
    label_values: NotRequired[dict[str, Any]]
    """The numbers that the labels stand for, if they were given as numbers."""
    label_order: NotRequired[list[str]]
    """The columns of the indicator matrix that gave the labels, if one did."""
    updates: NotRequired[list[dict[str, Any]]]


def wilson(share: float, count: float) -> Interval:
    """Wilson's interval, from 0 to 1, for a share of `count` texts. The count may be an effective one."""
    centre, margin = share * count + Z**2 / 2, Z * np.sqrt(max(count * share * (1 - share), 0) + Z**2 / 4)
    return float(max(centre - margin, 0) / (count + Z**2)), float(min((centre + margin) / (count + Z**2), 1))


def percent(interval: Interval) -> Interval:
    return 100 * interval[0], 100 * interval[1]


def f1_scores(truth: Flags, predicted: Flags, weights: Floats) -> dict[str, Any]:
    """Macro and micro F1, or those under each row of `weights`. A class that neither side has is skipped."""
    right, total = 2 * weights @ (truth & predicted), weights @ truth + weights @ predicted
    by_class = right / np.maximum(total, 1e-12)
    return {
        "macro_f1": (100 * by_class.sum(axis=-1) / np.maximum((total > 0).sum(axis=-1), 1)).tolist(),
        "micro_f1": (100 * right.sum(axis=-1) / np.maximum(total.sum(axis=-1), 1e-12)).tolist(),
    }


def f1_intervals(truth: Flags, predicted: Flags, weights: Floats) -> dict[str, Interval]:
    """By the Bayesian bootstrap, in which a rare class never drops out of a resample."""
    resampled = weights * np.random.default_rng(0).standard_exponential((RESAMPLES, len(weights)), np.float32)
    bounds = {
        name: np.quantile(each, [0.025, 0.975]).tolist()
        for name, each in f1_scores(truth, predicted, resampled).items()
    }
    flawless = 100 * wilson(1, len(weights))[0]  # A bootstrap cannot draw an error that it has not seen.
    return {name: (min(low, flawless), high) for name, (low, high) in bounds.items()}


def overlaps(truth: Flags, predicted: Flags) -> Floats:
    """Of each text's true and predicted labels, from 0 to 1. With one label a text, it is 1 if right."""
    either = (predicted | truth).sum(axis=1)
    return np.where(either, (predicted & truth).sum(axis=1) / np.maximum(either, 1), 1)


def held_out_scores(labels: Sequence[str], truth: Flags, predicted: Flags, weights: Floats) -> HeldOut:
    if not len(truth):
        return {"texts": 0, "accuracy": None}
    commonest = np.zeros_like(truth)
    commonest[:, (weights @ truth).argmax()] = True
    f1 = f1_scores(truth, predicted, weights)
    accuracy = float(np.average(overlaps(truth, predicted), weights=weights))
    interval = percent(wilson(accuracy, weights.sum() ** 2 / (weights @ weights)))
    return {
        "texts": len(truth),
        "accuracy": 100 * accuracy,
        "macro_f1": f1["macro_f1"],
        "micro_f1": f1["micro_f1"],
        "intervals": f1_intervals(truth, predicted, weights) | {"accuracy": interval},
        "commonest_class": f1_scores(truth, commonest, weights),
        "classes": dict(zip(labels, map(_class_result, truth.T, predicted.T, repeat(weights)), strict=True)),
    }


def _class_result(has: Flags, given: Flags, weights: Floats) -> ClassResult:
    """A precision or recall of no texts is None."""
    result: Any = {"texts": int(has.sum()), "predicted": int(given.sum()), "precision": None, "recall": None}
    intervals = {}
    for name, rows in ("precision", given), ("recall", has):
        if rows.any():
            share = float(weights[has & given].sum() / weights[rows].sum())
            result[name], intervals[name] = 100 * share, percent(wilson(share, int(rows.sum())))
    return cast(ClassResult, result | {"intervals": intervals})
