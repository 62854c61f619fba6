"""From bytes to text and lines."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import limits
from fewpair.corpus.alphabets import likely_encodings

BOM = "\ufeff"
_MARKED = ["utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"]  # UTF-32's mark begins with UTF-16's.
_DECLARED = re.compile(
    rb"""\A\s*<\?xml[^>]*encoding=["']([\w.-]+)|^"Content-Type:.*charset=([\w.-]+)""", re.M
)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")
_INNER_NUL = re.compile('\0[^\0\t\r\n,;|" ]')


class Decoded(NamedTuple):
    text: str
    encoding: str
    has_bom: bool = False

    def encode(self, text: str) -> bytes:
        """Write `text` as this file was written."""
        return (BOM * self.has_bom + text).encode(self.encoding)


def decode(content: bytes, name: str, encoding: str | None = None, first_line: int = 1) -> Decoded:
    """A byte-order mark outranks `encoding`, as that one flag serves all the files of a command."""
    marked = next((each for each in _MARKED if content.startswith(BOM.encode(each))), None)
    if encoding and not marked and _is_utf8_instead(content, encoding):
        log.warning("%s looks like UTF-8, but is read as %s, as --encoding asks.", name, encoding)
    encoding = marked or encoding or _detect(content, name, first_line)
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        raise _undecodable(content, name, encoding, getattr(error, "start", 0), first_line) from None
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


def _detect(content: bytes, name: str, first_line: int) -> str:
    head = content[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 16, 4 * min(even, odd)) and b"\0\0\0" not in head:
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        content.decode("utf-8")
    except UnicodeDecodeError as error:
        return _declared(content[:100_000]) or _legacy(content, name, error.start, first_line)
    return "utf-8"


def _declared(head: bytes) -> str | None:
    if declared := _DECLARED.search(head):
        with suppress(LookupError, ValueError):
            encoding = codecs.lookup((declared[1] or declared[2]).decode()).name
            if encoding not in ("utf-8", "ascii") and "a".encode(encoding) == b"a":
                return encoding
    return None


def _legacy(content: bytes, name: str, first_fault: int, first_line: int) -> str:
    lenient = content.decode("utf-8", "replace")
    if len(_CONTROL.findall(lenient[:4096])) > len(lenient[:4096]) / 50 + 1:
        raise InputError(f"{name} is not a text file. Save it as CSV, xlsx or plain text.")
    faults = lenient.count("\ufffd")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 2 * faults:  # UTF-8, but damaged or mixed
        raise _undecodable(content, name, "utf-8", first_fault, first_line)
    likely = likely_encodings(content)
    if len(likely) != 1:
        line = first_line + content.count(b"\n", 0, first_fault)
        options = f"It may be {' or '.join(likely[:3])}" if likely else "Its encoding is unclear"
        raise InputError(
            f"{name}, line {line}: the text is not UTF-8. {options}. "
            f"Save it as UTF-8, or name the encoding: --encoding {[*likely, 'windows-1252'][0]}"
        )
    log.warning("%s is not UTF-8, and reads as %s. If that is wrong, pass --encoding.", name, likely[0])
    return likely[0]


def _undecodable(content: bytes, name: str, encoding: str, position: int, first_line: int) -> InputError:
    line = first_line + content[:position].decode(encoding, "ignore").count("\n")
    return InputError(
        f"{name}, line {line}: the text is not valid {encoding}. "
        "Mend that line, or name the right encoding with --encoding."
    )
