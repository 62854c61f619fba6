"""From bytes to text and lines."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

import chardet

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import limits

BOM = "\ufeff"
_MARKED = ["utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"]  # UTF-32's mark begins with UTF-16's.
_DECLARED = re.compile(
    rb"""(?:\A\s*<\?xml[^>]*encoding|<meta[^<>]*charset|^"Content-Type:.*charset)=["']?([\w.-]+)""",
    re.M | re.I,
)
_INNER_NUL = re.compile('\0[^\0\t\r\n,;|" ]')


class Decoded(NamedTuple):
    text: str
    encoding: str
    has_bom: bool = False

    def encode(self, text: str) -> bytes:
        """Write `text` as this file was written, or else in UTF-8."""
        try:
            return (BOM + text if self.has_bom else text).encode(self.encoding)
        except UnicodeEncodeError:
            log.warning("The new text does not fit %s, so the result is in UTF-8.", self.encoding)
            return (BOM + text).encode()  # Without the mark, Excel and older players would misread it.


def decode(content: bytes, name: str, encoding: str | None = None, first_line: int = 1) -> Decoded:
    """A byte-order mark or valid UTF-8 outranks `encoding`, which serves all the files of a command.

    An older encoding is never guessed: no detector tells one from UTF-8 with a damaged byte.
    """
    marked = next((each for each in _MARKED if content.startswith(BOM.encode(each))), None)
    named = encoding or _declared(content)
    encoding = (
        marked or ("utf-8" if named and _is_utf8_instead(content, named) else named) or _unicode(content)
    )
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = first_line + content[: getattr(error, "start", 0)].decode(encoding, "ignore").count("\n")
        guess = (
            chardet.detect(content, prefer_superset=True, exclude_encodings=[*_MARKED, "ascii"])["encoding"]
            or "windows-1252"
        )
        raise InputError(
            f"{name}, line {line}: the text is not valid {encoding}. Mend that line. If the whole file is in "
            f"an older encoding, save it as UTF-8, or name that, as in --encoding {guess.lower()}."
        ) from None
    if nul := "\0" in text and _INNER_NUL.search(text):
        line = first_line + text.count("\n", 0, nul.start())
        raise InputError(
            f"{name}, line {line}: this is not text, for it holds a NUL byte. "
            "If the file is UTF-16, pass --encoding utf-16."
        )
    return Decoded(text.removeprefix(BOM).removesuffix("\x1a"), encoding, marked is not None)


def line_end(text: str) -> str:
    """A carriage return ends a line only in a file that has no line feed."""
    return "\r" if "\n" not in text and "\r" in text else "\n"


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in re.finditer(r"\r*\n|\r", text))]


def split_lines(text: str, name: str, first_line: int = 1) -> list[str]:
    """The lines of a file with Windows line ends keep their carriage return."""
    end = line_end(text)
    lines = text.removesuffix(end).split(end) if text else []
    if len(text) > limits.LONGEST_TEXT < len(longest := max(lines, key=len)):
        raise limits.too_long(name, first_line + lines.index(longest))
    return lines


def _unicode(content: bytes) -> str:
    found = chardet.detect(content, include_encodings=_MARKED, no_match_encoding="utf-8")
    return (found["encoding"] or "utf-8").lower()


def _is_utf8_instead(content: bytes, encoding: str) -> bool:
    with suppress(UnicodeError):
        return "utf" not in codecs.lookup(encoding).name and not content.decode("utf-8").isascii()
    return False


def _declared(content: bytes) -> str | None:
    """As XML, HTML and PO files do. A template says CHARSET, and ASCII would not hold a translation."""
    with suppress(LookupError, ValueError):
        if (found := _DECLARED.search(content[:10_000])) and "a".encode(name := found[1].decode()) == b"a":
            return None if codecs.lookup(name).name == "ascii" else codecs.lookup(name).name
    return None
