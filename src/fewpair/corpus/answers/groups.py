"""Reads answers together with the groups that they fall into, such as regions or weeks."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import reader
from fewpair.corpus.answers.labelled import read_columns
from fewpair.corpus.answers.labels import merge_labels
from fewpair.corpus.rows import ReadOptions, Rows
from fewpair.corpus.tables.columns import answer_column, named_columns, tell_column
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import BLANK_SIDE, Cells

PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: f"week of {day - timedelta(day.weekday())}",
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year} Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
ISO_ADVICE = "Write all dates as in 2026-03-31."
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?:[ T,].*)?")


class Answers(NamedTuple):
    name: str
    texts: list[str]
    groups: dict[str, list[str]]
    """For each way of grouping, the group of each text."""


def read_answers(
    data: reader.Data, read_options: ReadOptions, by: str | Sequence[object] | None = None
) -> Answers:
    """The texts that are not blank. `by` is as for `fewpair.shares`."""
    given = [by] if isinstance(by, str) else [] if by is None else list(by)
    is_file = isinstance(data, str | os.PathLike)
    is_table = (
        is_file
        or hasattr(data, "columns")
        or (isinstance(data, list) and isinstance(next(iter(data), ""), dict))
    )
    are_columns = isinstance(by, str) or (
        is_table and len({each for each in given if isinstance(each, str)}) == len(given)
    )
    ways: dict[str, list[tuple[int, str]]] = {}

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        for way in map(str, given) if are_columns else ():
            parts = _columns_of(layout, way)
            ways[", ".join(layout.title_of(column) + f" ({unit})" * bool(unit) for column, unit in parts)] = (
                parts
            )
        grouping = {column for parts in ways.values() for column, _ in parts}
        text = answer_column(layout, options, besides=grouping)
        tell_column(layout, text, options)
        return [text, text, *range(layout.width)]

    cells = read_columns(data, read_options, "groups" if are_columns and given else "text", choose)
    count = len(cells.items) + cells.dropped.total()
    if not cells.items and cells.dropped[BLANK_SIDE]:
        raise InputError(f"Found no text in {cells.name}. Its column of answers is empty.")
    blank = cells.dropped.pop(BLANK_SIDE, 0)
    rows = reader.built(cells, "text", tuple)
    if blank:
        log.info("%s: left out %s rows with no answer.", rows.name, f"{blank:,}")
    groups = {}
    for title, parts in ways.items():
        values = [_grouped([row[2 + column] for row in rows.items], unit, rows) for column, unit in parts]
        groups[title] = [", ".join(each) for each in zip(*values, strict=True)]
    if given and not are_columns:
        if not is_file and len(given) >= max(count, *rows.lines):
            given = [given[line - 1] for line in rows.lines] + given[max(count, *rows.lines) :]
        if len(given) != len(rows.items):
            raise InputError(
                f"There are {len(rows.items)} texts that are not empty, and {len(given)} groups."
            )
        groups[""] = merge_labels(
            ["" if each is None or each != each else str(each) for each in given], "groups"
        )
    return Answers(rows.name, [row[0] for row in rows.items], groups)


def _columns_of(layout: Layout, way: str) -> list[tuple[int, str]]:
    """Each column, and the period by which its dates are grouped, if any."""
    is_one = way.casefold() in (name.casefold() for names in layout.headings for name in names)
    parts = []
    for part in [way] if is_one else ReadOptions(columns=way).named_columns:
        name, _, unit = part.rpartition(":")
        name, unit = (name, unit.lower()) if unit.lower() in PERIODS and not is_one else (part, "")
        parts.append((named_columns(layout, [name], "a column", {1}, "--by")[0], unit))
    return parts


def _grouped(values: list[str], unit: str, rows: Rows[Cells]) -> list[str]:
    """Without a `unit`, dates go by the shortest period that makes no more than 15 groups."""
    readings = _as_dates([each for each in dict.fromkeys(values) if each])
    if not unit and len(readings) != 1:
        return merge_labels(values, "groups")
    if len(readings) > 1:
        raise InputError(f"{rows.name}: cannot tell days from months in {max(values)}. {ISO_ADVICE}")
    if not readings:
        row = next((row for row, each in enumerate(values) if each and not _as_dates([each])), 0)
        raise InputError(
            f"{rows.name}, line {rows.place_of(row)}: '{values[row]}' is not a date. {ISO_ADVICE}"
        )
    [days] = readings
    unit = unit or next(
        (each for each, period in PERIODS.items() if len(set(map(period, days.values()))) <= 15), "year"
    )
    return [PERIODS[unit](days[each]) if each else "" for each in values]


def _as_dates(values: list[str]) -> list[dict[str, date]]:
    """Each different way in which all the values can be read as dates."""
    matches = [match for each in values if (match := _DATE.fullmatch(each))]
    readings: list[dict[str, date]] = []
    for is_day_first in (True, False) if len(matches) == len(values) else ():
        with suppress(ValueError):
            reading = {match[0]: _date(match, is_day_first) for match in matches}
            readings += [reading] if reading not in readings else []
    return readings


def _date(match: re.Match[str], is_day_first: bool) -> date:
    first, second, last = int(match[1]), int(match[3]), int(match[4])
    if len(match[1]) == 4:
        return date(first, second, last)
    year = last if len(match[4]) == 4 else 2000 + last
    return date(year, second, first) if is_day_first or match[2] == "." else date(year, first, second)
