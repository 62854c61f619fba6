"""Spans that are carried over, not translated: placeholders, tags, addresses, numbers and emoji."""

from collections.abc import Collection
from typing import NamedTuple

import regex

_PRINTF = (
    r"%(?:\(\w+\)|\d+\$)?[-+#0']*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?"
    r"(?:<PRI\w+>|(?:(?:hh|ll|I32|I64|[hlLjztqZ])(?=[diouxXfFeEgGaAcsn]))?[a-zA-Z@])"
)
# Templates may hold spaces: "{{ a }}", "{% b %}", Fluent's "{ $c }" and ICU's "{d, plural, one {...}}".
TEMPLATE = (
    r"\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}|\{ [$-][\w.-]{1,100} \}"
    r"|\{\w{1,60}, ?\w+(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,400}+\}){0,400}+\}"
)
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_CASED = r"[\p{Lu}\p{Ll}]"

# Earlier kinds win. Repeats are bounded, so that no line takes quadratic time.
PATTERNS = {
    "tag": r"</?[A-Za-z][\w:.-]{0,60}(?:\s[^<>]{0,2000})?/?>|</?\d{1,3}/?>|<!--.{0,2000}?-->",
    "url": (
        r"(?:\b(?:https?|ftp|file)://|\bwww\.|\bmailto:)(?:\([^\s()]{0,200}\)|[^\s<>\"“”«»()。，、])+(?<![.,;:!?'’\]])"
        r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
    ),
    "placeholder": (
        TEMPLATE + r"|[$%#]?\{[^\s{}]{0,100}(?:\{\w*\}[^\s{}]{0,20})?\}"
        rf"|%%|{_PRINTF}|%\d+|\$[A-Za-z_]\w*|\$\d(?!\d|[.,]\d)|(?<![^\s(\"']):[a-z]\w+"
        r"|&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"
    ),
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\ufe0f?\u20e3|{_PICTURE}(?:\u200d{_PICTURE})*",
    "number": rf"(?<!{_CASED}|\d)(?>\d+(?:[.,:/]\d+)*)(?!{_CASED})",
}
KINDS = tuple(PATTERNS)

_ANY = regex.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in PATTERNS.items()))
_HINT = regex.compile(r"[<{%$&@:\d\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3]|www\.")
_UNNAMED = regex.compile(r"%[^($%{\d][^$]*|%\d+[^$\d]+|\{(?:[:!].*)?\}")


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def keeps_order(self) -> bool:
        """Tags must stay nested, and a program fills unnamed placeholders from left to right."""
        return self.kind == "tag" or (self.kind == "placeholder" and bool(_UNNAMED.fullmatch(self.text)))


def find_spans(text: str, kinds: Collection[str] = KINDS) -> list[Span]:
    if not kinds or not _HINT.search(text):
        return []
    matches = (match for match in _ANY.finditer(text) if match.lastgroup in kinds)
    return [Span(*match.span(), match.lastgroup, match.group()) for match in matches]
