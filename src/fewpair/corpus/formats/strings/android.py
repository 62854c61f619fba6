"""Android's `strings.xml`: strings, plurals and string arrays."""

import re
from collections.abc import Collection, Iterator
from html import unescape

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.prose import html
from fewpair.corpus.formats.prose.masks import Masked
from fewpair.corpus.formats.strings import plurals
from fewpair.corpus.formats.strings.backslashes import unescaped
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.segments import Edit, Parsed, Segment, Token, WithReferences, segments_of
from fewpair.corpus.sources import Source

_REFERENCE = re.compile(r"\s*[@?][\w.+*:/]+\s*")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_BLOCK = re.compile(r"<(?:style|script|p|div|li|h\d|td)\b")
_UNESCAPED_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""[\\'"\n\t]|^[@?]|(?<= ) |(?<=\]\])>""")
_ESCAPES = {"\n": r"\n", "\t": r"\t", " ": r"\u0020", ">": r"\u003e"}


class _Resources(WithReferences, Keyed):
    def localising(self, language: str) -> Iterator[Edit]:
        yield from plurals.entry_edits(self, language)
        if self.languages[0]:
            yield xml.with_attributes(self.text, self.root.origin, {"tools:locale": language})

    def with_entries(self, other: Keyed, keys: Collection[str]) -> str:
        """A new entry may need a namespace, as `xliff:g` does."""
        text, end, root = super().with_entries(other, keys), self.root.key_end, self.root.origin
        needed = "".join(
            f' {name}="{value}"'
            for name, value in other.root.origin.attributes.items()
            if name.startswith("xmlns:") and not root.get(name) and re.search(rf"[<\s]{name[6:]}:", text)
        )
        return text[:end] + needed + text[end:]


def parse(source: Source) -> Parsed:
    text = source.decoded.text
    root = xml.tree(source, "resources")
    parsed = _Resources(source, [], (root.get("tools:locale") or None, None))
    # Where there are only comments, new entries go after them.
    resources = root.elements or [each for each in root.children if each.name == "#other"]
    parsed.hold(xml.entry(text, root, "", (_entry(parsed, each, each.get("name")) for each in resources)))
    return parsed


def _entry(parsed: Parsed, node: Node, key: str) -> Entry:
    is_locked = node.get("translatable") == "false"
    if node.tag in ("plurals", "string-array") and not is_locked:
        items = [(item.get("quantity") or number, item) for number, item in enumerate(node.all("item"), 1)]
        children = (_entry(parsed, item, f"{key}.{name}") for name, item in items)
        entry = xml.entry(parsed.text, node, f"{node.tag}/{key}", children)
        entry.is_list = node.tag == "string-array"
        return entry
    is_item = node.tag == "item" and not node.get("name")
    if not is_item and (is_locked or "string" not in (node.tag, node.get("type"))):
        return xml.entry(parsed.text, node, None)
    segments = (
        [] if is_locked or _REFERENCE.fullmatch(node.all_text()) else list(_segments(parsed, node, key))
    )
    return xml.entry(parsed.text, node, key).holding(segments, node.all_text())


def _segments(parsed: Parsed, node: Node, key: str) -> Iterator[Segment]:
    text = parsed.text
    cdata = _CDATA.search(text, node.inner_start, node.inner_end)
    if cdata and cdata[1].strip() == node.all_text().strip() and not _BLOCK.search(cdata[1]):
        tokens, escape = [Token("text", *cdata.span(1), cdata[1])], _escaped
    else:
        tokens, escape = list(_tokens(parsed, node)), lambda text: xml.escape(_escaped(text))
    raw = text[tokens[0].start : tokens[-1].end] if tokens else ""
    is_quoted = len(raw) > 1 and raw[0] == raw[-1] == '"' and raw[-2] != "\\"
    if is_quoted:  # The quotes stay in place, and white space between them counts.
        tokens[0] = tokens[0]._replace(start=tokens[0].start + 1)
        tokens[-1] = tokens[-1]._replace(end=tokens[-1].end - 1)
    for segment in segments_of(key, tokens, escape, flowing="" if is_quoted else text):
        segment.runs = [run._replace(text=_unescaped(run.text)) for run in segment.runs]
        if not is_quoted:  # Escaped spaces at either end stay as they are, as the build trims plain ones.
            segment.trim(text, r" |\\u0020|\\ ")
        yield segment


def _tokens(parsed: Parsed, element: Node) -> Iterator[Token]:
    for child in element.children:
        if child.tag == "#text":
            position = child.start
            for cdata in _CDATA.finditer(parsed.text, child.start, child.end):
                yield _plain(parsed.text, position, cdata.start())
                yield from _section(parsed, cdata)
                position = cdata.end()
            yield _plain(parsed.text, position, child.end)
        elif child.tag == "g":  # xliff:g holds what must not be translated.
            yield Token("value", child.start, child.end, child.all_text())
        elif not child.children:
            yield Token("code", child.start, child.end)
        else:
            yield Token("open", child.start, child.inner_start)
            yield from _tokens(parsed, child)
            yield Token("close", child.inner_end, child.end)


def _plain(text: str, start: int, end: int) -> Token:
    return Token("text", start, end, unescape(text[start:end]))


def _section(parsed: Parsed, cdata: re.Match[str]) -> list[Token]:
    """CDATA among other text holds HTML. Without words, it is one piece of markup."""
    inside, _ = html.tokens_in(parsed, Masked(parsed.text, []), *cdata.span(1))
    if not any(token.kind == "text" and any(map(str.isalpha, token.text)) for token in inside):
        is_tag = len(inside) == 1 and inside[0].kind != "text"
        return [Token(inside[0].kind if is_tag else "value", *cdata.span())]
    return [Token("open", cdata.start(), cdata.start(1)), *inside, Token("close", cdata.end(1), cdata.end())]


def _unescaped(text: str) -> str:
    return unescaped(_UNESCAPED_QUOTE.sub(r"\1", text))


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], "\\" + match[0]), text)
