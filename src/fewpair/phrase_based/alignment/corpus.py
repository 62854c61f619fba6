"""Word alignment: two HMMs, one each way, trained to agree (Liang et al. 2006).

With few pairs most words are seen once, and plain EM lets them claim whatever is near. So words are cut
to their stems, a pair does not count as evidence for itself, and spelling and the dictionary give a prior.
"""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from fewpair.common.compute import Floats, Ints, compiled, compiled_sums, pair_numbers
from fewpair.phrase_based.alignment.bitext import Bitext, Links
from fewpair.phrase_based.alignment.hmm import first_jumps, posteriors
from fewpair.phrase_based.lexicon.dictionary import Dictionary
from fewpair.text.spelling import AFFIX, FAINTLY_SIMILAR, STEM, is_name, name_similarity, plain_spelling
from fewpair.text.tokens.vocabulary import RaggedIds, numbered

# These were set on the dev files of the captions and of the five real sets.
PREFIXING = 1.1  # Words have so many more different endings than openings in a language of prefixes.
MIN_PROBABILITY_BY_WORDS = 0.15
ROUNDS, ROUNDS_WITHOUT_JUMPS = 10, 3
LEFT_OUT = 0.8  # The share of a link's own evidence that it may not use.
SMOOTHING = 0.5
NULL_PROBABILITY = 0.15
DICTIONARY_COUNT = 2.0
MIN_PROBABILITY, MIN_PROBABILITY_OF_WORDS = 0.35, 0.45


class _Grid(NamedTuple):
    """A cell for each source and target token of a pair, pair after pair, in rows of one source token."""

    sources: Ints
    targets: Ints
    """The offsets of the pairs on each side."""
    word_pairs: Ints
    """Of each cell."""
    is_entry: np.ndarray
    """Of each pair: whether it is a word list's entry with one word on a side, which links all."""


class _Side(NamedTuple):
    """What one round of EM knows of each position. A view is one way to merge words into classes."""

    totals: Floats
    """[view, position]: how often its word is linked elsewhere."""
    guesses: Floats
    """[view, position]: the imagined count of its word with any other."""
    nulls: Floats
    """p(its word, no link)."""


def align(bitext: Bitext, dictionary: Dictionary) -> Links:
    source, target = bitext.source, bitext.target
    widths = np.repeat(target.lengths, source.lengths)
    rows = RaggedIds.from_lengths(np.empty(widths.sum(), np.int32), widths)
    first_columns = np.repeat(target.offsets[:-1], source.lengths)
    forms, words = _number_word_pairs(source.ids, np.argsort(source.ids), target.ids, first_columns, rows)
    is_listed = np.arange(source.size) >= source.size - bitext.listed
    is_entry = is_listed & (np.minimum(source.lengths, target.lengths) == 1)
    grid, classes = _Grid(source.offsets, target.offsets, rows.ids, is_entry), _target_classes(bitext)
    views = [pair_numbers(bitext.stem_of[forms], each[words]) for each in classes]
    sides = [bitext.stem_of[source.ids]] * len(classes), [each[target.ids] for each in classes]
    prior, jumps = _prior(bitext, dictionary, forms, words), np.array([first_jumps(0.02)] * 2)

    agreed = _first_guess(grid)
    for step in range(ROUNDS):
        counts, of_source, of_target = _totals(grid, agreed, len(prior))
        evidence = np.array([np.bincount(view, counts)[view] + prior for view in views])
        has_jumps = step >= ROUNDS_WITHOUT_JUMPS  # Let the words settle before their neighbours have a say.
        both = _side(sides[0], of_source), _side(sides[1], of_target)
        jump_counts = _realign(grid, agreed, evidence, *both, jumps, has_jumps, step == ROUNDS - 1)
        if has_jumps:
            jumps = (jump_counts + 0.01) / jump_counts.sum(axis=1, keepdims=True)
        elif step == ROUNDS_WITHOUT_JUMPS - 1:
            far = np.flatnonzero((agreed > MIN_PROBABILITY_BY_WORDS) & bitext.of_words)
            by_words = agreed[far]

    def positions(cells: Ints) -> tuple[Ints, Ints]:
        row = np.searchsorted(rows.offsets, cells, side="right") - 1
        return row, first_columns[row] + cells - rows.offsets[row]

    is_linked = agreed > (MIN_PROBABILITY_OF_WORDS if bitext.of_words else MIN_PROBABILITY)
    # The HMM would sooner leave a word unlinked than jump far and back, as a verb at the end makes it.
    is_taken = np.any(list(map(np.isin, positions(far), positions(np.flatnonzero(is_linked)))), axis=0)
    is_linked[far[~is_taken]], agreed[far[~is_taken]] = True, by_words[~is_taken]
    return Links(*positions(np.flatnonzero(is_linked)), agreed[is_linked].astype(float))


