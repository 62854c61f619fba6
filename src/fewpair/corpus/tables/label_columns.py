"""Finds the columns that hold a table's labels: one, one for each place in a list, or one for each label."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from fewpair.common.progress import log
from fewpair.corpus.answers.labels import is_unlabelled, label_key, split_cells
from fewpair.corpus.rows import ReadOptions
from fewpair.corpus.tables.columns import (
    answer_column,
    columns_named_as_labels,
    labelled_columns,
    named_columns,
)
from fewpair.corpus.tables.layout import Layout, is_datum
from fewpair.corpus.tables.roles import Role, role_of

TICKED = {"1", "1.0", "x", "y", "yes", "true", "✓", "✔"}
UNTICKED = {"", "0", "0.0", "n", "no", "false", "-"}
_LIST_ITEM = re.compile(r"(.+?)[. _]?\d+")
LabelCell = str | list[str] | None
"""A row's one cell of labels, or its labels, or None if it is not labelled."""


@dataclass
class LabelColumns:
    text: int
    labels: list[int]
    titles: list[str] = field(default_factory=list)
    """The label that each of `labels` ticks off, if they are of that kind."""
    confirmed: list[int] = field(default_factory=list)
    """The column, if any, in which a review says whether a label is a person's or a model's."""

    @property
    def to_select(self) -> list[int]:
        """The text stands twice, since a selection keeps only rows that have a second cell."""
        return [self.text, self.text, *self.labels, *self.confirmed]

    def cell_of(self, selected: Sequence[str], classes: Collection[str], place: str) -> LabelCell:
        """The labels of a row that holds the columns `to_select`."""
        cells = selected[2 : len(selected) - len(self.confirmed)]
        filled = [cell for cell in cells if not is_unlabelled(cell, classes)]
        if not filled or (self.confirmed and selected[-1].casefold() == "no"):
            return None
        if not self.titles:
            return filled if len(cells) > 1 else filled[0]
        ticks = dict(zip(self.titles, cells, strict=True))
        for title, cell in ticks.items():
            if cell.casefold() not in TICKED | UNTICKED:
                message = "%s: '%s' under %s is neither yes nor no, so the row counts as unlabelled."
                log.warning(message, place, cell, title)
                return None
        return [title for title, cell in ticks.items() if cell.casefold() in TICKED]


def label_columns(layout: Layout, read_options: ReadOptions) -> LabelColumns:
    """Those of a table that must have labels."""
    if found := _several_or_named(layout, read_options):
        return found
    text, label = labelled_columns(layout, read_options)
    return _found(layout, text, [label])


def labels_beside(layout: Layout, read_options: ReadOptions, classes: Collection[str]) -> LabelColumns:
    """Those of a table of answers, which may have none. A column of other classes is not among them."""
    if len(read_options.named_columns) > 1 and layout.width > 1:
        return label_columns(layout, read_options)
    text, known = answer_column(layout, read_options), set(map(label_key, classes))

    def holds_classes(column: int) -> bool:
        cells = split_cells(list(layout.profiles[column].values), classes)
        found = {label_key(label) for labels in cells for label in labels} & known
        # Numbers stand in many columns, so only a column's name can show that they are labels.
        return any(role_of(layout.names[column]) is Role.LABEL or not is_datum(each) for each in found)

    if reviewed := _added_by_review(layout):
        return _found(layout, text, reviewed)
    others = [column for column in range(layout.width) if column != text]
    ticks = [column for column in others if label_key(layout.names[column]) in known]
    if ticks and all(_is_ticks(layout, column) or column not in layout.used for column in ticks):
        return _found(layout, text, ticks, are_ticks=True)
    named = [
        column for column in _list_of_labels(layout) or columns_named_as_labels(layout) if column != text
    ]
    if named and (not known or any(holds_classes(each) or each not in layout.used for each in named)):
        return _found(layout, text, named)
    return _found(layout, text, [column for column in others if holds_classes(column)][:1])


