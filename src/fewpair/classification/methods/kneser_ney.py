"""Kneser-Ney Bayes, with self-training."""

from functools import partial

import numpy as np

from fewpair.classification.members import Member, Members, Validated, cross_validate
from fewpair.classification.methods.self_training import self_train
from fewpair.classification.scorers.ngram_bayes import NgramBayes
from fewpair.classification.task import Task
from fewpair.common.compute import Ints
from fewpair.ngram.kneser_ney import estimate_ngrams

ORDER = 3
ROUNDS = 4


def kneser_ney(task: Task) -> Validated:
    return cross_validate(task, _learn)


def _learn(task: Task, rows: Ints, pool: Ints) -> Members:
    rows = np.concatenate([rows, task.hints])
    scorer = _estimate(task, rows, task.classes[rows])
    members = {"Kneser-Ney Bayes": Member(scorer, np.zeros(task.class_count))}
    if len(pool):
        members["self-trained Kneser-Ney Bayes"] = self_train(
            task, rows, pool, scorer, partial(_estimate, task), ROUNDS
        )
    return members


def _estimate(task: Task, rows: Ints, classes: Ints) -> NgramBayes:
    documents = task.documents[rows]
    vocabulary = documents.vocabulary
    texts = (
        documents[np.flatnonzero(classes == each)].encoded(vocabulary) for each in range(task.class_count)
    )
    return NgramBayes(vocabulary, [estimate_ngrams(each, len(vocabulary), ORDER) for each in texts])
