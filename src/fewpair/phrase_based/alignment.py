"""Word alignment: two HMMs, one each way, trained to agree (Liang et al. 2006).

With few pairs most words are seen once, and plain EM lets them claim whatever is near. So words are cut
to their stems, a pair does not count as evidence for itself, and spelling and the dictionary give a prior.
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.phrase_based.bitext import Bitext
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.spelling import plain_spelling
from fewpair.text.vocabulary import Vocabulary

PREFIX = 5  # Letters that stand for a target word's stem.
ROUNDS, ROUNDS_WITHOUT_JUMPS = 10, 3
LEFT_OUT = 0.8  # The share of a link's own evidence that it may not use.
SMOOTHING = 0.5
NULL_PROBABILITY = 0.15
DICTIONARY_COUNT = 2.0
MIN_PROBABILITY = 0.35


class Links(NamedTuple):
    """Positions in `Bitext.source.ids` and `Bitext.target.ids`, sorted by the first."""

    source: Ints
    target: Ints


class _Side(NamedTuple):
    position: Ints
    """Of each cell."""
    word: Ints
    """Of each position."""


def align(bitext: Bitext, dictionary: Dictionary) -> Links:
    prefixes = [[plain_spelling(token)[:PREFIX] for token in bitext.targets.tokens]]
    prefix_of = Vocabulary.of(prefixes).encode(prefixes).ids
    rows, columns = bitext.cells
    source = _Side(rows, bitext.stem_of[bitext.source.ids])
    target = _Side(columns, prefix_of[bitext.target.ids])
    _, word_pair = np.unique(
        (source.word[rows].astype(np.int64) << 32) + target.word[columns], return_inverse=True
    )
    prior = _prior(bitext, dictionary)

    offsets = np.arange(-BAND, BAND + 1)
    jumps: list[Floats] = [np.append(np.exp(-0.5 * np.abs(offsets - 1)), 0.02)] * 2
    lengths = bitext.source.lengths, bitext.target.lengths
    agreed = diagonal = _near_diagonal(bitext)
    for step in range(ROUNDS):
        evidence = np.bincount(word_pair, agreed)[word_pair] - LEFT_OUT * agreed + prior
        probabilities: list[Floats] = []
        for way, (given, emitted) in enumerate([(target, source), (source, target)]):
            emissions, nulls = _emissions(evidence, agreed, given, emitted)
            if step < ROUNDS_WITHOUT_JUMPS:  # Let the words settle before their neighbours have a say.
                weighted = emissions * diagonal
                probability: Floats = (
                    weighted / (np.bincount(emitted.position, weighted) + nulls)[emitted.position]
                )
            else:
                probability, counts = posteriors(emissions, nulls, *lengths, jumps[way], bool(way))
                jumps[way] = (counts + 0.01) / counts.sum()
            probabilities.append(probability)
        agreed = probabilities[0] * probabilities[1]
    linked = (probabilities[0] + probabilities[1]) / 2 > MIN_PROBABILITY
    return Links(rows[linked], columns[linked])


def _emissions(evidence: Floats, agreed: Floats, given: _Side, emitted: _Side) -> tuple[Floats, Floats]:
    """p(emitted word | given word) for each cell, and p(emitted word, no link) for each position."""
    own = np.bincount(given.position, agreed)
    totals = np.bincount(given.word, own)[given.word] - LEFT_OUT * own
    frequency = np.bincount(emitted.word) / len(emitted.word)
    guess = SMOOTHING * frequency[emitted.word][emitted.position]
    emissions = (evidence + guess) / (totals[given.position] + SMOOTHING)
    unlinked = np.bincount(emitted.word, np.maximum(1 - np.bincount(emitted.position, agreed), 0.01))
    return emissions, NULL_PROBABILITY * (unlinked / unlinked.sum())[emitted.word]


def _near_diagonal(bitext: Bitext) -> Floats:
    """A first guess at each cell's probability, which falls off with the distance from the diagonal."""
    rows, columns = bitext.cells
    places = [
        (np.arange(len(side.ids)) - np.repeat(side.offsets[:-1], side.lengths) + 0.5)
        / np.repeat(side.lengths, side.lengths)
        for side in (bitext.source, bitext.target)
    ]
    nearness = np.exp(-3 * np.abs(places[0][rows] - places[1][columns]))
    return nearness / np.bincount(rows, nearness)[rows]  # type: ignore[no-any-return]


