"""What the XML formats share. No entity is ever expanded, and nothing is fetched.

A file that is only read goes through lxml. One that is filled goes through expat, which tells where each
element stands, so that the rest can be written back byte for byte.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat
from xml.sax import saxutils

from lxml import etree

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats.entries import Entry
from fewpair.corpus.segments import Edit
from fewpair.corpus.sources import Source

Changes = Mapping[str, str | None]
"""Attributes to set, or by None to remove."""
XML = "{http://www.w3.org/XML/1998/namespace}"
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


def parser(encoding: str | None = None) -> Any:
    return etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False, encoding=encoding
    )


def parse(source: Source, *root_names: str) -> Any:
    text = source.decoded.text
    if "<!ENTITY" in text and "<!DOCTYPE" in text:
        raise declares_entities(source.name)
    try:
        root = etree.fromstring(text.lstrip().encode(), parser("utf-8"))
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise limits.too_deep(source.name) from None
        raise _invalid(source.name, error.lineno, error.msg.splitlines()[0]) from None
    for entity in root.iter(etree.Entity):
        raise _uses_entity(source.name, entity.getparent().sourceline, entity.text)
    _check_root(source.name, etree.QName(root).localname, root_names)
    return root


def text_of(element: Any) -> str:
    """An lxml element's text, with that of the elements in it and without its comments."""
    return "".join(element.itertext(etree.Element))


