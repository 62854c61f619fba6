"""Keeps the syntax of templates and of Markdown's extensions out of a parser's sight.

It is covered with a filler of the same length, so all places stay, and comes back as markup afterwards.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import regex

from fewpair.corpus.segments import Edit, Token, spliced

FILLER = "\ufdd0"  # Unicode sets it aside for such use.
KINDS = ("break", "value", "code", "open", "close")
# No tag runs over an empty line or a backtick, so that a stray opening hides little.
_INSIDE = r"(?:[^\n`]|\n(?![ \t\r]*\n)){0,2000}?"
_CONTROL = (
    r"(?:if|else|elseif|end\w*|range|with|define|block|template|for|foreach|unless|section|extends|include)\b"
)
FRONT_MATTER = (
    r"\A\s*+(?P<fence>---|\+\+\+)[ \t]*+(?>\r*\n|\r)(?![ \t]*[\r\n])(?s:.*?)[\r\n]"
    r"(?:(?P=fence)|\.\.\.)[ \t]*(?![^\r\n])"
)
TEMPLATES = (
    rf"(?P<break>{FRONT_MATTER}"
    r"|\{%-?\s*(?P<block>raw|verbatim|comment|highlight|schema|javascript|stylesheet)\b"
    r"(?s:.{0,20000}?)\{%-?\s*end(?P=block)\s*-?%\}"
    rf"|\{{%{_INSIDE}%\}}|\{{#\s{_INSIDE}#\}}"  # Jinja, Django, Liquid and Twig
    r"|<%(?![=-]|\w+%>)(?s:.{0,20000}?)%>|<\?php(?s:.{0,20000}?)\?>"  # ERB, EJS, JSP and PHP
    rf"|\{{\{{[-~]?\s*(?:[#/^>!<%]|--|{_CONTROL}){_INSIDE}\}}\}}"  # Handlebars, Go and Hugo
    rf"|\{{(?:[#:/](?:if|else|each|await|then|catch|key)|/?(?:if|else|elseif|foreach))\b[^{{}}\n]{{0,500}}\}}"
    rf"|</?#\w[^<>]{{0,500}}>|(?<![\w@])@(?=[a-z]){_CONTROL}(?: ?\([^\n]{{0,500}}\))?)"  # Blade
    rf"|(?P<value>\{{\{{{_INSIDE}\}}\}}\}}?|\{{!!{_INSIDE}!!\}}|<%{_INSIDE}%>|<\?={_INSIDE}\?>"
    r"|\$\{[^{}\n]{1,500}\})"
)
"""What chooses between texts is a break, so that each text stays in its branch. What prints is a value."""


class Masked(NamedTuple):
    text: str
    markup: list[Token]

    @classmethod
    def of(cls, text: str, pattern: regex.Pattern[str]) -> "Masked":
        """Each group of the pattern is named as a kind of markup. `item` is written as a list's marker."""
        markup, edits = [], []
        for found in pattern.finditer(text):
            kinds: Any = (kind for kind in KINDS if kind in pattern.groupindex)
            markup += [
                Token(kind, *span) for kind in kinds for span in found.spans(kind) if span[0] < span[1]
            ]
            for start, end in found.spans("item") if "item" in pattern.groupindex else ():
                edits.append(Edit(start, end, "-".ljust(end - start)))
        markup = [
            each._replace(text=text[each.start : each.end]) if each.kind == "value" else each
            for each in markup
        ]
        edits += [
            Edit(start, end, re.sub(r"[^\r\n]", FILLER, text[start:end])) for _, start, end, _ in markup
        ]
        return cls(spliced(text, edits), sorted(markup, key=lambda token: token.start))

    def restored(self, tokens: Iterable[Token], decode: Callable[[str], str] = str) -> Iterator[Token]:
        """The tokens of the masked text, with markup in place of the filler."""
        for token in tokens:
            position, index = token.start, bisect_right(self.markup, token.start, key=lambda each: each.end)
            while token.kind == "text" and index < len(self.markup) and self.markup[index].start < token.end:
                piece, index = self.markup[index], index + 1
                if position < piece.start and not token.text.isspace():
                    yield Token("text", position, piece.start, decode(self.text[position : piece.start]))
                if token.start <= piece.start:
                    yield piece
                position = piece.end
            if position == token.start:
                yield token._replace(text=token.text.replace(FILLER, ""))
            elif position < token.end and not token.text.isspace():
                yield Token("text", position, token.end, decode(self.text[position : token.end]))
