"""Kneser-Ney Bayes, with self-training."""

import numpy as np

from fewpair.compute import Ints
from fewpair.induction.kneser_ney import estimate_ngrams
from fewpair.models.classifiers.ngram_bayes import NgramBayes
from fewpair.recipes.classification.members import Member, Members, Validated, cross_validate
from fewpair.recipes.classification.shares import share_out
from fewpair.recipes.classification.task import Task

ORDER = 3
ROUNDS = 4


def kneser_ney(task: Task) -> Validated:
    return cross_validate(task, _learn)


def _learn(task: Task, rows: Ints, pool: Ints) -> Members:
    rows = np.concatenate([rows, task.hints])
    scorer = _estimate(task, rows, task.classes[rows])
    members = {"Kneser-Ney Bayes": Member(scorer, np.zeros(task.class_count))}
    if not len(pool):
        return members
    # An n-gram model remembers its texts, so each half of the pool is labelled by a model of the other.
    halves, guesses = np.array_split(pool, 2), [pool[:0], pool[:0]]
    for turn in range(ROUNDS):
        half = halves[turn % 2]
        scores = scorer.scores(task.documents[half])
        shares, bias = share_out(scores, task.prior)
        guesses[turn % 2] = shares.argmax(axis=1)
        if turn == ROUNDS - 1:
            half, guessed = pool, np.concatenate(guesses)
        else:
            guessed = guesses[turn % 2]
        scorer = _estimate(task, np.concatenate([rows, half]), np.concatenate([task.classes[rows], guessed]))
    return members | {"self-trained Kneser-Ney Bayes": Member.self_trained(scorer, scores, bias, task.prior)}


def _estimate(task: Task, rows: Ints, classes: Ints) -> NgramBayes:
    documents = task.documents[rows]
    vocabulary = documents.vocabulary
    texts = (
        documents[np.flatnonzero(classes == each)].encoded(vocabulary) for each in range(task.class_count)
    )
    return NgramBayes(vocabulary, [estimate_ngrams(each, len(vocabulary), ORDER) for each in texts])
