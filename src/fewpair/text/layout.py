"""Parts a text into sentences and what stays where it is: white space, list markers, notes and codes."""

from itertools import pairwise
from typing import NamedTuple

import regex

from fewpair.text.policy import Policy
from fewpair.text.protected import find_spans, hidden, is_plain
from fewpair.text.scripts import SENTENCE_MARKS

_CODE = r"\\[nNrt]|\{\\[^{}]*+\}|[♩-♬\u061c\u200e\u200f]"
_LIST_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,5}|[ivx]{1,4}|[IVX]{2,5}|[a-h](?!\. \w\.)"
_MARKER = (
    rf"(?:[-*+•◦▪▸‣·–—]|>{{1,9}}|#{{1,6}}|\[[ xX]\]|(?:{_LIST_NUMBER})[.)]|[A-Za-z]\)|\(\w{{1,2}}\))[ \xa0]"
    r"|-(?=\p{Lu}\p{Ll})|•"
)
_BEFORE = regex.compile(rf"(?:\s|{_CODE}|{_MARKER})*+")
_AFTER = regex.compile(rf"(?r)(?:\s|{_CODE})*")
_EMBEDDED = regex.compile(r"([\u202a\u202b\u2066-\u2068])([^\u202a-\u202e\u2066-\u2069]+)([\u202c\u2069])")
# An escaped line break inside a sentence stays a span, so that the sentence is translated as one.
_CELL_END = regex.compile(r"[ ]?\t[ \t]*+|[ ]{2,}+\t*+|\\t|\\[nN](?=[\p{Lu}-])")
_SENTENCE_END = regex.compile(rf"[{SENTENCE_MARKS}]\W{{0,3}}$")
_MAY_HAVE_CELLS = regex.compile(r"[\t\\]|  ")


class Piece(NamedTuple):
    """A sentence, or none, and what the output has around it."""

    before: str
    text: str
    after: str

    @classmethod
    def of(cls, text: str) -> "Piece":
        core, start = text.strip(), len(text) - len(text.lstrip())
        return cls(_plain_space(text[:start]), core, _plain_space(text[start + len(core) :]))

    @classmethod
    def framed(cls, text: str) -> "Piece":
        start = _BEFORE.match(text).end()
        end = _AFTER.match(text, start).start()
        while embedded := _EMBEDDED.fullmatch(text, start, end):
            start, end = embedded.span(2)
        if _is_all_spans(text[start:end]):
            start = end
        return cls(_plain_space(text[:start]), text[start:end], _plain_space(text[end:]))

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text))


def pieces_of(text: str, policy: Policy) -> list[Piece]:
    if (is_plain(text) and "  " not in text) or not policy.is_prose:
        return list(map(Piece.of, policy.split(text)))
    return [Piece.framed(piece) for cell in _cells(text) for piece in policy.split(cell)]


def _cells(text: str) -> list[str]:
    """Columns are parted by tabs or by runs of spaces."""
    if not _MAY_HAVE_CELLS.search(text):
        return [text]
    spans = [span for span in find_spans(text) if not span.text.startswith(("\\n", "\\N", "\\t"))]
    cuts, start = [0], 0
    for line in hidden(text, spans).split("\n"):
        is_row = _is_row(line)
        cuts += [start + gap.end() for gap in _CELL_END.finditer(line) if is_row or gap[0] != "  "]
        start += len(line) + 1
    return [text[start:end] for start, end in pairwise([*cuts, len(text)]) if start < end]


def _is_row(line: str) -> bool:
    """Two spaces in a sentence are a slip. They part columns after an option or a label, or in a heading."""
    first, *rest = [cell for cell in line.strip().split("  ") if cell] or [""]
    if not rest or first.endswith(":") or not any(map(str.isalpha, first)) or "   " in line.strip():
        return True
    opens_each = not any(cell[0].islower() for cell in rest)
    return len(rest) > 1 and opens_each and not _SENTENCE_END.search(line)


def _is_all_spans(text: str) -> bool:
    """As "-f, --file" is. Numbers are left to the model, which may have learned to spell them."""
    if text[:1].isalpha() and " " in text:
        return False
    spans = [span for span in find_spans(text) if span.kind != "number"]
    return not hidden(text, spans).strip("\0 ,") and bool(spans)


def _plain_space(text: str) -> str:
    """Other tools take a lone CR, a form feed or U+2028 for the end of a line."""
    if text in ("", " ", "\n"):
        return text
    return "".join(
        " " if char.isspace() and char not in "\n\t\xa0\u202f\u3000" else char
        for char in text.replace("\r\n", "\n")
    )
