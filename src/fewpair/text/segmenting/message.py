"""Takes a message apart into the texts to translate: itself, and each branch of an ICU plural or select."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import regex

from fewpair.common.types import Range
from fewpair.text.edits import Edit, Edited
from fewpair.text.protected import STAND_IN, Span, find_spans, hidden, stand_in

MAX_DEPTH = 10

_ARGUMENT = regex.compile(
    r"\{\s*[\w.]{1,100}\s*,\s*(?P<type>plural|selectordinal|select)\s*,(?:\s*offset\s*:\s*\d+)?"
)
_SELECTOR = regex.compile(r"\s*[^\s{}]{1,100}\s*\{")
_CLOSING = regex.compile(r"\s*\}")
_BRACE = regex.compile(r"'[{}][^']{0,100}'|[{}]")
_LITERAL = regex.compile(r"(?<!')'[{}#][^']{0,100}'|(?<![&%{])#(?![\w{])|(?<![&%{])#(?=[a-z]{1,2}\b)")
_BEFORE_SYNTAX = regex.compile(r"'(?=[{}#]|$)")


class Choice(NamedTuple):
    """An argument with branches. The syntax stands before, between and after them."""

    syntax: list[str]
    branches: list["Message"]


@dataclass(slots=True)
class Message:
    edited: Edited
    """Its text, with the stand-ins."""
    offset: int = 0
    """Where it starts in the outermost message."""
    kept: dict[str, str] = field(default_factory=dict)
    choices: dict[str, Choice] = field(default_factory=dict)
    """These two say what each stand-in hides."""

    @classmethod
    def of(cls, text: str, offset: int = 0, depth: int = 0, is_plural: bool = False) -> "Message":
        """Parse a text. A malformed argument is text like any other."""
        message = cls(Edited(text), offset)
        if not depth and "{" not in text:
            return message
        # What only looks like a stand-in stands for itself.
        message.kept = {each: each for each in STAND_IN.findall(text)}
        ends = _brace_ends(text) if depth < MAX_DEPTH and _ARGUMENT.search(text) else {}
        edits: list[Edit] = []
        for argument in _ARGUMENT.finditer(text):
            start = argument.start()
            if start in ends and not (edits and start < edits[-1].end):
                syntax, ranges = _branches(text, argument.span(), ends)
                has_count = is_plural or argument["type"] != "select"
                if branches := [
                    cls.of(text[at:end], offset + at, depth + 1, has_count) for at, end in ranges
                ]:
                    edits.append(Edit(start, ends[start], message._new_stand_in()))
                    message.choices[edits[-1].text] = Choice(syntax, branches)
        message.edited.apply(edits)
        if depth or edits:
            found = _LITERAL.finditer(hidden(message.text, find_spans(message.text, ["tag", "url"])))
            message.hide(match.span() for match in found if is_plural or match[0] != "#")
        return message

    @property
    def text(self) -> str:
        return self.edited.text

    def hide(self, ranges: Iterable[Range]) -> None:
        """Put a stand-in in the place of each range."""
        edits = []
        for start, end in ranges:
            edits.append(Edit(start, end, self._new_stand_in()))
            self.kept[edits[-1].text] = STAND_IN.sub(self._hidden, self.text[start:end])
        self.edited.apply(edits)

    def parts(self) -> list["Message"]:
        """Itself and all branches in it, each with a text to translate."""
        branches = (branch for choice in self.choices.values() for branch in choice.branches)
        return [self, *(part for branch in branches for part in branch.parts())]

    def filled(self, outputs: Iterator[Edited], is_branch: bool = False) -> tuple[str, list[int]]:
        """Takes one output for each of `parts`, and returns the whole with where each starts in it."""
        output = next(outputs)
        if is_branch or self.choices:  # In ICU, an apostrophe before a brace would quote it.
            output.text = _BEFORE_SYNTAX.sub("’", output.text)
        values, inner = dict(self.kept), []
        for name, (syntax, branches) in self.choices.items():
            values[name] = syntax[0]
            for branch, closing in zip(branches, syntax[1:], strict=True):
                text, starts = branch.filled(outputs, is_branch=True)
                inner += [(name, len(values[name]) + start) for start in starts]
                values[name] += text + closing
        found: dict[str, Range] = (
            {match[0]: match.span() for match in STAND_IN.finditer(output.text)} if values else {}
        )
        since = len(output.steps)
        output.apply(Edit(start, end, values.get(name, name)) for name, (start, end) in found.items())
        return output.text, [
            0,
            *(output.forward(*found.get(name, (0, 0)), since)[0] + at for name, at in inner),
        ]

    def spans(self, kinds: Collection[str]) -> list[Span]:
        """The spans of the message itself. That of a choice is its syntax."""
        values = self.kept | {name: "".join(choice.syntax) for name, choice in self.choices.items()}
        return [span._replace(text=values.get(span.text, span.text)) for span in find_spans(self.text, kinds)]

    def _hidden(self, stand_in: regex.Match) -> str:
        return self.kept.get(stand_in[0], str(stand_in[0]))

    def _new_stand_in(self) -> str:
        names = map(stand_in, count(len(self.kept) + len(self.choices)))
        return next(name for name in names if name not in self.kept and name not in self.choices)


def _brace_ends(text: str) -> dict[int, int]:
    """For each opening brace, the place after its partner."""
    ends, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            ends[opened.pop()] = brace.end()
    return ends


def _branches(text: str, head: Range, ends: dict[int, int]) -> tuple[list[str], list[Range]]:
    """An argument's syntax, and where its branches stand. A malformed one has none."""
    done, at = head
    syntax, branches = [], []
    while (selector := _SELECTOR.match(text, at)) and selector.end() - 1 in ends:
        at = ends[selector.end() - 1]
        syntax.append(text[done : selector.end()])
        branches.append((selector.end(), at - 1))
        done = at - 1
    closing = _CLOSING.match(text, at)
    return ([*syntax, text[done : closing.end()]], branches) if closing else ([], [])
