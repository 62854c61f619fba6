"""Chooses the pairs to hold out, so that a score on them is not flattered by what stays in training.

Neighbouring lines share their topic and their names, and some texts repeat each other, as the Gospels do. A
verse that is given from two sources is two pairs with one target, and these must not be separated.
"""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.cluster.hierarchy import DisjointSet

from fewpair.common.mapped import LARGE_SAMPLE, evenly
from fewpair.common.types import Pair
from fewpair.scoring.nearest import SentenceIndex
from fewpair.text.profile import Profile

HELD_OUT_SHARE, MAX_HELD_OUT = 0.2, 300
BLOCKS, MIN_DEV = 10, 40
MIN_TWIN_SIMILARITY = 0.4  # Parallel verses of Matthew and Mark are mostly above it, and those of Acts below.
_NO_LETTER = regex.compile(r"[\p{P}\s]+")


class Split(NamedTuple):
    held_out: set[str]
    """Sources."""
    dev: set[str]
    """Those of them to tune and score on."""


def split(pairs: Sequence[Pair], seed: int, keys: Mapping[Pair, str]) -> Split:
    """A run of lines from each tenth. Up to half are spared from `dev`, for a near-twin in training."""
    sources = list(dict.fromkeys(source for source, _ in pairs))
    groups = [each for each in related_sources(pairs, keys) if len(each) <= len(sources) / BLOCKS]
    if len(groups) < BLOCKS:  # With so few targets, new text has them too.
        groups = [[source] for source in sources]
    generator, size = random.Random(seed), min(MAX_HELD_OUT, round(HELD_OUT_SHARE * len(groups)))
    is_word_list = Profile.of(sources).single_words  # It may be in alphabetical order.
    chosen = generator.sample(groups, size) if is_word_list else _in_blocks(groups, size, generator)
    held_out = {source for group in chosen for source in group}
    dev = [group[number % len(group)] for number, group in enumerate(chosen)]
    if is_word_list:
        return Split(held_out, set(dev))
    rest = [source for source in sources if source not in held_out]
    similarity = SentenceIndex(evenly(rest, LARGE_SAMPLE)).nearest_similarity(dev)
    kept = max(int(np.sum(similarity < MIN_TWIN_SIMILARITY)), min(size, MIN_DEV), size // 2)
    return Split(held_out, {dev[index] for index in np.argsort(similarity, kind="stable")[:kept]})


def related_sources(pairs: Sequence[Pair], keys: Mapping[Pair, str] | None = None) -> list[list[str]]:
    """The sources in groups that share no target, and no verse or key, in the order of the pairs."""
    related = DisjointSet(source for source, _ in pairs)
    first_with: dict[Hashable, str] = {}
    for pair in pairs:
        related.merge(pair.source, first_with.setdefault(plain_target(pair), pair.source))
        if keys and (key := keys.get(pair)):
            related.merge(pair.source, first_with.setdefault((key,), pair.source))
    groups = defaultdict(list)
    for source in related:
        groups[related[source]].append(source)
    return list(groups.values())


def plain_target(pair: Pair) -> str:
    """Without the case, spaces and punctuation in which two copies of a text may differ."""
    return _NO_LETTER.sub("", pair.target.casefold()) or pair.target


def _in_blocks(groups: list[list[str]], size: int, generator: random.Random) -> list[list[str]]:
    chosen = []
    parts, blocks = (np.array_split(range(total), min(BLOCKS, size)) for total in (len(groups), size))
    for part, block in zip(parts, blocks, strict=True):
        start = part[generator.randint(0, len(part) - len(block))]
        chosen += groups[start : start + len(block)]
    return chosen
