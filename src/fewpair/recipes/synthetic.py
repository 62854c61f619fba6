"""Back-translation: unpaired target text, with sources that a system made up for it."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch

from fewpair.progress import task
from fewpair.protocols import Pair
from fewpair.training import checkpoint
from fewpair.training.options import Setup

CHECKPOINT = "back-translations"
LINES_AT_ONCE = 1000


@dataclass
class SyntheticPairs:
    """Goes round and round the text, so that a better system's sources replace those of a worse."""

    targets: Sequence[str]
    sources: list[str] = field(default_factory=list)
    done: int = 0

    def renew(self, translate: Callable[[Sequence[str]], list[str]], lines: int, seconds: float) -> None:
        """Back-translate the next `lines` lines, or as many as `seconds` allow."""
        deadline, left = time.monotonic() + seconds, min(lines, len(self.targets))
        with task("Back-translating", left) as advance:
            while left and time.monotonic() < deadline:
                start = self.done % len(self.targets)
                made = translate(self.targets[start : start + min(left, LINES_AT_ONCE)])
                self.sources[start : start + len(made)] = made
                self.done, left = self.done + len(made), left - len(made)
                advance(len(made))

    def pairs(self) -> list[Pair]:
        return [
            Pair(source, target) for source, target in zip(self.sources, self.targets, strict=False) if source
        ]


def save_round(setup: Setup, number: int, sides: Sequence[SyntheticPairs]) -> None:
    text = json.dumps([(each.sources, each.done) for each in sides], ensure_ascii=False).encode()
    groups = {"text": {"json": torch.frombuffer(bytearray(text), dtype=torch.uint8)}}
    checkpoint.save(setup, CHECKPOINT, checkpoint.Checkpoint(groups, {"round": number}))


def restore_round(setup: Setup, sides: Sequence[SyntheticPairs]) -> int:
    """Fill `sides` from the checkpoint, if the run resumes one. Returns the number of its round."""
    if not (saved := checkpoint.load(setup, CHECKPOINT)):
        return 0
    for side, stored in zip(sides, json.loads(saved.groups["text"]["json"].numpy().tobytes()), strict=True):
        side.sources, side.done = stored
    return int(saved.note["round"])
