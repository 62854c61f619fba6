"""Describes a cluster of texts by its keywords and its typical members. No list of stop words is needed."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from fewpair.classification.features.columns import Matrix
from fewpair.classification.features.documents import ALONE, Documents, kind_of
from fewpair.common.compute import Floats, Ints

KEYWORDS, EXAMPLES = 8, 3


@dataclass(frozen=True)
class Theme:
    """Some texts that are about the same thing."""

    name: str
    words: list[str]
    """Those that tell its texts from the others, the most telling first."""
    examples: list[str]
    """Its most typical texts."""
    texts: int
    """How many texts it has."""
    share: float
    """Their part of all the texts, from 0 to 1."""


def occurrences(documents: Documents, columns: Ints, width: int) -> Matrix:
    """[texts, width]: 1 where a text has a word whose entry in `columns` is that column."""
    matrix = csr_array(
        (np.ones(len(columns)), columns, documents.words.offsets), (len(documents), width), copy=True
    )
    matrix.sum_duplicates()
    return matrix.sign()


def describer(documents: Documents, copies: Floats) -> Callable[[Ints], Theme]:
    """A function from rows of `documents` to their theme. Each text stands for its number of `copies`."""
    tokens, ids = documents.vocabulary.tokens, documents.words.ids.astype(np.int64)
    is_unspaced = np.array([each[0].isalpha() and kind_of(each[0]) == ALONE for each in tokens])[ids]
    # In a script without spaces a token is one character, so a term is two of them.
    following = np.where(is_unspaced & np.roll(is_unspaced, -1), np.roll(ids, -1), 0)
    keys, columns = np.unique(ids * len(tokens) + following, return_inverse=True)
    terms = [
        tokens[first] + (tokens[second] if second else "")
        for first, second in zip(*divmod(keys, len(tokens)), strict=True)
    ]
    matrix = occurrences(documents, columns, len(terms))
    everywhere = matrix.sum(axis=0)
    is_word = np.array([len(each) > 1 and each[0].isalpha() for each in terms])

    def describe(rows: Ints) -> Theme:
        own = matrix[rows]
        inside = own.sum(axis=0)
        # A keyword is in many of these texts, and above all in few others.
        lift = inside / (everywhere + 1) - len(rows) / (len(documents) + 1)
        worth = is_word * inside * lift.clip(1e-3) ** 2
        best = np.argsort(-worth, kind="stable")[: min(KEYWORDS, np.sum(worth > worth.max() / 100))].tolist()
        words = [terms[each] for each in best]
        typical = rows[np.argsort(-(own @ np.sqrt(worth)) / (own.sum(axis=1) + 3) ** 0.5, kind="stable")]
        examples = [documents.texts[row] for row in typical[:EXAMPLES].tolist()]
        # A second word must be no form of the first, nor a short or common one, which would say little.
        others = (terms[each] for each in best[1:3] if inside[each] > 0.3 * everywhere[each])
        named = [*words[:1], *[each for each in others if len(each) > 3 and each[:4] != words[0][:4]][:1]]
        name = " ".join(sorted(named, key=lambda word: f"{examples[0].lower()} {word}".find(word)))
        count = float(copies[rows].sum())
        return Theme(name or examples[0][:30], words, examples, round(count), count / float(copies.sum()))

    return describe
