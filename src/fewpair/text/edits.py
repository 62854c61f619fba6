"""Changes to a text that keep track of positions, so that what is known of one version holds for the next."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fewpair.common.types import Link, Mark, Range

Piece = tuple[str, str, Mark | None]


class Edit(NamedTuple):
    """The characters `start:end` become `text`."""

    start: int
    end: int
    text: str = ""


@dataclass(slots=True)
class Edited:
    """A text, with the way back to the one that it was made from."""

    text: str
    steps: list[tuple[list[int], list[int]]] = field(default_factory=list)
    """For each `apply`, the starts and ends of its edits, before and after."""

    def apply(self, edits: Iterable[Edit]) -> None:
        """Make edits that do not overlap. Insertions at one place keep their order."""
        parts, old, new, done, growth = [], [], [], 0, 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.text[done:start], text]
            old += [start, end]
            new += [start + growth, start + growth + len(text)]
            done, growth = end, growth + len(text) - (end - start)
        if parts:
            self.text = "".join(parts) + self.text[done:]
            self.steps.append((old, new))

    def forward(self, start: int, end: int, since: int = 0) -> Range:
        """Where a range of the first text, or of the text after so many steps, is now."""
        for old, new in self.steps[since:]:
            start, end = _carried(start, end, old, new)
        return start, end

    def back(self, start: int, end: int) -> Range:
        """Where a range of the text was in the first one."""
        for old, new in reversed(self.steps):
            start, end = _carried(start, end, new, old)
        return start, end


def _carried(start: int, end: int, old: Sequence[int], new: Sequence[int]) -> Range:
    """A range takes in a replacement that it overlaps, and no insertion at its edges."""
    first, last = bisect_right(old, start), bisect_left(old, end)
    new_end = new[last] if last % 2 else end + (new[last - 1] - old[last - 1] if last else 0)
    new_start = new[first - 1] if first % 2 else start + (new[first - 1] - old[first - 1] if first else 0)
    return (min(new_start, new_end) if start < end else new_end), new_end


def lowered(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.replace("İ", "i").replace("Σ", "σ").replace("ς", "σ").lower()


def linked(source: str, output: str, pieces: Sequence[Piece]) -> list[Link]:
    """The links of an output that follows its source piece by piece."""
    origins, places = (
        located(source, (each[0] for each in pieces)),
        located(output, (each[1] for each in pieces)),
    )
    return list(map(Link, origins, places, (mark for _, _, mark in pieces)))


def located(text: str, pieces: Iterable[str]) -> list[Range]:
    """The offsets of the pieces that make up a text, in any case. One that is not there has no length."""
    lower, ranges, done = lowered(text), [], 0
    for piece in pieces:
        start = text.find(piece, done, done + len(piece) + 1)
        if start < 0:
            start = lower.find(lowered(piece), done)
        start, done = (start, start + len(piece)) if start >= 0 else (done, done)
        ranges.append((start, done))
    return ranges
