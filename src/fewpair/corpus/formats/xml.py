"""What TMX and XLIFF share. No entity is ever expanded, and nothing is fetched."""

from typing import Any

from lxml import etree

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.sources import Source

XML = "{http://www.w3.org/XML/1998/namespace}"
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "sm", "em", "cp"}
"""Inline elements that stand for a code of the original document. All others enclose text."""


def parser(encoding: str | None = None) -> Any:
    return etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, strip_cdata=False, encoding=encoding
    )


def parse(source: Source, root_name: str) -> Any:
    text = source.decoded.text
    if "<!ENTITY" in text and "<!DOCTYPE" in text:
        raise declares_entities(source.name)
    try:
        root = etree.fromstring(text.lstrip().encode(), parser("utf-8"))
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise limits.too_deep(source.name) from None
        raise InputError(
            f"{source.name}, line {error.lineno}: this is not valid XML ({error.msg.splitlines()[0]}). "
            "Mend it, or export it again."
        ) from None
    for entity in root.iter(etree.Entity):
        raise InputError(
            f"{source.name}, line {entity.getparent().sourceline}: the entity {entity.text} is never "
            "expanded. Write the character itself."
        )
    if tag_of(root) != root_name:
        raise InputError(
            f"{source.name} is not {root_name.upper()}: its root is <{tag_of(root)}>. Export it again."
        )
    return root


def declares_entities(name: str) -> InputError:
    return InputError(f"{name} declares XML entities, which are never expanded. Remove its <!DOCTYPE ...>.")


def tag_of(element: Any) -> str:
    """Without its namespace. That of a comment is empty."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def text_of(element: Any) -> str:
    """With each code as the original document had it, where the file tells."""
    pieces = [element.text or ""]
    for child in element:
        if tag_of(child):
            pieces.append(text_of(child) or child.get("equiv-text") or child.get("equiv") or "")
        pieces.append(child.tail or "")
    return "".join(pieces)
