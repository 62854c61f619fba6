"""Reads a sheet of labelled texts as people keep it: partly labelled, and perhaps with several labels a text.

Several labels stand in one cell, in a JSON list, or in a column for each label.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import formats, reader, sources
from fewpair.corpus.folders import class_folders
from fewpair.corpus.labels import (
    MULTI_LABEL_ADVICE,
    Example,
    MultiLabelled,
    listed_in,
    merge_labels,
    split_cells,
    with_several_labels,
)
from fewpair.corpus.rows import Labelled, ReadOptions, Rows
from fewpair.corpus.tables.columns import Chooser, labelled_columns, named_columns, text_column
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.roles import Role, role_of
from fewpair.corpus.tables.selection import Cells

TICKED = {"1", "1.0", "x", "y", "yes", "true", "✓", "✔"}
UNTICKED = {"0", "0.0", "n", "no", "false", "-"}
_LIST_ITEM = re.compile(r"(.+?)[. _]?\d+")


@dataclass
class Sheet(Rows[Example]):
    unlabelled: list[str] = field(default_factory=list)
    """The texts of the rows whose label is blank."""

    def require_labels(self) -> list[Example]:
        """The labelled rows, for a use that has no place for the others."""
        if not self.items:
            raise InputError(f"Found no labelled texts in {self.name}. Every label is blank.")
        if self.unlabelled:
            log.warning("%s: left out %d rows that have no label.", self.name, len(self.unlabelled))
        return self.items


def read_examples(
    data: reader.Data, read_options: ReadOptions | None = None, multi_label: bool = False
) -> Sheet:
    """Without `multi_label`, a file that gives a text several labels is refused."""
    rows, found = _read(data, read_options or ReadOptions())
    is_blank = [each is None for each in found]
    cells = [each for each in found if each is not None]
    texts = [row[0] for row, blank in zip(rows.items, is_blank, strict=True) if not blank]
    sheet = Sheet(**vars(rows))
    sheet.unlabelled = [row[0] for row, blank in zip(rows.items, is_blank, strict=True) if blank]
    sheet.lines = [line for line, blank in zip(rows.lines, is_blank, strict=True) if not blank]
    sheet.origins = [origin for origin, blank in zip(rows.origins, is_blank, strict=False) if not blank]
    if multi_label:
        split = iter(split_cells([cell for cell in cells if isinstance(cell, str)]))
        lists = [next(split) if isinstance(cell, str) else cell for cell in cells]
    else:
        lists = [listed_in(cell) or [cell] if isinstance(cell, str) else cell for cell in cells]
        several = [index for index, labels in enumerate(lists) if len(labels) != 1]
        if several := several or with_several_labels([labels[0] for labels in lists]):
            problem = "several labels" if lists[several[0]] else "none of the labels"
            place = sheet.place_of(several[0])
            raise InputError(f"{sheet.name}, line {place}: this text has {problem}. {MULTI_LABEL_ADVICE}")
    merged = iter(merge_labels([label for labels in lists for label in labels]))
    lists = [[next(merged) for _ in labels] for labels in lists]
    sheet.items = [
        MultiLabelled(text, tuple(dict.fromkeys(labels))) if multi_label else Labelled(text, labels[0])
        for text, labels in zip(texts, lists, strict=True)
    ]
    return sheet


def read_codebook(data: reader.Data, encoding: str | None = None) -> dict[str, str]:
    """Each class's name and description: two columns of a table, or lines such as `name: description`."""
    if isinstance(data, Mapping):
        return {str(name): str(description or "") for name, description in data.items()}

    def choose(layout: Layout, _: ReadOptions) -> list[int]:
        words = [column for column in layout.used if not layout.profiles[column].is_data]
        words.sort(key=lambda column: layout.profiles[column].length)
        return [words[0], words[0], *words[1:]] if words else [0]

    if isinstance(data, str | os.PathLike) and formats.is_plain(sources.load(data, encoding)):
        lines = reader.read_text(data, ReadOptions(encoding)).items
        entries = [[*re.split(r"\s*(?:\t|:|\s[-=–—]\s)\s*", line, maxsplit=1), ""][:2] for line in lines]
    else:
        rows = _cells(data, ReadOptions(encoding), "classes", choose)
        entries = reader.built(rows, "classes", lambda cells: [cells[0], " ".join(cells[2:]).strip()]).items
    if entries[0][1].casefold() in ("description", "definition", "meaning"):
        entries = entries[1:]
    codebook: dict[str, str] = {}
    for name, (_, description) in zip(merge_labels([name for name, _ in entries]), entries, strict=True):
        codebook[name] = f"{codebook.get(name, '')} {description}".strip()
    return codebook


