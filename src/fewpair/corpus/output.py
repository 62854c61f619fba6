"""Writes results in the format that the output's name asks for."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.files import Output, json_line, write_lines, writing
from fewpair.corpus import formats
from fewpair.corpus.decoding import decode
from fewpair.corpus.documents import Catalogue, Document, Segmented, Table, unused_names
from fewpair.corpus.formats import delimited
from fewpair.corpus.guard import check_output
from fewpair.corpus.rows import Value
from fewpair.corpus.sources import STANDARD_INPUT, name_of, suffix_of
from fewpair.corpus.tables.columns import column_to_answer

Rows = Iterable[Sequence[Value]]
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".psv": "|"}
_TABLE_SUFFIXES = [*_SEPARATORS, ".xlsx", ".jsonl", ".ndjson", ".json", ".tmx"]
_FORMATS = formats.SUFFIXES | formats.DOCUMENT_SUFFIXES | {".ts": "qt"}


class Answer(NamedTuple):
    """The result for one text, as a line of its own and as the new cells of a table's row."""

    line: str
    cells: Sequence[Value]


def kind_of_output(document: Document, output: Output, as_json: bool) -> Literal["lines", "filled", "table"]:
    """Whether the results are a line for each text, the input filled in, or a new table with the texts."""
    suffix, own = _suffix(output), suffix_of(document.name)
    holds_lines = suffix == ".txt" or suffix not in formats.KNOWN_SUFFIXES
    is_filled = not as_json and isinstance(document, Table | Segmented) and _suits(document, output)
    # A table or a catalogue only gains text, so it may be filled in place.
    is_piped = document.name == name_of(STANDARD_INPUT)
    only_gains = is_filled and isinstance(document, Table | Catalogue) and str(output) != "-"
    check_output(output, STANDARD_INPUT if is_piped else None if only_gains else document.name)
    if is_filled:
        return "filled"
    if as_json:
        if holds_lines or suffix == ".tsv" or _FORMATS.get(suffix) == "records":
            return "lines"
        raise InputError(f"The results are JSON Lines, not a {suffix} file. Write them to .jsonl.")
    is_plain = not isinstance(document, Table | Segmented)
    if holds_lines or (is_plain and formats.naming_format(suffix) in ("", ".tsv", ".md", own)):
        return "lines"
    if suffix in _TABLE_SUFFIXES:
        return "table"
    same = "" if is_plain else f"the input's own ending, {own or 'or none'}, "
    raise InputError(
        f"The results for {document.name} cannot be a {suffix} file. "
        f"Give {output} {same}.txt for lines, or .csv, .xlsx or .jsonl for a table."
    )


def write_answers(
    document: Document,
    batches: Iterable[Sequence[Answer]],
    names: Sequence[str],
    output: Output,
    as_json: bool = False,
    text_name: str = "text",
) -> None:
    """Write a line for each text as soon as it is answered, or a table with the new columns `names`.

    In a new table, the column of the texts is `text_name`.
    """
    kind = kind_of_output(document, output, as_json)
    if kind == "lines":
        with writing(output) as stream:
            for batch in batches:
                lines = (answer.line for answer in batch)
                write_lines(stream, lines if as_json else _as_text(lines, output))
        return
    document.keep_texts()
    rows = [answer.cells for batch in batches for answer in batch]
    names = names[: max(map(len, rows), default=len(names))]
    rows = [[*row, *[""] * (len(names) - len(row))] for row in rows]
    if kind == "filled" and isinstance(document, Table):
        content = document.with_columns({name: [row[n] for row in rows] for n, name in enumerate(names)})
        with writing(output) as stream:
            stream.write(content)
    else:
        old_names, old_rows = _as_table(document, text_name, only_texts=_suffix(output) == ".tmx")
        whole = ([*old, *new] for old, new in zip(old_rows, rows, strict=True))
        write_table([*old_names, *unused_names(names, old_names)], whole, output)


def write_table(names: Sequence[str], rows: Rows, output: Output, like: str = "") -> None:
    """Write rows under the header `names`. As plain text, they have tabs between them and no header.

    `like` is the suffix that counts if the output's name has no known one. Standard output is plain text.
    """
    check_output(output)
    suffix = _suffix(output)
    if suffix not in (".txt", *_TABLE_SUFFIXES):
        if suffix != ".md" and suffix in formats.KNOWN_SUFFIXES:
            raise InputError(
                f"The results cannot be a {suffix} file. Write them to .txt, .csv, .xlsx or .jsonl."
            )
        suffix = like if str(output) != "-" else ""
    with writing(output) as stream:
        if suffix in _TABLE_SUFFIXES and not (suffix == ".tsv" and len(names) == 1):
            stream.write(_table(names, rows, suffix))
        else:
            write_lines(stream, _as_text(("\t".join(map(str, row)) for row in rows), output))


