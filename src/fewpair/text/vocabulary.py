"""Tokens as integers, and many sentences of them in two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from fewpair.compute import Ints

UNKNOWN, START, END = 0, 1, 2
# No token holds a space, so text cannot collide with these.
RESERVED = ["<unk> ", "<s> ", "</s> "]


class Sentences(NamedTuple):
    """Sentence n is `ids[offsets[n] : offsets[n + 1]]`."""

    ids: Ints
    offsets: Ints

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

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

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

    def encode(self, sentences: Sequence[Sequence[str]]) -> Sentences:
        find = self.ids.get
        ids = np.array([find(token, UNKNOWN) for sentence in sentences for token in sentence], np.int32)
        return Sentences(ids, np.cumsum([0, *map(len, sentences)], dtype=np.int64))
