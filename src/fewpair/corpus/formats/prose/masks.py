"""Keeps the syntax of templates and of Markdown's extensions out of a parser's sight.

It is covered with a filler of the same length, so all places stay, and comes back as markup afterwards.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import regex

from fewpair.corpus.segments import Edit, Token, spliced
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
        kinds: Any = [kind for kind in KINDS if kind in pattern.groupindex]
        for found in pattern.finditer(text):
            if found.lastgroup == "unclosed":
                raise source.error(found.start(), "a brace or a tag is never closed. Mend it.")
            for kind, (start, end) in ((name, span) for name in kinds for span in found.spans(name)):
                if start < end:
                    markup.append(Token(kind, start, end, text[start:end] if kind == "value" else ""))
                    edits.append(Edit(start, end, re.sub(r"[^\r\n]", FILLER, text[start:end])))
            for start, end in found.spans("item") if "item" in pattern.groupindex else ():
                edits.append(Edit(start, end, "-".ljust(end - start)))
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
