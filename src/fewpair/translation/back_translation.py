"""Back-translation: unpaired target text, with sources that a system made up for it."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch

from fewpair.common import distributed
from fewpair.common.progress import task
from fewpair.common.types import Pair
from fewpair.neural.training import checkpoint
from fewpair.neural.training.likelihood import Examples
from fewpair.neural.training.options import Setup

CHECKPOINT = "back-translations"
BLOCK = 1000  # Lines.
MAX_BLOCKS = 2000
REAL_SHARE, MAX_REPEATS = 0.15, 8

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
    _encoded: dict[int, Examples] = field(default_factory=dict)

    def renew(self, translate: Translate, lines: int, seconds: float) -> None:
        """Back-translate the next `lines` lines, in whole blocks, or as many as `seconds` allow."""
        deadline, left = distributed.now() + seconds, min(lines, len(self.targets))
        with task("Back-translating", left) as advance:
            while left > 0 and distributed.now() < deadline:
                start = self.done % len(self.targets)
                blocks = min(distributed.size(), -(-left // BLOCK))
                made = distributed.shared_out(translate, self.targets[start : start + blocks * BLOCK])
                for first in range(0, len(made), BLOCK):
                    self._keep(start + first, made[first : first + BLOCK])
                self.done, left = self.done + len(made), left - len(made)
                advance(len(made))

    def examples(self, encode: Callable[[Sequence[Pair]], Examples]) -> Examples:
        """Each block is encoded once."""
        for start in self.sources.keys() - self._encoded.keys():
            pairs = map(Pair, self.sources[start], self.targets[start : start + BLOCK])
            self._encoded[start] = encode([pair for pair in pairs if pair.source])
        return encode([]).followed_by(*(self._encoded[start] for start in self.sources))

    def _keep(self, start: int, sources: list[str]) -> None:
        is_full = start not in self.sources and len(self.sources) >= MAX_BLOCKS
        replaced = next(iter(self.sources)) if is_full else start
        self.sources.pop(replaced, None)
        self._encoded.pop(replaced, None)
        self.sources[start] = sources


def with_real_pairs(made_up: Examples, real: Examples) -> Examples:
    """The real ones are repeated, so that they are not drowned."""
    repeats = round(REAL_SHARE * made_up.sources.size / max(1, real.sources.size))
    return made_up.followed_by(*[real] * min(max(1, repeats), MAX_REPEATS))


def save_round(setup: Setup, number: int, sides: Sequence[SyntheticPairs]) -> None:
    if setup.folder:
        text = json.dumps([(list(each.sources.items()), each.done) for each in sides], ensure_ascii=False)
        groups = {"text": {"json": torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)}}
        checkpoint.save(setup, CHECKPOINT, checkpoint.Checkpoint(groups, {"round": number}))


def restore_round(setup: Setup, sides: Sequence[SyntheticPairs]) -> int:
    """Fill `sides` from the checkpoint, if the run resumes one. Returns the number of its round."""
    if not (saved := checkpoint.load(setup, CHECKPOINT)):
        return 0
    for side, (blocks, done) in zip(
        sides, json.loads(saved.groups["text"]["json"].numpy().tobytes()), strict=True
    ):
        side.sources, side.done = dict(blocks), done
    return int(saved.note["round"])
