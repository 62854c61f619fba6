"""Word documents: the body with its tables and text boxes, headers, footers, footnotes and endnotes.

Word cuts a paragraph into runs, often for no visible reason. Neighbours that look alike are read as one, and
those that differ from the paragraph's usual look are marked as a pair of tags.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.decoding import decode
from fewpair.corpus.formats import office, xml
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.segments import Draft, Edit, Parsed, Segment, Token, segments_of
from fewpair.corpus.sources import Source

Look = tuple[object, ...]
_TEXT_PART = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_CONTAINERS = {
    "hyperlink",
    "ins",
    "moveTo",
    "sdt",
    "sdtContent",
    "smartTag",
    "customXml",
    "fldSimple",
    "bdo",
    "dir",
}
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
    usual_runs: dict[Segment, Node] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        return _BETWEEN_PARTS.join(self.parts.values())

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        """The first <w:t> of a stretch gets its whole text. Where a stretch has none, one is made."""
        starts = [node.start for node in self.texts]
        for segment, translation, _ in drafts:
            for start, end, text in segment.edits(translation) if translation != segment.text else ():
                nodes = self.texts[bisect_left(starts, start) : bisect_left(starts, end)]
                for node in nodes:
                    yield xml.with_content(
                        self.text, node, text if node is nodes[0] else "", {"xml:space": "preserve"}
                    )
                if not nodes:
                    yield Edit(start, end, self._new_text(text, self.usual_runs[segment], start))

    def encoded(self, text: str) -> bytes:
        parts = zip(self.parts, text.split(_BETWEEN_PARTS), strict=True)
        return office.with_parts(self.source, {name: part.encode() for name, part in parts})

    def as_source(self, text: str) -> Source:
        return replace(self.source, content=self.encoded(text))

    def skeleton(self) -> object:
        return None  # Only text elements change, so the parts only have to parse.

    def _new_text(self, text: str, like: Node, position: int) -> str:
        new = f'<{like.prefix}t xml:space="preserve">{text}</{like.prefix}t>'
        look = self.text[properties.start : properties.end] if (properties := like.find("rPr")) else ""
        return new if position in self.inside_runs else f"<{like.name}>{look}{new}</{like.name}>"


def parse(source: Source) -> Parsed:
    parts = office.parts_of(source, "Word document")
    names = sorted(filter(_TEXT_PART.fullmatch, parts), key=lambda name: ("document" not in name, name))
    if not names:
        raise InputError(f"{source.name} is not a Word document. Save it again as docx.")
    if sum(len(parts[name]) for name in names) > limits.LARGEST_WORD_TEXT:
        raise limits.too_much(source.name, limits.LARGEST_WORD_TEXT)
    document = _Document(source, [], pairs_by_position=True)
    document.parts = {name: decode(parts[name], source.name, "utf-8").text for name in names}
    offset = 0
    for name, text in document.parts.items():
        root = xml.tree(text, f"{source.name}, {name}", offset=offset)
        offset += len(text) + len(_BETWEEN_PARTS)
        document.texts += (node for node in root.all("t") if node.prefix == root.prefix)
        for number, paragraph in enumerate(root.all("p"), 1):
            if paragraph.prefix == root.prefix:
                _add_paragraph(document, f"{PurePosixPath(name).stem}, paragraph {number}", paragraph)
    return document


def _add_paragraph(document: _Document, key: str, paragraph: Node) -> None:
    runs = list(_runs(paragraph))
    looks = {run: _look(run) for run in runs if run.tag == "r" and run.find("t")}
    sizes: Counter[Look] = Counter()
    for run, look in looks.items():
        sizes[look] += sum(len(child.all_text()) for child in run.children if child.tag == "t")
    if not sizes:
        return
    usual = sizes.most_common(1)[0][0]
    tokens: list[Token] = []
    for look, group in groupby(runs, key=lambda run: looks.get(run, usual)):
        alike = list(group)
        inner = [token for run in alike for token in _tokens(run, document.inside_runs)]
        start, end = alike[0].start, alike[-1].end
        opening, closing = Token("open", start, start), Token("close", end, end)
        tokens += inner if look == usual else [opening, *inner, closing]
    for segment in segments_of(key, tokens, xml.escape):
        segment.may_reorder = False
        document.segments.append(segment)
        document.usual_runs[segment] = next(run for run, look in looks.items() if look == usual)


def _runs(parent: Node) -> Iterator[Node]:
    """The runs that show something, and the formulas and moved text between them."""
    for child in parent.children:
        if child.tag in _CONTAINERS:
            yield from _runs(child)
        elif child.tag in ("oMath", "oMathPara", "moveFrom", "del", "AlternateContent") or (
            child.tag == "r" and any(each.tag not in _INVISIBLE for each in child.children)
        ):
            yield child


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
        yield Token("value" if run.tag.startswith("oMath") else "code", run.start, run.end)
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
