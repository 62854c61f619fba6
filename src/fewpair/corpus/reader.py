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
from fewpair.corpus.folders import class_folders, read_folder
from fewpair.corpus.formats.records import grid_in_memory
from fewpair.corpus.labels import merge_labels
from fewpair.corpus.rows import Labelled, ReadOptions, Referenced, Rows, clean
from fewpair.corpus.tables import columns
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.selection import BLANK_SIDE, Cells, join, layouts_of, select

Item = TypeVar("Item")
Data = PathLike | Iterable[Any]


def read_pairs(data: Data, read_options: ReadOptions | None = None) -> Rows[Pair]:
    rows = _read(data, read_options, "pairs", columns.pair_columns)
    if all(rows.languages) and not (
        read_options and (read_options.source_lang or read_options.target_lang or read_options.columns)
    ):
        log.info("%s: reading %s to %s. Change that with --source-lang.", rows.name, *rows.languages)
    return _finish(rows, "pairs", Pair._make)


def read_references(data: Data, read_options: ReadOptions | None = None) -> Rows[Referenced]:
    """Sources with one or more references each. Rows may differ in their number of references."""
    rows = _read(data, read_options, "references", columns.reference_columns)
    return _finish(rows, "pairs", lambda cells: Referenced(cells[0], tuple(filter(None, cells[1:]))))


def read_labelled(data: Data, read_options: ReadOptions | None = None) -> Rows[Labelled]:
    """A folder may also hold a folder for each class, with a text file for each example."""
    read_options = read_options or ReadOptions()
    in_folders = class_folders(Path(data), read_options) if isinstance(data, str | os.PathLike) else None
    return _labelled(in_folders or _read(data, read_options, "labelled texts", columns.labelled_columns))


def read_text(
    data: Data, read_options: ReadOptions | None = None, side: Literal["source", "target"] = "source"
) -> Rows[str]:
    """The lines of a text file, or one column of a table. `side` chooses in a file that holds both."""
    choose = partial(columns.text_column, side=1 if side == "target" else 0)
    return _finish(_read(data, read_options, "text", choose), "text", lambda cells: cells[0])


def read_aligned(source: PathLike, target: PathLike, read_options: ReadOptions | None = None) -> Rows[Pair]:
    """Two text files in which the lines of the same number belong together."""
    files = [sources.load(path, read_options.encoding if read_options else None) for path in (source, target)]
    left, right = ([clean(line) for line in file.lines] for file in files)
    shared = min(len(left), len(right))
    if any(left[shared:]) or any(right[shared:]):
        raise InputError(
            f"{files[0].name} has {len(left)} lines and {files[1].name} has {len(right)}. "
            "Aligned files need the same number: look for a missing line, or a line break inside a text."
        )
    rows: Rows[Cells] = Rows(f"{files[0].name} and {files[1].name}", understood=files[0].described("aligned"))
    for line, cells in enumerate(zip(left, right, strict=False), 1):
        if all(cells):
            rows.items.append(cells)
            rows.lines.append(line)
        elif any(cells):
            rows.drop(BLANK_SIDE, line)
    return _finish(rows, "pairs", Pair._make)


def read_any(data: Data, read_options: ReadOptions) -> Rows[Pair] | Rows[Labelled] | Rows[str]:
    """Pairs, labelled texts or unpaired text, whichever the data seems to hold."""
    if isinstance(data, str | os.PathLike) and (in_folders := class_folders(Path(data), read_options)):
        return _labelled(in_folders)
    kinds: list[type] = []

    def choose(layout: Layout, read_options: ReadOptions) -> list[int]:
        kinds.append(kinds[0] if kinds else _kind_of(layout, read_options))
        if kinds[0] is str:
            return columns.text_column(layout, read_options, side=0)
        return (columns.pair_columns if kinds[0] is Pair else columns.labelled_columns)(layout, read_options)

    rows = _read(data, read_options, "rows", choose)
    if Labelled in kinds:
        return _labelled(rows)
    return (
        _finish(rows, "text", lambda cells: cells[0]) if str in kinds else _finish(rows, "rows", Pair._make)
    )


def _kind_of(layout: Layout, read_options: ReadOptions) -> type:
    if len(read_options.named_columns) == 1 or layout.width == 1:
        return str
    if read_options.columns or read_options.source_lang or read_options.target_lang:
        return Pair
    return Labelled if columns.looks_labelled(layout) else Pair


def _read(data: Data, read_options: ReadOptions | None, kind: str, choose: columns.Chooser) -> Rows[Cells]:
    read_options = read_options or ReadOptions()
    if not isinstance(data, str | os.PathLike):
        return _read_memory(data, read_options, kind, choose)

    def read_file(path: PathLike, read_options: ReadOptions) -> Rows[Cells]:
        source = sources.load(path, read_options.encoding)
        if kind == "text" and formats.is_plain(source):
            return _plain(source)
        grids = formats.read_grids(source, ragged=kind == "references")
        return join(
            source.name, [select(each, read_options, choose) for each in layouts_of(grids, read_options)]
        )

    if os.fspath(data) != sources.STANDARD_INPUT and Path(data).is_dir():
        return read_folder(Path(data), read_options, read_file)
    return read_file(data, read_options)


def _plain(source: sources.Source) -> Rows[Cells]:
    texts = list(map(clean, source.lines))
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
        if len(row) < count or (len(row) > count and kind != "references"):
            raise InputError(f"{grid.name}, row {line}: expected {('one text', 'two texts')[count - 1]}.")
    return select(layout, read_options, lambda layout, _: list(range(layout.width)))


def _labelled(rows: Rows[Cells]) -> Rows[Labelled]:
    labels = iter(merge_labels([cells[1] for cells in rows.items]))
    return _finish(rows, "labelled texts", lambda cells: Labelled(cells[0], next(labels)))


def _finish(rows: Rows[Cells], kind: str, build: Callable[[Cells], Item]) -> Rows[Item]:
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
    built: Rows[Any] = replace(rows)
    built.items = list(map(build, rows.items))
    return built
