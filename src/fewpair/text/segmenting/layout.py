"""Cuts a text into sentences and what stays where it is: white space, list markers, notes and codes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from fewpair.common.types import Range
from fewpair.text.policy import Policy
from fewpair.text.protected import Span, hidden
from fewpair.text.scripts import SENTENCE_MARKS
from fewpair.text.segmenting.markup import Tag

_CODE = r"\\[nNrt]|\{\\[^{}]*+\}|[♩-♬\u061c\u200e\u200f]"
_LIST_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,5}|[ivx]{1,4}|[IVX]{2,5}|[a-h](?!\. \w\.)"
_MARKER = (
    rf"(?:[-*+•◦▪▸‣·–—]|>{{1,9}}|#{{1,6}}|\[[ xX]\]|(?:{_LIST_NUMBER})[.)]|[A-Za-z]\)|\(\w{{1,2}}\))[ \xa0]"
    r"|-(?=\p{Lu}\p{Ll})|•"
)
_BEFORE = regex.compile(rf"(?:\s|{_CODE}|{_MARKER})*+")
_AFTER = regex.compile(rf"(?r)(?:\s|{_CODE})*")
# An escaped line break inside a sentence stays a span, so that the sentence is translated as one.
_CELL_END = regex.compile(r"[ ]?\t[ \t]*+|[ ]{2,}+\t*+|\\t|\\[nN](?=[\p{Lu}-])")
_CONTROL = regex.compile(r"\{%-? ?(?:if|el(?:se|s?if)|unless|for|case|when|plural|end\w*)\b|<%(?![=-])")
SENTENCE_END = regex.compile(rf"[{SENTENCE_MARKS}]\W{{0,3}}$")


class Piece(NamedTuple):
    """The sentence at `start:end`, which may be empty, and what the output has around it."""

    before: str
    start: int
    end: int
    after: str

    @classmethod
    def of(cls, text: str, outer: Range, inner: Range) -> "Piece":
        return cls(_plain_space(text[outer[0] : inner[0]]), *inner, _plain_space(text[inner[1] : outer[1]]))


def whole(text: str) -> Piece:
    """The text as one sentence."""
    return Piece.of(text, (0, len(text)), _stripped(text, 0, len(text)))


def pieces_of(
    text: str, spans: Sequence[Span], markup: Sequence[Tag], policy: Policy, splits: bool
) -> list[Piece]:
    """Pieces that make up the text. No cut falls inside one of its spans."""
    if not policy.is_prose:
        return [Piece.of(text, each, _stripped(text, *each)) for each in policy.cut(text, spans)]
    starting, ending = {tag.start: tag for tag in markup}, {tag.end: tag for tag in markup}
    values = hidden(text, [span for span in spans if span.kind != "number"])
    pieces = []
    for outer in (policy if splits else replace(policy, split_sentences=False)).cut(
        text, spans, _cell_ends(text, spans)
    ):
        start, end = _unframed(text, *outer, starting, ending)
        # "-f, --file" has nothing to translate. Numbers are left to the model, which may spell them.
        is_all_spans = spans and not values[start:end].strip("\0 ,")
        pieces.append(Piece.of(text, outer, (end if is_all_spans else start, end)))
    return pieces


def _stripped(text: str, start: int, end: int) -> Range:
    start = end - len(text[start:end].lstrip())
    return start, start + len(text[start:end].rstrip())


def _unframed(text: str, start: int, end: int, starting: dict[int, Tag], ending: dict[int, Tag]) -> Range:
    """Without list markers and codes, and without the markup at the edges that has no partner inside."""
    while True:
        start = _BEFORE.match(text, start, end).end()
        end = _AFTER.match(text, start, end).start()
        first, last = (starting.get(start), ending.get(end)) if start < end else (None, None)
        if first and not start < start + first.reach < (last.start if last else end):
            start = min(first.end, end)
        elif last and not start <= last.start + last.reach < last.start:
            end = max(last.start, start)
        else:
            return start, end


def _cell_ends(text: str, spans: Sequence[Span]) -> list[int]:
    """Tabs or runs of spaces separate columns, and statements separate the branches of a template."""
    ends = [at for span in spans if _CONTROL.match(span.text) for at in span[:2]]
    if not ("\t" in text or "\\" in text or "  " in text):
        return ends
    spans = [span for span in spans if not span.text.startswith(("\\n", "\\N", "\\t"))]
    start = 0
    for line in hidden(text, spans).split("\n"):
        is_row = _is_row(line)
        ends += [start + gap.end() for gap in _CELL_END.finditer(line) if is_row or gap[0] != "  "]
        start += len(line) + 1
    return sorted(ends)


def _is_row(line: str) -> bool:
    """Two spaces in a sentence are a slip. They end a cell after an option or a label, or in a heading."""
    first, *rest = [cell for cell in line.strip().split("  ") if cell] or [""]
    if not rest or first.endswith(":") or not any(map(str.isalpha, first)) or "   " in line.strip():
        return True
    opens_each = not any(cell[0].islower() for cell in rest)
    return len(rest) > 1 and opens_each and not SENTENCE_END.search(line)


def _plain_space(text: str) -> str:
    """Other tools take a lone CR, a form feed or U+2028 for the end of a line."""
    if text in ("", " ", "\n"):
        return text
    return "".join(
        " " if char.isspace() and char not in "\n\t\xa0\u202f\u3000" else char
        for char in text.replace("\r\n", "\n")
    )
