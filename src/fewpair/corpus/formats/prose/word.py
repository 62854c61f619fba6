"""Word documents: the body with its tables and text boxes, headers, footers, notes, charts and diagrams.

Word cuts a paragraph into runs, often for no visible reason. Neighbours that look alike are read as one, and
those that differ from the paragraph's usual look are marked as a pair of tags.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePosixPath
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats import office, xml
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import is_right_to_left, script_of, with_region
from fewpair.corpus.segments import Draft, Edit, Parsed, Segment, Token, segments_of
from fewpair.corpus.sources import Source

Look = tuple[object, ...]
_TEXT_PART = re.compile(
    r"word/(document|header|footer|footnotes|endnotes|styles|charts/chart|diagrams/d\w+)\d*\.xml"
)
_RANGES: dict[str, Literal["open", "close"]] = {
    **dict.fromkeys(["bookmarkStart", "commentRangeStart"], "open"),
    **dict.fromkeys(["bookmarkEnd", "commentRangeEnd"], "close"),
}
_FIELD_OF_TEXT = re.compile(r"\s*(HYPERLINK|TOC|REF|FORMTEXT)\b", re.IGNORECASE)
_LANGUAGE = re.compile(r"<(\w+):lang\b[^<>]*/>")
_CONTAINERS = re.compile("hyperlink|ins|moveTo|sdt|sdtContent|smartTag|customXml|fldSimple|bdo|dir")
_INVISIBLE = {"rPr", "lastRenderedPageBreak", "softHyphen", "#text", "#other"}
_NOT_A_LOOK = {"lang", "noProof", "webHidden", "#text"}
_BETWEEN_PARTS = "\0"  # XML cannot hold it.


@dataclass(eq=False)
class _Document(Parsed):
    """Its text is that of all its parts, one after another."""

    parts: dict[str, str] = field(default_factory=dict)
    texts: list[Node] = field(default_factory=list)
    """All <w:t> elements, in order."""
    inside_runs: set[int] = field(default_factory=set)

    @cached_property
    def text(self) -> str:
        return _BETWEEN_PARTS.join(self.parts.values())

    def localising(self, language: str) -> Iterator[Edit]:
        """A control is freed from its data, or Word would put the source's text back into it."""
        yield from (
            Edit(*found.span(), "") for found in re.finditer(r"<\w+:dataBinding\b[^<>]*/>", self.text)
        )
        tag = "x-none" if language == "und" else with_region(language)
        is_east_asian = script_of(language) in ("Hans", "Hant", "Jpan", "Kore")
        name = "bidi" if is_right_to_left(language) else "eastAsia" if is_east_asian else "val"
        for found in _LANGUAGE.finditer(self.text):
            rest = re.sub(rf"""\s\w+:(?:val|{name})=["'][^"']*["']""", "", found[0][len(found[1]) + 6 :])
            new = "".join(f' {found[1]}:{each}="{tag}"' for each in dict.fromkeys(["val", name]))
            if f':val="{language}' not in found[0]:
                yield Edit(*found.span(), f"<{found[1]}:lang{new}{rest}")

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        """The first <w:t> of a stretch gets its whole text. Where a stretch has none, one is made."""
        starts = [node.start for node in self.texts]
        for segment, translation, _ in drafts:
            for start, end, text in segment.edits(translation) if translation != segment.text else ():
                nodes = self.texts[bisect_left(starts, start) : bisect_left(starts, end)]
                for node in nodes:
                    space = {"xml:space": None if node.prefix == "a:" else "preserve"}  # A drawing has none.
                    yield xml.with_content(self.text, node, text if node is nodes[0] else "", space)
                if not nodes:
                    yield Edit(start, end, self._new_text(text, segment.origin, start))

    def encoded(self, text: str) -> bytes:
        parts = zip(self.parts, text.split(_BETWEEN_PARTS), strict=True)
        return office.with_parts(self.source, {name: part.encode() for name, part in parts})

    def as_source(self, text: str) -> Source:
        return replace(self.source, content=self.encoded(text))

    def line_of(self, segment: Segment) -> int:
        return 1

    def skeleton(self) -> object:
        return None  # Only text elements change, so the parts only have to parse.

    def _new_text(self, text: str, like: Node, position: int) -> str:
        space = "" if like.prefix == "a:" else ' xml:space="preserve"'
        new = f"<{like.prefix}t{space}>{text}</{like.prefix}t>"
        look = self.text[properties.start : properties.end] if (properties := like.find("rPr")) else ""
        return new if position in self.inside_runs else f"<{like.name}>{look}{new}</{like.name}>"


