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
_PO_CHARSET = re.compile(rb'^"Content-Type:.*charset=(?!CHARSET)([\w.-]+)', re.M)
_NEVER_GUESSED = ["utf-7", "hz"]  # Plain ASCII can pass for either.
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
    """A byte-order mark outranks `encoding`, as that one flag serves all the files of a command."""
    marked = next((each for each in _MARKED if content.startswith(BOM.encode(each))), None)
    if encoding and not marked and _is_utf8_instead(content, encoding):
        log.warning("%s looks like UTF-8, but is read as %s, as --encoding asks.", name, encoding)
    encoding = marked or encoding or _detect(content, name)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = first_line + content[: getattr(error, "start", 0)].decode(encoding, "ignore").count("\n")
        raise InputError(
            f"{name}, line {line}: the text is not valid {encoding}. "
            "Mend that line, or name the right encoding with --encoding."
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


def split_lines(text: str, name: str, first_line: int = 1) -> list[str]:
    """The lines of a file with Windows line ends keep their carriage return."""
    end = line_end(text)
    lines = text.removesuffix(end).split(end) if text else []
    if len(text) > limits.LONGEST_TEXT < len(longest := max(lines, key=len)):
        raise limits.too_long(name, first_line + lines.index(longest))
    return lines


def _is_utf8_instead(content: bytes, encoding: str) -> bool:
    with suppress(UnicodeError):
        return "utf" not in codecs.lookup(encoding).name and not content.decode("utf-8").isascii()
    return False


def _detect(content: bytes, name: str) -> str:
    """chardet heeds the charset that XML or HTML declares, but not that of a PO file."""
    found = chardet.detect(content, max_bytes=len(content) + 1, exclude_encodings=_NEVER_GUESSED)
    encoding = (found["encoding"] or "utf-8").lower()
    if encoding == "ascii":
        return "utf-8"  # So that any translation fits into it.
    if encoding.startswith("utf"):
        return encoding
    if declared := _PO_CHARSET.search(content):
        with suppress(LookupError):
            return codecs.lookup(declared[1].decode()).name
    log.warning("%s is not UTF-8, and reads as %s. If that is wrong, pass --encoding.", name, encoding)
    return encoding
