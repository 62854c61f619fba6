"""Back-translation: unpaired target text, with sources that a system made up for it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fewpair.common import distributed
from fewpair.common.progress import task
from fewpair.common.types import Pair

BLOCK = 1000  # Lines.
MAX_BLOCKS = 2000

Encoded = TypeVar("Encoded")
Translate = Callable[[Sequence[str]], list[str]]


@dataclass
class SyntheticPairs:
    """Goes round and round the text, so that a better system's sources replace those of a worse.

    Of a very long text, only the newest blocks are kept.
    """

    targets: Sequence[str]
    done: int = 0
    sources: dict[int, list[str]] = field(default_factory=dict)
    """By the first line of their block, oldest first."""
    _encoded: dict[int, Any] = field(default_factory=dict)

    def renew(self, translate: Translate, lines: int, seconds: float = math.inf) -> None:
        """Back-translate the next `lines` lines, in whole blocks, or as many as `seconds` allow."""
        deadline, left = distributed.now() + seconds, min(lines, len(self.targets))
        with task("Back-translating", left) as advance:
            while left > 0 and distributed.now() < deadline:
                start = self.done % len(self.targets)
                blocks = min(distributed.size(), math.ceil(left / BLOCK))
                made = distributed.shared_out(translate, self.targets[start : start + blocks * BLOCK])
                for first in range(0, len(made), BLOCK):
                    self._keep(start + first, made[first : first + BLOCK])
                self.done, left = self.done + len(made), left - len(made)
                advance(len(made))

    def pairs(self) -> list[Pair]:
        return [pair for start in self.sources for pair in self._block(start)]

    def encoded(self, encode: Callable[[Sequence[Pair]], Encoded]) -> list[Encoded]:
        """The pairs of each block. A block is encoded only once."""
        for start in self.sources.keys() - self._encoded.keys():
            self._encoded[start] = encode(self._block(start))
        return [self._encoded[start] for start in self.sources]

    def _block(self, start: int) -> list[Pair]:
        pairs = map(Pair, self.sources[start], self.targets[start : start + BLOCK])
        return [pair for pair in pairs if all(pair)]

    def _keep(self, start: int, sources: list[str]) -> None:
        is_full = start not in self.sources and len(self.sources) >= MAX_BLOCKS
        replaced = next(iter(self.sources)) if is_full else start
        self.sources.pop(replaced, None)
        self._encoded.pop(replaced, None)
        self.sources[start] = sources
