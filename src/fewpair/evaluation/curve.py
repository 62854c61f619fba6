"""Quality against the number of labels or pairs, with and without the unpaired text."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.files import replacing
from fewpair.common.progress import task
from fewpair.corpus import Labelled

Row = TypeVar("Row")
Order = Callable[[Sequence[Row], int], list[Row]]
"""Shuffles rows by a seed. The training sets of one draw are prefixes of the result."""
Measure = Callable[[list[Row], bool, int], float]
"""Trains on the rows, with the unpaired text or not, by a seed, and returns the score."""

SIZE_RATIO, POINTS = 3, 4
MIN_USEFUL_GAIN = 0.5  # In points of the metric, for each doubling of the examples.
HELD_OUT_SHARE, MAX_HELD_OUT = 0.2, 1000


@dataclass(frozen=True)
class Point:
    size: int
    alone: float
    """The score without the unpaired text, as the mean over the draws."""
    alone_deviation: float
    with_text: float | None = None
    with_text_deviation: float | None = None


@dataclass(frozen=True)
class Curve:
    """The result of `fewpair.curve`. `print` shows it as a table."""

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
            advice = "more should help" if rate >= MIN_USEFUL_GAIN else "more would add little"
            yield f"At the end of the curve, doubling the {self.unit} added {rate:+.1f}, so {advice}."

    def __str__(self) -> str:
        def cell(mean: float | None, deviation: float | None) -> str:
            if mean is None:
                return ""
            return f"{mean:.1f} ± {deviation:.1f}" if self.draws > 1 else f"{mean:.1f}"

        draws = f", mean of {self.draws} draws" if self.draws > 1 else ""
        rows = [(self.unit, "alone", "" if self.points[0].with_text is None else "with unpaired text")]
        rows += [
            (f"{p.size:,}", cell(p.alone, p.alone_deviation), cell(p.with_text, p.with_text_deviation))
            for p in self.points
        ]
        table = ["{:>8} {:>13} {:>20}".format(*row).rstrip() for row in rows]
        return "\n".join([f"{self.metric} on {self.test_size:,} texts{draws}", *table, "", *self.findings()])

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
    conditions = [False, True] if has_text else [False]
    points = []
    with task("Training at each size", len(sizes) * len(conditions)) as advance:
        for size in sizes:
            summary: list[float] = []
            for with_text in conditions:
                scores = [measure(order(rows, seed)[:size], with_text, seed) for seed in seeds]
                summary += [float(np.mean(scores)), float(np.std(scores))]
                advance(1)
            points.append(Point(size, *summary))
    return points


def choose_sizes(wanted: Sequence[int], least: int, most: int) -> list[int]:
    for size in wanted or [most]:
        if not least <= size <= most:
            raise InputError(
                f"Cannot train on {size:,} examples: it takes at least {least:,}, "
                f"and {most:,} are left after any that are held out."
            )
    return sorted(set(wanted or (max(most // SIZE_RATIO**power, least) for power in range(POINTS))))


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


def draw(curve: Curve, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    sizes = [point.size for point in curve.points]
    for field, title in (("with_text", "with unpaired text"), ("alone", f"{curve.unit} alone")):
        means, deviations = (
            [getattr(each, name) for each in curve.points] for name in (field, f"{field}_deviation")
        )
        if means[0] is not None:
            axes.errorbar(sizes, means, deviations, marker="o", capsize=3, label=title)
    axes.set(xscale="log", xlabel=curve.unit, ylabel=curve.metric)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
