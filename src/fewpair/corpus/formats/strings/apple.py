"""Apple's `.strings` files: `"key" = "value";`, with comments as in C."""

import re

from fewpair.common.errors import InputError
from fewpair.corpus.formats.strings.backslashes import escaped, unescaped
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

_GAP = r"(?:\s++|//[^\r\n]*+|/\*(?>.*?\*/))*+"
_QUOTED = r'"((?:[^"\\]++|\\.)*+)"'
_ENTRY = re.compile(rf"(?:{_QUOTED}|([\w.$:/-]++)){_GAP}(?:={_GAP}{_QUOTED}{_GAP})?;{_GAP}", re.DOTALL)
_START = re.compile(_GAP, re.DOTALL)


def parse(source: Source) -> Parsed:
    parsed, text = Parsed(source, []), source.decoded.text
    position = start.end() if (start := _START.match(text)) else 0
    while position < len(text):
        entry = _ENTRY.match(text, position)
        if entry is None:
            raise InputError(
                f'{source.name}, line {parsed.line_of(position)}: expected "key" = "value"; here. '
                "Look for a missing quote or semicolon."
            )
        if entry[3]:
            key = unescaped(entry[2] or entry[1])
            parsed.segments.append(Segment.of(key, *entry.span(3), unescaped(entry[3]), _escaped))
        position = entry.end()
    return parsed


def _escaped(text: str) -> str:
    return escaped(text).replace('"', '\\"')
