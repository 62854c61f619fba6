"""Spans that are carried over, not translated: placeholders, code, tags, addresses, numbers and emoji."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

from fewpair.text.scripts import CASED, CJK, DIRECTION_MARKS

# So that no line takes quadratic time, each repeat is bounded, or stops at the next place where it can start.
_NAME = rf"[^\W{CJK}]"  # Chinese and Japanese put no space around a name or an address, so they end it.
_ATTRIBUTES = r"""(?:\s(?:="[^"<]*+"|[^<>])*+)?"""
# Some type quotation marks as "<<" and "<", so a tag holds no sentence.
_WORD = r"(?:[^\s<>=]{1,60}+\s)"
_NO_SENTENCE = rf"(?!{_WORD}{{3}}[^<>=]*+>|{_WORD}[^<>=]*+(?<=[.!?,])>|(?<=<<)[^<>=]*+>>)"
_ELEMENT = rf"<(?:/|{_NO_SENTENCE})[A-Za-z][\w:.-]{{0,60}}{_ATTRIBUTES}/?>"
TAG = rf"{_ELEMENT}|</?\d{{1,4}}/?>|<!--(?:(?!<!--|-->).)*+-->"
_SUBTITLE_CODE = r"\{\\[^{}]*+\}|\\[Nh]|[♩-♬]++"
_ESCAPE = r"(?:\\[nrt])++"

_URL_END = rf"\s<>\"“”«»()。，、！？（）{CJK}{DIRECTION_MARKS}"
_URL_PART = rf"(?:\([^\s()]{{0,200}}\)|(?<=[/=#])[{CJK}]+|[^{_URL_END}])"
_URL = rf"(?:https?://|(?<![A-Za-z])(?:ftp://|file://|www\.|mailto:)){_URL_PART}+(?<![.,;:!?'’\]])"
_EMAIL = rf"(?<!{_NAME}|[.+-])(?:{_NAME}|[.+-]){{1,64}}@(?:{_NAME}|-){{1,63}}(?:\.(?:{_NAME}|-){{1,63}})+"

_PRINTF = (
    r"%(?:\(\w+\)|<(?!PRI)\w+>|\d{1,9}\$)?[-+#0']{0,9}(?:\d{1,9}|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?"
    r"(?:<PRI\w+>|(?:(?:hh|ll|I32|I64|[hlLjztqZ])(?=[diouxXfFeEgGaAcsn]))?[a-zA-Z@])"
)
_TIME_FIELD = r"%[-_0^]?[A-Za-rt-z]"
_TIME_FORMAT = rf"{_TIME_FIELD}(?:[-:/.T]{_TIME_FIELD}){{1,9}}(?![{CASED}])"
# Templates may hold spaces: "{{ a }}", "{% b %}", Fluent's "{ $c }" and ICU's "{d, plural, one {...}}".
TEMPLATE = (
    r"\{\{\{?[^{}]{0,200}\}\}\}?|\{%[^{}]{0,200}%\}|\{ [$-][\w.-]{1,100} \}"
    r"|\{\w{1,60}, ?\w+(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,400}+\}){0,400}+\}"
)
_FIELD = r"[$%#]?\{[^\s{}]{0,100}(?:\{\w*\}[^\s{}]{0,20})?\}"
# The s of "{name}s" and the ms of "%dms" are no words.
_SUFFIX = rf"(?:(?:[a-z]{{1,2}}|[kKMGT]i?B)(?![{CASED}]))?"
_NAMED_PERCENT = (
    rf"(?!{_PRINTF}%)%(?:[A-Za-z_]\w{{1,60}}|\d\d?)%(?![{CASED}\d%])"  # Windows, Symfony and Boost
    r"|%[A-Z][A-Z_\d]{2,60}(?![a-z])|%L\d\d?|%(?:\d\$)?#@\w{1,60}@"  # LibreOffice, Qt and Apple
)
_VARIABLE = (
    r"%%|%\d+|\$t?\([^()]{1,200}\)|\$\d(?!\d|[.,]\d)|<%[^<>]{1,200}%>"
    rf"|\$[A-Za-z_]{_NAME}*(?:\$(?!\w))?|(?<![^\s(\"']):[a-z]{_NAME}+|(?<!{_NAME})@[A-Za-z_]{_NAME}+@?"
    r"|\{ (?:[\w.-]{1,100}|-?[\w-]{1,60}\([^{}]{0,200}\)|\"[^\"]{0,20}\") \}"  # Fluent
    rf"|(?<!{_NAME})(?:~[:@]?[aAsSdD%&](?![{CASED}])|__[A-Za-z][A-Za-z\d]{{0,60}}__)"  # Lisp and i18next
)
_ENTITY = r"&lt;/?[A-Za-z](?:[^&<>]|&quot;){0,200}&gt;|&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});"

_BACKTICKS = r"(?<![\w`])(?P<ticks>``?)(?![\s`'])[^`\n]{1,500}(?<!\s)(?P=ticks)(?![`A-Za-z%])"
_OPTION_VALUE = r"\[=[^\s\]]{1,60}\]|=(?:[\w/*+-]|[.,:](?=\w)|<\w{1,60}>)++"
_SHORT_OPTION = rf"-(?:[A-Z][A-Z\d]?|[a-z][a-zA-Z\d]{{0,4}})(?![{CASED}])"
_OPTION = rf"--[A-Za-z][A-Za-z\d_-]*+(?:{_OPTION_VALUE})?|{_SHORT_OPTION}"
_FILE = rf"(?:{_NAME}|[*+-]|\.++(?={_NAME}|[/\\*]))++"
_PATH = rf"(?:~|\.\.?)?/(?=[A-Za-z_.]){_FILE}(?:/{_FILE})*+/?|(?:[A-Za-z]:|\\)(?:\\++{_FILE})++\\?"
# One dot before a capital is a missing space or an abbreviation, as is a dot after one letter.
_PART = r"[A-Za-z_][A-Za-z\d_-]{0,60}+"
_DOTTED_NAME = (
    rf"(?:(?:{_PART}/){{0,9}}(?=\w\w){_PART}(?:(?:\.(?=\w\w){_PART}){{2,20}}+|(?:\.(?=[a-z_]){_PART}){{1,20}}+)"
    rf"|\*?\.[a-z]{_PART})(?:\(\))?(?![{CASED}])|{_PART}\(\)"
)
_UNIT = r"(?:[kcm]?m|mi|[kmµ]?g|m?[lL]|k?Wh?|[kKMG]i?(?:B|bit|b))/(?:h|s|min|d?[lL]|m[lL²³]?|kg|km)"

_PICTURE = r"\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"

_SIGN = rf"(?:(?<!{_NAME}|[-)\]}}%.,])[-−+±])?"
_JOINT = r"[-.,:/–‑٫٬]"
_AREA_CODE = r"(?<=\+)\d{1,3}|\(\d{2,5}\)|0\d{1,5}"
_PHONE = rf"(?:{_AREA_CODE})(?:[ \xa0](?:\(\d{{1,4}}\) ?)?\d{{2,9}}+(?:-\d{{1,9}}+){{0,4}}){{1,5}}"
_THOUSANDS = r"\d{1,3}(?:[ \xa0\u2009\u202f]\d{3}(?!\d))++"
_GROUPED = rf"{_THOUSANDS}(?:{_JOINT}(?:{_THOUSANDS}|\d++))*+"
_EXPONENT = rf"\d++(?:[.,]\d++)?[eE][-−+]?\d++(?![{CASED}])"
_VERSION_TAIL = rf"(?:\.[xX*]|-(?:alpha|beta|rc|dev|pre)|[A-Za-z]{{1,2}})(?![{CASED}])(?:{_JOINT}?\d++)*+"
_NUMBER = (
    rf"(?<![{CASED}\d]){_SIGN}(?:(?:{_PHONE}|{_GROUPED})(?![.,:/]\d)|{_EXPONENT}"
    rf"|[vV]?\d++(?:{_JOINT}\d++)++(?:{_VERSION_TAIL})*+|\d++(?![{CASED}]))\p{{No}}*+"
)

STAND_IN = regex.compile(r"\{#\d+\}")
# Earlier kinds win.
PATTERNS = {
    "tag": rf"{TAG}|{_SUBTITLE_CODE}|{_ESCAPE}|[{DIRECTION_MARKS}]++",
    "url": rf"{_URL}|{_EMAIL}",
    "placeholder": (
        rf"{STAND_IN.pattern}|{_NAMED_PERCENT}|{_TIME_FORMAT}|(?:{TEMPLATE}|{_FIELD}|{_PRINTF}){_SUFFIX}"
        rf"|{_VARIABLE}|{_ENTITY}"
    ),
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[#*0-9]\ufe0f?\u20e3|{_PICTURE}(?:\u200d{_PICTURE})*",
    "number": _NUMBER,
    "code": (
        rf"{_BACKTICKS}|(?<!{_NAME}|[-/\\.%])(?:{_OPTION}|{_PATH}|{_DOTTED_NAME})"
        rf"|(?<![{CASED}])(?:{_UNIT}|°[CF])(?![{CASED}])"
    ),
}
KINDS = tuple(PATTERNS)

# No span starts in a plain word. Passing over such words at once makes the search ten times as fast.
_PROSE = rf"(?:[\p{{L}}\p{{M}}]{{0,40}}+[,.;:!?]?(?:\s++|\Z))++|[{CJK}]++"
_HINT = regex.compile(
    rf"[<{{%$&@:/\\`~°♩-♬\d\p{{Extended_Pictographic}}\p{{Regional_Indicator}}\u20e3{DIRECTION_MARKS}]"
    r"|\.[A-Za-z_]|(?<![A-Za-z])-[A-Za-z]|__|\(\)"
)
_IN_ORDER = regex.compile(
    rf"<(?!%)|\{{[:!}}\\]|[\\~♩-♬{DIRECTION_MARKS}](?!/)|(?!{_NAMED_PERCENT})%(?![(%{{]|<(?!PRI)|\d+(?:\$|$))"
)
_OPENING_TAG = regex.compile(r"<([\w:.-]++)(?:\s.*)?(?<!/)>", regex.DOTALL)


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    text: str

    @property
    def keeps_order(self) -> bool:
        """Tags must stay nested, and a program fills unnamed placeholders from left to right."""
        return bool(_IN_ORDER.match(self.text))

    def is_closed_by(self, other: "Span") -> bool:
        if other.text in ("\u202c", "\u2069"):  # The end of an embedding or an isolate.
            return self.text in "\u202a\u202b\u2066\u2067\u2068"
        opening = _OPENING_TAG.fullmatch(self.text) if other.text.startswith("</") else None
        if opening is None:
            return False
        # Numbered tags stand for those of a file, and each may have a number of its own.
        return other.text[2:-1] == opening[1] or bool((opening[1] + other.text[2:-1]).isdigit())


def stand_in(number: int) -> str:
    """The placeholder that a model sees for what is hidden from it, such as a plural or a glossary's term."""
    return f"{{#{number}}}"


def find_spans(text: str, kinds: Collection[str] = KINDS) -> list[Span]:
    """The protected spans of these kinds, in order. A stand-in is protected whatever the kinds."""
    if is_plain(text) or not _HINT.search(text):
        return []
    return [
        Span(match.start(), match.end(), match.lastgroup, match[0])
        for match in _any_span(with_code="code" in kinds).finditer(text)
        if match.lastgroup and (match.lastgroup in kinds or STAND_IN.fullmatch(match[0]))
    ]


def is_plain(text: str) -> bool:
    """A quick test for the commonest sentence: letters, spaces and commas, and perhaps a closing mark."""
    return text.rstrip(".!?").replace(" ", "").replace(",", "").isalpha()


def hidden(text: str, spans: Sequence[tuple[int, int, *tuple[Any, ...]]], filler: str = "\0") -> str:
    """The text at its own length, with `filler` for each character of a span."""
    if not spans:
        return text
    parts, done = [], 0
    for start, end, *_ in spans:
        parts += [text[done:start], filler * (end - start)]
        done = end
    return "".join(parts) + text[done:]


@cache
def _any_span(with_code: bool) -> "regex.Pattern[str]":
    """Compiled on first use, as that takes a while. Code that is not copied may hold spans that are."""
    kinds = [kind for kind in KINDS if with_code or kind != "code"]
    return regex.compile("|".join([_PROSE, *(f"(?P<{kind}>{PATTERNS[kind]})" for kind in kinds)]))


def with_enclosed_values(spans: Sequence[Span]) -> list[Span]:
    """Tags around nothing but a value, as in "<b>42</b>", are one placeholder, so the three stay together."""
    merged: list[Span] = []
    for span in spans:
        merged.append(span)
        if len(merged) >= 3 and merged[-3].is_closed_by(span):
            opening, value, _ = merged[-3:]
            is_value = value.kind != "tag" and not value.text.startswith(("<", "{#"))
            if is_value and opening.end == value.start and value.end == span.start:
                text = opening.text + value.text + span.text
                merged[-3:] = [Span(opening.start, span.end, "placeholder", text)]
    return merged
