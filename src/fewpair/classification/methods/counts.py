"""The methods that count: naive-bayes, linear, kneser-ney, and auto, which may add Gaussians."""

from functools import partial

import numpy as np

from fewpair.classification.decision import match_prior
from fewpair.classification.methods.bayes import Round, StoppedEm, naive_bayes_weights
from fewpair.classification.methods.discriminative import latent_ridge, student, support_vector_machine
from fewpair.classification.methods.gaussian import gaussian, gaussians, ridges
from fewpair.classification.methods.self_training import self_train
from fewpair.classification.scorers.linear import LinearScorer
from fewpair.classification.scorers.ngram_bayes import NgramBayes
from fewpair.classification.training.stacking import (
    USUAL_TOTAL,
    Member,
    Members,
    Validated,
    cross_validate,
    spread,
)
from fewpair.classification.training.task import Task
from fewpair.common.compute import Floats, Ints
from fewpair.ngram.kneser_ney import estimate_ngrams

# Tuned constants, measured by `benchmarks.classify accuracy`.
LABELS_ONLY, STUDENT = 0.1, 2.0
"""The preferences for a member that ignores the unlabelled text, and for one taught by EM, where EM has 1."""
EARLY_EM = 0.3
"""That for EM on uneven classes that are not clusters, measured by `benchmarks.survey samples`."""
NGRAM_ORDER, NGRAM_ROUNDS = 3, 4


def naive_bayes(task: Task) -> Validated:
    em = StoppedEm(task)

    def learn(task: Task, rows: Ints, pool: Ints) -> Members:
        members = _naive_bayes(task, rows)
        if len(pool):
            members["EM"] = _member(task, em.run(rows, pool))
        return members

    return cross_validate(task, learn)


def linear(task: Task) -> Validated:
    def learn(task: Task, rows: Ints, pool: Ints) -> Members:
        members = _discriminative(task, rows)
        if len(pool):
            [teacher] = members.values()
            members["self-trained ridge"] = _member(
                task, student(task, rows, pool, _guesses(task, pool, teacher))
            )
        return members

    return cross_validate(task, learn)


def auto(task: Task) -> Validated:
    """A generative and a discriminative model, each with and without the unlabelled text."""
    if task.encoder and task.options.new_classes and not len(task.unlabelled):
        return gaussian(task)  # Counts would know such a class by the letters of its name alone.
    em, is_uneven = StoppedEm(task), task.matches_prior or task.options.multi_label

    def learn(task: Task, rows: Ints, pool: Ints) -> Members:
        members, by_words = _naive_bayes(task, rows) | _discriminative(task, rows), None
        if task.matches_prior and len(pool):
            members |= _latent(task, rows)
        if len(pool):
            teacher = em.run(rows, pool)
            is_early = is_uneven and not em.classes_are_clusters  # Its few rounds serve rare classes badly.
            members["EM"] = _member(task, teacher, EARLY_EM if is_early else 1)
            if em.classes_are_clusters:
                by_words = teacher.logits + teacher.bias
            else:
                guesses = _guesses(task, pool, members["latent ridge"]) if is_uneven else teacher.posteriors
                teacher = em.run_focused(rows, pool, student(task, rows, pool, guesses).weights)
            members["self-trained ridge"] = _member(
                task, student(task, rows, pool, teacher.posteriors), STUDENT
            )
        return members | gaussians(task, rows, pool, by_words) if task.encoder else members

    return cross_validate(task, learn)


def on_labels(task: Task, rows: Ints, _: Ints) -> Members:
    """The members that see much without self-training, and so need no prior."""
    return _latent(task, rows) | ridges(task, rows)


def _member(task: Task, state: Round, preference: float = 1.0) -> Member:
    return Member.self_trained(
        LinearScorer(task.features, state.weights), state.logits, state.bias, task.prior, preference
    )


def _naive_bayes(task: Task, rows: Ints) -> Members:
    scorer = LinearScorer(task.features, naive_bayes_weights(task, rows))
    return {"naive Bayes": Member(scorer, np.zeros(task.class_count), preference=LABELS_ONLY)}


def _discriminative(task: Task, rows: Ints) -> Members:
    if task.options.multi_label:  # The SVM takes one label a text.
        return _latent(task, rows)
    weights, bias = support_vector_machine(task, rows)
    return {"SVM": Member(LinearScorer(task.features, weights), bias, preference=LABELS_ONLY)}


def _latent(task: Task, rows: Ints) -> Members:
    scorer = LinearScorer(task.features, latent_ridge(task, rows))
    usual = task.compared if len(task.compared) else np.concatenate([rows, task.hints])
    return {"latent ridge": Member(scorer, -task.scores(scorer, usual).mean(axis=0))}


def _guesses(task: Task, pool: Ints, teacher: Member) -> Floats:
    scores = teacher.scores(task, pool)
    return match_prior(USUAL_TOTAL * scores / spread(scores), task.prior)[0]


def kneser_ney(task: Task) -> Validated:
    """An n-gram model for each class, with self-training."""

    def learn(task: Task, rows: Ints, pool: Ints) -> Members:
        rows, fit = np.concatenate([rows, task.hints]), partial(_ngram_bayes, task)
        scorer = fit(rows, task.classes[rows])
        members = {"Kneser-Ney Bayes": Member(scorer, np.zeros(task.class_count))}
        if len(pool):
            members["self-trained Kneser-Ney Bayes"] = self_train(task, rows, pool, scorer, fit, NGRAM_ROUNDS)
        return members

    return cross_validate(task, learn)


def _ngram_bayes(task: Task, rows: Ints, classes: Ints) -> NgramBayes:
    documents = task.documents[rows]
    vocabulary = documents.vocabulary
    texts = (
        documents[np.flatnonzero(classes == each)].encoded(vocabulary) for each in range(task.class_count)
    )
    return NgramBayes(vocabulary, [estimate_ngrams(each, len(vocabulary), NGRAM_ORDER) for each in texts])
