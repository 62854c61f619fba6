"""Java's `.properties` files."""

import re
from functools import partial

from moz.l10n.formats.properties.parse import PropertiesParser

from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.strings.backslashes import escaped, paired
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

# The parser's time grows with the square of its input, so it gets one logical line at a time.
_LINE = re.compile(r"[ \t\f]*[#!][^\r\n]*|(?P<entry>(?:[^\\\r\n]++|\\\r\n|\\.)++)", re.DOTALL)
_ARGUMENT = re.compile(r"\{\d+[,}]")


def parse(source: Source) -> Parsed:
    text = source.decoded.text
    # Older Java reads such a file as Latin-1, so escapes are safer unless the file itself is beyond that.
    is_unicode = source.decoded.encoding.startswith("utf") and not text.isascii()
    parsed, entries = Keyed(source, []), []
    for line in _LINE.finditer(text):
        if not (line["entry"] or "").strip():
            continue
        parser = PropertiesParser(line[0])
        key = next(parser)[2]
        key_end = line.start() + len(line[0][: parser.pos].rstrip(" \t\f=:"))
        parser.ws()
        start = line.start() + parser.pos
        value = paired(next(parser)[2])
        # MessageFormat reads a text that has arguments, and takes a lone apostrophe for a quote.
        doubles = bool(_ARGUMENT.search(value)) and "'" not in value.replace("''", "")
        escape = partial(_escaped, doubles=doubles, is_unicode=is_unicode)
        segment = Segment.of(key, start, line.end(), value.replace("''", "'") if doubles else value, escape)
        entries.append(Entry(key, line.start(), key_end, line.end()).holding([segment]))
    parsed.hold(entries)
    return parsed


def _escaped(text: str, doubles: bool, is_unicode: bool) -> str:
    text = re.sub("^[ =:]", r"\\\g<0>", escaped(text.replace("'", "''") if doubles else text))
    return text if is_unicode else re.sub(r"[^\0-\x7f]", _as_escapes, text)


def _as_escapes(match: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in match[0].encode("utf-16-be").hex(" ", 2).split())
