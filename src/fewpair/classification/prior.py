"""Learns how common each class is. Labels are often collected evenly from classes that are far from even."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import chi2

from fewpair.classification.methods.bayes import after, expectation_maximisation
from fewpair.classification.methods.self_training import match_prior, row_softmax
from fewpair.classification.task import Task
from fewpair.common.compute import Floats, Ints

# Tuned constants, measured by `benchmarks.classify uneven`.
POOL = 4000
SIGNIFICANCE = 0.1
POOL_WORTH = 5
"""EM's own estimate counts as this many labelled texts a class."""


class _Estimate(NamedTuple):
    prior: Floats
    is_significant: bool


def learn_prior(task: Task) -> Floats:
    """The labels' own frequencies, nudged by EM, unless held-out labels show that the pool's are others."""
    counts = np.bincount(task.classes[task.labelled], minlength=task.class_count).astype(float)
    counts[counts == 0] = counts[counts > 0].mean()  # A class without examples is taken to be average.
    usual: Floats = counts / counts.sum()
    if not len(task.unlabelled):
        return usual
    # Held-out labels cannot speak for a class that has none.
    is_testable = len(task.splits[0].held_out) and not task.options.new_classes
    if is_testable and (estimate := _case_control(task, usual, usual)).is_significant:
        return _case_control(task, estimate.prior, usual).prior
    rounds = expectation_maximisation(
        task, task.labelled, task.unlabelled[: 3 * POOL], usual, learn_prior=True
    )
    counts += POOL_WORTH * task.class_count * after(rounds, 5).posteriors.mean(axis=0)
    return np.asarray(counts / counts.sum())


def _case_control(task: Task, guess: Floats, usual: Floats) -> _Estimate:
    """The prior under which held-out texts are likeliest given their labels, however those were sampled.

    p(x | y) ∝ p(y | x) / π_y, where π is the mean of p(y | x) over the pool. EM alone cannot do this: it
    would rather split a large class than leave a small one small.
    """
    held, pool = _validate(task, guess)
    truth = task.one_hot(np.concatenate([split.held_out for split in task.splits]))
    counts = truth.sum(axis=0) - task.class_count * usual  # One imagined text a class pulls towards `usual`.

    def loss(point: Floats) -> tuple[float, Floats]:
        sharpness, bias = np.exp(point[0]), point[1:]
        on_held, on_pool = row_softmax(sharpness * held + bias), row_softmax(sharpness * pool + bias)
        prior = on_pool.mean(axis=0) + 1e-12
        pull = counts / prior / len(pool)
        by_held, by_pool = on_held - truth, on_pool * (pull - (on_pool @ pull)[:, None])
        by_sharpness = sharpness * ((by_held * held).sum() + (by_pool * pool).sum()) + 2 * point[0]
        value = counts @ np.log(prior) - np.log((on_held * truth).sum(axis=1) + 1e-300).sum() + point[0] ** 2
        return value, np.concatenate([[by_sharpness], by_held.sum(axis=0) + by_pool.sum(axis=0)])

    def with_usual_prior(log_sharpness: float) -> Floats:
        return np.concatenate([[log_sharpness], match_prior(np.exp(log_sharpness) * pool, usual)[1]])

    null = min(map(with_usual_prior, np.linspace(-1, 1, 9)), key=lambda point: loss(point)[0])
    best = minimize(loss, null, jac=True, method="L-BFGS-B", options={"maxiter": 30})
    prior = row_softmax(np.exp(best.x[0]) * pool + best.x[1:]).mean(axis=0) + 1 / len(pool)
    gain, freedom = loss(null)[0] - best.fun, task.class_count - 1
    # Among many classes, the model's small misfits add up to significance. So each class must also pay its
    # way, as in Akaike's criterion.
    return _Estimate(prior / prior.sum(), gain > freedom and chi2.sf(2 * gain, freedom) < SIGNIFICANCE)


def _validate(task: Task, prior: Floats) -> tuple[Floats, Floats]:
    """Logits of the held-out rows and of the pool, after a little EM that treats both alike."""
    held, pool = [], []
    for fold, split in enumerate(task.splits):
        rows: Ints = np.concatenate([split.held_out, task.unlabelled[:POOL]])
        state = after(expectation_maximisation(task, split.train, rows, prior), 3)
        logits = state.logits + state.bias.astype(np.float64)
        logits -= logits.mean(axis=1, keepdims=True)
        logits *= 2 / (logits.std() + 1e-9)
        held.append(logits[: len(split.held_out)])
        pool.append(logits[len(split.held_out) + fold :: len(task.splits)])
    return np.concatenate(held), np.concatenate(pool)
