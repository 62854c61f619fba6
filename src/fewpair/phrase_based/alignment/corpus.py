"""Word alignment: two HMMs, one each way, trained to agree (Liang et al. 2006).

With few pairs most words are seen once, and plain EM lets them claim whatever is near. So words are cut
to their stems, a pair does not count as evidence for itself, and spelling and the dictionary give a prior.
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.phrase_based.alignment.bitext import Bitext
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.spelling import is_name, name_likeness, plain_spelling
from fewpair.text.vocabulary import Vocabulary

# These were set on the dev files of the captions and of the five real sets.
PREFIX, SUFFIX = 5, 4  # Letters that stand for a target word's stem.
PREFIXING = 1.1  # Words have so many more different endings than openings in a language of prefixes.
MIN_SOUND_ALIKE = 0.5
MIN_PROBABILITY_BY_WORDS = 0.15
ROUNDS, ROUNDS_WITHOUT_JUMPS = 10, 3
LEFT_OUT = 0.8  # The share of a link's own evidence that it may not use.
SMOOTHING = 0.5
NULL_PROBABILITY = 0.15
DICTIONARY_COUNT = 2.0
MIN_PROBABILITY, MIN_PROBABILITY_OF_WORDS = 0.35, 0.45
BAND = 8
"""`jumps` has a weight for each jump from -BAND to BAND, and last a small one that every jump gets."""
FIRST_JUMPS = np.append(np.exp(-0.5 * np.abs(np.arange(-BAND, BAND + 1) - 1)), 0.02)


class Links(NamedTuple):
    """Positions in `Bitext.source.ids` and `Bitext.target.ids`, sorted by the first."""

    source: Ints
    target: Ints
    probability: Floats


class _Side(NamedTuple):
    position: Ints
    """Of each cell."""
    word: Ints
    """Of each position."""


class _View(NamedTuple):
    """The pairs, with the words of each side merged into classes."""

    source: _Side
    target: _Side
    word_pair: Ints
    """Of each cell."""


def align(bitext: Bitext, dictionary: Dictionary) -> Links:
    rows, columns = bitext.cells
    views, prior = _views(bitext), _prior(bitext, dictionary)
    jumps: list[Floats] = [FIRST_JUMPS] * 2
    lengths = bitext.source.lengths, bitext.target.lengths
    agreed = diagonal = _near_diagonal(bitext)
    for step in range(ROUNDS):
        evidence = [
            np.bincount(view.word_pair, agreed)[view.word_pair] - LEFT_OUT * agreed + prior for view in views
        ]
        probabilities: list[Floats] = []
        for way, positions in enumerate((rows, columns)):
            sides = [(view.source, view.target) if way else (view.target, view.source) for view in views]
            found = [_emissions(each, agreed, *both) for each, both in zip(evidence, sides, strict=True)]
            emissions, nulls = (
                np.prod(each, axis=0) ** (1 / len(views)) for each in zip(*found, strict=True)
            )
            if step < ROUNDS_WITHOUT_JUMPS:  # Let the words settle before their neighbours have a say.
                weighted = emissions * diagonal
                probability: Floats = weighted / (np.bincount(positions, weighted) + nulls)[positions]
            else:
                probability, counts = posteriors(emissions, nulls, *lengths, jumps[way], bool(way))
                jumps[way] = (counts + 0.01) / counts.sum()
            probabilities.append(probability)
        agreed = probabilities[0] * probabilities[1]
        if step == ROUNDS_WITHOUT_JUMPS - 1:
            by_words = agreed
    mean = np.maximum((probabilities[0] + probabilities[1]) / 2, _is_entry(bitext))
    linked = mean > (MIN_PROBABILITY_OF_WORDS if bitext.of_words else MIN_PROBABILITY)
    # The HMM would sooner leave a word unlinked than jump far and back, as a verb at the end makes it.
    is_free = [np.bincount(positions, linked)[positions] == 0 for positions in (rows, columns)]
    is_far = is_free[0] & is_free[1] & (by_words > MIN_PROBABILITY_BY_WORDS) & bitext.of_words
    linked, mean = linked | is_far, np.where(is_far, by_words, mean)
    return Links(rows[linked], columns[linked], mean[linked])


def _views(bitext: Bitext) -> list[_View]:
    """A target word stands for its first letters. In a language of prefixes, its last letters count too."""
    rows, columns = bitext.cells
    words = list(map(plain_spelling, bitext.targets.tokens))
    stems = [[word[:PREFIX] for word in words]]
    if bitext.of_words and len({word[-SUFFIX:] for word in words}) > PREFIXING * len(
        {word[:SUFFIX] for word in words}
    ):
        stems.append([word[-SUFFIX:] for word in words])
    source, views = _Side(rows, bitext.stem_of[bitext.source.ids]), []
    for each in stems:
        target = _Side(columns, Vocabulary.of([each]).encode([each]).ids[bitext.target.ids])
        keys = (source.word[rows].astype(np.int64) << 32) + target.word[columns]
        views.append(_View(source, target, np.unique(keys, return_inverse=True)[1]))
    return views


def _is_entry(bitext: Bitext) -> np.ndarray:
    """For each cell: whether it is of a word list's entry with one word on a side, which links all."""
    lengths = bitext.source.lengths, bitext.target.lengths
    is_listed = np.arange(bitext.source.size) >= bitext.source.size - bitext.listed
    return np.repeat(is_listed & (np.minimum(*lengths) == 1), lengths[0] * lengths[1])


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
    sources, targets = np.divmod(word_pairs, width)
    names = [np.array(list(map(is_name, each.tokens))) for each in (bitext.forms, bitext.targets)]
    of_names = np.flatnonzero((names[0][sources] | names[1][targets]) & bitext.of_words)
    sound = name_likeness(
        [bitext.forms.tokens[each] for each in sources[of_names]],
        [bitext.targets.tokens[each] for each in targets[of_names]],
    )
    counts[of_names] = np.maximum(counts[of_names], (sound > MIN_SOUND_ALIKE) * sound**4)
    entries = bitext.forms.encode([dictionary.sources]).ids.astype(np.int64) * width
    entries += bitext.targets.encode([dictionary.targets]).ids
    _, seen, listed = np.intersect1d(word_pairs, entries, return_indices=True)
    counts[seen] += DICTIONARY_COUNT * dictionary.probabilities[listed]
    return counts[word_pair] + DICTIONARY_COUNT * _is_entry(bitext)  # type: ignore[no-any-return]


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
