"""Reads pairs, labelled texts and unpaired text, from files or from memory."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fewpair.corpus.rows import Labelled, Reading, Referenced, Rows, clean
from fewpair.errors import InputError
from fewpair.files import PathLike
from fewpair.protocols import Pair


def read_pairs(data: PathLike | Iterable[Any], reading: Reading | None = None) -> Rows[Pair]:
    if isinstance(data, str | os.PathLike):
        return _pairs(str(data), [line.split("\t") for line in _lines(data, reading) if line.strip()])
    return _pairs("the pairs", data)


def read_aligned(source: PathLike, target: PathLike, reading: Reading | None = None) -> Rows[Pair]:
    left, right = _lines(source, reading), _lines(target, reading)
    if len(left) != len(right):
        raise InputError(f"{source} has {len(left)} lines and {target} has {len(right)}. They must be equal.")
    return _pairs(f"{source} and {target}", zip(left, right, strict=True))


def read_text(data: PathLike | Iterable[str], reading: Reading | None = None) -> Rows[str]:
    if isinstance(data, str | os.PathLike):
        return Rows(str(data), [text for line in _lines(data, reading) if (text := clean(line))])
    return Rows("the text", [text for line in data if (text := clean(line))])


def read_labelled(data: PathLike | Iterable[Any], reading: Reading | None = None) -> Rows[Labelled]:
    rows = read_pairs(data, reading)
    return Rows(rows.name, [Labelled(*pair) for pair in rows.items], rows.dropped)


def read_references(data: PathLike | Iterable[Any], reading: Reading | None = None) -> Rows[Referenced]:
    """Sources with one or more references each. Rows may differ in their number of references."""
    is_path = isinstance(data, str | os.PathLike)
    rows: Rows[Referenced] = Rows(str(data) if is_path else "the pairs")
    for row in [line.split("\t") for line in _lines(data, reading)] if is_path else data:  # type: ignore
        source, *references = map(clean, row)
        if source and any(references):
            rows.items.append(Referenced(source, tuple(filter(None, references))))
        else:
            rows.dropped["one side is blank"] += 1
    return rows


def _pairs(name: str, cells: Iterable[Any]) -> Rows[Pair]:
    rows: Rows[Pair] = Rows(name)
    for number, row in enumerate(cells, 1):
        if isinstance(row, str) or len(row) < 2 or not all(isinstance(cell, str) for cell in row):
            raise InputError(f"{name}, row {number}: expected two texts.")
        pair = Pair(clean(row[0]), clean(row[1]))
        if all(pair):
            rows.items.append(pair)
        else:
            rows.dropped["one side is blank"] += 1
    return rows


def _lines(path: PathLike, reading: Reading | None) -> list[str]:
    try:
        text = Path(path).read_bytes().decode((reading and reading.encoding) or "utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    if not text.strip() or "\0" in text:
        raise InputError(f"{path} holds no text.")
    return text.removesuffix("\n").split("\n")
