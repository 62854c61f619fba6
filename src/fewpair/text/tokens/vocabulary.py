"""Tokens as integers, and many sentences of them in two flat arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewpair.common.compute import Floats, Ints, code_points, ranges
from fewpair.common.mapped import blocks, evenly, spooled

UNKNOWN, START, END = range(3)
TOKENS_AT_ONCE = 2_000_000
# No token holds a space, so text cannot collide with these.
RESERVED = ["<unk> ", "<s> ", "</s> "]


class RaggedIds(NamedTuple):
    """Sentence n is `ids[offsets[n] : offsets[n + 1]]`."""

    ids: Ints
    offsets: Ints

    @classmethod
    def from_lengths(cls, ids: Ints, lengths: Ints) -> "RaggedIds":
        return cls(ids, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "RaggedIds":
        """Many are kept in a mapped file."""
        flat = ((list(chain.from_iterable(block)), list(map(len, block))) for block in blocks(rows))
        return cls(*spooled(flat, np.int32))

    @classmethod
    def of_letters(cls, texts: Sequence[str]) -> "RaggedIds":
        """The code points of each text."""
        return cls.from_lengths(code_points("".join(texts)), np.fromiter(map(len, texts), np.int64))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ints:
        """The sentence of each token."""
        return np.repeat(np.arange(self.size), self.lengths)

    def sums(self, values: ArrayLike) -> Floats:
        """Of a value, or a row of values, for each token."""
        rows, is_filled = np.asarray(values), self.lengths > 0
        sums = np.zeros((self.size, *rows.shape[1:]))
        sums[is_filled] = np.add.reduceat(rows[: self.offsets[-1]], self.offsets[:-1][is_filled], dtype=float)
        return sums

    def counts(self, vocabulary_size: int) -> Ints:
        return np.sum([np.bincount(each.ids, minlength=vocabulary_size) for each in self.pieces()], axis=0)  # type: ignore[no-any-return]

    def matrix(self, vocabulary_size: int) -> Any:
        """A sparse array of how often each sentence has each token."""
        from scipy.sparse import csr_array  # Slow to import, and translating does not need it.

        return csr_array((np.ones(len(self.ids)), (self.owners, self.ids)), (self.size, vocabulary_size))

    def evenly(self, most: int) -> "RaggedIds":
        return self.take(np.array(evenly(range(self.size), most), np.int64))

    def take(self, which: Ints) -> "RaggedIds":
        lengths = self.offsets[which + 1] - self.offsets[which]
        return RaggedIds.from_lengths(self.ids[ranges(self.offsets[which], lengths)], lengths)

    def followed_by(self, *others: "RaggedIds") -> "RaggedIds":
        parts = [self, *others]
        rows = ((piece.ids, piece.lengths) for part in parts for piece in part.pieces())
        return RaggedIds(*spooled(rows, np.result_type(*{each.ids.dtype for each in parts})))

    def pieces(self) -> Iterator["RaggedIds"]:
        """Runs of whole sentences, for work whose memory must stay bounded."""
        cuts = np.searchsorted(self.offsets, np.arange(TOKENS_AT_ONCE, len(self.ids), TOKENS_AT_ONCE))
        for first, past in pairwise([0, *np.unique(cuts[cuts < self.size]), self.size]):
            offsets = self.offsets[first : past + 1]
            yield RaggedIds(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])


@dataclass(eq=False)
class Vocabulary:
    tokens: list[str]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Vocabulary":
        """Every token of `sentences`, in order of first appearance."""
        return cls(list(dict.fromkeys(chain(RESERVED, chain.from_iterable(sentences)))))

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]]) -> "EncodedText":
        """The vocabulary and the encoded sentences, in one pass that keeps no strings."""
        index = defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))
        encoded = RaggedIds.of(list(map(index.__getitem__, sentence)) for sentence in sentences)
        return EncodedText(cls(list(index)), encoded)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def encode(self, sentences: Sequence[Sequence[str]]) -> RaggedIds:
        ids = np.fromiter(map(self.ids.get, chain.from_iterable(sentences), repeat(UNKNOWN)), np.int32)
        return RaggedIds(ids, np.cumsum([0, *map(len, sentences)], dtype=np.int64))


class EncodedText(NamedTuple):
    vocabulary: Vocabulary
    sentences: RaggedIds

    def counts(self) -> dict[str, int]:
        counts = self.sentences.counts(len(self.vocabulary)).tolist()
        return dict(zip(self.vocabulary.tokens, counts, strict=True))


def numbered(tokens: Iterable[str]) -> Ints:
    """Equal tokens get equal ids."""
    return Vocabulary.learn([list(tokens)]).sentences.ids
