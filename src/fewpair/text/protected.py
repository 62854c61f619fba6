"""Spans that are carried over, not translated: placeholders, tags, addresses, numbers and emoji."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import regex

from fewpair.text.scripts import CASED, CJK

_PRINTF = (
    r"%(?:\(\w+\)|\d+\$)?[-+#0']*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?"
    r"(?:<PRI\w+>|(?:(?:hh|ll|I32|I64|[hlLjztqZ])(?=[diouxXfFeEgGaAcsn]))?[a-zA-Z@])"
)
# Templates may hold spaces: "{{ a }}", "{% b %}", Fluent's "{ $c }" and ICU's "{d, plural, one {...}}".
TEMPLATE = (
    r"\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}|\{ [$-][\w.-]{1,100} \}"
    r"|\{\w{1,60}, ?\w+(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,400}+\}){0,400}+\}"
)
_FIELD = r"[$%#]?\{[^\s{}]{0,100}(?:\{\w*\}[^\s{}]{0,20})?\}"
# The s of "{name}s" and the ms of "%dms" are no words.
_SUFFIX = r"(?:(?:[a-z]{1,2}|[kKMGT]i?B)(?![\p{Lu}\p{Ll}]))?"
_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
# Chinese and Japanese put no space around an address, so their letters end it, but for a part of its path.
_NAME = rf"[^\W{CJK}]"
_URL_PART = rf"(?:\([^\s()]{{0,200}}\)|(?<=[/=#])[{CJK}]+|[^\s<>\"“”«»()。，、！？（）{CJK}])"

# Earlier kinds win. Repeats are bounded, so that no line takes quadratic time.
PATTERNS = {
    "tag": r"</?[A-Za-z][\w:.-]{0,60}(?:\s[^<>]{0,2000})?/?>|</?\d{1,3}/?>|<!--.{0,2000}?-->",
    "url": (
        rf"(?:https?://|(?<![A-Za-z])(?:ftp://|file://|www\.|mailto:)){_URL_PART}+(?<![.,;:!?'’\]])"
        rf"|(?<!{_NAME}|[.+-])(?:{_NAME}|[.+-]){{1,64}}@(?:{_NAME}|-){{1,63}}(?:\.(?:{_NAME}|-){{1,63}})+"
    ),
    "placeholder": (
        rf"(?:{TEMPLATE}|{_FIELD}|{_PRINTF}){_SUFFIX}|%%|%\d+"
        rf"|\$[A-Za-z_]{_NAME}*|\$\d(?!\d|[.,]\d)|(?<![^\s(\"']):[a-z]{_NAME}+"
        r"|&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"
    ),
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\ufe0f?\u20e3|{_PICTURE}(?:\u200d{_PICTURE})*",
    "number": rf"(?<![{CASED}\d])(?>\d+(?:[.,:/]\d+)*)(?![{CASED}])",
}
KINDS = tuple(PATTERNS)

_ANY = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in PATTERNS.items())
# Tags around nothing but a value, as in "<b>42</b>", are one placeholder, so that the three stay together.
_VALUE = "|".join(PATTERNS[kind] for kind in KINDS if kind != "tag")
_ENCLOSED = rf"(?P<placeholder><(?P<name>\w[\w:.-]{{0,60}}+)(?:\s[^<>]{{0,2000}})?>(?:{_VALUE})</(?P=name)>)"
_compiled = cache(regex.compile)  # On first use, as each takes a while and most texts need neither.
_HINT = regex.compile(r"[<{%$&@:\d\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3]|www\.")
_IN_ORDER = regex.compile(r"<|%(?![(%{]|\d+(?:\$|$))|\{[:!}]")

MAX_LABEL_WORDS = 8
# The case of the letters tells a label from R&D, snake_case and _private.
_ACCELERATOR = regex.compile(
    r"(?<![^\s(])(?:(?P<mark>[&_])\p{Lu}\p{Ll}*|\p{Lu}\p{Ll}*(?P<mark>[&_])\p{Ll}+|(?P<mark>&)\p{Ll}+)"
    r"(?=[.:…!?)]*(?:\s|$))"
)


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def keeps_order(self) -> bool:
        """Tags must stay nested, and a program fills unnamed placeholders from left to right."""
        return bool(_IN_ORDER.match(self.text))


def find_spans(text: str, kinds: Collection[str] = KINDS) -> list[Span]:
    if not kinds or not _HINT.search(text):
        return []
    may_enclose = "</" in text and "tag" in kinds and "placeholder" in kinds
    pattern = _compiled(f"{_ENCLOSED}|{_ANY}" if may_enclose else _ANY)
    matches = (match for match in pattern.finditer(text) if match.lastgroup in kinds)
    return [Span(match.start(), match.end(), match.lastgroup, match.group()) for match in matches]


class Accelerator(NamedTuple):
    """The mark of a keyboard shortcut in a menu label, as in `&Save` and `E_xit`. It would hide the word."""

    mark: str
    key: str

    def placed_in(self, text: str) -> str:
        """Before the same letter, else the first. A script without case adds the key: `保存(&S)`."""
        if self.mark in text:
            return text
        taken = {at for span in find_spans(text) for at in range(span.start, span.end)}
        letters = [at for at, char in enumerate(text) if char.lower() != char.upper() and at not in taken]
        if not letters:
            words = text.rstrip(".:…：")
            return f"{words}({self.mark}{self.key.upper()}){text[len(words) :]}"
        at = next((at for at in letters if text[at].lower() == self.key.lower()), letters[0])
        return text[:at] + self.mark + text[at:]


def without_accelerator(text: str) -> tuple[str, Accelerator | None]:
    match = _ACCELERATOR.search(text) if text.count("&") + text.count("_") == 1 else None
    if match is None or len(text.split()) > MAX_LABEL_WORDS:
        return text, None
    at = match.start("mark")
    return text[:at] + text[at + 1 :], Accelerator(text[at], text[at + 1])
