"""Writes results in the format that the output's name asks for."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.files import Output, write_lines, writing
from fewpair.corpus.documents import Catalogue, Document, Table
from fewpair.corpus.formats import SUFFIXES
from fewpair.corpus.rows import Value
from fewpair.corpus.sources import suffix_of


class Answer(NamedTuple):
    """The result for one text, as a line of its own and as the new cells of a table's row."""

    line: str
    cells: Sequence[Value]


def write_answers(
    document: Document,
    batches: Iterable[Sequence[Answer]],
    names: Sequence[str],
    output: Output,
    as_json: bool = False,
) -> None:
    """Write a line for each text as soon as it is answered, or the table with the new columns `names`."""
    is_filled = fills(document, output, as_json)
    with writing(output) as stream:
        if is_filled and isinstance(document, Table):
            rows = [answer.cells for batch in batches for answer in batch]
            columns = {
                name: [row[index] if index < len(row) else "" for row in rows]
                for index, name in enumerate(names[: max(map(len, rows), default=len(names))])
            }
            stream.write(document.with_columns(columns))
        else:
            for batch in batches:
                write_lines(stream, (answer.line for answer in batch))


def write_table(names: Sequence[str], rows: Iterable[Sequence[Value]], output: Output) -> None:
    """Write rows whose columns are `names`. As plain text, they have tabs between them and no header."""
    with writing(output) as stream:
        write_lines(stream, ("\t".join(map(str, row)) for row in rows))


def fills(document: Document, output: Output, as_json: bool) -> bool:
    """Whether the result is the input filled in. Otherwise it is a line for each text."""
    path = Path(output) if isinstance(output, str | os.PathLike) and str(output) != "-" else None
    suffix = suffix_of(path or "")
    wanted = SUFFIXES.get(suffix)
    if isinstance(document, Table | Catalogue) and not as_json and suffix != ".txt":
        if wanted not in (None, document.format):
            raise InputError(
                f"{path} would be a filled copy of {document.name}, in the same format. "
                "Give it the same suffix, or .txt for the results alone."
            )
        if document.format != "workbook" or str(output) != "-":
            return True
    if wanted and suffix != ".tsv" and not (as_json and wanted == "records"):
        fitting = ".jsonl" if as_json else ".txt"
        raise InputError(
            f"The results are a line for each text, not a {suffix} file. Write them to {fitting}."
        )
    if path and path.is_file() and Path(document.name).resolve() == path.resolve():
        raise InputError(f"The results would replace the input, {path}. Name another file after -o.")
    return False
