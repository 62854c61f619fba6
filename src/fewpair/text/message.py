"""Takes a message apart into the texts to translate: itself, and each branch of an ICU plural or select.

A placeholder such as `{#0}` stands in for what a model should not see: a plural, the `#` in its branches,
and a span or a token of hundreds of characters.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial

import regex

from fewpair.text.protected import Span, find_spans, hidden
from fewpair.text.scripts import UNSPACED

MAX_DEPTH = 10
LONGEST_TOKEN = 200
STAND_IN = regex.compile(r'\{#\d+\}|<[\w:.-]+ id="#\d+"/?>')

_ARGUMENT = regex.compile(
    r"\{\s*[\w.]{1,100}\s*,\s*(?P<type>plural|selectordinal|select)\s*,(?:\s*offset\s*:\s*\d+)?"
)
_SELECTOR = regex.compile(r"\s*[^\s{}]{1,100}\s*\{")
_CLOSING = regex.compile(r"\s*\}")
_BRACE = regex.compile(r"'[{}][^']{0,100}'|[{}]")
_LITERAL = regex.compile(r"(?<!')'[{}#][^']{0,100}'|(?<![&%{])#(?![\w{])|(?<![&%{])#(?=[a-z]{1,2}\b)")
_LONG_TOKEN = regex.compile(rf"[^\s\0{UNSPACED}]++")
_TAG_NAME = regex.compile(r"<[A-Za-z][\w:.-]*")
_BEFORE_SYNTAX = regex.compile(r"'(?=[{}#]|$)")


@dataclass
class Choice:
    """An argument with branches. The syntax stands before, between and after them."""

    syntax: list[str]
    branches: list["Message"]

    def filled(self, outputs: Iterator[str]) -> str:
        # In ICU, an apostrophe before a brace would quote it.
        branches = [branch.filled(outputs, escapes=True) for branch in self.branches]
        return "".join(syntax + branch for syntax, branch in zip(self.syntax, [*branches, ""], strict=True))


@dataclass
class Message:
    text: str = ""
    """With its stand-ins."""
    kept: dict[str, str] = field(default_factory=dict)
    choices: dict[str, Choice] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str, is_spaced: bool = True, depth: int = 0, is_plural: bool = False) -> "Message":
        """Unless the language `is_spaced`, a long run of letters is text like any other."""
        if not depth and len(text) <= LONGEST_TOKEN and "{" not in text:
            return cls(text)
        # What only looks like a stand-in stands for itself.
        message, parts, done = cls(kept={each: each for each in STAND_IN.findall(text)}), [], 0
        ends = _brace_ends(text) if depth < MAX_DEPTH and _ARGUMENT.search(text) else {}
        for argument in _ARGUMENT.finditer(text):
            start = argument.start()
            if start >= done and start in ends:
                has_count = is_plural or argument["type"] != "select"
                branch = partial(cls.of, is_spaced=is_spaced, depth=depth + 1, is_plural=has_count)
                if choice := _choice(text, argument.span(), ends, branch):
                    parts += [text[done:start], message._stand_in()]
                    message.choices[parts[-1]], done = choice, ends[start]
        message.text = "".join(parts) + text[done:]
        message._hide_long_parts(is_spaced)
        if depth or message.choices:
            message._hide_literals(is_plural)
        return message

    def hide_code(self) -> None:
        self._hide([span[:2] for span in find_spans(self.text) if span.kind == "code"])

    def parts(self) -> list["Message"]:
        """Itself and all branches in it, each with a text to translate."""
        branches = (branch for choice in self.choices.values() for branch in choice.branches)
        return [self, *(part for branch in branches for part in branch.parts())]

    def filled(self, outputs: Iterator[str], escapes: bool = False) -> str:
        """Takes one output for each of `parts`."""
        output = next(outputs)
        if escapes or self.choices:
            output = _BEFORE_SYNTAX.sub("’", output or self.text)
        values = self.kept | {name: choice.filled(outputs) for name, choice in self.choices.items()}
        return STAND_IN.sub(lambda match: values.get(match[0], match[0]), output) if values else output

    def spans(self, kinds: Collection[str]) -> list[Span]:
        """The spans of the message itself. That of a choice is its syntax."""
        values = self.kept | {name: "".join(choice.syntax) for name, choice in self.choices.items()}
        return [span._replace(text=values.get(span.text, span.text)) for span in find_spans(self.text, kinds)]

    def written(self, text: str) -> str:
        """With what the stand-ins of the message itself hide, and without those of its choices."""
        return str(STAND_IN.sub(lambda match: self.kept.get(match[0], ""), text).strip())

    def _stand_in(self) -> str:
        number = len(self.kept) + len(self.choices)
        while (name := f"{{#{number}}}") in self.kept or name in self.choices:
            number += 1
        return name

    def _hide(self, bounds: list[tuple[int, int]]) -> None:
        parts, done = [], 0
        for start, end in bounds:
            original, name = self.text[start:end], self._stand_in()
            if (tag := _TAG_NAME.match(original)) and original.endswith(">") and "</" not in original:
                name = f'{tag[0]} id="{name[1:-1]}"{"/>" if original.endswith("/>") else ">"}'
            self.kept[name] = STAND_IN.sub(lambda inner: self.kept.get(inner[0], inner[0]), original)
            parts += [self.text[done:start], name]
            done = end
        self.text = "".join(parts) + self.text[done:]

    def _hide_long_parts(self, is_spaced: bool) -> None:
        if len(self.text) > LONGEST_TOKEN:
            spans = find_spans(self.text)
            tokens = _LONG_TOKEN.finditer(hidden(self.text, spans)) if is_spaced else ()
            bounds = [*(span[:2] for span in spans), *(token.span() for token in tokens)]
            self._hide(sorted((start, end) for start, end in bounds if end - start > LONGEST_TOKEN))

    def _hide_literals(self, is_plural: bool) -> None:
        spans = find_spans(self.text, ["tag", "url"])
        found = _LITERAL.finditer(hidden(self.text, spans))
        self._hide([match.span() for match in found if is_plural or match[0] != "#"])


def _brace_ends(text: str) -> dict[int, int]:
    """For each opening brace, the place after its partner."""
    ends, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif brace[0] == "}" and opened:
            ends[opened.pop()] = brace.end()
    return ends


def _choice(
    text: str, head: tuple[int, int], ends: dict[int, int], branch: Callable[[str], Message]
) -> Choice | None:
    """None if the argument is malformed."""
    done, at = head
    syntax, branches = [], []
    while (selector := _SELECTOR.match(text, at)) and selector.end() - 1 in ends:
        at = ends[selector.end() - 1]
        syntax.append(text[done : selector.end()])
        branches.append(text[selector.end() : at - 1])
        done = at - 1
    closing = _CLOSING.match(text, at)
    if not (branches and closing):
        return None
    return Choice([*syntax, text[done : closing.end()]], list(map(branch, branches)))
