"""Multinomial naive Bayes on TF-IDF weights, and EM over it (Nigam et al. 2000).

EM's first rounds spread the labels to related words. After that it slides towards the pool's own clusters,
which is good if the classes are those clusters, as topics often are, and bad if not, as with sentiment.
"""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from fewpair.classification.decision import match_prior, row_softmax
from fewpair.classification.training.stacking import fold_pools
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints, compiled

# Tuned constants, measured by `benchmarks.classify accuracy`.
SMOOTHING = 0.07
NEGLIGIBLE = 0.05
LABEL_WEIGHT = 3.0
"""A labelled text counts as this many unlabelled ones."""
SHARPNESS = 2.0
"""Rows of unit length hold less evidence than the counts that they stand for."""
EARLY, LATE = 2, 14
CLUSTERED = 0.6
"""The classes are taken for clusters if late EM makes at most this share of the errors of labels alone."""


class Round(NamedTuple):
    """Where self-training stands."""

    weights: Floats
    """[features, C]."""
    logits: Floats
    """The logits of the unlabelled texts, without the bias."""
    posteriors: Floats
    bias: Floats
    """The bias includes the prior."""


def naive_bayes_weights(task: Task, rows: Ints) -> Floats:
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
        posteriors, bias = match_prior(logits, prior, bias)
        yield Round(weights, logits, posteriors, bias)
        _recount(counts, counted, posteriors, *arrays)
        smoothed = _smoothed(counts)
        weights = _log_ratios(smoothed)
        logits = texts @ weights
        _leave_own_out(logits, counted, smoothed, _totals(smoothed), *arrays)
        if learn_prior:
            prior = row_softmax(logits + np.log(prior)).mean(axis=0) + 1 / len(pool)
            prior /= prior.sum()


def after(rounds: Iterator[Round], count: int) -> Round:
    """Go on for `count` more rounds."""
    return next(islice(rounds, count - 1, None))


def _labelled_counts(task: Task, rows: Ints) -> Floats:
    rows = np.concatenate([rows, task.hints])
    return np.asarray(task.matrix[rows].T @ (LABEL_WEIGHT * task.weights[rows, None] * task.targets(rows)))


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
    counts: Floats, counted: Floats, posteriors: Floats, bounds: Ints, columns: Ints, values: Floats
) -> None:
    """Bring `counts` from the posteriors in `counted` to `posteriors`. Soon, few texts still move."""
    for row in range(len(posteriors)):
        for label in range(posteriors.shape[1]):
            change = posteriors[row, label] - counted[row, label]
            if abs(change) > NEGLIGIBLE / posteriors.shape[1]:
                counted[row, label] += change
                for entry in range(bounds[row], bounds[row + 1]):
                    counts[columns[entry], label] += change * values[entry]


@compiled
def _leave_own_out(
    logits: Floats,
    posteriors: Floats,
    counts: Floats,
    totals: Floats,
    bounds: Ints,
    columns: Ints,
    values: Floats,
) -> None:
    """Score each text as if it had not been counted, or its rare words would only confirm the last guess."""
    for row in range(len(logits)):
        for label in range(logits.shape[1]):
            share = posteriors[row, label]
            if share < NEGLIGIBLE:
                continue
            change = length = 0.0
            for entry in range(bounds[row], bounds[row + 1]):
                own, count = share * values[entry], counts[columns[entry], label]
                # Padé's approximation of log(1 - own / count), which is several times faster.
                change -= values[entry] * own * (6 * count - own) / (count * (6 * count - 4 * own))
                length += values[entry]
            logits[row, label] += SHARPNESS * (change - length * np.log1p(-share * length / totals[label]))


class StoppedEm:
    """EM, for as many rounds as held-out labels advise."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._runs: dict[tuple[bytes, int], tuple[Round, Round]] = {}  # Validation asks for them again.

    def run(self, rows: Ints, pool: Ints) -> Round:
        is_late = self.classes_are_clusters
        if known := self._runs.pop((rows.tobytes(), len(pool)), None):
            early, late = known
            return late if is_late else early
        rounds = expectation_maximisation(self._task, rows, pool, self._task.prior)
        return after(rounds, 1 + (LATE if is_late else EARLY))

    def run_focused(self, rows: Ints, pool: Ints, weights: Floats) -> Round:
        """Start again, stressing the features that `weights` found telling, so other topics pull less."""
        focused = copy(self._task)
        focused.matrix = self._task.matrix.copy()
        focused.matrix.data *= np.sqrt(weights.std(axis=1))[focused.matrix.indices]
        normalize(focused.matrix, copy=False)
        return after(expectation_maximisation(focused, rows, pool, focused.prior), 1 + EARLY)

    @cached_property
    def classes_are_clusters(self) -> bool:
        """A few held-out labels cannot tell early EM from late, but they do show a gain this large."""
        task = self._task
        if task.options.new_classes:  # Such a class has to be found as a cluster, and that takes time.
            return True
        if task.options.multi_label:  # A text cannot lie in two clusters.
            return False
        errors = np.zeros(2)
        for (rows, held_out), (pool, _) in zip(task.splits, fold_pools(task), strict=True):
            rounds = expectation_maximisation(task, rows, pool, task.prior)
            first, early, late = next(rounds), after(rounds, EARLY), after(rounds, LATE - EARLY)
            self._runs[rows.tobytes(), len(pool)] = early, late
            for index, state in enumerate((first, late)):
                guesses = (task.matrix[held_out] @ state.weights + state.bias).argmax(axis=1)
                errors[index] += np.count_nonzero(guesses != task.classes[held_out])
        return bool(errors[1] <= CLUSTERED * errors[0])
