"""Keeps the syntax of templates and of Markdown's extensions out of a parser's sight.

It is covered with a filler of the same length, so all places stay, and comes back as markup afterwards.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import regex

from fewpair.common.errors import InputError
from fewpair.corpus.segments import Edit, Parsed, Token, spliced
from fewpair.corpus.sources import Source

FILLER = "\ufdd0"  # Unicode sets it aside for such use.
KINDS = ("break", "value", "code", "open", "close")
_CONTROL = (
    r"(?:if|else|elseif|end\w*|range|with|define|block|template|for|foreach|unless|section|extends|include)\b"
)
FRONT_MATTER = (
    r"\A\s*+(?P<fence>---|\+\+\+)[ \t]*+(?>\r*\n|\r)(?![ \t]*[\r\n])(?s:.*?)[\r\n]"
    r"(?:(?P=fence)|\.\.\.)[ \t]*(?![^\r\n])"
)


def _tag(opening: str, closing: str, first: str = "") -> str:
    """It stops at the next opening, so that a stray one hides nothing and costs little."""
    return rf"{opening}{first}(?s:(?!{opening}|{closing}).)*+{closing}"


_BLOCKS = "raw|verbatim|comment|highlight|schema|javascript|stylesheet"
_BREAKS = [
    FRONT_MATTER,
    _tag(rf"\{{%-? *(?:{_BLOCKS})\b", rf"\{{%-? *end(?:{_BLOCKS}) *-?%\}}"),  # Jinja, Django, Liquid and Twig
    _tag(r"\{%", r"%\}"),
    _tag(r"\{#", r"#\}", r"(?![\w-]+\})"),
    _tag("<%", "%>", "(?![=-])"),  # ERB, EJS and JSP
    _tag(r"<\?php", r"\?>"),
    _tag(r"\{\{", r"\}\}", rf"[-~]? *(?:[#/^>!<%]|{_CONTROL})"),  # Handlebars, Go and Hugo
    r"\{(?:[#:/](?:if|else|each|await|then|catch)|/?(?:if|else|elseif|foreach)(?=[ }]))\b[^{}\n]*+\}",
    r"</?#\w[^<>]*+>",  # FreeMarker
    rf"(?<![\w@])@{_CONTROL}(?: ?\([^\n@]*\))?",  # Blade
]
_VALUES = [
    _tag(r"\{\{", r"\}\}\}?"),
    _tag(r"\{!!", r"!!\}"),
    _tag("<%", "%>"),
    _tag(r"<\?=", r"\?>"),
    r"\$\{[^{}\n]++\}",
]
TEMPLATES = f"(?P<break>{'|'.join(_BREAKS)})|(?P<value>{'|'.join(_VALUES)})"
"""What chooses between texts is a break, so that each text stays in its branch. What prints is a value."""
PROSE = r"[^-\n\r\\`~{<@$!?=:\[+*/^]++(*SKIP)(*FAIL)"
"""As a pattern's last choice, it passes over what starts no syntax, which is several times as fast."""


class Masked(NamedTuple):
    text: str
    markup: list[Token]

    @classmethod
    def of(cls, source: Source, pattern: regex.Pattern[str]) -> "Masked":
        """Each group of the pattern is named as a kind of markup. `item` is written as a list's marker."""
        markup, edits, text = [], [], source.decoded.text.replace("\0", "\ufffd")  # As parsers do.
        text = re.sub(r"\r(?!\r*\n)", "\n", text)
        for found in pattern.finditer(text):
            if found.lastgroup == "unclosed":
                line = Parsed(source, []).line_of(found.start())
                raise InputError(f"{source.name}, line {line}: a brace or a tag is never closed. Mend it.")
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