def write_filled(document: Document, content: bytes, output: Output) -> None:
    """Write a translated file. Subtitles may change between SRT and WebVTT."""
    suffix, own = _suffix(output), suffix_of(document.name)
    if not isinstance(document, Table | Segmented):
        check_output(output, endings=[own or ".txt", ".txt", ".md", ".tsv", ".ts", ".sh", ".arb"])
    elif not _suits(document, output):
        raise InputError(f"{document.name} cannot become a {suffix} file. Give {output} the ending {own}.")
    check_output(output)
    if isinstance(document, Segmented) and suffix in (".srt", ".vtt"):
        from fewpair.corpus.formats.prose.subtitles import converted

        if document.parsed.text.lstrip().startswith("WEBVTT") != (suffix == ".vtt"):
            text = decode(content, document.name, document.parsed.source.decoded.encoding).text
            content = converted(text, suffix).encode()
    with writing(output) as stream:
        stream.write(content)


def _as_text(lines: Iterable[str], output: Output) -> Iterable[str]:
    """A spreadsheet opens a TSV file, even one of plain lines, and must find no formula there."""
    if _suffix(output) != ".tsv":
        return lines
    return ("\t".join(map(delimited.defused, line.split("\t"))) for line in lines)


def _table(names: Sequence[str], rows: Rows, suffix: str) -> bytes:
    if suffix in _SEPARATORS:
        return delimited.new_table([names, *rows], _SEPARATORS[suffix])
    if suffix == ".xlsx":
        from fewpair.corpus.formats.workbook import new_workbook

        return new_workbook([names, *rows])
    if suffix == ".tmx":
        from fewpair.corpus.formats.tmx import new_memory

        if len(names) != 2:
            raise InputError(
                "A TMX file holds a source and its translation. Write these results to .csv or .xlsx."
            )
        return new_memory(names, rows)
    records = [json_line(dict(zip(names, row, strict=True))) for row in rows]
    text = "[\n" + ",\n".join(records) + "\n]\n" if suffix == ".json" else "\n".join([*records, ""])
    return text.encode(errors="replace")


def _as_table(document: Document, text_name: str, only_texts: bool) -> tuple[list[str], Rows]:
    """The names and the cells of the columns that a new table takes over from the input."""
    if isinstance(document, Table) and document.layouts and not only_texts:
        first = document.layouts[0]
        rows = (layout.grid.rows[index] for layout in document.layouts for index in layout.body)
        names = [name or f"column {number}" for number, name in enumerate(first.names, 1)]
        if first.body and not first.names[column := column_to_answer(first, document.read_options)]:
            names[column] = text_name
        return unused_names(names, []), ([*row, *[""] * first.width][: first.width] for row in rows)
    if isinstance(document, Segmented) and not only_texts:
        return ["key", text_name], zip(document.keys, document.texts, strict=True)
    return [text_name], ([text] for text in document.texts)


def _suits(document: Table | Segmented, output: Output) -> bool:
    """Whether the output's name asks for the input's own format, as one without a known ending does."""
    suffix = _suffix(output)
    if str(output) == "-":
        return document.format not in ("workbook", "word")
    if suffix == ".txt":
        return isinstance(document, Segmented) and suffix_of(document.name) == suffix
    if suffix == suffix_of(document.name) or suffix not in formats.KNOWN_SUFFIXES:
        return True
    if isinstance(document, Segmented):
        other = {"json_strings": ".json", "android": ".xml", "xliff": ".xml", "qt": ".xml"}
        return _FORMATS.get(suffix) == document.format or suffix == other.get(document.format)
    if document.format == "delimited":
        separator = document.layouts[0].grid.separator or "\t"
        return _SEPARATORS.get(suffix) == ("," if separator == ";" else separator)
    if document.format == "records":
        is_list = document.source.decoded.text.lstrip().startswith("[")
        return suffix in ((".json",) if is_list else (".jsonl", ".ndjson"))
    return _FORMATS.get(suffix) == document.format


def _suffix(output: Output) -> str:
    return suffix_of(output) if isinstance(output, str | os.PathLike) else ""