def parse(source: Source) -> Parsed:
    parts = office.parts_of(source, "Word document")
    names = sorted(filter(_TEXT_PART.fullmatch, parts), key=lambda name: ("document" not in name, name))
    if not any("document" in name for name in names):
        raise InputError(f"{source.name} is not a Word document. Save it again as docx.")
    if sum(len(parts[name]) for name in names) > limits.LARGEST_WORD_TEXT:
        raise limits.too_much(source.name, limits.LARGEST_WORD_TEXT)
    document = _Document(source, [], pairs_by_position=True)
    offset = 0
    for name in names:
        part = Source(f"{source.name}, {name}", parts[name], encoding="utf-8")
        root, document.parts[name] = xml.tree(part, offset=offset), part.decoded.text
        offset += len(part.decoded.text) + len(_BETWEEN_PARTS)
        prefix = "a:" if name.count("/") > 1 else root.prefix
        document.texts += (node for node in root.all("t") if node.prefix == prefix)
        kept = set(_computed_runs(root))
        for number, paragraph in enumerate(root.all("p"), 1):
            if paragraph.prefix == prefix:
                runs = _without_points(list(_runs(paragraph)))
                _add_paragraph(document, f"{PurePosixPath(name).stem}, paragraph {number}", runs, kept)
        cached = (each.all_text() for cache in root.all("strCache") for each in cache.all("v"))
        if any(map(str.isalpha, "".join(cached))):
            document.notes = ["The names of its charts' series and categories come from workbooks, and stay."]
    return document


def _computed_runs(root: Node) -> Iterator[Node]:
    """Those of fields whose result is no text of the document's own, such as citations and dates."""
    fields: list[tuple[list[str], list[Node]]] = []  # The instruction and the runs of each open field.
    for node in root.all("r", "fldSimple"):
        mark = kind.get(f"{kind.prefix}fldCharType") if (kind := node.find("fldChar")) else ""
        if mark == "begin" or node.tag == "fldSimple":
            fields.append(([node.get(f"{node.prefix}instr")], list(node.all("r"))))
        if fields:
            fields[-1][0].extend(each.all_text() for each in node.all("instrText"))
            fields[-1][1].append(node)
        if fields and (mark == "end" or node.tag == "fldSimple"):
            instruction, runs = fields.pop()
            yield from () if _FIELD_OF_TEXT.match("".join(instruction)) else runs


def _add_paragraph(document: _Document, key: str, runs: list[Node], kept: set[Node]) -> None:
    looks = {run: _look(run) for run in runs if run.tag == "r" and run.find("t") and run not in kept}
    sizes: Counter[Look] = Counter()
    for run, look in looks.items():
        sizes[look] += sum(len(child.all_text()) for child in run.children if child.tag == "t")
    if not sizes:
        return
    usual = sizes.most_common(1)[0][0]
    tokens: list[Token] = []
    for shared, group in groupby(runs, key=lambda run: None if run in kept else looks.get(run, usual)):
        alike = list(group)
        if shared is None:
            tokens.append(_field(alike))
            continue
        start, end = alike[0].start, alike[-1].end
        inner = [token for run in alike for token in _tokens(run, document.inside_runs)]
        tokens += (
            inner if shared == usual else [Token("open", start, start), *inner, Token("close", end, end)]
        )
    like = next(run for run, look in looks.items() if look == usual)
    for segment in segments_of(key, tokens, xml.escape, origin=like):
        segment.may_reorder = False
        document.segments.append(segment)


def _field(runs: list[Node]) -> Token:
    """New text must not land inside it."""
    first, last = (
        run.parent if run.parent and run.parent.tag == "fldSimple" else run for run in (runs[0], runs[-1])
    )
    shown = "".join(text.all_text() for run in runs for text in run.all("t"))
    return Token("value" if shown else "code", first.start, last.end, shown)


def _runs(parent: Node) -> Iterator[Node]:
    """The runs that show something, and the formulas, moved text and ends of ranges between them."""
    for child in parent.children:
        if _CONTAINERS.fullmatch(child.tag):
            yield from _runs(child)
        elif child.tag in ("oMath", "oMathPara", "moveFrom", "del", "AlternateContent", *_RANGES) or (
            child.tag == "r" and any(each.tag not in _INVISIBLE for each in child.children)
        ):
            yield child


def _without_points(runs: list[Node]) -> list[Node]:
    """A range around nothing, such as the place of the cursor, can be anywhere in its paragraph."""
    points = {run for run in runs if run.tag in _RANGES and not run.attributes}
    for start, end in pairwise(runs):
        if (_RANGES.get(start.tag), _RANGES.get(end.tag)) == ("open", "close"):
            points.update([start, end] if end.attributes.items() <= start.attributes.items() else [])
    return [run for run in runs if run not in points]


def _look(run: Node) -> Look:
    """A run's formatting, and the link or field that it stands in."""
    properties = run.find("rPr")
    shown = [
        (each.tag, *sorted(item for item in each.attributes.items() if not item[0].endswith("hint")))
        for each in (properties.children if properties else [])
        if each.tag not in _NOT_A_LOOK
    ]
    return (run.parent, *(each for each in shown if each != ("rFonts",)))


def _tokens(run: Node, inside_runs: set[int]) -> Iterator[Token]:
    if run.tag != "r":
        yield Token(
            "value" if run.tag.startswith("oMath") else _RANGES.get(run.tag, "code"), run.start, run.end
        )
        return
    has_text = run.find("t") is not None
    for child in run.children:
        if child.tag == "t":
            yield Token("text", child.start, child.end, child.all_text())
        elif child.tag not in _INVISIBLE:
            inside_runs.update([child.start, child.end] if has_text else [])
            whole = child if has_text else run
            yield Token(
                "break" if child.tag in ("tab", "ptab", "br", "cr") else "code", whole.start, whole.end
            )
