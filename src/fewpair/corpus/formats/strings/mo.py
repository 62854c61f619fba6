"""Compiled gettext catalogues."""

import struct

import polib

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.strings.po import Plurals, language_in_header
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source


def read(source: Source) -> list[Grid]:
    """A row's line is the number of its entry."""
    try:
        system_dependent = _check(source)
        named = {"encoding": source.encoding} if source.encoding else {}
        entries = polib.mofile(source.content, **named)
    except (struct.error, OSError, LookupError, UnicodeError) as error:
        raise InputError(
            f"{source.name} is damaged ({error}). Compile it again, or use its PO file."
        ) from None
    header = "\n".join(f"{key}: {value}" for key, value in entries.metadata.items())
    plurals, understood = Plurals.of(header) or Plurals(), {"format": "MO", "encoding": entries.encoding}
    grid = Grid.catalogue(source.name, understood, (None, language_in_header(header)))
    for number, entry in enumerate(entries, 1):
        sources = [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]
        for pair in plurals.pairs(sources, list(entry.msgstr_plural.values()) or [entry.msgstr]):
            grid.add(list(pair), number)
    grid.left_out = [("the text depends on the system", len(entries))] * system_dependent
    return [grid]


def _check(source: Source) -> int:
    """Refuse what polib would read in part or without limit, and count the entries that it skips."""
    content = source.content
    order = "<" if content.startswith(b"\xde") else ">"
    revision, count, *offsets = struct.unpack_from(f"{order}4I", content, 4)
    strings = [struct.unpack_from(f"{order}2I", content, at + 8 * n) for at in offsets for n in range(count)]
    if any(start + size > len(content) for size, start in strings):
        raise IndexError("it is cut short")
    if sum(size for size, _ in strings) > limits.unpacked_limit(len(content)):
        raise limits.too_large(source.name)
    return min(struct.unpack_from(f"{order}I", content, 36)[0], len(content)) if revision & 0xFFFF else 0
