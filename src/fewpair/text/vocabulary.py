"""Tokens as integers, and many sentences of them in two flat arrays."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewpair.compute import Floats, Ints, ranges

UNKNOWN, START, END = 0, 1, 2
# No token holds a space, so text cannot collide with these.
RESERVED = ["<unk> ", "<s> ", "</s> "]


class Sentences(NamedTuple):
    """Sentence n is `ids[offsets[n] : offsets[n + 1]]`."""

    ids: Ints
    offsets: Ints

    @classmethod
    def from_lengths(cls, ids: Ints, lengths: Ints) -> "Sentences":
        return cls(ids, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def sums(self, values: ArrayLike) -> Floats:
        """Of a value, or a row of values, for each token."""
        before = np.insert(np.cumsum(values, axis=0, dtype=float), 0, 0, axis=0)
        return np.diff(before[self.offsets], axis=0)

    def take(self, which: Ints) -> "Sentences":
        lengths = self.offsets[which + 1] - self.offsets[which]
        return Sentences.from_lengths(self.ids[ranges(self.offsets[which], lengths)], lengths)

    def followed_by(self, other: "Sentences") -> "Sentences":
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.ids)])
        return Sentences(np.concatenate([self.ids, other.ids]), offsets)


@dataclass(eq=False)
class Vocabulary:
    tokens: list[str]

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Vocabulary":
        """Every token of `sentences`, in order of first appearance."""
        return cls(list(dict.fromkeys(chain(RESERVED, chain.from_iterable(sentences)))))

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]]) -> tuple["Vocabulary", Sentences]:
        """The vocabulary and the encoded sentences, in one pass that keeps no strings."""
        index = defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))
        ids, offsets = array("i"), array("q", [0])
        for sentence in sentences:
            ids.extend(map(index.__getitem__, sentence))
            offsets.append(len(ids))
        return cls(list(index)), Sentences(np.array(ids, np.int32), np.array(offsets, np.int64))

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def encode(self, sentences: Sequence[Sequence[str]]) -> Sentences:
        find = self.ids.get
        ids = np.array([find(token, UNKNOWN) for sentence in sentences for token in sentence], np.int32)
        return Sentences(ids, np.cumsum([0, *map(len, sentences)], dtype=np.int64))
