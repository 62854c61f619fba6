"""Turns pairs of whole documents into pairs of sentences.

Sentences are aligned by their lengths (Gale and Church 1993) and by the words that they share. A second pass
adds the word pairs that the first one suggests, as in hunalign (Varga et al. 2005).
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.common.mapped import evenly
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.text.policy import Policy, summarises
from fewpair.text.protected import KINDS
from fewpair.text.scripts import CJK
from fewpair.text.spelling import STEM
from fewpair.text.tokens.vocabulary import Vocabulary

SHORTEST_DOCUMENT = 1000  # Characters, which a sentence or a verse seldom reaches.
MAX_SENTENCE_RATIO = 4  # Where one side has so many times more sentences, the other is no translation of it.
LONGEST_SENTENCE = 100  # Words.
MAX_PAIRS = 20_000  # That the word pairs are counted in.
BAND = 100  # How many sentences an alignment may stray from the diagonal.
# The variance of a length is Gale and Church's. The rest is judged by benchmarks/documents.py.
VARIANCE = 6.8
STEP_PRIORS = {(1, 1): 0.89, (1, 2): 0.035, (2, 1): 0.035, (1, 0): 0.01, (0, 1): 0.01, (2, 2): 0.005}
STEP_PRIORS |= {(1, 3): 0.004, (3, 1): 0.004}
MIN_DICE, MIN_COUNT = 0.25, 3

_STEPS, _STEP_COSTS = np.array(list(STEP_PRIORS)), -np.log(list(STEP_PRIORS.values()))
_WORD = regex.compile(rf"[{CJK}]|[^\W{CJK}]+|[?!:]")

Document = tuple[list[str], list[str]]


def sentence_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs, with each pair of documents split into sentences. Those of a summary stay whole."""
    long = {index: pair for index, pair in enumerate(pairs) if max(map(len, pair)) > SHORTEST_DOCUMENT}
    if not long or summarises(pairs):
        return list(pairs)
    split = Policy(list(KINDS), True, LONGEST_SENTENCE).split
    documents = {index: (split(source), split(target)) for index, (source, target) in long.items()}
    sizes = [sum(map(len, side)) for side in zip(*documents.values(), strict=True)]
    if max(sizes) > MAX_SENTENCE_RATIO * min(sizes):
        return list(pairs)
    ratio = sum(len(target) for _, target in pairs) / sum(len(source) for source, _ in pairs)
    aligned = {index: _aligned(document, ratio, {}) for index, document in documents.items()}
    short = [pair for index, pair in enumerate(pairs) if index not in long]
    matched = evenly([*(pair for each in aligned.values() for pair in each if all(pair)), *short], MAX_PAIRS)
    words = [(_words(source), _words(target)) for source, target in matched]
    lexicon = dice_lexicon(words, MIN_COUNT, MIN_DICE)
    aligned = {index: _aligned(document, ratio, lexicon) for index, document in documents.items()}
    found = [pair for each in aligned.values() for pair in each]
    unmatched = sum(not all(pair) for pair in found)
    log.info(
        f"Split {len(long):,} pairs of documents into {len(found) - unmatched:,} pairs of sentences."
        + (f" Left out {unmatched:,} sentences that have no counterpart." if unmatched else "")
    )
    return [each for index, pair in enumerate(pairs) for each in aligned.get(index, [pair]) if all(each)]


