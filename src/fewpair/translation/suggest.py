"""What is most worth a translator's time: the lines, chapters or words that are common and not yet known."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fewpair.common.mapped import blocks
from fewpair.common.progress import task
from fewpair.scoring.coverage import cover, first_new, ngram_matrix, share_elsewhere
from fewpair.text.protected import find_spans, hidden
from fewpair.text.words import Words
from fewpair.translation.translator import BATCH, Translator
from fewpair.translation.update import lexicon_of

ORDER = 3
DECAY = 0.7  # What is left of an n-gram's worth after each line that teaches it.
CHAPTER_ORDER, CHAPTER_DECAY = 2, 0.2
MIN_DOUBT = 0.1  # A word that is merely copied comes back from a round trip too.


class UnknownWord(NamedTuple):
    """A word to ask about."""

    word: str
    uses: int
    """How often the pool has it."""
    example: str
    """The shortest text that shows it in use."""
    key: str
    """The verse or key of that text, if it has one."""


class Chapter(NamedTuple):
    """A chapter to translate."""

    name: str
    words: int
    """Its length in the source."""
    new_words: int
    """How many different words it has that neither the model nor the chapters before it in the list have."""


def to_translate(model: Translator, pool: Sequence[str], count: int) -> list[str]:
    """A translator is paid by the word. It is in doubt of an n-gram that a round trip loses."""
    known = [source for source, _ in model.pairs]
    forms = model.forward.confidence.source_model.tokeniser.forms
    returned = _round_trips(model, pool) if model.backward else [""] * len(pool)
    lines = [forms(text) for text in (*pool, *returned, *known)]
    matrix, size = ngram_matrix(lines, ORDER), len(pool)
    found, came_back, seen = matrix[:size], matrix[size : 2 * size], matrix[2 * size :]
    doubt = (1 + MIN_DOUBT) * found.sum(0) - found.multiply(came_back).sum(0)
    worth = doubt * share_elsewhere(found) * DECAY ** seen.sum(0)
    costs = np.array([max(len(line), 1) for line in lines[:size]])
    return first_new((pool[row] for row in cover(found, worth, costs, DECAY)), count, known)


def words_to_ask(model: Translator, pool: Sequence[str], keys: Sequence[str] = ()) -> list[UnknownWord]:
    """All words of the pool that neither the pairs nor the word lists hold, the commonest first."""
    known, kinds = _known_words(model), model.forward.policy.copy
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, tuple[bool, int, int]] = {}
    for index, text in enumerate(pool):
        words = Words.of(hidden(text, find_spans(text, kinds)))
        for place, key in enumerate(words.keys):
            if key not in known and key[0].isalpha():
                spellings[key][words.stretch(place, place + 1)] += 1
                example = len(words.keys) < 5, len(text), index  # A heading shows too little.
                examples[key] = min(examples.get(key, example), example)
    found = []
    for key, written in spellings.items():
        index = examples[key][-1]
        word = key if key in written else written.most_common(1)[0][0]  # Only a name keeps its capital.
        found.append(UnknownWord(word, written.total(), pool[index], keys[index] if keys else ""))
    return sorted(found, key=lambda each: -each.uses)


def chapters_to_translate(model: Translator, chapters: Mapping[str, Sequence[str]]) -> list[Chapter]:
    """All that the model has not learned, by how much of the other chapters each teaches for its length."""
    seen = {source for source, _ in model.pairs}
    # A finished chapter has some lines that no pair has, such as its headings.
    left = {
        name: [Words.of(text).keys for text in texts if text not in seen]
        for name, texts in chapters.items()
        if 2 * len(seen.intersection(texts)) < len(set(texts))
    }
    lines = [line for its in left.values() for line in its]
    if not lines:
        return []
    matrix = ngram_matrix([*lines, *(Words.of(text).keys for text in seen)], CHAPTER_ORDER)
    ends = np.cumsum([0, *map(len, left.values())])
    counts = csr_array((np.ones(len(lines)), np.arange(len(lines)), ends)) @ matrix[: len(lines)]
    found = (counts > 0).astype(float)
    worth = counts.sum(0) * share_elsewhere(found) * CHAPTER_DECAY ** matrix[len(lines) :].sum(0)
    sizes, names = np.array([sum(map(len, its)) for its in left.values()]), list(left)
    known, ranked = _known_words(model), []
    for row in cover(found, worth, np.maximum(sizes, 1), CHAPTER_DECAY):
        new = {word for line in left[names[row]] for word in line} - known
        known |= new
        ranked.append(Chapter(names[row], int(sizes[row]), len(new)))
    return ranked


def _known_words(model: Translator) -> set[str]:
    return {key for source, _ in (*model.pairs, *lexicon_of(model)) for key in Words.of(source).keys}


def _round_trips(model: Translator, pool: Sequence[str]) -> list[str]:
    returned: list[str] = []
    with task("Translating the pool there and back", len(pool)) as advance:
        for batch in blocks(pool, BATCH):
            there = [each.text for each in model.translate(batch)]
            returned += [each.text for each in model.translate(there, reverse=True)]
            advance(BATCH)
    return returned