@dataclass(eq=False, slots=True)
class Node:
    """An element, a stretch of text (named "#text"), or a comment or the like ("#other")."""

    name: str
    start: int
    parent: "Node | None" = None
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    inner_start: int = 0
    inner_end: int = 0
    end: int = 0

    @property
    def tag(self) -> str:
        """The name without its prefix."""
        return self.name.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.name.removesuffix(self.tag)

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    @property
    def elements(self) -> list["Node"]:
        return [child for child in self.children if not child.name.startswith("#")]

    @property
    def indent(self) -> str:
        """The white space before its first child."""
        return self.children[0].text if self.children[0].text.isspace() else ""

    def find(self, tag: str) -> "Node | None":
        return next((child for child in self.children if child.tag == tag), None)

    def all(self, *tags: str) -> Iterator["Node"]:
        """The elements of these names at any depth, in the order of the file."""
        waiting = self.children[::-1]
        while waiting:
            node = waiting.pop()
            if node.tag in tags:
                yield node
            waiting += reversed(node.children)

    def lineage(self) -> Iterator["Node"]:
        """This node and those around it, from the inside out."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def all_text(self) -> str:
        return "".join(node.text for node in self.all("#text"))


def tree(source: Source, *root_names: str, offset: int = 0) -> Node:
    """The root of an XML text that begins at `offset` in a longer one."""
    root = _Builder(source.decoded.text, source.name, offset).build()
    _check_root(source.name, root.tag, root_names)
    return root


class _Builder:
    """expat tells where an event starts, in bytes. The event ends where the next one starts."""

    def __init__(self, text: str, name: str, offset: int) -> None:
        stripped = text.lstrip()
        self._name, self._content = name, stripped.encode()
        self._bytes, self._position = 0, offset + len(text) - len(stripped)
        self._open = [Node("", 0)]
        self._last: tuple[Node, str] | None = None  # The field that the next event's start goes into.
        self._pieces: list[tuple[Node, list[str]]] = []
        self._expat = expat.ParserCreate("utf-8")
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.StartCdataSectionHandler = self._expat.EndCdataSectionHandler = lambda: self._text("")
        self._expat.DefaultHandler = lambda _: self._add(Node("#other", self._advance()), "end")
        self._expat.EntityDeclHandler = self._refuse_declaration
        self._expat.SkippedEntityHandler = self._refuse_entity

    def build(self) -> Node:
        try:
            self._expat.Parse(self._content, True)
        except expat.ExpatError as error:
            raise _invalid(self._name, error.lineno, expat.ErrorString(error.code)) from None
        self._advance(len(self._content))
        for node, pieces in self._pieces:
            node.text = "".join(pieces)
        return self._open[0].elements[0]

    def _advance(self, to: int | None = None) -> int:
        to = self._expat.CurrentByteIndex if to is None else to
        self._position += len(self._content[self._bytes : to].decode())
        self._bytes = to
        if self._last:
            setattr(*self._last, self._position)
        return self._position

    def _add(self, node: Node, ending: str) -> None:
        node.parent = self._open[-1]
        node.parent.children.append(node)
        self._last = node, ending

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > limits.DEEPEST_NESTING:
            raise limits.too_deep(self._name)
        node = Node(name, self._advance(), attributes=attributes)
        self._add(node, "inner_start")
        self._open.append(node)

    def _end(self, _: str) -> None:
        node = self._open.pop()
        node.inner_end = self._advance()
        self._last = node, "end"

    def _text(self, text: str) -> None:
        siblings = self._open[-1].children
        if not siblings or siblings[-1].name != "#text":
            self._add(Node("#text", self._advance()), "end")
            self._pieces.append((siblings[-1], []))
        self._pieces[-1][1].append(text)

    def _refuse_declaration(self, *_: object) -> None:
        raise declares_entities(self._name)

    def _refuse_entity(self, entity: str, _: bool) -> None:
        raise _uses_entity(self._name, self._expat.CurrentLineNumber, f"&{entity};")


def entry(text: str, node: Node, key: str | None, children: Iterable[Entry] | None = None) -> Entry:
    """An element as an entry, whose key ends with its attributes."""
    key_end = node.inner_start - (2 if text.endswith("/>", 0, node.inner_start) else 1)
    found = Entry(key, node.start, key_end, node.end, origin=node)
    found.children, found.is_group = list(children or ()), children is not None
    return found


def removal(text: str, node: Node) -> Edit:
    """The white space before the element goes with it."""
    start = node.start
    while text[start - 1].isspace():
        start -= 1
    return Edit(start, node.end, "")


def escape(text: str) -> str:
    return saxutils.escape(_FORBIDDEN.sub("", text), {"\r": "&#13;"})


def start_tag(text: str, node: Node, changes: Changes) -> str:
    """It is never self-closing."""

    def changed(match: re.Match[str]) -> str:
        return match[0] if match[1] not in changes else written(match[1])

    def written(name: str) -> str:
        return "" if (value := changes[name]) is None else f" {name}={saxutils.quoteattr(value)}"

    old = _ATTRIBUTE.sub(changed, text[node.start : node.inner_start]).removesuffix(">").removesuffix("/")
    return old.rstrip() + "".join(written(name) for name in changes if name not in node.attributes) + ">"


def with_attributes(text: str, node: Node, changes: Changes) -> Edit:
    tag = start_tag(text, node, changes)
    return Edit(node.start, node.inner_start, tag[:-1] + "/>" if node.inner_start == node.end else tag)


def with_content(text: str, node: Node, content: str, changes: Changes | None = None) -> Edit:
    return Edit(node.start, node.end, f"{start_tag(text, node, changes or {})}{content}</{node.name}>")


def declares_entities(name: str) -> InputError:
    return InputError(f"{name} declares XML entities, which are never expanded. Remove its <!DOCTYPE ...>.")


def _uses_entity(name: str, line: int, entity: str) -> InputError:
    return InputError(
        f"{name}, line {line}: the entity {entity} is never expanded. Write the character itself."
    )


def _invalid(name: str, line: int, problem: str) -> InputError:
    return InputError(f"{name}, line {line}: this is not valid XML ({problem}). Mend it, or export it again.")


def _check_root(name: str, root: str, expected: tuple[str, ...]) -> None:
    if expected and root not in expected:
        raise InputError(f"{name} has the root <{root}>, and not <{expected[0]}>. Export it again.")