def tick_columns(layout: Layout) -> list[int]:
    """The columns that each say yes or no to one label, in a table that has no column of labels."""
    ticks = [column for column in layout.used if _is_ticks(layout, column)]
    has_labels = layout.with_role(Role.LABEL) or any(
        layout.profiles[column].repeats for column in layout.with_role(Role.TARGET)
    )
    return ticks if len(ticks) > 1 and len(ticks) < len(layout.used) and not has_labels else []


def _several_or_named(layout: Layout, read_options: ReadOptions) -> LabelColumns | None:
    names, lists = read_options.named_columns, _lists(layout)
    if len(names) == 2 and names[1] in lists and names[1] not in layout.names:
        return _found(layout, answer_column(layout, read_options), lists[names[1]])
    if names:
        text, *labels = named_columns(layout, names, "the text and the label", range(2, layout.width + 1))
        if len(labels) > 1:
            are_ticks = all(_is_ticks(layout, each) or each not in layout.used for each in labels)
            return _found(layout, text, labels, are_ticks)
        if re.search(r"\.\d+$", layout.names[labels[0]]):  # An item of a JSON list
            labels = next((each for each in lists.values() if labels[0] in each), labels)
        return _found(layout, text, labels)
    if reviewed := _added_by_review(layout):
        return _found(layout, answer_column(layout, read_options, reviewed), reviewed)
    listed = _list_of_labels(layout)
    if labels := listed or tick_columns(layout):
        return _found(layout, answer_column(layout, read_options, labels), labels, are_ticks=not listed)
    return None


def _found(layout: Layout, text: int, labels: list[int], are_ticks: bool = False) -> LabelColumns:
    """A review's verdict is about the last column of labels before it."""
    later = range(max(labels, default=layout.width) + 1, layout.width)
    names = {column: layout.names[column].casefold().rstrip(" 0123456789") for column in later}
    nearest = [column for column, name in names.items() if name in ("confirmed", "label")][:1]
    confirmed = [column for column in nearest if names[column] == "confirmed"]
    return LabelColumns(text, labels, list(map(layout.title_of, labels)) if are_ticks else [], confirmed)


def _added_by_review(layout: Layout) -> list[int]:
    """A review's own column holds all the labels, also those of the columns that were there before."""
    names = [name.casefold().rstrip(" 0123456789") for name in layout.names]
    return [column for column, pair in enumerate(pairwise(names)) if pair == ("label", "confirmed")][-1:]


def _lists(layout: Layout) -> dict[str, list[int]]:
    """Columns such as `Label 1` and `Label 2`, by their common name."""
    lists: dict[str, list[int]] = {}
    for column, name in enumerate(layout.names):
        if (item := _LIST_ITEM.fullmatch(name)) and not _is_ticks(layout, column):
            lists.setdefault(item[1], []).append(column)
    return lists


def _list_of_labels(layout: Layout) -> list[int]:
    groups = [
        columns
        for name, columns in _lists(layout).items()
        if len(columns) > 1
        and (role_of(name) is Role.LABEL or "." in layout.names[columns[0]])
        and role_of(layout.names[columns[0]]) is not Role.ASIDE
    ]
    return groups[0] if len(groups) == 1 else []


def _is_ticks(layout: Layout, column: int) -> bool:
    """A stray `?` does not hide such a column. Other numbers make it one of ratings or counts."""
    name, cells = layout.names[column], list(layout.profiles[column].values.elements())
    filled = [cell for cell in cells if not is_unlabelled(cell)]
    odd = [cell for cell in filled if cell.casefold() not in TICKED | UNTICKED]
    is_mostly_ticks = len(odd) <= len(filled) / 2 and sum(map(is_datum, odd)) <= len(filled) / 20
    return bool(name and filled) and role_of(name) is not Role.ASIDE and is_mostly_ticks