def _target_classes(bitext: Bitext) -> list[Ints]:
    """A target word stands for its first letters. In a language of prefixes, its last letters count too."""
    words = list(map(plain_spelling, bitext.targets.tokens))
    stems, endings = [[word[:STEM] for word in words]], [word[-AFFIX:] for word in words]
    if bitext.of_words and len(set(endings)) > PREFIXING * len({word[:AFFIX] for word in words}):
        stems.append(endings)
    return list(map(numbered, stems))


def _side(views: list[Ints], linked: Floats) -> _Side:
    """`linked` is the expected number of links of each position."""
    totals = [np.bincount(words, linked)[words] - LEFT_OUT * linked + SMOOTHING for words in views]
    guesses = [SMOOTHING * np.bincount(words)[words] / len(words) for words in views]
    unlinked = np.maximum(1 - linked, 0.01)
    nulls = np.prod([np.bincount(words, unlinked)[words] / unlinked.sum() for words in views], axis=0)
    return _Side(np.array(totals), np.array(guesses), NULL_PROBABILITY * nulls ** (1 / len(views)))


def _prior(bitext: Bitext, dictionary: Dictionary, forms: Ints, words: Ints) -> Floats:
    """Imagined counts for each two words."""
    sides = (bitext.forms, forms), (bitext.targets, words)
    spellings = [np.array(list(map(plain_spelling, side.tokens)), object)[ids] for side, ids in sides]
    counts: Floats = (
        cpdist(*spellings, scorer=Indel.normalized_similarity, score_cutoff=0.55).astype(float) ** 4
    )
    names = [np.array(list(map(is_name, side.tokens)))[ids] for side, ids in sides]
    of_names = np.flatnonzero((names[0] | names[1]) & bitext.of_words)
    sound = name_similarity(*(np.array(side.tokens, object)[ids[of_names]].tolist() for side, ids in sides))
    counts[of_names] = np.maximum(counts[of_names], (sound > FAINTLY_SIMILAR) * sound**4)
    if dictionary.sources:
        entries = bitext.forms.encode([dictionary.sources]).ids.astype(np.int64) << 32
        entries += bitext.targets.encode([dictionary.targets]).ids
        _, seen, listed = np.intersect1d((forms << 32) + words, entries, return_indices=True)
        counts[seen] += DICTIONARY_COUNT * dictionary.probabilities[listed]
    return counts


@compiled
def _number_word_pairs(
    source: Ints, by_word: Ints, target: Ints, first_columns: Ints, rows: RaggedIds
) -> tuple[Ints, Ints]:
    """Give each cell the number of its two words, and return the words of each number."""
    numbers, first = np.full(target.max() + 1, -1), 0
    forms, words = [np.int64(0)][:0], [np.int64(0)][:0]
    for row in by_word:
        if forms and forms[-1] != source[row]:
            first = len(forms)
        for column in range(rows.offsets[row + 1] - rows.offsets[row]):
            word = target[first_columns[row] + column]
            if numbers[word] < first:
                numbers[word] = len(forms)
                forms.append(np.int64(source[row]))
                words.append(np.int64(word))
            rows.ids[rows.offsets[row] + column] = numbers[word]
    return np.array(forms), np.array(words)


