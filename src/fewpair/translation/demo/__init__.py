"""The data of `fewpair demo`: spellings and pronunciations from the CMU Pronouncing Dictionary."""

import lzma
import random
from dataclasses import dataclass
from importlib.resources import files

from fewpair.common.types import Pair

PAIRS, DEV, TEST = 500, 200, 1000


@dataclass(frozen=True)
class DemoData:
    """From pronunciation to spelling. No word is in two of these."""

    pairs: list[Pair]
    dev: list[Pair]
    test: list[Pair]
    pronunciations: list[str]
    spellings: list[str]


def demo_data() -> DemoData:
    text = lzma.decompress(files(__name__).joinpath("cmudict.txt.xz").read_bytes()).decode()
    lines = (line.partition(" ") for line in text.splitlines())
    entries = [Pair(sounds, word) for word, _, sounds in lines]
    random.Random(0).shuffle(entries)
    pairs, dev, test = (
        entries[:PAIRS],
        entries[PAIRS : PAIRS + DEV],
        entries[PAIRS + DEV : PAIRS + DEV + TEST],
    )
    rest = entries[PAIRS + DEV + TEST :]
    return DemoData(pairs, dev, test, [sounds for sounds, _ in rest[::2]], [word for _, word in rest[1::2]])