def _prior(bitext: Bitext, dictionary: Dictionary) -> Floats:
    """Imagined counts for each cell."""
    rows, columns = bitext.cells
    width = len(bitext.targets)
    keys = bitext.source.ids[rows].astype(np.int64) * width + bitext.target.ids[columns]
    word_pairs, word_pair = np.unique(keys, return_inverse=True)
    spellings = [
        np.array([plain_spelling(token) for token in vocabulary.tokens], object)[ids]
        for vocabulary, ids in zip((bitext.forms, bitext.targets), np.divmod(word_pairs, width), strict=True)
    ]
    likeness = cpdist(*spellings, scorer=Indel.normalized_similarity, score_cutoff=0.55)
    counts = likeness.astype(float) ** 4
    entries = bitext.forms.encode([dictionary.sources]).ids.astype(np.int64) * width
    entries += bitext.targets.encode([dictionary.targets]).ids
    _, seen, listed = np.intersect1d(word_pairs, entries, return_indices=True)
    counts[seen] += DICTIONARY_COUNT * dictionary.probabilities[listed]
    return counts[word_pair]  # type: ignore[no-any-return]


BAND = 8
"""`jumps` has a weight for each jump from -BAND to BAND, and last a small one that every jump gets."""


@compiled
def posteriors(
    emissions: Floats, nulls: Floats, rows: Ints, columns: Ints, jumps: Floats, by_column: bool
) -> tuple[Floats, Floats]:
    """The probability of each link, and the expected count of each jump.

    `emissions` holds one [rows, columns] grid after another. Outputs are the rows, unless `by_column`.
    """
    links, jump_counts = np.zeros_like(emissions), np.zeros_like(jumps)
    cell = token = 0
    for pair in range(len(rows)):
        size = rows[pair] * columns[pair]
        emit = emissions[cell : cell + size].reshape(rows[pair], columns[pair])
        link = links[cell : cell + size].reshape(rows[pair], columns[pair])
        if by_column:
            _one_pair(emit.T, nulls[token:], jumps, link.T, jump_counts)
        else:
            _one_pair(emit, nulls[token:], jumps, link, jump_counts)
        cell, token = cell + size, token + (columns[pair] if by_column else rows[pair])
    return links, jump_counts


@compiled
def _one_pair(emit: Floats, null: Floats, jumps: Floats, link: Floats, jump_counts: Floats) -> None:
    """Position 0 is before the input, and `size` is after it. A last jump must land there."""
    length, size = emit.shape[0], emit.shape[1] + 1
    norm = np.full(size, jumps[-1] * size)
    for k in range(size):
        for i in range(max(1, k - BAND), min(size, k + BAND) + 1):
            norm[k] += jumps[i - k + BAND]

    forward, arrived = np.zeros((length + 1, size)), np.zeros((length, size))
    forward[0, 0] = 1
    scale = np.empty(length)
    for j in range(length):
        leaving = forward[j] / norm
        anywhere = jumps[-1] * leaving.sum()
        for i in range(1, size):
            mass = anywhere
            for k in range(max(0, i - BAND), min(size, i + BAND + 1)):
                mass += leaving[k] * jumps[i - k + BAND]
            arrived[j, i] = mass * emit[j, i - 1]
        forward[j + 1] = arrived[j] + null[j] * forward[j]
        scale[j] = forward[j + 1].sum()
        forward[j + 1] /= scale[j]

    backward = np.full(size, jumps[-1])
    for k in range(max(0, size - BAND), size):
        backward[k] += jumps[size - k + BAND]
    backward /= norm
    backward /= (backward * forward[length]).sum()
    ahead = np.zeros(size)
    for j in range(length - 1, -1, -1):
        for i in range(1, size):
            link[j, i - 1] = arrived[j, i] * backward[i] / scale[j]
            ahead[i] = emit[j, i - 1] * backward[i] / scale[j]
        anywhere = jumps[-1] * ahead.sum()
        for k in range(size):
            mass, weight = anywhere, forward[j, k] / norm[k]
            jump_counts[-1] += weight * anywhere / size
            for i in range(max(1, k - BAND), min(size, k + BAND + 1)):
                mass += jumps[i - k + BAND] * ahead[i]
                jump_counts[i - k + BAND] += weight * jumps[i - k + BAND] * ahead[i]
            backward[k] = mass / norm[k] + null[j] * backward[k] / scale[j]
