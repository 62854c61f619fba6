"""The TF-IDF weights of texts, in compiled loops: mean emphasis × (1 + log count) × weight, at unit length.

Classifying spends most of its time here. So the loops avoid branches that cannot be predicted, and their
indices are unsigned, which spares each a check for being negative.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from fewpair.classification.features.prefetch import prefetch
from fewpair.common.compute import Floats, Ints, compiled, compiled_step

# Tuned constants, measured by `benchmarks.classify accuracy`.
OPENING, LATE_WEIGHT = 20, 0.3
UNKNOWN_LESSER = 1  # The column of the start symbol, which no text holds: unknown pieces and pairs.
ONE = uint64(1)


class Columns(NamedTuple):
    """The columns that the words and ends of some texts give rise to."""

    ids: Ints
    offsets: Ints
    """The texts, with their ends, as in `RaggedIds`."""
    pairs: Ints
    """For each of `ids`, the column of the pair that it closes."""
    words: Ints
    pieces: Ints
    bounds: Ints
    """Word w has the column `words[w]`, and its pieces have `pieces[bounds[w] : bounds[w + 1]]`."""


class _Row(NamedTuple):
    """Room for the work on one text."""

    indices: Ints
    values: Floats
    repeats: Ints
    last_entries: Ints
    """For each column, where it last stands in `indices`."""
    emphases: Floats
    dampings: Floats
    """(1 + log count) / count, for each number of repeats."""


@compiled
def emphasis(place: Any) -> Any:
    """A text tends to name its subject first, so weights fall after its opening words."""
    return LATE_WEIGHT + (1 - LATE_WEIGHT) / (1 + (place / OPENING) ** 2)


@compiled
def columns_by_word(columns: Columns) -> tuple[Ints, Ints]:
    """For each word and each end: its own column, that of the pair it closes, and those of its pieces."""
    ids, _, pairs, words, pieces, bounds = columns
    offsets = _starts(columns)
    found = np.empty(offsets[-1], np.int32)
    for place, word in enumerate(ids):
        found[offsets[place]], found[offsets[place] + 1] = words[word], pairs[place]
        for piece in range(bounds[word + 1] - bounds[word]):
            found[offsets[place] + 2 + piece] = pieces[bounds[word] + piece]
    return found, offsets


@compiled
def sparse_rows(columns: Columns, weights: Floats) -> tuple[Floats, Ints, Ints]:
    """The arrays of a sparse matrix with a row for each text."""
    starts = _starts(columns)[columns.offsets]
    values, indices = np.empty(starts[-1], np.float32), np.empty(starts[-1], np.int32)
    bounds, row, size = np.zeros(len(starts), np.int32), _room(starts, len(weights)), 0
    for text in range(len(starts) - 1):
        for entry in range(_weigh(row, _list(row, columns, text), weights)):
            values[size], indices[size] = row.values[entry], row.indices[entry]
            size += 1
        bounds[text + 1] = size
    return values[:size], indices[:size], bounds


@compiled
def rows_times(columns: Columns, weights: Floats, by_class: Floats) -> Floats:
    """That matrix times `by_class`, [columns, C]."""
    starts = _starts(columns)[columns.offsets]
    scores, row = np.empty((len(starts) - 1, by_class.shape[1]), np.float32), _room(starts, len(weights))
    for text in range(len(scores)):
        size = _list(row, columns, text)
        for entry in range(size):
            prefetch(weights, row.indices[entry])
            prefetch(by_class, row.indices[entry])
        _multiply(row, _weigh(row, size, weights), by_class, scores[text])
    return scores


@compiled
def _starts(columns: Columns) -> Ints:
    """How many features come before each word or end, repeats included."""
    starts = np.zeros(len(columns.ids) + 1, np.int64)
    for place, word in enumerate(columns.ids):
        starts[place + 1] = starts[place] + 2 + columns.bounds[word + 1] - columns.bounds[word]
    return starts


@compiled
def _room(starts: Ints, column_count: int) -> _Row:
    numbers = np.arange(np.diff(starts).max() if len(starts) > 1 else 0)
    return _Row(
        np.empty(len(numbers), np.uint32),
        np.empty(len(numbers), np.float32),
        np.empty(len(numbers), np.uint32),
        np.empty(column_count, np.uint32),
        emphasis(numbers).astype(np.float32),
        ((1 + np.log1p(numbers)) / (1 + numbers)).astype(np.float32),
    )


@compiled_step
def _list(row: _Row, columns: Columns, text: int) -> Any:
    """Write each feature of a text, repeats included, with its emphasis. Returns how many there are."""
    ids, offsets, pairs, words, pieces, bounds = columns
    indices, values, start, size = row.indices, row.values, uint64(offsets[text]), uint64(0)
    for place in range(start, uint64(offsets[text + 1])):
        word, stress = uint64(ids[place]), row.emphases[place - start]
        indices[size], indices[size + ONE] = words[word], pairs[place]
        values[size] = values[size + ONE] = stress
        size += ONE + ONE
        for piece in range(uint64(bounds[word]), uint64(bounds[word + ONE])):
            indices[size], values[size] = pieces[piece], stress
            size += ONE
    return size


@compiled_step
def _weigh(row: _Row, size: Any, weights: Floats) -> Any:
    """Turn that list into the weights of the different known features. Returns how many there are."""
    indices, values, repeats, last_entries, _, dampings = row
    for entry in range(size):
        last_entries[indices[entry]], repeats[entry] = entry, 0
    kept, squares = uint64(0), np.float32(0)
    for entry in range(size):  # Each hands its emphasis on to the last of its kind, which alone is kept.
        column, stress = indices[entry], values[entry]
        is_known = column > UNKNOWN_LESSER
        last = uint64(last_entries[column]) if is_known else entry  # Unknown features are all different.
        value = stress * weights[column] * dampings[repeats[entry]]
        values[last] += stress
        repeats[last] += np.uint32(1)
        indices[kept], values[kept] = column, value
        squares += value * value * np.float32(last == entry)
        kept += uint64((last == entry) & is_known)
    scale = np.float32(1) / np.sqrt(squares)
    for entry in range(kept):
        values[entry] *= scale
    return kept


@compiled_step
def _multiply(row: _Row, size: Any, by_class: Floats, scores: Floats) -> None:
    """Four classes at a time, so that their sums stay in registers. The last class fills any gap."""
    last = uint64(len(scores) - 1)
    for first in range(0, len(scores), 4):
        a = uint64(first)
        b, c, d = min(a + uint64(1), last), min(a + uint64(2), last), min(a + uint64(3), last)
        of_a = of_b = of_c = of_d = np.float32(0)
        for entry in range(size):
            value, column = row.values[entry], row.indices[entry]
            of_a, of_b = of_a + value * by_class[column, a], of_b + value * by_class[column, b]
            of_c, of_d = of_c + value * by_class[column, c], of_d + value * by_class[column, d]
        scores[a], scores[b], scores[c], scores[d] = of_a, of_b, of_c, of_d
