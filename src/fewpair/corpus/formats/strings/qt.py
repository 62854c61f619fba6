"""Qt Linguist's `.ts` files: reads the finished messages, and fills the empty ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.rows import Grid, Languages
from fewpair.corpus.segments import Draft, Edit, Parsed, Segment
from fewpair.corpus.sources import Source


def read(source: Source) -> list[Grid]:
    root, line_of = _root(source), Parsed(source, []).line_of
    grid = Grid.catalogue(source.name, source.described("Qt"), _languages(root))
    for original, translation in _messages(root):
        line, text = line_of(original.start), _forms(translation)[-1].all_text()
        if not text.strip():
            grid.left_out.append(("the entry is not translated", line))
        elif translation.get("type") == "unfinished":
            grid.left_out.append(("the entry is marked for review", line))
        else:
            grid.add([original.all_text(), text], line)
    return [grid]


@dataclass(eq=False)
class _Blanks(xml.ParsedXml):
    places: dict[Segment, tuple[Node, Node]] = field(default_factory=dict)
    """The <translation> of each segment, and its empty form there."""

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        by_message: defaultdict[Node, list[Draft]] = defaultdict(list)
        for draft in drafts:
            by_message[self.places[draft.segment][0]].append(draft)
        for translation, its in by_message.items():
            marks = {"type": None if all(draft.state == "confirmed" for draft in its) else "unfinished"}
            for draft in its:
                form, content = self.places[draft.segment][1], xml.escape(draft.segment.spaced(draft.text))
                if form is translation and translation.parent and translation.parent.get("numerus") == "yes":
                    content = f"<numerusform>{content}</numerusform>"
                yield xml.with_content(self.text, form, content, marks if form is translation else {})
            if _forms(translation) != [translation]:
                yield xml.with_attributes(self.text, translation, marks)

    def skeleton(self) -> object:
        return None  # Filled messages are no longer segments, so the file only has to parse.


def parse(source: Source) -> Parsed:
    root = _root(source)
    blanks = _Blanks(source, [], _languages(root))
    for original, translation in _messages(root):
        context = next((name for node in original.lineage() if (name := node.find("name"))), None)
        text = original.all_text()
        key = f"{context.all_text()}: {text}" if context else text
        for form in _forms(translation):
            is_copy = translation.get("type") == "unfinished" and form.all_text() == text
            if is_copy or not form.all_text().strip():
                blanks.places[Segment.of(key, original.start, original.end, text)] = translation, form
    blanks.segments = list(blanks.places)
    return blanks


def _root(source: Source) -> Node:
    return xml.tree(source.decoded.text, source.name, "TS")


def _languages(root: Node) -> Languages:
    return root.get("sourcelanguage") or None, root.get("language") or None


def _messages(root: Node) -> Iterator[tuple[Node, Node]]:
    for message in root.all("message"):
        original, translation = message.find("source"), message.find("translation")
        if original and translation and translation.get("type") not in ("obsolete", "vanished"):
            yield original, translation


def _forms(translation: Node) -> list[Node]:
    return list(translation.all("lengthvariant")) or list(translation.all("numerusform")) or [translation]
