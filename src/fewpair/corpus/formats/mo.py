"""Compiled gettext catalogues."""

import re
import struct

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.plurals import Plurals, language_in_header
from fewpair.corpus.grid import Grid
from fewpair.corpus.sources import Source


def read(source: Source) -> list[Grid]:
    """A row's line is the number of its entry."""
    try:
        entries, system_dependent = _entries(source)
        raw_header = dict(entries).get(b"", b"")
        charset = re.search(rb"charset=(?!CHARSET)([\w.-]+)", raw_header)
        encoding = source.encoding or (charset[1].decode() if charset else "utf-8")
        decoded = [(key.decode(encoding), value.decode(encoding)) for key, value in entries if key]
    except (struct.error, LookupError, UnicodeError) as error:
        raise InputError(
            f"{source.name} is damaged ({error}). Compile it again, or use its PO file."
        ) from None
    header = raw_header.decode("latin-1")
    plurals = Plurals.of(header)
    grid = Grid.catalogue(
        source.name, {"format": "MO", "encoding": encoding}, (None, language_in_header(header))
    )
    for number, (key, value) in enumerate(decoded, 1):
        for pair in plurals.pairs(key.rpartition("\x04")[2].split("\0"), value.split("\0")):
            grid.add(pair, number)
    grid.left_out = [("the text depends on the system", len(entries))] * system_dependent
    return [grid]


def _entries(source: Source) -> tuple[list[tuple[bytes, bytes]], int]:
    """The keys and values, and the count of those that hold macros such as PRIu64, which are stored apart."""
    content = source.content
    order = "<" if content.startswith(b"\xde") else ">"
    revision, count, *offsets = struct.unpack_from(f"{order}4I", content, 4)
    tables = [[struct.unpack_from(f"{order}2I", content, at + 8 * n) for n in range(count)] for at in offsets]
    if any(start + size > len(content) for table in tables for size, start in table):
        raise IndexError("it is cut short")
    if sum(size for table in tables for size, _ in table) > limits.unpacked_limit(len(content)):
        raise limits.too_large(source.name)
    keys, values = ([content[start : start + size] for size, start in table] for table in tables)
    apart = struct.unpack_from(f"{order}I", content, 36)[0] if revision & 0xFFFF else 0
    return list(zip(keys, values, strict=True)), min(apart, len(content))
