"""Estimates an interpolated modified Kneser-Ney model (Chen and Goodman 1998).

p(w | h) = (c(hw) - D(c(hw))) / c(h.) + γ(h) p(w | h without its first word)

At the highest order c counts occurrences. Below it, c counts the distinct words seen before the n-gram.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats, Ints
from fewpair.ngram.language_model import LanguageModel
from fewpair.ngram.model import NgramModel
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.text.tokens.vocabulary import END, START, RaggedIds, Vocabulary

FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])
NEVER = -99 * np.log(10)  # ARPA's stand-in for log 0.


class _Level(NamedTuple):
    """The n-grams of one length. `context` and `suffix` index the level below."""

    context: Ints
    word: Ints
    suffix: Ints
    count: Ints  # type: ignore[assignment]
    opens_sentence: np.ndarray


def learn_language_model(tokeniser: Tokeniser, lines: Sequence[str], order: int) -> LanguageModel:
    vocabulary, sentences = Vocabulary.learn(map(tokeniser.forms, lines))
    return LanguageModel(tokeniser, vocabulary, estimate_ngrams(sentences, len(vocabulary), order))


def estimate_ngrams(sentences: RaggedIds, vocabulary_size: int, order: int) -> NgramModel:
    levels = _count(sentences, vocabulary_size, order)
    lower: Floats = np.array([1 / (vocabulary_size - 1)])  # The start symbol is never predicted.
    probabilities, backoffs = [np.ones(1)], []
    for level, higher in zip(levels, [*levels[1:], None], strict=True):
        count = level.count
        if higher is not None:
            distinct_before = np.bincount(higher.suffix, minlength=len(count))
            count = np.where(level.opens_sentence, count, distinct_before)
        discount = _discounts(count)[np.minimum(count, 3)]
        total = np.bincount(level.context, count, len(lower))
        freed = np.bincount(level.context, discount, len(lower))
        gamma = np.where(total > 0, freed / np.maximum(total, 1), 1.0)
        lower = (count - discount) / np.maximum(total, 1)[level.context] + (
            gamma[level.context] * lower[level.suffix]
        )
        probabilities.append(lower)
        backoffs.append(gamma)
    backoffs[0] = np.ones(1)  # Every word has a node, so nothing backs off from the root.
    log_probability = np.log(np.concatenate(probabilities))
    log_probability[1 + START] = NEVER

    first_below = np.cumsum([0, 1, *(len(level.word) for level in levels)])

    def nodes(links: list[Ints]) -> Ints:
        return np.concatenate([[0], *map(np.add, links, first_below)]).astype(np.int32)

    return NgramModel.of_nodes(
        order=order,
        context=nodes([level.context for level in levels]),
        word=np.concatenate([[0], *(level.word for level in levels)]).astype(np.int32),
        suffix=nodes([level.suffix for level in levels]),
        log_probability=log_probability.astype(np.float32),
        backoff=np.log(np.concatenate([*backoffs, np.ones(len(lower))])).astype(np.float32),
    )


def _count(sentences: RaggedIds, vocabulary_size: int, order: int) -> list[_Level]:
    """A piece of the text at a time, so that memory follows the distinct n-grams and not the tokens."""
    total: list[_Level] = []
    for piece in sentences.pieces():
        levels = _count_piece(piece, vocabulary_size, order)
        total = _merged(total, levels) if total else levels
    return total


def _merged(left: list[_Level], right: list[_Level]) -> list[_Level]:
    size = len(left[0].word)
    levels = [left[0]._replace(count=left[0].count + right[0].count)]
    moved: list[Ints] = [np.arange(size)] * 2  # Where each side's n-grams of the level below now stand.
    for sides in zip(left[1:], right[1:], strict=True):
        keys = [below[side.context] * size + side.word for side, below in zip(sides, moved, strict=True)]
        union = np.sort(np.concatenate(keys), kind="stable")  # Which merges two sorted runs in one pass.
        union = union[np.diff(union, prepend=-1) > 0]
        places = [np.searchsorted(union, each) for each in keys]
        count, suffix = np.zeros(len(union), np.int64), np.empty(len(union), np.int32)
        for side, below, place in zip(sides, moved, places, strict=True):
            count[place] += side.count
            suffix[place] = below[side.suffix]
        levels.append(_level(union, suffix, count, levels[-1], size))
        moved = list(places)
    return levels


def _level(keys: Ints, suffix: Ints, count: Ints, below: _Level, vocabulary_size: int) -> _Level:
    context, word = (each.astype(np.int32) for each in np.divmod(keys, vocabulary_size))
    return _Level(context, word, suffix, count, below.opens_sentence[context])


def _count_piece(sentences: RaggedIds, vocabulary_size: int, order: int) -> list[_Level]:
    text = np.insert(
        sentences.ids,
        np.repeat(sentences.offsets, 2)[1:-1],
        np.tile(np.array([START, END], np.int32), sentences.size),
    )
    words = np.arange(vocabulary_size)
    count = np.bincount(text[text != START], minlength=vocabulary_size)
    levels = [_Level(np.zeros_like(words), words, np.zeros_like(words), count, words == START)]
    ends = np.arange(len(text))  # Where an n-gram of the current length ends...
    node_at = text.astype(np.int64)  # ...and, by position, which one it is.
    for _ in range(1, order):
        ends = ends[text[ends] != END] + 1
        keys, which, count = np.unique(
            node_at[ends - 1] * vocabulary_size + text[ends], return_inverse=True, return_counts=True
        )
        suffix = np.empty(len(keys), np.int32)
        suffix[which] = node_at[ends]
        levels.append(_level(keys, suffix, count, levels[-1], vocabulary_size))
        node_at[ends] = which
    return levels


def _discounts(count: Ints) -> Floats:
    """D for counts of 0, 1, 2 and more. The estimate is undefined on tiny texts and small alphabets."""
    seen = np.bincount(np.minimum(count, 5), minlength=6)[1:5]
    if not seen.all():
        return FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.concatenate([[0.0], discounts]) if (discounts > 0).all() else FALLBACK_DISCOUNTS