@compiled_sums
def _near_diagonal(height: int, width: int) -> Floats:
    """Each row sums to one, and falls off exponentially with the distance from the diagonal."""
    nearness, columns = np.empty((height, width)), np.empty(width)
    for column in range(width):
        columns[column] = np.exp(3 * (column + 0.5) / width)
    for row in range(height):
        here, total = np.exp(3 * (row + 0.5) / height), 0.0
        for column in range(width):
            nearness[row, column] = min(here, columns[column]) / max(here, columns[column])
            total += nearness[row, column]
        for column in range(width):
            nearness[row, column] *= 1 / total
    return nearness


@compiled
def _first_guess(grid: _Grid) -> Floats:
    agreed, cell = np.empty(len(grid.word_pairs), np.float32), 0
    for pair in range(len(grid.is_entry)):
        height = grid.sources[pair + 1] - grid.sources[pair]
        width = grid.targets[pair + 1] - grid.targets[pair]
        for value in _near_diagonal(height, width).ravel():
            agreed[cell], cell = value, cell + 1
    return agreed


@compiled_sums
def _totals(grid: _Grid, agreed: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """The expected links of each two words, of each source position and of each target position."""
    counts, of_source, of_target = np.zeros(size), np.zeros(grid.sources[-1]), np.zeros(grid.targets[-1])
    cell = np.uint64(0)
    for pair in range(len(grid.is_entry)):
        for row in range(grid.sources[pair], grid.sources[pair + 1]):
            total = 0.0
            for column in range(np.uint64(grid.targets[pair]), np.uint64(grid.targets[pair + 1])):
                counts[np.uint32(grid.word_pairs[cell])] += agreed[cell]
                of_target[column] += agreed[cell]
                total, cell = total + agreed[cell], cell + np.uint64(1)
            of_source[row] = total
    return counts, of_source, of_target


@compiled_sums
def _realign(
    grid: _Grid,
    agreed: Floats,
    evidence: Floats,
    source: _Side,
    target: _Side,
    jumps: Floats,
    has_jumps: bool,
    is_last: bool,
) -> Floats:
    """Set each cell to the product of its two probabilities, or at last their mean. Counts the jumps."""
    jump_counts, first = np.zeros_like(jumps), 0
    for pair, is_entry in enumerate(grid.is_entry):
        top, bottom = grid.sources[pair], grid.sources[pair + 1]
        left, right = grid.targets[pair], grid.targets[pair + 1]
        height, width = bottom - top, right - left
        past = first + height * width
        own, word_pairs, first = agreed[first:past], grid.word_pairs[first:past], past
        by_source, by_target = np.ones((height, width)), np.ones((width, height))
        for view in range(len(evidence)):
            totals, guesses = target.totals[view, left:right], target.guesses[view, left:right]
            for row in range(height):
                total, guess = source.totals[view, top + row], source.guesses[view, top + row]
                for column in range(width):
                    cell = np.uint64(row * width + column)
                    count = evidence[view, np.uint32(word_pairs[cell])] - LEFT_OUT * own[cell]
                    count += DICTIONARY_COUNT * is_entry
                    by_source[row, column] *= (count + guess) / totals[column]
                    by_target[column, row] *= (count + guesses[column]) / total
        if len(evidence) == 2:  # The geometric mean of the views.
            by_source, by_target = np.sqrt(by_source), np.sqrt(by_target)
        if has_jumps:
            by_source = posteriors(by_source, source.nulls[top:bottom], jumps[0], jump_counts[0])
            by_target = posteriors(by_target, target.nulls[left:right], jumps[1], jump_counts[1])
        else:
            nearness = _near_diagonal(height, width)
            _weigh(by_source, nearness, source.nulls[top:bottom])
            _weigh(by_target, nearness.T.copy(), target.nulls[left:right])
        for row in range(height):
            for column in range(width):
                one, other = by_source[row, column], by_target[column, row]
                own[np.uint64(row * width + column)] = (
                    max((one + other) / 2, is_entry) if is_last else one * other
                )
    return jump_counts


@compiled_sums
def _weigh(emissions: Floats, nearness: Floats, nulls: Floats) -> None:
    """Turn emissions into probabilities of links, where each output chooses by itself."""
    for row in range(len(emissions)):
        total = nulls[row]
        for column in range(emissions.shape[1]):
            emissions[row, column] *= nearness[row, column]
            total += emissions[row, column]
        for column in range(emissions.shape[1]):
            emissions[row, column] *= 1 / total
