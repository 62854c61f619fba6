"""Guesses the classes of unlabelled texts so that each class gets its part of the prior.

Left alone, self-training lets the class that starts ahead swallow the others.
"""

from collections.abc import Callable

import numpy as np

from fewpair.classification.decision import match_prior
from fewpair.classification.scorers import ClassScorer
from fewpair.classification.training.stacking import Member
from fewpair.classification.training.task import Task
from fewpair.common.compute import Ints

Fit = Callable[[Ints, Ints], ClassScorer]
"""Learns from rows and their classes."""

MAX_UNSEEN = 1000


def self_train(task: Task, rows: Ints, pool: Ints, scorer: ClassScorer, fit: Fit, rounds: int) -> Member:
    """Self-training on hard guesses, for models that cannot take EM's fractional counts.

    These models remember their texts, so each half of the pool is labelled by a model of the other.
    """
    unseen, rest = np.split(pool, [min(len(pool) // 5 + 1, MAX_UNSEEN)])
    halves, guesses = np.array_split(rest, 2), [pool[:0], pool[:0]]
    for turn in range(rounds):
        side = turn % 2
        guesses[side] = match_prior(scorer.scores(task.documents[halves[side]]), task.prior)[0].argmax(axis=1)
        used = [side] if turn < rounds - 1 else [0, 1]
        classes = np.concatenate([task.classes[rows], *(guesses[each] for each in used)])
        scorer = fit(np.concatenate([rows, *(halves[each] for each in used)]), classes)
    scores = scorer.scores(task.documents[unseen])
    return Member.self_trained(scorer, scores, match_prior(scores, task.prior)[1], task.prior)
