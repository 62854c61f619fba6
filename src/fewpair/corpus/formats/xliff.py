"""XLIFF 1.2 and 2: reads the finished units, and fills the empty ones."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from lxml import etree

from fewpair.corpus.formats import xml
from fewpair.corpus.rows import Grid, Languages
from fewpair.corpus.sources import Source

UNREVIEWED = "fewpair:needs-review"
_UNFINISHED = re.compile(rf"new|needs-(translation|review.*|l10n|adaptation)|{UNREVIEWED}")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read(source: Source) -> list[Grid]:
    root = xml.parse(source, "xliff")
    grid = Grid.catalogue(source.name, source.described("XLIFF"), _languages(root))
    for unit in _units(root):
        target = unit.find("{*}target")
        if _is_empty(target):
            grid.left_out.append(("the entry is not translated", unit.sourceline))
        elif _UNFINISHED.fullmatch(target.get("state") or unit.get("subState") or ""):
            grid.left_out.append(("the entry is marked for review", unit.sourceline))
        else:
            grid.add([xml.text_of(unit.find("{*}source")), xml.text_of(target)], unit.sourceline)
    return [grid]


class Blanks:
    """The units that have no translation yet."""

    def __init__(self, source: Source) -> None:
        self._source = source
        root = xml.parse(source, "xliff")
        self._tree = root.getroottree()
        self._units = [unit for unit in _units(root) if _is_empty(unit.find("{*}target"))]
        # Where a tool has cut the source into segments, the target must have the same ones.
        self._inlines = [
            _Inline([*unit.findall("{*}seg-source"), unit.find("{*}source")][0]) for unit in self._units
        ]
        self.texts = [inline.text for inline in self._inlines]
        self.languages = _languages(root)

    def filled(self, translations: Sequence[str]) -> bytes:
        for unit, inline, translation in zip(self._units, self._inlines, translations, strict=True):
            target = _emptied_target(unit)
            inline.rebuild(_NOT_XML.sub("", translation), target)
            if xml.tag_of(unit) == "segment":
                unit.attrib.update({"state": "translated", "subState": UNREVIEWED})
            else:
                target.set("state", "needs-review-translation")
                target.set("state-qualifier", "mt-suggestion")
        old = self._source.decoded
        declaration = re.match(r"\s*(<\?xml[^>]*>\s*)?", old.text)
        text = etree.tostring(self._tree, encoding="unicode")
        text = text.replace("\n", "\r\n") if "\r\n" in old.text else text
        text = ((declaration and declaration[1]) or "") + text + old.text[len(old.text.rstrip()) :]
        return old.encode(text.encode(old.encoding, "xmlcharrefreplace").decode(old.encoding))


class _Inline:
    """Shows inline elements to a translator as tags like `<g1>`, `</g1>` and `<g2/>`, and puts them back."""

    def __init__(self, source: Any) -> None:
        literal = "".join(source.itertext())
        self._prefix = "g" * (1 + max(map(len, re.findall(r"</?(g+)\d", literal)), default=0))
        self._elements: list[Any] = []
        self._tag = re.compile(rf"(</?{self._prefix}\d+/?>)")
        self.text = self._flatten(source)

    def _flatten(self, element: Any) -> str:
        text: str = element.text or ""
        for child in element:
            if xml.tag_of(child):
                self._elements.append(child)
                name = f"{self._prefix}{len(self._elements)}"
                is_code = (
                    xml.tag_of(child) in xml.CODES or child.get("mtype") == "protected" or _is_locked(child)
                )
                text += f"<{name}/>" if is_code else f"<{name}>{self._flatten(child)}</{name}>"
            text += child.tail or ""
        return text

    def rebuild(self, translation: str, target: Any) -> None:
        if not self._is_intact(self._tag.findall(translation)):
            translation = self._tag.sub("", translation) + "".join(self._tag.findall(self.text))
        parent = target
        for piece in self._tag.split(translation):
            if not self._tag.fullmatch(piece):
                if len(parent):
                    parent[-1].tail = piece
                else:
                    parent.text = piece
            elif piece.startswith("</"):
                parent = parent.getparent()
            else:
                original = self._elements[int(piece.strip("</g>")) - 1]
                if piece.endswith("/>"):
                    parent.append(deepcopy(original))
                else:
                    parent = etree.SubElement(parent, original.tag, original.attrib)

    def _is_intact(self, tags: list[str]) -> bool:
        unclosed: list[str] = []
        for tag in tags:
            if not tag.startswith("</"):
                unclosed += [] if tag.endswith("/>") else [tag]
            elif not unclosed or unclosed.pop() != tag.replace("/", ""):
                return False
        return sorted(tags) == sorted(self._tag.findall(self.text))


def _units(root: Any) -> Iterator[Any]:
    for unit in root.iter("{*}trans-unit", "{*}segment"):
        nearest = next((each for each in (unit, *unit.iterancestors()) if each.get("translate")), unit)
        is_header = unit.get("restype") == "x-gettext-domain-header"
        if not (_is_locked(nearest) or is_header or _is_empty(unit.find("{*}source"))):
            yield unit


def _is_locked(element: Any) -> bool:
    return bool(element.get("translate") == "no")


def _is_empty(element: Any) -> bool:
    return element is None or not (
        xml.text_of(element).strip() or any(xml.tag_of(each) in xml.CODES for each in element.iter())
    )


def _languages(root: Any) -> Languages:
    file = next(root.iterfind("{*}file"), root)
    return root.get("srcLang") or file.get("source-language"), root.get("trgLang") or file.get(
        "target-language"
    )


def _emptied_target(unit: Any) -> Any:
    target = unit.find("{*}target")
    if target is None:
        before = [unit.find("{*}source"), *unit.findall("{*}seg-source")][-1]
        target = unit.makeelement(before.tag.rpartition(xml.tag_of(before))[0] + "target")
        before.addnext(target)
        if not (unit.text or "").strip():  # Indent it like its source.
            target.tail, before.tail = before.tail, unit.text
    target[:] = []
    return target
