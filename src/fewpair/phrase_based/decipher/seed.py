"""A first key for the commonest words, from nothing but which of them follow each other."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from fewpair.common.compute import Floats, Ints
from fewpair.phrase_based.lexicon.contexts import Contexts
from fewpair.text.tokens.vocabulary import RESERVED, START

FIRST_SIZE, LAST_SIZE = 12, 1500
GROWTH = 1.5
REPEATS = 3
UNMATCHED = -1


def seed_key(source: Contexts, target: Contexts) -> Ints:
    """The target's row for each row of the source, or `UNMATCHED`.

    The words that are matched so far describe the next commonest, until those can be matched as well.
    """
    last = min(LAST_SIZE, len(source.words), len(target.words))
    room = min(round(GROWTH * last), len(target.words))  # Ranks differ a little between two texts.
    left, right = _root_bigrams(source, last), _root_bigrams(target, room)
    rows, columns = (np.array([side.words.index(RESERVED[START])]) for side in (source, target))
    size = min(FIRST_SIZE, last)
    while True:
        wide = min(round(GROWTH * size), room)
        for _ in range(REPEATS):
            cipher, plain = _described(left, size, rows), _described(right, wide, columns)
            rows, columns = linear_sum_assignment((plain**2).sum(axis=1) - 2 * cipher @ plain.T)
        if size == last:
            break
        size = min(round(GROWTH * size), last)
    key = np.full(len(source.words), UNMATCHED)
    key[rows] = columns
    return key


def _root_bigrams(side: Contexts, size: int) -> Floats:
    """Square roots give all counts the same noise."""
    roots: Floats = np.sqrt(side.following[:size, :size].toarray() / side.counts.sum()).astype(np.float32)
    return roots


def _described(bigrams: Floats, size: int, known: Ints) -> Floats:
    """How often each word comes before and after each known word, and how often beside any other."""
    sides = []
    for matrix in bigrams[:size], bigrams.T[:size]:
        beside_known = matrix[:, known]
        rest = (matrix**2).sum(axis=1) - (beside_known**2).sum(axis=1)
        sides += [beside_known, np.sqrt(np.maximum(rest, 0))[:, None]]
    return np.hstack(sides)