def read_grouped(
    data: reader.Data, read_options: ReadOptions, by: str | Sequence[object] | None
) -> list[tuple[str, str]]:
    """Each text with its group, which `by` gives as a column or as a list."""
    if isinstance(by, str):

        def choose(layout: Layout, options: ReadOptions) -> list[int]:
            group = named_columns(layout, [by], "the groups", {1})
            text = text_column(layout, options, side=0)[0] if options.columns else _text_beside(layout, group)
            return [text, text, *group]

        rows = _cells(data, read_options, "groups", choose)
        return reader.built(rows, "text", lambda cells: (cells[0], cells[2])).items
    if by is None:
        return [(text, "") for text in reader.read_text(data, read_options).items]
    texts = reader.read_text(data, read_options).items
    if len(texts) != len(by):
        raise InputError(f"There are {len(texts)} texts that are not empty, and {len(by)} groups.")
    return list(zip(texts, map(str, by), strict=True))


def label_columns(layout: Layout, read_options: ReadOptions) -> tuple[list[int], bool]:
    """The columns of the text and of its labels, and whether each of the latter ticks off one label."""
    names = read_options.named_columns
    ticks = [column for column in layout.used if _is_ticks(layout, column)]
    lists: dict[str, list[int]] = {}
    for column, name in enumerate(layout.names):
        if (item := _LIST_ITEM.fullmatch(name)) and column not in ticks:
            lists.setdefault(item[1], []).append(column)
    if len(names) == 2 and names[1] in lists and names[1] not in layout.names:
        return [*named_columns(layout, names[:1], "the text", {1}), *lists[names[1]]], False
    if names:
        text, *labels = named_columns(layout, names, "the text and the label", range(2, layout.width + 1))
        if len(labels) > 1:
            return [text, *labels], all(each in ticks or each not in layout.used for each in labels)
        is_json = bool(re.search(r"\.\d+$", layout.names[labels[0]]))
        return [
            text,
            *next((each for each in lists.values() if is_json and labels[0] in each), labels),
        ], False
    groups = [
        each
        for name, each in lists.items()
        if len(each) > 1 and (role_of(name) is Role.LABEL or "." in layout.names[each[0]])
    ]
    groups = [each for each in groups if role_of(layout.names[each[0]]) is not Role.ASIDE]
    if len(groups) == 1:
        return [_text_beside(layout, groups[0]), *groups[0]], False
    if len(ticks) > 1 and not (layout.with_role(Role.LABEL) or layout.with_role(Role.TARGET)):
        return [_text_beside(layout, ticks), *ticks], True
    return labelled_columns(layout, read_options), False


def _read(data: Any, read_options: ReadOptions) -> tuple[Rows[Any], list[str | list[str] | None]]:
    """The rows, and for each its one cell of labels, or its labels, or None if it is not labelled."""
    if isinstance(data, str | os.PathLike):
        if in_folders := class_folders(Path(data), read_options):
            rows = reader.built(in_folders, "labelled texts", tuple)
            return rows, [[label] for _, label in rows.items]
    elif isinstance(data, list | tuple | zip) and not isinstance(next(iter(data := list(data)), {}), Mapping):
        data = [_with_one_cell(row) for row in data]
    titles: list[str] = []

    def choose(layout: Layout, options: ReadOptions) -> list[int]:
        columns, are_ticks = ([0, 1], False) if _is_pairs(data, layout) else label_columns(layout, options)
        titles[:] = map(layout.title_of, columns[1:]) if are_ticks else ()
        return [columns[0], *columns]  # A row is kept if any cell after its first is filled.

    rows = reader.built(
        _cells(data, read_options, "labelled texts", choose), "labelled texts", lambda row: row[1:]
    )
    if titles:
        log.info("%s: each of these columns is a label: %s.", rows.name, ", ".join(titles))

    def labels(cells: tuple[str, ...]) -> str | list[str] | None:
        filled = list(filter(None, cells))
        if titles and filled:
            return [title for title, cell in zip(titles, cells, strict=True) if cell.casefold() in TICKED]
        return (filled if len(cells) > 1 else cells[0]) if filled else None

    return rows, [labels(row[1:]) for row in rows.items]


def _cells(data: reader.Data, read_options: ReadOptions, kind: str, choose: Chooser) -> Rows[Cells]:
    """Rows in memory may have any number of cells."""
    return reader.read_cells(
        data, read_options, kind if isinstance(data, str | os.PathLike) else "rows", choose
    )


def _with_one_cell(row: Any) -> Any:
    match row:
        case (text, list() | tuple() | set() | frozenset() as labels):
            return text, repr(list(map(str, labels)))
        case (_, _):
            return row
    raise InputError(f"Expected a text and its label, not {row!r:.60}.")


def _is_pairs(data: Any, layout: Layout) -> bool:
    """Whether the rows are tuples in memory, which need no search for their columns."""
    return not isinstance(data, str | os.PathLike) and layout.grid.names is None


def _is_ticks(layout: Layout, column: int) -> bool:
    name, values = layout.names[column], {value.casefold() for value in layout.profiles[column].values}
    return bool(name) and role_of(name) is not Role.ASIDE and values <= TICKED | UNTICKED


def _text_beside(layout: Layout, labels: list[int]) -> int:
    others = [column for column in layout.texts(at_least=1) if column not in labels]
    named = [column for column in layout.with_role(Role.TEXT) if column not in labels]
    found = named or others
    return found[0] if len(found) == 1 else text_column(layout, ReadOptions(), side=0)[0]
