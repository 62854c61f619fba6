"""Inline markup: tags, codes and Markdown's emphasis. A model reads the sentence without it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from fewpair.text.edits import Edit, Edited
from fewpair.text.protected import Span, hidden
from fewpair.text.words import RUN

_EMPHASIS = regex.compile(r"(?<![*_~\\])(?:\*{1,3}|_{1,3}|~~)(?![*_~])")
_WORD_BEFORE, _WORD_AFTER = regex.compile(rf"(?V1r){RUN}|"), regex.compile(rf"(?V1){RUN}|")
_PAUSES = tuple(",;:!?")
_BREAK = regex.compile(r"<[bh]r\b|\\")
_ROOM_FOR_A_WORD = regex.compile(r"""\s[\s.,;:!?…'’)\]-]|[\p{Ps}\p{Pi}"'=/|]\W""")


class Tag(NamedTuple):
    start: int
    end: int
    text: str
    reach: int = 0
    """From its start to that of the other half of a pair."""

    @property
    def breaks(self) -> bool:
        """Whether it separates words, as a line break does."""
        return bool(_BREAK.match(self.text))


class Marker(NamedTuple):
    """Something at `start:end` of a sentence that must be given a place in its output."""

    start: int
    end: int
    text: str
    leans_right: bool = False
    """It goes with the word after it, and not with the one before."""
    partner: int | None = None
    """Where the other half of a pair stands."""
    is_space: bool = False
    """It takes the place of the space between two words."""


def find_markup(text: str, spans: Sequence[Span]) -> list[Tag]:
    """The markup of a text, in order. `spans` are its protected spans."""
    tags = [span for span in spans if span.kind == "tag"]
    partners = _pairs(tags)
    found = [
        tag
        for start, end, _, written in tags
        if (tag := Tag(start, end, written, partners.get(start, start) - start)).reach
        or tag.breaks
        or not _is_like_a_word(text, tag)
    ]
    if "*" in text or "_" in text or "~~" in text:
        return sorted([*found, *_emphasis(hidden(text, spans))])
    return found


def lift(edited: Edited, markup: Sequence[Tag], is_known: Callable[[str], bool]) -> list[Marker]:
    """Take the markup out of a text. What stood inside a word moves to its edge."""
    written, removals, markers = edited.text, [], []
    for run in _runs(markup):
        start, end = run[0].start, run[-1].end
        left, right = _WORD_BEFORE.match(written, 0, start)[0], _WORD_AFTER.match(written, end)[0]
        before, after = written[start - 1 : start].isspace(), written[end : end + 1].isspace()
        # "H<sub>2</sub>O" and a footnote's number come out as closely set as they went in.
        is_tight = bool(left and right) and left[-1].isdigit() != right[0].isdigit()
        is_space = is_tight or any(tag.breaks for tag in run)
        separates = _are_two_words(left, right, is_known) or (right and written[start - 1 : start] in _PAUSES)
        removals.append(Edit(start, end, " " if is_space or separates else ""))
        for tag in run:
            text = " " * (before and tag == run[0]) + tag.text + " " * (after and tag == run[-1])
            leans_right = before if before != after else tag.reach > 0
            markers.append(Marker(start, end, text if is_space else tag.text, leans_right, None, is_space))
    edited.apply(removals)
    places, earliest = {}, 0
    for number, (tag, marker) in enumerate(zip(markup, markers, strict=True)):
        at = edited.forward(marker.start, marker.end)[0]
        start, end = _WORD_BEFORE.match(edited.text, 0, at).start(), _WORD_AFTER.match(edited.text, at).end()
        if start < at < end:
            at = start if tag.reach > 0 and start >= earliest else end
            markers[number] = marker._replace(leans_right=at == start)
        places[tag.start] = earliest = max(at, earliest)
    return [
        marker._replace(start=at, end=at, partner=places.get(tag.start + tag.reach) if tag.reach else None)
        for tag, marker, at in zip(markup, markers, places.values(), strict=True)
    ]


def _runs(markup: Sequence[Tag]) -> list[list[Tag]]:
    runs: list[list[Tag]] = []
    for tag in markup:
        if runs and runs[-1][-1].end == tag.start:
            runs[-1].append(tag)
        else:
            runs.append([tag])
    return runs


def _are_two_words(left: str, right: str, is_known: Callable[[str], bool]) -> bool:
    if not (left and right) or left[-1].isdigit() or is_known(left + right):
        return False
    return (is_known(left) and is_known(right)) or (left[-1].islower() and right[0].isupper())


def _pairs(tags: Sequence[Span]) -> dict[int, int]:
    partners: dict[int, int] = {}
    opened: list[Span] = []
    for tag in tags:
        # The search is bounded, so that a row of unclosed tags takes no quadratic time.
        for depth, opening in enumerate(opened[:-50:-1], 1):
            if opening.is_closed_by(tag):
                partners |= {opening.start: tag.start, tag.start: opening.start}
                del opened[-depth:]
                break
        else:
            opened.append(tag)
    return partners


def _is_like_a_word(text: str, tag: Tag) -> bool:
    """A lone tag with room around it, such as "<file>", takes the place of a word."""
    before, after = text[tag.start - 1 : tag.start] or " ", text[tag.end : tag.end + 1] or " "
    return not tag.text.startswith("</") and bool(_ROOM_FOR_A_WORD.match(before + after))


def _emphasis(text: str) -> list[Tag]:
    """Only marks that come in pairs count, and inside a word only "**" does."""
    found = []
    opened: dict[str, int] = {}
    for match in _EMPHASIS.finditer(text):
        (start, end), mark = match.span(), match[0]
        before, after = text[start - 1 : start], text[end : end + 1]
        if mark in opened and before.strip() and (mark == "**" or not after.isalnum()):
            first = opened.pop(mark)
            found += [
                Tag(first, first + len(mark), mark, start - first),
                Tag(start, end, mark, first - start),
            ]
        elif after.strip() and (mark == "**" or not before.isalnum()):
            opened[mark] = start
    return found
