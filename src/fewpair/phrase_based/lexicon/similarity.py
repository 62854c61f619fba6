"""Cosines between the rows of two sparse matrices, without ever holding all of them."""

from typing import Any, NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints, compiled, compiled_step, map_blocks, thread_count

Sparse = Any  # SciPy's CSR array.
Rows = tuple[Ints, Ints, Floats]  # Its three arrays, as compiled code takes them.


class Neighbours(NamedTuple):
    best: Ints
    """[row of the left, rank]: rows of the right, in no order."""
    left_scores: Floats
    right_scores: Floats
    """[row, rank]: each row's highest cosines with the other side."""


def neighbours(left: Sparse, right: Sparse, count: int) -> Neighbours:
    """Both have rows of unit length."""
    index = right.T.tocsr()
    matrices = (left.indptr, left.indices, left.data), (index.indptr, index.indices, index.data)

    def work(first: int, past: int) -> tuple[Ints, Floats, Floats]:
        return _neighbours(*matrices, right.shape[0], count, first, past)

    best, left_scores, right_scores = zip(
        *map_blocks(work, left.shape[0], -(-left.shape[0] // thread_count())), strict=True
    )
    highest = np.sort(np.concatenate(right_scores, axis=1), axis=1)[:, -count:]
    return Neighbours(np.concatenate(best), np.sort(np.concatenate(left_scores), axis=1), highest)


def distinct_pairs(offers: Ints) -> tuple[Ints, Ints]:
    """Each row's number with each column that it offers, once and in order."""
    columns = np.sort(offers, axis=1)
    is_new = np.diff(columns, prepend=-1) > 0
    return np.nonzero(is_new)[0], columns[is_new]


def strongest(matrix: Sparse) -> Sparse:
    """Without the entries far below their row's usual size: the commonest contexts, and half of the work."""
    matrix, sizes = matrix.copy(), np.diff(matrix.indptr)
    matrix.data[matrix.data * np.repeat(np.sqrt(sizes), sizes) < 0.25] = 0
    matrix.eliminate_zeros()
    return matrix


def cosines(left: Sparse, right: Sparse, left_rows: Ints, right_rows: Ints) -> Floats:
    """Fastest when equal left rows are adjacent."""
    matrices = [(matrix.indptr, matrix.indices, matrix.data) for matrix in (left, right)]
    return _cosines(matrices[0], matrices[1], left.shape[1], left_rows, right_rows)


@compiled
def _neighbours(
    left: Rows, index: Rows, size: int, count: int, first: int, past: int
) -> tuple[Ints, Floats, Floats]:
    (starts, columns, values), (index_starts, index_rows, index_values) = left, index
    best, left_scores = np.zeros((past - first, count), np.int64), np.zeros((past - first, count), np.float32)
    right_scores, unused = np.zeros((size, count), np.float32), np.zeros((size, count), np.int64)
    floors, dots = np.zeros(size + 16, np.float32), np.zeros(size + 16, np.float32)
    for row in range(past - first):
        dots[:] = 0
        for at in range(starts[first + row], starts[first + row + 1]):
            column, value = columns[at], values[at]
            for entry in range(np.uint64(index_starts[column]), np.uint64(index_starts[column + 1])):
                dots[np.uint32(index_rows[entry])] += value * index_values[entry]
        floor = np.float32(0)
        for run in range(len(dots) // 16):  # Most runs hold nothing to keep, which vector code sees at once.
            has_any = False
            for at in range(16):
                has_any |= (dots[16 * run + at] > floor) | (dots[16 * run + at] > floors[16 * run + at])
            for other in range(16 * run, 16 * run + 16 * has_any):
                if dots[other] > floor:
                    floor = np.float32(_keep(left_scores, best, row, dots[other], other))
                if dots[other] > floors[other]:
                    floors[other] = _keep(right_scores, unused, other, dots[other], row)
    return best, left_scores, right_scores


@compiled_step
def _keep(scores: Floats, items: Ints, row: int, score: float, item: int) -> float:
    """Put an item into a row that is sorted from the lowest, which it replaces. Returns the new lowest."""
    at = 0
    while at + 1 < scores.shape[1] and scores[row, at + 1] < score:
        scores[row, at], items[row, at] = scores[row, at + 1], items[row, at + 1]
        at += 1
    scores[row, at], items[row, at] = score, item
    return float(scores[row, 0])


@compiled
def _cosines(left: Rows, right: Rows, width: int, left_rows: Ints, right_rows: Ints) -> Floats:
    (starts, columns, values), (right_starts, right_columns, right_values) = left, right
    dense, result = np.zeros(width, np.float32), np.zeros(len(left_rows), np.float32)
    for pair, row in enumerate(left_rows):
        if pair == 0 or row != left_rows[pair - 1]:
            dense[:] = 0
            for at in range(starts[row], starts[row + 1]):
                dense[columns[at]] = values[at]
        total = np.float32(0)
        for entry in range(
            np.uint64(right_starts[right_rows[pair]]), np.uint64(right_starts[right_rows[pair] + 1])
        ):
            total += dense[np.uint32(right_columns[entry])] * right_values[entry]
        result[pair] = total
    return result
