"""Texts split into lower-case words once, for all the parts of a classifier to read."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import regex

from fewpair.classification.features.key_table import MISSING, KeyTable, numbered
from fewpair.common.compute import Floats, Ints, code_points, compiled, compiled_step, ranges
from fewpair.text.scripts import CJK, SOUTHEAST_ASIAN
from fewpair.text.tokens.vocabulary import END, RESERVED, UNKNOWN, RaggedIds, Vocabulary

TYPICAL = 4000
"""So many texts show what a whole file is like, so costly steps take no more."""
SPACE, LETTER, MARK, ALONE = range(4)
GOES_ON = np.zeros((4, 4), np.uint8)
"""Whether a word that starts with one kind of character goes on with another."""
GOES_ON[LETTER, LETTER] = GOES_ON[[LETTER, MARK, ALONE], MARK] = 1
FNV_START, FNV_PRIME = -3750763034362895579, 1099511628211
# In scripts without spaces each character counts as a word, and pairs of words recover the rest.
_UNSPACED = regex.compile(f"[{CJK}{SOUTHEAST_ASIAN}]")
OPTIONAL_MARKS = regex.compile(
    r"[[\u0591-\u05c7\u064b-\u0652\u0670]&&\p{Mn}]|[\xad\u0640\u2060\ufeff]", regex.V1
)


@dataclass(frozen=True, eq=False)
class Documents:
    spellings: RaggedIds
    """The code points of each word in these texts, after the reserved tokens, which have none."""
    words: RaggedIds
    texts: list[str]
    """As they were written, for a pretrained encoder."""
    embeddings: dict[str, Sequence[Floats]] = field(default_factory=dict)
    """What that encoder has made of each text so far, in each view. Samples share it."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Documents":
        texts = list(texts)
        folded = [unicodedata.normalize("NFKC", text).lower() for text in texts]
        codes = code_points("".join(folded))
        kinds = _occurring(codes)
        for code in np.flatnonzero(kinds).tolist():
            kinds[code] = kind_of(chr(code))
        hashes, spans, offsets = _split(codes, kinds, np.cumsum([0, *map(len, folded)]))
        ids, firsts = numbered(hashes)
        starts, ends = np.pad(spans[firsts].astype(np.int64), [(len(RESERVED), 0), (0, 0)]).T
        spellings = RaggedIds.from_lengths(codes[ranges(starts, ends - starts)], ends - starts)
        return cls(spellings, RaggedIds(ids + len(RESERVED), offsets), texts)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words of these texts, which need not be those of any model."""
        codes, offsets = self.spellings
        joined = codes.tobytes().decode("utf-32-le", "surrogatepass")
        spans = pairwise(offsets[len(RESERVED) :].tolist())
        return Vocabulary([*RESERVED, *(joined[start:end] for start, end in spans)])

    @property
    def keys(self) -> Ints:
        """A 64-bit hash of each text's words, in any order."""
        before = np.append(0, np.cumsum(word_keys(self.spellings)[self.words.ids]))
        return np.diff(before[self.words.offsets])

    def __len__(self) -> int:
        return self.words.size

    def __getitem__(self, rows: Ints) -> "Documents":
        ids, offsets = self.words.take(rows)
        used = np.bincount(ids, minlength=self.spellings.size) > 0
        used[: len(RESERVED)] = True
        spellings = self.spellings.take(np.flatnonzero(used))
        sentences = RaggedIds((np.cumsum(used, dtype=np.int32) - 1)[ids], offsets)
        return Documents(spellings, sentences, [self.texts[row] for row in rows.tolist()], self.embeddings)

    def cut(self, length: int) -> "Documents":
        """The first `length` words of each text."""
        (ids, offsets), tokens = self.words, self.vocabulary.tokens
        return Documents.of(
            " ".join(tokens[word] for word in ids[start:end][:length]) for start, end in pairwise(offsets)
        )

    def encoded(self, vocabulary: Vocabulary) -> RaggedIds:
        return RaggedIds(look_up(self.vocabulary.tokens, vocabulary)[self.words.ids], self.words.offsets)

    def common_words(self, min_count: int = 1, max_size: int | None = None) -> Vocabulary:
        """Up to `max_size` words that occur `min_count` times or more, commonest first."""
        counts = np.bincount(self.words.ids, minlength=len(self.vocabulary))
        kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)][:max_size]
        return Vocabulary([*RESERVED, *(self.vocabulary.tokens[word] for word in kept.tolist())])


