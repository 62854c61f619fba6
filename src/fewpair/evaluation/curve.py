"""Quality against the number of labels or pairs, with and without the unpaired text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.progress import task
from fewpair.corpus import Labelled

Row = TypeVar("Row")
Order = Callable[[Sequence[Row], int], list[Row]]
"""Shuffles rows by a seed. The training sets of one draw are prefixes of the result."""
Measure = Callable[[list[Row], bool, int], float]
"""Trains on the rows, with the unpaired text or not, by a seed, and returns the score."""

STEP, POINTS = 3, 4
HELD_OUT_SHARE, MAX_HELD_OUT = 0.2, 1000


@dataclass(frozen=True)
class Point:
    size: int
    alone: float
    """The mean over the draws."""
    alone_deviation: float
    with_text: float | None = None
    with_text_deviation: float | None = None


@dataclass(frozen=True)
class Curve:
    unit: str
    metric: str
    draws: int
    test_size: int
    points: list[Point]

    def findings(self) -> Iterator[str]:
        """What the unpaired text was worth, and whether more examples would help."""
        for point in dict.fromkeys([self.points[0], self.points[-1]]):
            if point.with_text is not None:
                gain = point.with_text - point.alone
                worth = self._worth(point.with_text) if gain > 0 else ""
                yield f"With {point.size:,} {self.unit}, the unpaired text added {gain:+.1f}{worth}."
        if len(self.points) > 1:
            before, last = self.points[-2:]
            gain = (last.with_text or last.alone) - (before.with_text or before.alone)
            rate = gain / np.log2(last.size / before.size)
            advice = "more should help" if rate >= 0.5 else "more would add little"
            yield f"At the end of the curve, doubling the {self.unit} added {rate:+.1f}, so {advice}."

    def _worth(self, score: float) -> str:
        alone = np.maximum.accumulate([point.alone for point in self.points])
        if score > alone[-1]:
            return f", more than {self.points[-1].size:,} {self.unit} reach without it"
        size = np.exp(np.interp(score, alone, np.log([point.size for point in self.points])))
        return f", which would take about {float(f'{size:.2g}'):,.0f} {self.unit} without it"


def trace(
    rows: Sequence[Row],
    order: Order[Row],
    measure: Measure[Row],
    sizes: list[int],
    seeds: range,
    has_text: bool,
) -> list[Point]:
    scores = np.zeros((len(sizes), 1 + has_text, len(seeds)))
    with task("Training at each size", scores.size) as advance:
        for draw, seed in enumerate(seeds):
            ordered = order(rows, seed)
            for place, with_text in np.ndindex(scores.shape[:2]):
                scores[place, with_text, draw] = measure(ordered[: sizes[place]], bool(with_text), seed)
                advance(1)
    summaries = np.stack([scores.mean(axis=2), scores.std(axis=2)], axis=2).reshape(len(sizes), -1)
    return [Point(size, *summary) for size, summary in zip(sizes, summaries.tolist(), strict=True)]


def choose_sizes(wanted: Sequence[int], least: int, most: int) -> list[int]:
    for size in wanted or [most]:
        if not least <= size <= most:
            raise InputError(
                f"Cannot train on {size:,} examples: it takes at least {least:,}, "
                f"and {most:,} are left after any that are held out."
            )
    return sorted(set(wanted or (max(most // STEP**power, least) for power in range(POINTS))))


def hold_out(rows: Sequence[Row], order: Order[Row], seed: int) -> tuple[list[Row], list[Row]]:
    """Rows for training, and rows for testing. Copies of a row stay together."""
    distinct = order(list(dict.fromkeys(rows)), seed)
    if not (count := min(int(HELD_OUT_SHARE * len(distinct)), MAX_HELD_OUT)):
        raise InputError(f"{len(distinct)} examples are too few to hold any out. Add --test FILE.")
    test = set(distinct[-count:])
    return [row for row in rows if row not in test], distinct[-count:]


def shuffled(rows: Sequence[Row], seed: int) -> list[Row]:
    return [rows[index] for index in np.random.default_rng(seed).permutation(len(rows))]


def stratified(rows: Sequence[Labelled], seed: int) -> list[Labelled]:
    """One text of each class comes first, and every prefix keeps the classes' proportions."""
    totals, taken = Counter(row.label for row in rows), Counter[str]()

    def place(row: Labelled) -> float:
        taken[row.label] += 1
        return (taken[row.label] - 1) / totals[row.label]

    return sorted(shuffled(rows, seed), key=place)
