"""HTML pages and templates. The text of a block is one segment, with its inline elements as markup."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from html import unescape
from typing import Literal, NamedTuple

import regex

from fewpair.common.errors import InputError
from fewpair.corpus.formats.prose.html_parser import OVERLONG_REFERENCE, Parser
from fewpair.corpus.formats.prose.masks import FILLER, PROSE, TEMPLATES, Masked
from fewpair.corpus.languages import is_right_to_left, similarity
from fewpair.corpus.segments import Edit, Parsed, Segment, Token, WithReferences, segments_of
from fewpair.corpus.sources import Source

INLINE = {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i", "ins"}
INLINE |= {"label", "mark", "nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u"}
INLINE_CODE = {"code", "kbd", "samp", "tt", "var", "math", "svg", "ruby"}
INLINE_VOID = {"img", "input", "wbr"}
_ALL_INLINE = INLINE | INLINE_CODE | INLINE_VOID
_BLOCK_CODE = {"script", "style", "pre", "textarea", "xmp"}
_VOID = INLINE_VOID | {"area", "base", "br", "col", "embed", "hr", "link", "meta", "param", "source", "track"}
_ENDED_BY_THE_NEXT = {"p", "li", "dt", "dd", "td", "th", "tr", "option"}
_TEXT_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label"}
_TEXT_METADATA = re.compile("keywords|description|(?:og|twitter):(?:title|description)")
_ATTRIBUTE = re.compile(r"""\s([^\s/>=]++)\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]++)""")
_DECLARING = re.compile(r"<(html|meta|[a-z]\w*+(?=\s[^<>]*lang))\b[^<>]*+>", re.IGNORECASE)
_TEMPLATES = regex.compile(f"{TEMPLATES}|{PROSE}")
_UNCLOSED = re.compile(r"<(?:[A-Za-z/!?][^<>]*+<){20}|<!--(?!.*?-->)", re.DOTALL)


class _Event(NamedTuple):
    kind: Literal["start", "empty", "end", "text", "other"]
    start: int
    value: str
    """An element's name, or the text."""
    attributes: dict[str, str | None]


