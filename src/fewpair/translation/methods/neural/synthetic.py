"""Back-translated pairs as a network's examples, and in its checkpoints."""

import json
from collections.abc import Callable, Sequence

import torch

from fewpair.common.types import Pair
from fewpair.neural.training import checkpoint
from fewpair.neural.training.likelihood import Examples
from fewpair.neural.training.options import Setup
from fewpair.translation.training.back_translation import SyntheticPairs

CHECKPOINT = "back-translations"
REAL_SHARE, MAX_REPEATS = 0.15, 8  # Measured by benchmarks.neural.


def examples_of(synthetic: SyntheticPairs, encode: Callable[[Sequence[Pair]], Examples]) -> Examples:
    return encode([]).followed_by(*synthetic.encoded(encode))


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
