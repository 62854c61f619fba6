"""Multinomial naive Bayes on TF-IDF weights, and EM over it (Nigam et al. 2000)."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fewpair.classification.shares import share_out, softmax
from fewpair.classification.task import Task
from fewpair.common.compute import Floats, Ints, compiled

SMOOTHING = 0.07
NEGLIGIBLE = 0.05
LABEL_WEIGHT = 3.0
"""A labelled text counts as this many unlabelled ones."""
SHARPNESS = 2.0
"""Rows of unit length hold less evidence than the counts that they stand for."""


class Round(NamedTuple):
    """Where self-training stands."""

    weights: Floats
    """[features, C]."""
    logits: Floats
    """Of the unlabelled texts, without the bias."""
    shares: Floats
    bias: Floats
    """Includes the prior."""


def naive_bayes(task: Task, rows: Ints) -> Floats:
    return _log_ratios(_smoothed(_labelled_counts(task, rows)))


def expectation_maximisation(
    task: Task, rows: Ints, pool: Ints, prior: Floats, learn_prior: bool = False
) -> Iterator[Round]:
    """Endless rounds. Round 0 has learned from the labelled rows alone."""
    counts, texts = _labelled_counts(task, rows), task.matrix[pool]
    arrays = texts.indptr, texts.indices, texts.data
    weights = _log_ratios(_smoothed(counts))
    logits, bias = texts @ weights, None
    counted = np.zeros_like(logits)
    while True:
        shares, bias = share_out(logits, prior, bias)
        yield Round(weights, logits, shares, bias)
        _recount(counts, counted, shares, *arrays)
        smoothed = _smoothed(counts)
        weights = _log_ratios(smoothed)
        logits = texts @ weights
        _leave_own_out(logits, counted, smoothed, _totals(smoothed), *arrays)
        if learn_prior:
            prior = softmax(logits + np.log(prior)).mean(axis=0) + 1 / len(pool)
            prior /= prior.sum()


def after(rounds: Iterator[Round], count: int) -> Round:
    """Go on for `count` more rounds."""
    return next(islice(rounds, count - 1, None))


def _labelled_counts(task: Task, rows: Ints) -> Floats:
    rows = np.concatenate([rows, task.hints])
    return np.asarray(task.matrix[rows].T @ (LABEL_WEIGHT * task.one_hot(rows)))


def _totals(counts: Floats) -> Floats:
    return np.asarray(np.ones(len(counts), np.float32) @ counts)


def _smoothed(counts: Floats) -> Floats:
    """In proportion to each class's size, or every rare word would speak for the large classes."""
    totals = _totals(counts) + 1
    return np.asarray(counts + SMOOTHING * totals / totals.mean())


def _log_ratios(counts: Floats) -> Floats:
    """log p(feature | class), less a constant that keeps the sums small."""
    return SHARPNESS * np.log(counts * (len(counts) / _totals(counts)))


@compiled
def _recount(
    counts: Floats, counted: Floats, shares: Floats, bounds: Ints, columns: Ints, values: Floats
) -> None:
    """Bring `counts` from the shares in `counted` to `shares`. After a few rounds, few texts still move."""
    for row in range(len(shares)):
        for label in range(shares.shape[1]):
            change = shares[row, label] - counted[row, label]
            if abs(change) > NEGLIGIBLE / shares.shape[1]:
                counted[row, label] += change
                for entry in range(bounds[row], bounds[row + 1]):
                    counts[columns[entry], label] += change * values[entry]


@compiled
def _leave_own_out(
    logits: Floats,
    shares: Floats,
    counts: Floats,
    totals: Floats,
    bounds: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Score each text as if it had not been counted, or its rare words would only confirm the last guess."""
    for row in range(len(logits)):
        for label in range(logits.shape[1]):
            share = shares[row, label]
            if share < NEGLIGIBLE:
                continue
            change = length = 0.0
            for entry in range(bounds[row], bounds[row + 1]):
                own, count = share * values[entry], counts[columns[entry], label]
                # Padé's approximation of log(1 - own / count), which is several times faster.
                change -= values[entry] * own * (6 * count - own) / (count * (6 * count - 4 * own))
                length += values[entry]
            logits[row, label] += SHARPNESS * (change - length * np.log1p(-share * length / totals[label]))
