"""Android's `strings.xml`: strings, plurals and string arrays."""

import re
from collections.abc import Iterator

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.strings.backslashes import unescaped
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.segments import Parsed, Segment, Token, segments_of
from fewpair.corpus.sources import Source

_REFERENCE = re.compile(r"\s*[@?][\w.+*:/]+\s*")
_CDATA = re.compile(r"\s*<!\[CDATA\[((?:(?!\]\]>).)*)\]\]>\s*", re.DOTALL)
_UNESCAPED_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""[\\'"\n\t]|^[@?]|(?<= ) |(?<=\]\])>""")
_ESCAPES = {"\n": r"\n", "\t": r"\t", " ": r"\u0020", ">": r"\u003e"}


def parse(source: Source) -> Parsed:
    text = source.decoded.text
    root = xml.tree(text, source.name, "resources")
    return xml.ParsedXml(
        source, [each for key, node in _strings(root) for each in _segments(key, node, text)]
    )


def _strings(root: Node) -> Iterator[tuple[str, Node]]:
    for resource in root.children:
        if resource.get("translatable") == "false":
            continue
        if "string" in (resource.tag, resource.get("type")):
            yield resource.get("name"), resource
        elif resource.tag in ("plurals", "string-array"):
            for number, item in enumerate(resource.all("item"), 1):
                yield f"{resource.get('name')}.{item.get('quantity') or number}", item


def _segments(key: str, node: Node, text: str) -> Iterator[Segment]:
    if _REFERENCE.fullmatch(node.all_text()):
        return
    if cdata := _CDATA.fullmatch(text, node.inner_start, node.inner_end):
        tokens, escape = [Token("text", *cdata.span(1), cdata[1])], _escaped
    else:
        tokens, escape = list(_tokens(node)), lambda text: xml.escape(_escaped(text))
    raw = text[tokens[0].start : tokens[-1].end] if tokens else ""
    is_quoted = len(raw) > 1 and raw[0] == raw[-1] == '"' and raw[-2] != "\\"
    if is_quoted:  # The quotes stay in place, and white space between them counts.
        tokens[0] = tokens[0]._replace(start=tokens[0].start + 1)
        tokens[-1] = tokens[-1]._replace(end=tokens[-1].end - 1)
    for segment in segments_of(key, tokens, escape, flowing="" if is_quoted else text):
        segment.runs = [run._replace(text=_unescaped(run.text)) for run in segment.runs]
        yield segment


def _tokens(element: Node) -> Iterator[Token]:
    for child in element.children:
        if child.tag == "#text":
            yield Token("text", child.start, child.end, child.text)
        elif child.tag == "g":  # xliff:g holds what must not be translated.
            yield Token("value", child.start, child.end, child.all_text())
        elif not child.children:
            yield Token("code", child.start, child.end)
        else:
            yield Token("open", child.start, child.inner_start)
            yield from _tokens(child)
            yield Token("close", child.inner_end, child.end)


def _unescaped(text: str) -> str:
    return unescaped(_UNESCAPED_QUOTE.sub(r"\1", text))


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], "\\" + match[0]), text)
