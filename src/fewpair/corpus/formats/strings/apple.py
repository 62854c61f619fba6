"""Apple's `.strings` files: `"key" = "value";`, with comments as in C."""

import re

from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.strings.backslashes import escaped, unescaped
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source

_GAP = r"(?:\s++|//[^\r\n]*+|/\*(?>.*?\*/))*+"
_STRING = r'"(?:[^"\\]++|\\.)*+"|[\w.$:/-]++'
_ENTRY = re.compile(
    rf"(?P<key>{_STRING}){_GAP}(?:={_GAP}(?P<value>{_STRING}){_GAP})?(?P<end>;){_GAP}", re.DOTALL
)
_START = re.compile(_GAP, re.DOTALL)
_OCTAL = re.compile(r"\\(?:([0-7]{1,3})|.)", re.DOTALL)


class _Strings(Keyed):
    def skeleton(self) -> object:
        return list(self.entries)  # A translation may need quotes or an `=` that its source did without.


def parse(source: Source) -> Parsed:
    parsed, text, entries = _Strings(source, []), source.decoded.text, []
    position = start.end() if (start := _START.match(text)) else 0
    while position < len(text):
        found = _ENTRY.match(text, position)
        if found is None:
            raise source.error(position, 'expected "key" = "value"; here. Is a quote or semicolon missing?')
        key, key_end = _unquoted(found["key"]), found.end("key")
        if found["value"]:
            segment = Segment.of(key, *found.span("value"), _unquoted(found["value"]), _quoted)
        else:  # In `"text";` the key is the value too.
            segment = Segment.of(key, key_end, key_end, key, lambda text: f" = {_quoted(text)}")
        entry = Entry(key, position, key_end, found.end("end"))
        entries.append(entry.holding([segment] if segment.text else []))
        position = found.end()
    parsed.hold(entries)
    return parsed


def _unquoted(written: str) -> str:
    inner = written[1:-1] if written.startswith('"') else written
    return unescaped(_OCTAL.sub(lambda found: f"\\u{int(found[1], 8):04x}" if found[1] else found[0], inner))


def _quoted(text: str) -> str:
    return '"' + escaped(text).replace('"', '\\"') + '"'
