"""Reads a sheet of labelled texts as people keep it: partly labelled, and perhaps with several labels a text.

Several labels stand in one cell, in a JSON list, or in a column for each label.
"""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, cast

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.corpus import formats, reader, sources
from fewpair.corpus.answers.labels import (
    MULTI_LABEL_ADVICE,
    Example,
    MultiLabelled,
    listed_in,
    merge_labels,
    split_cells,
    warn_of_blanks,
    with_several_labels,
)
from fewpair.corpus.documents import Table
from fewpair.corpus.folders import class_folders
from fewpair.corpus.rows import Labelled, ReadOptions, Rows, clean
from fewpair.corpus.tables import columns
from fewpair.corpus.tables.label_columns import (
    LabelCell,
    LabelColumns,
    label_columns,
    labels_beside,
    tick_columns,
)
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import Cells


@dataclass
class Sheet(Rows[Example]):
    unlabelled: list[str] = field(default_factory=list)
    """The texts of the rows whose label is blank."""
    unlabelled_lines: list[int] = field(default_factory=list)

    def require_labels(self) -> list[Example]:
        """The labelled rows, for a use that has no place for the others."""
        if not self.items:
            raise InputError(f"Found no labelled texts in {self.name}. Every label is blank.")
        if self.unlabelled:
            log.warning("%s: left out %d rows that have no label.", self.name, len(self.unlabelled))
        return self.items


def read_examples(
    data: reader.Data,
    read_options: ReadOptions | None = None,
    multi_label: bool = False,
    classes: Collection[str] = (),
) -> Sheet:
    """Texts and their labels. A folder may also hold a folder for each class, with a file for each text.

    Without `multi_label`, a file that gives a text several labels is refused. The names of `classes` are
    labels even if they look like several, or like a missing one.
    """
    read_options, found = read_options or ReadOptions(), list[LabelColumns]()
    if isinstance(data, list | tuple | zip) and not isinstance(next(iter(data := list(data)), {}), Mapping):
        data = [_with_one_cell(row) for row in data]

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        are_tuples = not isinstance(data, str | os.PathLike) and layout.grid.names is None
        found.append(LabelColumns(0, [1]) if are_tuples else label_columns(layout, options))
        return found[-1].to_select

    rows = _in_folders(data, read_options) or read_columns(data, read_options, "labelled texts", choose)
    return _sheet(rows, found, multi_label, classes)


def read_labelled(
    data: reader.Data, read_options: ReadOptions | None = None, classes: Collection[str] = ()
) -> Rows[Labelled]:
    """`read_examples`, for a use that needs exactly one label for each text."""
    sheet = read_examples(data, read_options, classes=classes)
    sheet.require_labels()
    return cast(Rows[Labelled], sheet)


def read_any(data: reader.Data, read_options: ReadOptions) -> Rows[Pair] | Sheet | Rows[str]:
    """Pairs, labelled texts or unpaired text, whichever the data seems to hold."""
    kinds, found = list[str](), list[LabelColumns]()

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        kinds.append(kinds[0] if kinds else _kind_of(layout, options))
        if kinds[0] == "labelled texts":
            found.append(label_columns(layout, options))
            return found[-1].to_select
        if kinds[0] == "texts":
            return [columns.answer_column(layout, options)]
        return columns.pair_columns(layout, options)

    if in_folders := _in_folders(data, read_options):
        return _sheet(in_folders, [], None, ())
    rows = reader.read_cells(data, read_options, "rows", choose)
    if found:
        return _sheet(rows, found, None, ())
    if "texts" in kinds or (rows.items and len(rows.items[0]) == 1):  # A document has no columns.
        return reader.built(rows, "text", lambda cells: cells[0])
    return reader.built(rows, "rows", Pair._make)


def labels_in(table: Table, classes: Collection[str], multi_label: bool) -> list[tuple[str, ...] | None]:
    """The labels that people have given to each of a table's texts, or None where it has none."""
    cells: list[LabelCell] = []
    for layout in table.layouts:
        found = labels_beside(layout, table.read_options, classes)
        for index in layout.body:
            row = [*layout.grid.rows[index], *[""] * layout.width]
            place = f"{layout.grid.name}, line {layout.grid.lines[index]}"
            cells.append(found.cell_of([clean(row[column]) for column in found.to_select], classes, place))
    labelled = [cell for cell in cells if cell is not None]
    lists = iter(split_labels(labelled, classes) if multi_label else map(_as_list, labelled))
    return [None if cell is None else tuple(next(lists)) for cell in cells]


def split_labels(cells: Sequence[str | list[str]], classes: Collection[str]) -> list[list[str]]:
    split = iter(split_cells([cell for cell in cells if isinstance(cell, str)], classes))
    return [next(split) if isinstance(cell, str) else cell for cell in cells]


