"""Picks the lines that cover the most of what is still unknown, for their cost.

    gain(line) = Σ_{g ∈ line} worth_g × decay^(times g is known already)

Gains only ever fall, so a line whose renewed gain still leads is the best (Minoux's lazy greedy search).
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from fewpair.common.compute import Floats
from fewpair.text.tokens.vocabulary import Vocabulary

OWN_LINE = 0.9
Matrix = Any  # A SciPy sparse array, which has no types.


def ngram_matrix(lines: Sequence[Sequence[str]], order: int) -> Matrix:
    """[lines, n-grams]: 1 where the line holds the n-gram, for each n up to `order`."""
    return learn_ngrams(lines, order)[1]


def learn_ngrams(lines: Iterable[Sequence[str]], order: int) -> tuple[Vocabulary, Matrix]:
    """The n-grams, and their `ngram_matrix`."""
    ngrams, found = Vocabulary.learn(_ngrams(line, order) for line in lines)
    return ngrams, csr_array((np.ones(len(found.ids)), found.ids, found.offsets), (found.size, len(ngrams)))


def cover(matrix: Matrix, worth: Floats, costs: Floats, decay: float) -> Iterator[int]:
    """All rows, best first."""
    worth = worth.copy()
    queue = [(-gain, row) for row, gain in enumerate((matrix @ worth / costs).tolist())]
    heapq.heapify(queue)
    while queue:
        _, row = heapq.heappop(queue)
        columns = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
        renewed = -float(worth[columns].sum() / costs[row]), row
        if queue and renewed > queue[0]:
            heapq.heappush(queue, renewed)
        else:
            worth[columns] *= decay
            yield row


def _ngrams(line: Sequence[str], order: int) -> list[str]:
    runs = (line[start : start + n] for n in range(1, order + 1) for start in range(len(line) - n + 1))
    return list(dict.fromkeys(map(" ".join, runs)))


def share_elsewhere(found: Matrix) -> Floats:
    """Of each n-gram's occurrences. What only one line holds will hardly be met again."""
    share: Floats = 1 - OWN_LINE / np.maximum(found.sum(0), 1)
    return share


def first_new(ranked: Iterable[str], count: int, known: Iterable[str] = ()) -> list[str]:
    chosen, seen = list[str](), set(known)
    for text in ranked:
        if len(chosen) == count:
            break
        if text not in seen:
            chosen.append(text)
            seen.add(text)
    return chosen