class _Events(Parser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.found: list[_Event] = []
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self.unfinished = self.read(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append(_Event("empty" if tag in _VOID else "start", self._position(), tag, dict(attrs)))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append(_Event("empty", self._position(), tag, dict(attrs)))

    def handle_endtag(self, tag: str) -> None:
        self.found.append(_Event("end", self._position(), tag, {}))

    def handle_data(self, data: str) -> None:
        self.found.append(_Event("text", self._position(), data, {}))

    def handle_comment(self, data: str) -> None:
        self.found.append(_Event("other", self._position(), "", {}))

    handle_decl = handle_pi = handle_section = handle_comment  # type: ignore[assignment]

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column


@dataclass(eq=False, kw_only=True)
class _Page(WithReferences):
    masked: Masked

    def localising(self, language: str) -> Iterator[Edit]:
        """An element in a third language keeps its `lang`."""
        tags, sources = _DECLARING.finditer(self.masked.text), [self.source.languages[0]]
        for tag in tags:
            name = tag[1].lower()
            values = {each[1].lower(): each for each in _ATTRIBUTE.finditer(tag.string, *tag.span())}
            is_meta = name == "meta" and re.search("(?i)content-language|og:locale[^:]", tag[0])
            for found in filter(None, map(values.get, ["content"] if is_meta else ["lang", "xml:lang"])):
                declared = found[2].strip("\"'")
                if FILLER not in declared and (
                    name == "html" or any(similarity(declared, each) for each in sources)
                ):
                    sources.append(declared)
                    new = language.replace("-", "_") if "_" in declared else language
                    yield Edit(*found.span(2), found[2].replace(declared, new) if declared else f'"{new}"')
            direction = "rtl" if is_right_to_left(language) else "ltr"
            if name == "html" and language != "und":
                if "dir" in values and values["dir"][2].strip("\"'") in ("ltr", "rtl"):
                    yield Edit(*values["dir"].span(2), re.sub("ltr|rtl", direction, values["dir"][2]))
                elif "dir" not in values and direction == "rtl":
                    yield Edit(tag.end(1), tag.end(1), ' dir="rtl"')


def parse(source: Source) -> Parsed:
    page = _Page(source, [], pairs_by_position=True, masked=Masked.of(source, _TEMPLATES))
    page.segments = segments_in(page, page.masked, 0, len(page.text))
    if declared := re.search(r"""(?i)<html\b[^<>]*\slang=["']?([\w-]+)""", page.masked.text):
        page.languages = declared[1], None
    return page


def segments_in(parsed: Parsed, masked: Masked, start: int, end: int) -> list[Segment]:
    """Those of the HTML that stands in a part of a file."""
    tokens, segments = tokens_in(parsed, masked, start, end)
    segments += segments_of("text", tokens, _escaped, flowing=parsed.text)
    return sorted(segments, key=lambda segment: segment.runs[0].start)


def tokens_in(parsed: Parsed, masked: Masked, start: int, end: int) -> tuple[list[Token], list[Segment]]:
    """The text and markup of some HTML, and the segments in its attributes."""
    events = [event._replace(start=start + event.start) for event in _events(parsed, masked.text, start, end)]
    tokens: list[Token] = []
    segments: list[Segment] = []
    ends = [*(event.start for event in events[1:]), end]
    for event, stop, kept in zip(events, ends, _kept(events), strict=False):
        if kept is None:
            tokens.append(Token(_kind(event), event.start, stop, event.value if event.kind == "text" else ""))
            segments += _attributes(masked, event, stop)
        elif kept is event:
            is_inline = event.value in _ALL_INLINE
            tokens.append(Token("value" if is_inline else "break", event.start, stop))
            segments += _attributes(masked, event, stop) if event.value == "textarea" else []
        else:
            is_shown = tokens[-1].kind == "value" and event.kind == "text" and kept.value != "svg"
            tokens[-1] = tokens[-1]._replace(end=stop, text=tokens[-1].text + event.value * is_shown)
    return list(masked.restored(tokens, unescape)), segments


def _events(parsed: Parsed, text: str, start: int, end: int) -> list[_Event]:
    def fault(at: int, cause: str = "a tag or comment is never closed") -> InputError:
        return parsed.source.error(at, f"{cause}. Mend it.")

    if found := OVERLONG_REFERENCE.search(text, start, end):
        raise fault(found.start(), "a character reference has too many digits")
    if found := _UNCLOSED.search(text, start, end):  # The parser would take quadratic time over them.
        raise fault(found.start())
    events = _Events(text[start:end])
    if events.unfinished.startswith("<") and ">" in events.unfinished:
        raise fault(end - len(events.unfinished))
    return events.found


def _kept(events: list[_Event]) -> Iterator[_Event | None]:
    """For each event, the start of the element around it that must stay as it is, if there is one."""
    kept: _Event | None = None
    unclosed: Counter[str] = Counter()
    for event in events:
        if kept and kept.value in _ENDED_BY_THE_NEXT:  # It may have no end tag of its own.
            is_nested = {"ul", "ol", "table"} & set(+unclosed)
            is_next = event.kind == "start" and event.value == kept.value and not is_nested
            is_next |= kept.value == "p" and event.kind == "start" and event.value not in _ALL_INLINE
            if is_next or (event.kind == "end" and not unclosed[event.value]):
                kept = None
        if kept is None and event.kind in ("start", "empty") and _is_kept(event):
            kept, unclosed = event, Counter()
        yield kept
        if kept and event.kind == "start":
            unclosed[event.value] += 1
        elif kept and event.kind == "end" and unclosed[event.value]:
            unclosed[event.value] -= 1
        if kept and not unclosed[kept.value]:
            kept = None


def _is_kept(event: _Event) -> bool:
    is_marked = "notranslate" in (event.attributes.get("class") or "").split()
    is_marked |= event.attributes.get("translate") == "no"
    # On the whole page, the mark only asks browsers not to offer their own translation.
    return (is_marked and event.value not in ("html", "body")) or event.value in INLINE_CODE | _BLOCK_CODE


def _kind(event: _Event) -> Literal["text", "open", "close", "code", "break"]:
    if event.kind == "text":
        return "text"
    if event.value in INLINE and event.kind != "empty":
        return "open" if event.kind == "start" else "close"
    return "code" if event.kind == "other" or event.value in INLINE | INLINE_VOID else "break"


def _attributes(masked: Masked, event: _Event, end: int) -> Iterator[Segment]:
    if not event.attributes:
        return
    names = set(_TEXT_ATTRIBUTES)
    if _TEXT_METADATA.fullmatch(event.attributes.get("name") or event.attributes.get("property") or ""):
        names.add("content")
    if event.value == "input" and event.attributes.get("type") in ("submit", "button", "reset"):
        names.add("value")
    for attribute in _ATTRIBUTE.finditer(masked.text, event.start, end):
        name, raw, (start, stop) = attribute[1].lower(), attribute[2], attribute.span(2)
        key, edge = f"{event.value} {name}", int(raw[0] in "\"'")
        value = unescape(raw[edge : len(raw) - edge])
        if name in names and FILLER not in raw:
            yield Segment.of(key, start, stop, value, _quoted)
        elif name in names and edge:
            tokens = masked.restored([Token("text", start + 1, stop - 1, value)], unescape)
            yield from segments_of(key, tokens, partial(_escaped, quote=raw[0]))


def _escaped(text: str, quote: str = "") -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace("\xa0", "&nbsp;")
    return text.replace(quote, "&quot;" if quote == '"' else "&#39;") if quote else text


def _quoted(text: str) -> str:
    return '"' + _escaped(text, '"') + '"'
