"""Chooses the pairs to hold out, so that a score on them is not flattered by what stays in training.

Neighbouring lines share their topic and their names, and some texts repeat each other, as the Gospels do.
"""

import random
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewpair.common.compute import Floats
from fewpair.common.types import Pair
from fewpair.scoring.coverage import ngram_matrix
from fewpair.scoring.overlap import plain_words
from fewpair.text.profile import Profile

HELD_OUT_SHARE, MAX_HELD_OUT = 0.2, 300
BLOCKS, MIN_DEV = 10, 40
MIN_TWIN_LIKENESS = 0.4  # Parallel verses of Matthew and Mark are mostly above it, and verses of Acts below.
MAX_COMPARED = 100_000


class Split(NamedTuple):
    held_out: set[str]
    """Sources."""
    dev: set[str]
    """Those of them to tune and score on."""


def split_at_random(pairs: Sequence[Pair], seed: int) -> Split:
    sources = _sources(pairs)
    chosen = set(random.Random(seed).sample(sources, _size(sources)))
    return Split(chosen, chosen)


def split_in_blocks(pairs: Sequence[Pair], seed: int) -> Split:
    """A run of lines from each tenth. Up to half are spared from `dev`, for a near-twin in training."""
    if Profile.of([source for source, _ in pairs]).single_words:  # A word list may be in alphabetical order.
        return split_at_random(pairs, seed)
    sources, generator = _sources(pairs), random.Random(seed)
    chosen: list[str] = []
    count = min(BLOCKS, _size(sources))
    parts, blocks = (np.array_split(range(total), count) for total in (len(sources), _size(sources)))
    for part, block in zip(parts, blocks, strict=True):
        start = part[generator.randint(0, len(part) - len(block))]
        chosen += sources[start : start + len(block)]
    held_out = set(chosen)
    likeness = nearest_likeness(chosen, [source for source in sources if source not in held_out])
    kept = max(int(np.sum(likeness < MIN_TWIN_LIKENESS)), min(len(chosen), MIN_DEV), len(chosen) // 2)
    return Split(held_out, {chosen[index] for index in np.argsort(likeness, kind="stable")[:kept]})


def nearest_likeness(lines: Sequence[str], others: Sequence[str]) -> Floats:
    """For each line, the largest share of its words and word pairs that one of the others has too.

    Each counts by its rarity, since all lines share the common ones.
    """
    others = others[:: 1 + len(others) // MAX_COMPARED]
    found = ngram_matrix([plain_words(line) for line in (*lines, *others)], 2)
    rarity = np.log((found.shape[0] + 1) / np.maximum(found.sum(0), 1))
    ours, theirs = (found[: len(lines)] * rarity).tocsr(), found[len(lines) :].T.tocsr()
    shared = [(ours[[row]] @ theirs).max() for row in range(len(lines))]
    return np.array(shared) / np.maximum(ours.sum(1), 1e-9)  # type: ignore[no-any-return]


def was_split_at_random(folder: Path | None) -> bool:
    """Whether the folder has a checkpoint of the first release, which must go on with the same pairs."""
    if folder is None or not any(folder.glob("checkpoint*")) or not find_spec("torch"):
        return False
    from fewpair.neural.training.checkpoint import is_first_version

    return is_first_version(folder)


def _sources(pairs: Sequence[Pair]) -> list[str]:
    return list(dict.fromkeys(source for source, _ in pairs))


def _size(sources: Sequence[str]) -> int:
    return min(MAX_HELD_OUT, round(HELD_OUT_SHARE * len(sources)))
