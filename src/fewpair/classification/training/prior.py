"""How common each class is.

Labels in even numbers were collected that way, and say nothing of it. Uneven ones are evidence.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import chi2, chisquare

from fewpair.classification.decision import match_prior, row_softmax
from fewpair.classification.features.documents import TYPICAL
from fewpair.classification.methods.bayes import after, expectation_maximisation
from fewpair.classification.methods.counts import on_labels
from fewpair.classification.training.stacking import SHOWS_SHARES, cross_validate, weigh
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.corpus.answers.labels import label_key

# Tuned constants, measured by `benchmarks.classify uneven`.
SIGNIFICANCE = 0.1
TOO_EVEN = 0.97
"""Labels are balanced if this share of random samples from equal classes would be less even."""


class _Estimate(NamedTuple):
    prior: Floats
    is_significant: bool


def looks_balanced(counts: Floats) -> bool:
    """Whether the classes have so nearly the same number of labels that someone must have seen to it."""
    present = counts[counts > 0]
    return not len(present) or bool(np.ptp(present) <= 1 or chisquare(present).pvalue > TOO_EVEN)


def set_prior(task: Task) -> None:
    options, counts = task.options, task.weighted_counts
    if options.prior == "balanced":
        return
    if given := options.given_shares():
        task.prior = _in_order(given, task.labels)
        task.matches_prior = bool(np.ptp(task.prior) > 0)
        return
    if not counts.any():
        return
    is_new = np.isin(task.labels, options.new_classes)
    # A class that was asked for by name is taken to be average. One that a sample merely lacks is rare.
    counts[counts == 0] = np.where(is_new, counts[counts > 0].mean(), 0.5)[counts == 0]
    task.prior = counts / counts.sum()
    if options.multi_label:
        return
    task.matches_prior = not looks_balanced(task.weighted_counts)
    if options.prior == "learn" and len(task.unlabelled):
        task.prior = _learn(task, counts)


def _in_order(shares: dict[str, float], labels: list[str]) -> Floats:
    by_key = {label_key(name): share for name, share in shares.items()}
    if by_key.keys() != set(map(label_key, labels)):
        raise InputError(f"--prior must give a share to each class and to no other: {', '.join(labels)}.")
    prior = np.array([by_key[label_key(label)] for label in labels])
    return np.asarray(prior / prior.sum())


def _learn(task: Task, counts: Floats) -> Floats:
    usual = task.prior
    # Held-out labels cannot speak for a class that has none.
    is_testable = len(task.splits[0].held_out) and not task.options.new_classes
    if task.matches_prior:
        return _regression_estimate(task) if is_testable and not len(task.dev) else usual
    if is_testable and (estimate := _case_control(task, usual, usual)).is_significant:
        return _case_control(task, estimate.prior, usual).prior
    rounds = expectation_maximisation(
        task, task.labelled, task.unlabelled[: 3 * TYPICAL], usual, learn_prior=True
    )
    counts = counts + SHOWS_SHARES * task.class_count * after(rounds, 5).posteriors.mean(axis=0)
    return np.asarray(counts / counts.sum())


def _regression_estimate(task: Task) -> Floats:
    """The mean probabilities that a model, calibrated on held-out labels, gives the pool.

    A model that knows nothing returns the labels' frequencies. A good one sharpens a random sample, and
    corrects one that was chosen by its texts, as `suggest` chooses.
    """
    validated = cross_validate(task, on_labels)
    on_pool = row_softmax(weigh(task, validated, bias_deviation=1.0).pool_logits).mean(axis=0)
    # A class's only label is never held out, and still counts.
    on_pool += task.prior * ~task.indicators[validated.held_out].any(axis=0)
    counts = task.weighted_counts + len(task.unlabelled) * on_pool
    return np.asarray(counts / counts.sum())


def _case_control(task: Task, guess: Floats, usual: Floats) -> _Estimate:
    """The prior under which held-out texts are likeliest given their labels, however those were sampled.

    p(x | y) ∝ p(y | x) / π_y, where π is the mean of p(y | x) over the pool. EM alone cannot do this: it
    would rather split a large class than leave a small one small.
    """
    held, pool = _validate(task, guess)
    truth = task.targets(np.concatenate([split.held_out for split in task.splits]))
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
        rows: Ints = np.concatenate([split.held_out, task.unlabelled[:TYPICAL]])
        state = after(expectation_maximisation(task, split.train, rows, prior), 3)
        logits = state.logits + state.bias.astype(np.float64)
        logits -= logits.mean(axis=1, keepdims=True)
        logits *= 2 / (logits.std() + 1e-9)
        held.append(logits[: len(split.held_out)])
        pool.append(logits[len(split.held_out) + fold :: len(task.splits)])
    return np.concatenate(held), np.concatenate(pool)