def read_codebook(data: reader.Data, encoding: str | None = None) -> dict[str, str]:
    """Each class's name and description: two columns of a table, or lines such as `name: description`."""
    if isinstance(data, Mapping):
        return {str(name): str(description or "") for name, description in data.items()}

    def choose(layout: Layout, _: ReadOptions) -> list[int]:
        words = [column for column in layout.used if not layout.profiles[column].is_data]
        words.sort(key=lambda each: (layout.names[each].casefold() != "name", layout.profiles[each].length))
        if not words or (
            layout.used[0] not in words and layout.profiles[words[0]].is_prose and not words[1:]
        ):
            words.insert(0, layout.used[0])  # The classes are numbers.
        return [words[0], *words]

    if isinstance(data, str | os.PathLike) and formats.is_plain(sources.load(data, encoding)):
        lines = reader.read_text(data, ReadOptions(encoding)).items
        entries = [[*re.split(r"\s*(?:\t|:|\s[-=–—]\s)\s*", line, maxsplit=1), ""][:2] for line in lines]
    else:
        rows = read_columns(data, ReadOptions(encoding), "classes", choose)
        entries = reader.built(rows, "classes", lambda cells: [cells[0], " ".join(cells[2:]).strip()]).items
    if entries[0][1].casefold() in ("description", "definition", "meaning"):
        entries = entries[1:]
    codebook: dict[str, str] = {}
    for name, (_, description) in zip(merge_labels([name for name, _ in entries]), entries, strict=True):
        codebook[name] = f"{codebook.get(name, '')} {description}".strip()
    return codebook


def read_columns(data: reader.Data, options: ReadOptions, kind: str, choose: columns.Chooser) -> Rows[Cells]:
    """Rows in memory may have any number of cells."""
    return reader.read_cells(data, options, kind if isinstance(data, str | os.PathLike) else "rows", choose)


def _kind_of(layout: Layout, read_options: ReadOptions) -> str:
    names = read_options.named_columns
    if len(names) == 1 or layout.width == 1:
        return "texts"
    if read_options.source_lang or read_options.target_lang:
        return "pairs"
    if names:
        second = columns.named_columns(layout, names[1:2], "the second column", {1})[0]
        is_label = second in columns.columns_named_as_labels(layout) or layout.profiles[second].is_category
        return "labelled texts" if is_label else "pairs"
    return "labelled texts" if tick_columns(layout) else columns.holds(layout)


def _in_folders(data: reader.Data, read_options: ReadOptions) -> Rows[Cells] | None:
    rows = class_folders(Path(data), read_options) if isinstance(data, str | os.PathLike) else None
    return rows and replace(rows, items=[(text, text, repr([label])) for text, label in rows.items])


def _sheet(
    rows: Rows[Cells], found: list[LabelColumns], multi_label: bool | None, classes: Collection[str]
) -> Sheet:
    """Where `multi_label` is None, the rows decide."""
    rows, chosen = reader.built(rows, "labelled texts", tuple), found[-1] if found else LabelColumns(0, [1])
    if chosen.titles:
        log.info("%s: each of these columns is a label: %s.", rows.name, ", ".join(chosen.titles))
    read = [
        chosen.cell_of(row, classes, f"{rows.name}, line {rows.place_of(index)}")
        for index, row in enumerate(rows.items)
    ]
    has_label = [cell is not None for cell in read]
    blank = [row for row, has in zip(rows.items, has_label, strict=True) if not has]
    warn_of_blanks(row[2] for row in blank)
    if guessed := sum(bool(chosen.confirmed and row[2]) for row in blank):
        log.warning("%s: %d labels are not confirmed, so their rows count as unlabelled.", rows.name, guessed)
    cells = [cell for cell in read if cell is not None]
    sheet = Sheet(**vars(rows), unlabelled=[row[0] for row in blank])
    sheet.unlabelled_lines = [line for line, has in zip(rows.lines, has_label, strict=True) if not has]
    sheet.lines, sheet.origins = (
        list(compress(rows.lines, has_label)),
        list(compress(rows.origins, has_label)),
    )
    lists = list(map(_as_list, cells))
    if not multi_label:
        plain = [cell if labels == [cell] else "" for cell, labels in zip(cells, lists, strict=True)]
        several = [index for index, labels in enumerate(lists) if len(labels) != 1]
        several = several or with_several_labels(cast(list[str], plain), classes)
        if several and multi_label is not None:
            problem = "several labels" if lists[several[0]] else "none of the labels"
            place = sheet.place_of(several[0])
            raise InputError(f"{sheet.name}, line {place}: this text has {problem}. {MULTI_LABEL_ADVICE}")
        multi_label = bool(several)
    lists = split_labels(cells, classes) if multi_label else lists
    merged = iter(merge_labels([label for labels in lists for label in labels]))
    lists = [[next(merged) for _ in labels] for labels in lists]
    sheet.items = [
        MultiLabelled(row[0], tuple(dict.fromkeys(labels))) if multi_label else Labelled(row[0], labels[0])
        for row, labels in zip(compress(rows.items, has_label), lists, strict=True)
    ]
    return sheet


def _as_list(cell: str | list[str]) -> list[str]:
    if isinstance(cell, list):
        return cell
    return [cell] if (listed := listed_in(cell)) is None else listed


def _with_one_cell(row: Any) -> Any:
    match row:
        case (text, list() | tuple() | set() | frozenset() as labels):
            return text, repr(list(map(str, labels)))
        case (_, _):
            return row
    raise InputError(f"Expected a text and its label, not {row!r:.60}.")
