"""Reads rows that are already in memory: tuples, dicts, a mapping, or a pandas table."""

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from fewpair.common.errors import InputError
from fewpair.corpus.formats.records import grid_of_records
from fewpair.corpus.grid import Grid


def grid_in_memory(data: Any, name: str) -> Grid:
    """Tuples are taken in order, and have no header. Dicts and tables name their columns."""
    names = None
    if hasattr(data, "itertuples"):
        data, names = data.itertuples(index=False), [str(column) for column in data.columns]
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InputError(f"Expected a path or a list for {name}, not {type(data).__name__}.")
    items = list(data.items() if isinstance(data, Mapping) else data)
    lines = list(range(1, len(items) + 1))
    if items and all(isinstance(item, dict) for item in items):
        return grid_of_records(name, items, lines, {})
    rows = [_cells(item, f"{name}, row {line}") for line, item in zip(lines, items, strict=True)]
    return Grid(name, rows, lines, names=names)


def _cells(item: Any, place: str) -> list[str]:
    if isinstance(item, str):
        return [item]
    if isinstance(item, Iterable) and not isinstance(item, bytes | Mapping):
        return [cell for each in item for cell in _cells(each, place)]
    if item is None or type(item).__name__ == "NAType" or item != item:  # pandas marks a blank with NaN.
        return [""]
    if isinstance(item, Number) or type(item).__name__.startswith("bool"):
        return [str(item)]
    raise InputError(f"{place}: expected text, not {type(item).__name__}.")
