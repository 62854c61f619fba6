"""Reads pairs, labelled texts and unpaired text, from a file, a folder, standard input ("-") or memory.

A file goes from `sources` (bytes) through `formats` (a grid of cells), `layout` (header and body) and
`columns` to `selection` (rows). Whatever is left out on the way is counted and logged.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.corpus import formats, sources
from fewpair.corpus.aligned.drafts import unedited
from fewpair.corpus.aligned.pairing import pair_files
from fewpair.corpus.folders import read_folder
from fewpair.corpus.formats import records
from fewpair.corpus.formats.records import grid_in_memory
from fewpair.corpus.rows import ReadOptions, Referenced, Rows, clean
from fewpair.corpus.tables import columns
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import RANGE, Cells, join, layouts_of, select

Item = TypeVar("Item")
Data = PathLike | Iterable[Any]


def read_pairs(data: Data, read_options: ReadOptions | None = None) -> Rows[Pair]:
    rows = read_cells(data, read_options, "pairs", columns.pair_columns)
    if all(rows.languages) and not (
        read_options and (read_options.source_lang or read_options.target_lang or read_options.columns)
    ):
        log.info("%s: reading %s to %s. Change that with --source-lang.", rows.name, *rows.languages)
    return built(rows, "pairs", Pair._make)


def read_references(data: Data, read_options: ReadOptions | None = None) -> Rows[Referenced]:
    """Sources with one or more references each. Rows may differ in their number of references."""
    rows = read_cells(data, read_options, "references", columns.reference_columns)
    return built(rows, "pairs", lambda cells: Referenced(cells[0], tuple(filter(None, cells[1:]))))


def read_text(
    data: Data, read_options: ReadOptions | None = None, side: Literal["source", "target"] = "source"
) -> Rows[str]:
    """The lines of a text file, or one column of a table. `side` chooses in a file that holds both."""
    choose = partial(columns.text_column, side=1 if side == "target" else 0)
    return built(read_cells(data, read_options, "text", choose), "text", lambda cells: cells[0])


def read_aligned(source: PathLike, target: PathLike, read_options: ReadOptions | None = None) -> Rows[Pair]:
    """Two files, or two folders, that are translations of each other."""
    return built(pair_files(source, target, read_options or ReadOptions()), "pairs", Pair._make)


def read_terms(data: Data, read_options: ReadOptions | None = None) -> Rows[Pair]:
    """A glossary: any file of pairs, whose rows may go on with notes."""
    rows = built(read_cells(data, read_options, "terms", columns.term_columns), "terms", Pair._make)
    if rows.understood.get("format") == "TBX":
        first = dict(reversed(rows.items))
        if rivals := [term for term, target in rows.items if first[term] != target]:
            log.warning(
                "%s: %d terms have a second entry, such as '%s'. The first counts.",
                rows.name,
                len(rivals),
                rivals[0],
            )
        rows.items = [Pair(term, first[term]) for term, _ in rows.items]
    return rows


def read_cells(
    data: Data, read_options: ReadOptions | None, kind: str, choose: columns.Chooser
) -> Rows[Cells]:
    read_options = read_options or ReadOptions()
    if not isinstance(data, str | os.PathLike):
        return _read_memory(data, read_options, kind, choose)

    def read_file(path: PathLike, read_options: ReadOptions) -> Rows[Cells]:
        source = sources.load(path, read_options.encoding)
        source.languages = read_options.languages
        if not read_options.columns and (form := formats.document_format_of(source, or_records=True)):
            if kind == "text" or (kind == "rows" and not _may_be_a_table(source, form)):
                return _segments(source, form)
            if not _may_be_a_table(source, form):
                raise InputError(
                    f"{source.name} holds one language, and no {kind}. "
                    "To train on it and its translation, give both to --pair-files."
                )
        if kind == "text" and formats.is_plain(source):
            return _plain(source)
        grids = formats.read_grids(source, ragged=kind == "references")
        for grid in grids if kind == "terms" else ():
            grid.separator = None  # So a row may have more cells than the others.
        return join(
            source.name, [select(each, read_options, choose) for each in layouts_of(grids, read_options)]
        )

    if os.fspath(data) != sources.STANDARD_INPUT and Path(data).is_dir():
        return read_folder(Path(data), read_options, read_file, with_documents=kind in ("text", "rows"))
    return read_file(data, read_options)


def _may_be_a_table(source: sources.Source, form: formats.Format) -> bool:
    """Pairs are also kept as a table in Markdown, and as one JSON object."""
    if form == "markdown":
        lines = [line for line in source.lines if line.strip()]
        return sum("|" in line or "\t" in line for line in lines) > len(lines) / 2
    return form == "json_strings" and records.may_hold_rows(source)


def _segments(source: sources.Source, form: formats.Format) -> Rows[Cells]:
    parsed = formats.parse(source, form)
    rows: Rows[Cells] = Rows(source.name, understood={"format": form})
    drafts = unedited(parsed)
    for segment in parsed.segments:
        if segment in drafts:
            rows.drop("it is a draft that nobody has edited", segment.key)
        elif segment.has_words:
            key = None if parsed.pairs_by_position else segment.key
            rows.add((segment.plain,), parsed.line_of(segment), key)
    return rows


def _plain(source: sources.Source) -> Rows[Cells]:
    if (unknown := formats.unknown_structure(source)) == source.suffix:
        raise InputError(f"{source.name} has markup that would be learned as words. Save its text as .txt.")
    if unknown:
        log.warning("%s is read as plain lines, with all of its markup (%s).", source.name, unknown)
    texts = ["" if text == RANGE else text for text in map(clean, source.lines)]
    lines = [line for line, text in enumerate(texts, 1) if text]
    return Rows(source.name, list(zip(filter(None, texts))), understood=source.described("text"), lines=lines)


def _read_memory(
    data: Iterable[Any], read_options: ReadOptions, kind: str, choose: columns.Chooser
) -> Rows[Cells]:
    grid = grid_in_memory(data, f"the {kind}")
    layout = Layout(grid, [], None, list(range(len(grid.rows))))
    if grid.names is not None or kind == "rows":
        return select(layout, read_options, choose)
    count = 1 if kind == "text" else 2
    for line, row in enumerate(grid.rows, 1):
        if len(row) < count or (len(row) > count and kind not in ("references", "terms")):
            raise InputError(f"{grid.name}, row {line}: expected {('one text', 'two texts')[count - 1]}.")
    return select(layout, read_options, lambda layout, _: list(range(2 if kind == "terms" else layout.width)))


def built(rows: Rows[Cells], kind: str, build: Callable[[Cells], Item]) -> Rows[Item]:
    reasons = "; ".join(
        f"{count:,} where {reason} ({'first at ' if count > 1 else ''}{rows.first_dropped[reason]})"
        for reason, count in rows.dropped.items()
    )
    if not rows.items:
        cause = f"Left out {reasons}" if reasons else "It is empty, or has only a header"
        raise InputError(f"Found no {kind} in {rows.name}. {cause}.")
    if reasons:
        total = rows.dropped.total()
        log.warning("%s: dropped %s of %s rows: %s.", rows.name, total, total + len(rows.items), reasons)
    result: Rows[Any] = replace(rows)
    result.items = list(map(build, rows.items))
    return result