class WordTable:
    """Finds words by their hashes. For a vocabulary that is asked often, that is quicker than its dict."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._table = KeyTable(_hashes(spellings_of(vocabulary)))

    def ids(self, documents: Documents) -> Ints:
        """The id here of each word in the documents' own vocabulary."""
        places = self._table.places(_hashes(documents.spellings))
        places[: len(RESERVED)] = range(len(RESERVED))
        return np.where(places == MISSING, UNKNOWN, places)


def word_keys(spellings: RaggedIds) -> Ints:
    """What each word adds to the key of a text."""
    hashes = _hashes(spellings)
    return hashes ^ hashes >> 32


def spellings_of(vocabulary: Vocabulary) -> RaggedIds:
    words = [""] * len(RESERVED) + vocabulary.tokens[len(RESERVED) :]
    return RaggedIds.of_letters(words)


def without_optional_marks(text: str) -> str:
    """The same word is written with and without Arabic or Hebrew vowel marks, tatweel or a soft hyphen."""
    return text if text.isascii() else OPTIONAL_MARKS.sub("", text)


def look_up(words: Sequence[str], vocabulary: Vocabulary) -> Ints:
    return vocabulary.encode([words]).ids


def with_ends(sentences: RaggedIds) -> RaggedIds:
    """Each sentence followed by the end symbol, so that none is empty."""
    ids, offsets = sentences
    return RaggedIds(np.insert(ids, offsets[1:], END), offsets + np.arange(len(offsets)))


@cache
def kind_of(character: str) -> int:
    if character.isspace():
        return SPACE
    if unicodedata.category(character).startswith("M") or character in "\u200c\u200d":
        return MARK
    return LETTER if character.isalnum() and not _UNSPACED.match(character) else ALONE


@compiled
def _occurring(codes: Ints) -> Ints:
    """For each code point up to the highest, 1 if it occurs."""
    found = np.zeros(codes.max() + 1 if len(codes) else 1, np.uint8)
    for code in codes:
        found[code] = 1
    return found


@compiled
def _hashes(spellings: RaggedIds) -> Ints:
    codes, offsets = spellings
    hashes = np.full(len(offsets) - 1, FNV_START)
    for word in range(len(hashes)):
        for place in range(offsets[word], offsets[word + 1]):
            hashes[word] = (hashes[word] ^ codes[place]) * FNV_PRIME
    return hashes


@compiled_step
def _either(mask: Any, if_set: Any, if_clear: Any) -> Any:
    return mask & if_set | ~mask & if_clear


@compiled
def _split(codes: Ints, kinds: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """Each word's 64-bit FNV hash and its span, and where each text's words start."""
    hashes, spans = np.empty(len(codes) + 1, np.int64), np.empty((len(codes) + 1, 2), np.uint32)
    offsets, count, key, start = np.zeros(len(bounds), np.int64), 0, FNV_START, 0
    for text in range(len(bounds) - 1):
        first = SPACE  # The kind of the current word's first character.
        # Where a word ends cannot be foreseen, so this loop has no branches. Spaces write to word 0.
        for place in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            kind = kinds[np.uint32(codes[place])]
            goes_on = -np.int64(GOES_ON[first, kind])  # All bits set, or none.
            first, start = _either(goes_on, first, kind), _either(goes_on, start, np.int64(place))
            key = (_either(goes_on, key, FNV_START) ^ codes[place]) * FNV_PRIME
            count += (kind != SPACE) + goes_on
            word = np.uint64(count * (kind != SPACE))
            hashes[word], spans[word, 0], spans[word, 1] = key, start, place + np.uint64(1)
        offsets[text + 1] = count
    return hashes[1 : count + 1], spans[1 : count + 1], offsets
