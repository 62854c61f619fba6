"""The C-like escapes that Android, Java and Apple strings share."""

import re

_ESCAPE = re.compile(r"\\(?:[uU]([0-9a-fA-F]{4})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}
_ESCAPING = {ord(character): f"\\{letter}" for letter, character in _CONTROLS.items()} | {ord("\\"): "\\\\"}


def unescaped(text: str) -> str:
    return paired(_ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else _CONTROLS.get(m[2], m[2]), text))


def escaped(text: str) -> str:
    return text.translate(_ESCAPING)


def paired(text: str) -> str:
    """An emoji is escaped as two halves of UTF-16, which become one character here."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
