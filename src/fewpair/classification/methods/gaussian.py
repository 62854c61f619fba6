"""A Gaussian for each class over a pretrained encoder's embeddings, and EM over them."""

import numpy as np

from fewpair.classification.decision import match_prior, row_softmax
from fewpair.classification.methods.bayes import LABEL_WEIGHT
from fewpair.classification.methods.discriminative import LATENT_STEPS, balanced_targets, ridge
from fewpair.classification.scorers.gaussian import VIEWS, GaussianScorer
from fewpair.classification.training.stacking import Member, Members, Validated, cross_validate, spread
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints

# Tuned constants, measured by `benchmarks.classify_pretrained accuracy`.
ROUNDS = 3
"""Later rounds drift from the classes towards the embeddings' own clusters."""
CONFIDENCE = 0.9
"""How far EM's posteriors go from even to certain. In hundreds of dimensions they would go all the way."""
ROUND_COVARIANCE = 16
"""The covariance is shrunk towards a round one, which counts as this many labels a dimension."""
LABELS_ONLY, SELF_TRAINED = 0.5, 3.0
"""Preferences, where EM over naive Bayes has 1."""


def gaussian(task: Task) -> Validated:
    return cross_validate(task, gaussians)


def gaussians(task: Task, rows: Ints, pool: Ints, by_words: Floats | None = None) -> Members:
    """`by_words` holds a good word model's logits for the pool. They steady EM, whose guesses then count.

    Left to itself, EM would shape the covariance to confirm its own mistakes.
    """
    given, rows = rows, np.concatenate([rows, task.hints])
    texts, targets = task.embed(rows), task.targets(rows)
    importance = LABEL_WEIGHT * task.weights[rows, None]
    posteriors = importance * targets / targets.sum(axis=1, keepdims=True)
    scatter = texts.T @ (importance * texts)
    scorer, means = _fit(task, texts, posteriors, scatter, len(task.labelled))
    # The folds must score on the scale of the final model, though their classes look tighter.
    scale = 1 / spread(means @ scorer.weights + scorer.bias)
    members = {"Gaussians": Member(scorer, np.zeros(task.class_count), scale, preference=LABELS_ONLY)}
    if len(pool):
        unlabelled = task.embed(pool[: len(task.sample)])
        advice = 0.0 if by_words is None else by_words[: len(unlabelled)] / spread(by_words)
        texts, scatter = np.concatenate([texts, unlabelled]), scatter + unlabelled.T @ unlabelled
        trusted = len(task.labelled if by_words is None else texts)
        for _ in range(ROUNDS):
            scores = unlabelled @ scorer.weights + scorer.bias
            guesses = _expect(scores / spread(scores) + advice, task.prior)[0]
            scorer, _ = _fit(task, texts, np.concatenate([posteriors, guesses]), scatter, trusted)
        scores = unlabelled @ scorer.weights + scorer.bias
        _, bias, sharpness = _expect(scores, task.prior)
        member = Member.self_trained(scorer, sharpness * scores, bias, task.prior, SELF_TRAINED)
        members["Gaussian EM"] = member._replace(scale=sharpness * member.scale)
    return members | ridges(task, given)


def ridges(task: Task, rows: Ints) -> Members:
    """Ridge regression on each view of any encoder. A class's name alone is too unlike its texts for that."""
    if not task.encoder or task.options.new_classes:
        return {}
    rows = np.concatenate([rows, task.hints])
    return {f"ridge on the {view} states": _ridge(task, rows, view) for view in VIEWS}


def _ridge(task: Task, rows: Ints, view: str) -> Member:
    assert task.encoder
    usual = task.embed(np.concatenate([task.labelled, task.compared]), view)
    mean, size = usual.mean(axis=0), float(np.sqrt(usual.var(axis=0).sum())) + 1e-6
    texts, targets = (task.embed(rows, view) - mean) / size, balanced_targets(task, rows)
    weights = ridge(texts, targets, LATENT_STEPS, task.weights[rows, None]) / size
    scorer = GaussianScorer(task.encoder, weights, -mean @ weights, view)
    return Member(scorer, np.zeros(task.class_count))


def _fit(
    task: Task, texts: Floats, posteriors: Floats, scatter: Floats, labels: int
) -> tuple[GaussianScorer, Floats]:
    """The scorer and its means. `scatter` is the sum of the texts' outer products, which EM never changes."""
    assert task.encoder
    sizes, dimensions = posteriors.sum(axis=0) + 1e-9, len(scatter)
    means = posteriors.T @ texts / sizes[:, None]
    covariance = (scatter - (means.T * sizes) @ means) / sizes.sum()
    trust = labels / (labels + ROUND_COVARIANCE * dimensions)
    variance = max(np.trace(covariance), 1e-3) / dimensions
    # A mean of few texts is longer than a mean of many, and would lose every text that is not very near.
    lengths = np.linalg.norm(means, axis=1, keepdims=True) + 1e-12
    means *= lengths.mean() / lengths
    weights = np.linalg.solve(trust * covariance + (1 - trust) * variance * np.eye(dimensions), means.T)
    weights = weights.astype(np.float32)
    return GaussianScorer(task.encoder, weights, -(means.T * weights).sum(axis=0) / 2), means


def _expect(scores: Floats, prior: Floats) -> tuple[Floats, Floats, float]:
    """Posteriors that meet the prior and CONFIDENCE, with the bias and the factor that give them."""
    some = scores[:1000] - scores.mean(axis=0)
    wanted = 1 - (1 - CONFIDENCE) * (1 - 1 / len(prior))
    low, high = np.array([0.1, 30]) / spread(some)
    for _ in range(8):
        sharpness = float(np.sqrt(low * high))
        is_too_sure = row_softmax(sharpness * some).max(axis=1).mean() > wanted
        low, high = (low, sharpness) if is_too_sure else (sharpness, high)
    return *match_prior(sharpness * scores, prior), sharpness
