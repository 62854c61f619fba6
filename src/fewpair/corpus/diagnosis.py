"""Finds what is wrong with rows that could be read. Nothing here changes them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from fewpair.corpus.answers.labels import MultiLabelled, label_cell, labels_of
from fewpair.corpus.rows import Labelled, Rows
from fewpair.corpus.tables.header import looks_like_name
from fewpair.corpus.tables.layout import SAMPLE_ROWS

ODD_RATIO = 3.0
RATIO_SMOOTHING = 10  # Characters added to both sides, since short texts vary freely in length.
SWAP_MARGIN = 0.2  # Nats for each character, on both sides
_GARBLED = re.compile("\ufffd|[ÃÂ][\x80-\xbf]|â€|[ÐÑ][\x80-\xbf][ÐÑ]")


class Finding(NamedTuple):
    problem: str
    description: str
    lines: list[int | str]


def diagnose(rows: Rows[Any], dev: Rows[Any] | None = None) -> list[Finding]:
    """Each finding lists the lines of `rows` that it concerns, but for those about `dev`."""
    items = cells_of(rows)
    found: list[tuple[str, str, Iterable[int]]] = [
        ("duplicate", "repeating an earlier row", _repeats(items)),
        ("header", "that may be a header; if so, give its names to --columns", _stray_header(items)),
        ("garbled", "with signs of a wrong encoding, such as Ã¤", _where(items, _is_garbled)),
    ]
    conflicts = set(_repeats([item[0] for item in items])) - set(_repeats(items))
    if isinstance(rows.items[0], Labelled | MultiLabelled):
        given = list(map(labels_of, rows.items))
        counts = Counter(label for labels in given for label in labels)
        rare = _where(given, lambda labels: any(counts[label] == 1 for label in labels))
        several = _where(given, lambda labels: len(labels) != 1)
        found += [
            ("conflict", "giving an earlier text another label", sorted(conflicts)),
            ("several_labels", "with several labels or none; train with --multi-label", several),
            ("rare_label", "with a label that occurs only once", rare),
        ]
    elif len(items[0]) == 2:
        found += [
            ("conflict", "giving an earlier source another target", sorted(conflicts)),
            ("identical", "with the same text on both sides", _where(items, lambda item: item[0] == item[1])),
            ("length_ratio", "with an odd length ratio, perhaps misaligned", _odd_ratios(items)),
            ("swapped", "with source and target the other way round", _swapped(items, items)),
        ]
    findings = [Finding(name, text, [rows.place_of(index) for index in where]) for name, text, where in found]
    return [each for each in [*findings, *(_against(items, dev) if dev else ())] if each.lines]


def cells_of(rows: Rows[Any]) -> list[tuple[str, ...]]:
    def cells(item: Any) -> tuple[str, ...]:
        if isinstance(item, MultiLabelled):
            return item.text, label_cell(item.labels, (), multi_label=True)
        return (item,) if isinstance(item, str) else tuple(item)

    return list(map(cells, rows.items))


def _against(items: list[tuple[str, ...]], dev: Rows[Any]) -> Iterator[Finding]:
    held_out, known = cells_of(dev), {item[0].casefold() for item in items}
    # Unpaired text may leak either side.
    overlap = _where(
        held_out, lambda item: any(cell.casefold() in known for cell in item[: 3 - len(items[0])])
    )
    yield Finding(
        "dev_overlap",
        f"of {dev.name} also in this file, which inflates scores",
        [dev.place_of(i) for i in overlap],
    )
    if len(items[0]) == len(held_out[0]) == 2 and not isinstance(dev.items[0], Labelled | MultiLabelled):
        swapped = [dev.place_of(index) for index in _swapped(held_out, items)]
        yield Finding("dev_swapped", f"of {dev.name} the other way round from this file", swapped)


def _where(items: Sequence[tuple[str, ...]], test: Callable[[tuple[str, ...]], bool]) -> list[int]:
    return [index for index, item in enumerate(items) if test(item)]


def _is_garbled(item: tuple[str, ...]) -> bool:
    return any(map(_GARBLED.search, item))


def _stray_header(items: Sequence[tuple[str, ...]]) -> list[int]:
    named = _where(items[:SAMPLE_ROWS], lambda item: len(item) > 1 and all(map(looks_like_name, item)))
    return named if named == [0] and len(items) > 3 else []


def _repeats(keys: Sequence[Hashable]) -> list[int]:
    first: dict[Hashable, int] = {}
    return [index for index, key in enumerate(keys) if first.setdefault(key, index) != index]


def _odd_ratios(pairs: Sequence[tuple[str, ...]]) -> list[int]:
    """Compared with the file's usual ratio, which is far from 1 for Chinese or for summaries."""
    usual = median(len(target) / len(source) for source, target in pairs)

    def is_odd(pair: tuple[str, ...]) -> bool:
        ratio = (len(pair[1]) + RATIO_SMOOTHING) / (usual * len(pair[0]) + RATIO_SMOOTHING)
        return not 1 / ODD_RATIO < ratio < ODD_RATIO

    return _where(pairs, is_odd)


def _swapped(pairs: Sequence[tuple[str, ...]], examples: Sequence[tuple[str, ...]]) -> list[int]:
    """Pairs in which each side's letter trigrams are likelier in the other column of `examples`."""
    step = len(examples) // SAMPLE_ROWS + 1
    counts = [Counter(gram for pair in examples[::step] for gram in _trigrams(pair[side])) for side in (0, 1)]
    totals = [each.total() for each in counts]
    prior = [total / sum(totals) for total in totals]

    def is_swapped(pair: tuple[str, ...], is_counted: bool) -> bool:
        grams = [Counter(_trigrams(text)) for text in pair]

        def evidence(gram: str, side: int) -> float:
            return math.log((counts[side][gram] - is_counted * grams[side][gram]) / prior[side] + 1)

        return all(
            sum(evidence(gram, 1 - side) - evidence(gram, side) for gram in grams[side])
            > SWAP_MARGIN * max(len(grams[side]), 20)
            for side in (0, 1)
        )

    return [
        index for index, pair in enumerate(pairs) if is_swapped(pair, pairs is examples and index % step == 0)
    ]


def _trigrams(text: str) -> list[str]:
    """Of UTF-8 bytes, so that in Chinese each character is one."""
    padded = f" {text[:200].lower()} ".encode(errors="replace").decode("latin-1")
    return [padded[start : start + 3] for start in range(len(padded) - 2)]
