"""Writes a review's labels into the file that was reviewed."""

from collections.abc import Collection, Container, Mapping
from dataclasses import replace
from typing import cast

from fewpair.common.files import Output
from fewpair.corpus import Document, Table
from fewpair.corpus.documents import TableWithBlanks, document_of
from fewpair.corpus.output import Answer, write_answers, write_filled
from fewpair.corpus.tables.label_columns import labels_beside


def write_labels(
    document: Document,
    classes: Collection[str],
    cells: Mapping[int, str],
    confirmed: Container[int],
    unchanged: Container[int],
    output: Output,
) -> None:
    """Put the labels into the table's own column of labels, if it has one, and else into a new one.

    `cells` has the labels by position, but the `unchanged` stay as written. `classes` show the column.
    """
    positions = range(len(document.texts))
    new = {
        "label": [cells.get(position, "") for position in positions],
        "confirmed": ["yes" if position in confirmed else "no" for position in positions],
    }
    lines = new["label"]
    if isinstance(document, Table) and document.format != "records":
        found = [
            labels_beside(each, document.read_options, classes) for each in document.layouts if each.body
        ]
        if len(found[0].labels) == 1 and not found[0].titles and all(each == found[0] for each in found):
            changes = ["" if at in unchanged else cell for at, cell in enumerate(new.pop("label"))]
            document = _filled(document, found[0].labels[0], changes)
            for column in found[0].confirmed:
                document = _filled(document, column, new.pop("confirmed"))
    if isinstance(document, Table) and not new:
        write_filled(document, document.source.content, output)
    else:
        answers = list(map(Answer, lines, zip(*new.values(), strict=True)))
        write_answers(document, [answers], list(new), output)


def _filled(table: Table, column: int, cells: list[str]) -> Table:
    """The table with new cells in one column, where they are not empty."""
    parts = table.name, table.texts, table.format, table.source, table.layouts, table.read_options
    source = replace(table.source, content=TableWithBlanks(*parts, column).with_translations(cells))
    return cast(Table, document_of(source, table.read_options, segmented=False))