def _aligned(document: Document, ratio: float, lexicon: Mapping[str, str]) -> list[Pair]:
    """A sentence without a counterpart is paired with ""."""
    sources, targets = ([each for each in side if each.strip()] or [""] for side in document)
    target_words = list(map(_words, targets))
    source_words = [{*words, *(lexicon.get(word, word) for word in words)} for words in map(_words, sources)]
    words, found = Vocabulary.learn([*map(sorted, source_words), *map(sorted, target_words)])
    matrix = found.matrix(len(words))
    source_matrix, target_matrix = matrix[: len(sources)], matrix[len(sources) :]
    # A word that few sentences have says more. One that most have says nothing.
    uses = np.maximum(source_matrix.sum(axis=0), target_matrix.sum(axis=0)).clip(1)
    weights = np.maximum(np.log(max(len(sources), len(targets)) / uses) - 1, 0)

    # Lengths are brought to the scale of the longer side, for which the variance was measured.
    source_ends = np.cumsum([0, *map(len, sources)]) * max(ratio, 1.0)
    target_ends = np.cumsum([0, *map(len, targets)]) / min(ratio, 1.0)
    centres = np.searchsorted(target_ends, source_ends * target_ends[-1] / max(source_ends[-1], 1.0))
    width = 2 * BAND + int(np.diff(centres).max())
    firsts = np.clip(centres - width // 2, 0, max(0, len(targets) - width + 1))
    width = min(width, len(targets) + 1)
    similarity = np.zeros((len(sources), width), np.float32)
    for start in range(0, len(sources), BAND):
        rows = np.arange(start, min(start + BAND, len(sources)))
        columns = np.minimum(firsts[rows, None] + np.arange(width), len(targets) - 1)
        first, past = columns[0, 0], columns[-1, -1] + 1
        block = (source_matrix[rows].multiply(weights) @ target_matrix[first:past].T).toarray()
        similarity[rows] = np.take_along_axis(block, columns - first, axis=1)
    similarity -= similarity.mean()

    came_by = _best_steps(source_ends, target_ends, firsts, similarity, _STEPS, _STEP_COSTS)
    pairs, source, target = [], len(sources), len(targets)
    while source or target:
        down, across = _STEPS[came_by[source, target - firsts[source]]].tolist()
        sides = sources[source - down : source], targets[target - across : target]
        pairs.append(Pair(*(" ".join("".join(side).split()) for side in sides)))
        source, target = source - down, target - across
    return pairs[::-1]


@compiled
def _best_steps(
    source_ends: Floats, target_ends: Floats, firsts: Ints, similarity: Floats, steps: Ints, costs: Floats
) -> Ints:
    """For each point in the band, the last step of the cheapest path to it. Row i starts at `firsts[i]`."""
    width = similarity.shape[1]
    best = np.full((len(source_ends), width), np.inf)
    came_by = np.zeros(best.shape, np.int8)
    best[0, 0] = 0
    for i in range(len(source_ends)):
        for j in range(firsts[i], min(firsts[i] + width, len(target_ends))):
            for step in range(len(steps)):
                top, left = i - steps[step, 0], j - steps[step, 1]
                if top < 0 or not 0 <= left - firsts[top] < width:
                    continue
                cost = best[top, left - firsts[top]] + costs[step]
                down, across = source_ends[i] - source_ends[top], target_ends[j] - target_ends[left]
                if top < i and left < j:
                    cost += (down - across) ** 2 / (VARIANCE * (down + across + 1))
                for row in range(top, i):
                    cost -= similarity[row, max(0, left - firsts[row]) : max(0, j - firsts[row])].sum()
                if cost < best[i, j - firsts[i]]:
                    best[i, j - firsts[i]], came_by[i, j - firsts[i]] = cost, step
    return came_by


def dice_lexicon(
    pairs: Sequence[tuple[Iterable[str], Iterable[str]]], min_count: int = 1, min_dice: float = 0
) -> dict[str, str]:
    """For each source word, the target word that goes with it most, by Dice's coefficient."""
    sources, targets = (Vocabulary.learn(sorted(set(pair[side])) for pair in pairs) for side in (0, 1))
    in_source, in_target = (side.sentences.matrix(len(side.vocabulary)) for side in (sources, targets))
    together = (in_source.T @ in_target).tocoo()
    dice = 2 * together.data / (in_source.sum(axis=0)[together.row] + in_target.sum(axis=0)[together.col])
    kept = np.flatnonzero((dice >= min_dice) & (together.data >= min_count))
    kept = kept[np.argsort(dice[kept], kind="stable")]  # The best comes last, and wins.
    entries = zip(together.row[kept].tolist(), together.col[kept].tolist(), strict=True)
    return {sources.vocabulary.tokens[row]: targets.vocabulary.tokens[column] for row, column in entries}


def _words(sentence: str) -> set[str]:
    return {word[:STEM] for word in _WORD.findall(sentence.lower())}
