"""Texts split into lower-case words once, for all the parts of a classifier to read."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import numpy as np
import regex

from fewpair.common.compute import Floats, Ints, compiled
from fewpair.text.scripts import CJK, SOUTHEAST_ASIAN
from fewpair.text.vocabulary import END, RESERVED, UNKNOWN, RaggedIds, Vocabulary

SPACE, LETTER, MARK, ALONE = range(4)
# In scripts without spaces each character counts as a word, and pairs of words recover the rest.
_UNSPACED = regex.compile(f"[{CJK}{SOUTHEAST_ASIAN}]")
OPTIONAL_MARKS = regex.compile(
    r"[[\u0591-\u05c7\u064b-\u0652\u0670]&&\p{Mn}]|[\xad\u0640\u2060\ufeff]", regex.V1
)


@dataclass(frozen=True, eq=False)
class Documents:
    vocabulary: Vocabulary
    """The words of these texts, which need not be those of any model."""
    words: RaggedIds
    texts: list[str]
    """As they were written, for a pretrained encoder."""
    embeddings: dict[str, Floats] = field(default_factory=dict)
    """What that encoder has made of each text so far. Samples of these documents share it."""

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Documents":
        texts = list(texts)
        folded = [unicodedata.normalize("NFKC", text).lower() for text in texts]
        joined = "".join(folded)
        codes = code_points(joined)
        kinds = np.zeros(codes.max(initial=0) + 1, np.uint8)
        kinds[codes] = True
        for code in np.flatnonzero(kinds).tolist():
            kinds[code] = kind_of(chr(code))
        hashes, spans, offsets = _split(codes, kinds, np.cumsum([0, *map(len, folded)]))
        distinct, ids = np.unique(hashes, return_inverse=True)
        example = np.empty(len(distinct), np.int64)
        example[ids] = np.arange(len(ids))
        words = [joined[start:end] for start, end in zip(*spans[example].T.tolist(), strict=True)]
        sentences = RaggedIds(ids.astype(np.int32) + len(RESERVED), offsets)
        return cls(Vocabulary([*RESERVED, *words]), sentences, texts)

    def __len__(self) -> int:
        return self.words.size

    def __getitem__(self, rows: Ints) -> "Documents":
        lengths = self.words.lengths[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        ids = self.words.ids[
            np.arange(offsets[-1]) + np.repeat(self.words.offsets[rows] - offsets[:-1], lengths)
        ]
        used = np.bincount(ids, minlength=len(self.vocabulary)) > 0
        used[: len(RESERVED)] = True
        vocabulary = Vocabulary([self.vocabulary.tokens[word] for word in np.flatnonzero(used).tolist()])
        sentences = RaggedIds((np.cumsum(used, dtype=np.int32) - 1)[ids], offsets)
        return Documents(vocabulary, sentences, [self.texts[row] for row in rows.tolist()], self.embeddings)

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


def without_optional_marks(text: str) -> str:
    """The same word is written with and without Arabic or Hebrew vowel marks, tatweel or a soft hyphen."""
    return text if text.isascii() else OPTIONAL_MARKS.sub("", text)


def code_points(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


def look_up(words: Iterable[str], vocabulary: Vocabulary) -> Ints:
    find = vocabulary.ids.get
    return np.array([find(word, UNKNOWN) for word in words], np.int32)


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
def _split(codes: Ints, kinds: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """Each word's 64-bit FNV hash and its span, and where each text's words start."""
    hashes, spans = np.empty(len(codes), np.int64), np.empty((len(codes), 2), np.int64)
    offsets, count = np.zeros(len(bounds), np.int64), 0
    for text in range(len(bounds) - 1):
        place, end = bounds[text], bounds[text + 1]
        while place < end:
            start, first = place, kinds[codes[place]]
            place += 1
            if first == SPACE:
                continue
            while place < end and (kinds[codes[place]] == MARK or kinds[codes[place]] == first == LETTER):
                place += 1
            key = -3750763034362895579
            for letter in range(start, place):
                key = (key ^ codes[letter]) * 1099511628211
            hashes[count], spans[count, 0], spans[count, 1] = key, start, place
            count += 1
        offsets[text + 1] = count
    return hashes[:count], spans[:count], offsets
