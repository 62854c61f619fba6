"""Records in JSON Lines, in a JSON list or in memory. Nested keys become columns."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import Any

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.label_studio import flattened
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Edit, spliced
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.roles import meaning_of

_BETWEEN = re.compile(r"(?:[\s,\ufeff]|//[^\n]*|```\w*)*+")
_STRING = r'(?P<string>"(?:[^"\\]++|\\.?)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)|```\w*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_IDENTIFIER = re.compile(r"@.*|[A-Za-z]{2,}(?:[._][A-Za-z\d]{2,}|(?<=[a-z])[A-Z][a-z]+)++", re.ASCII)
Path = tuple[str, ...]


def read(source: Source) -> list[Grid]:
    found = list(_records(source))
    records, lines = flattened([each[0] for each in found]), [source.line_of(each[1]) for each in found]
    if len(records) == 1 and isinstance(records[0], dict):
        records = _unwrapped(source, records[0])
        lines *= len(records)
    return [grid_of_records(source.name, records, lines, source.described("JSON"))]


def grid_of_records(name: str, records: list[Any], lines: list[int], understood: dict[str, str]) -> Grid:
    flat = [
        dict(_leaves(record, (), f"{name}, line {line}")) for record, line in zip(records, lines, strict=True)
    ]
    # The fullest record goes first, so that a key missing from the first cannot turn the pairs round.
    paths = list(dict.fromkeys(path for record in [max(flat, key=len, default={}), *flat] for path in record))
    if len(paths) > limits.MAX_COLUMNS:
        raise limits.too_wide(name)
    keys = Counter(path[-1:] for path in paths)
    names = [
        path[-1] if path and keys[path[-1:]] == 1 and not path[-1].isdigit() else ".".join(path)
        for path in paths
    ]
    names = ["" if each.isdigit() else each for each in names]
    return Grid(name, [[record.get(path, "") for path in paths] for record in flat], lines, understood, names)


def strict_json(text: str) -> str:
    """The text with spaces for what editors allow in JSON: comments, trailing commas and a code fence."""
    for pattern in _COMMENT, _TRAILING_COMMA:
        text = pattern.sub(lambda found: found["string"] or re.sub(r"\S", " ", found[0]), text)
    return text


def may_hold_rows(source: Source) -> bool:
    """Whether one JSON object holds rows, as a mapping of terms does, or else an app's strings."""
    try:
        whole = next((record for record, _, _ in _records(source)), None)
    except InputError:  # App strings may hold comments.
        return False
    if not isinstance(whole, dict) or _unwrapped(source, whole) == [whole]:
        paths = [path for path, _ in _leaves(whole, (), source.name)]
        return isinstance(whole, dict) and sum(bool(meaning_of(path[-1])) for path in paths) > len(paths) / 2
    return sum(bool(_IDENTIFIER.fullmatch(key)) for key in whole) <= len(whole) / 2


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
    if isinstance(item, Number | date) or type(item).__name__.startswith(("bool", "Period")):
        return [str(item)]
    raise InputError(f"{place}: expected text, not {type(item).__name__}.")


def outer_keys(source: Source) -> set[str]:
    return {key for record, _, _ in _records(source) if isinstance(record, dict) for key in record}


def with_keys(source: Source, added: Mapping[int, Mapping[str, Any]]) -> str:
    """The file's text with keys added to some records. All else stays as it is."""
    text, found, edits = source.decoded.text, list(_records(source)), []
    for index, (record, start, end) in enumerate(found):
        if not isinstance(record, dict) or (len(found) == 1 and _unwrapped(source, record) != [record]):
            raise source.error(start, "cannot add a key here. Put one object on each line.")
        if index in added:
            end = start + len(text[start : end - 1].rstrip())
            edits.append(
                Edit(end, end, ", " * bool(record) + json.dumps(added[index], ensure_ascii=False)[1:-1])
            )
    return spliced(text, edits)


def _records(source: Source) -> Iterator[tuple[Any, int, int]]:
    """Each record, its start and its end. Numbers stay as they were written."""
    text = source.decoded.text
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
    position = _skip(text, 0)
    is_list = bool(re.compile(r"\[\s*[\[{\]]").match(text, position))
    position = _skip(text, position + 1) if is_list else position
    start = position
    while position < len(text):
        start = position
        if is_list and text[start] == "]":
            is_list, position = False, _skip(text, start + 1)
            continue
        try:
            record, position = decoder.raw_decode(text, start)
        except RecursionError:
            raise limits.too_deep(f"{source.name}, line {source.line_of(start)},") from None
        except json.JSONDecodeError as error:
            raise source.error(start, f"this is not valid JSON ({error}). Mend it.") from None
        yield record, start, position
        position = _skip(text, position)
    if is_list:
        raise source.error(start, "the JSON list is cut short. Copy the file again.")


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _unwrapped(source: Source, whole: dict[str, Any]) -> list[Any]:
    """A lone object may hold records under a key, hold a list for each column, or map sources to targets."""
    lists = [value for value in whole.values() if isinstance(value, list)]
    if len(lists) == 1 and all(isinstance(record, dict | list) for record in lists[0]):
        return lists[0]
    if len(lists) == len(whole) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(whole, values, strict=True)) for values in zip(*lists, strict=True)]
    is_mapping = all(isinstance(value, str) for value in whole.values()) and not all(map(meaning_of, whole))
    if is_mapping and source.suffix not in (".jsonl", ".ndjson"):
        return [list(entry) for entry in whole.items()]
    return [whole]


def _leaves(value: Any, path: Path, place: str) -> Iterator[tuple[Path, str]]:
    if len(path) > limits.DEEPEST_NESTING:
        raise limits.too_deep(f"{place},")
    if isinstance(value, dict):
        # Hugging Face's `translation` objects have no direction, so their order must not matter.
        for key, item in sorted(value.items()) if path == ("translation",) else value.items():
            yield from _leaves(item, (*path, str(key)), place)
    elif isinstance(value, list | tuple):
        for number, item in enumerate(value, 1):
            yield from _leaves(item, (*path, str(number)), place)
    elif isinstance(value, bool):
        yield path, json.dumps(value)
    elif value is not None and value == value:
        if _SURROGATE.search(str(value)):
            raise InputError(f"{place}: a \\u escape is half of a character. Mend or remove it.")
        yield path, str(value)
