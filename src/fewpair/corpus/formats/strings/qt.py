"""Qt Linguist's `.ts` files: reads the finished messages, and fills the empty ones."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.entries import Entry, Keyed, spliced_part
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import standard_tag
from fewpair.corpus.rows import Grid, Languages
from fewpair.corpus.segments import Draft, Edit, Segment
from fewpair.corpus.sources import Source

# Qt counts plural forms in its own way. Other languages have two.
_PLURAL_FORMS = {
    1: "bi bo dz fa fj gn hu id ja jv ko ms my na om su th tr tt vi yo za zh",
    3: "be bs cs dv ga gv hr ik iu lt lv mi mk pl ro ru sa se sk sm sr uk",
    4: "gd mt sl",
    5: "cy",
    6: "ar",
}
_BYTE = re.compile(r"x[\da-fA-F]{1,2}|[0-9]{1,3}")
_UNFINISHED: dict[str, str | None] = {"type": "unfinished"}


def read(source: Source) -> list[Grid]:
    catalogue = parse(source)
    grid = Grid.catalogue(source.name, source.described("Qt"), catalogue.languages)
    for _, entry in catalogue.root.leaves():
        line = catalogue.line_of(entry.start)
        if not entry.pairs:
            grid.left_out.append(("the entry is not translated", line))
        elif entry.is_marked:
            grid.left_out.append(("the entry is marked for review", line))
        else:
            grid.add(list(entry.pairs[0]), line)
    return [grid]


@dataclass(eq=False, kw_only=True)
class _Blanks(xml.ParsedXml):
    node: Node
    places: dict[Segment, tuple[Node, Node]] = field(default_factory=dict)
    """The <translation> of each segment, and its empty form there."""
    messages: dict[Entry, tuple[Node, Node]] = field(default_factory=dict)
    """The <source> and the <translation> of each entry."""

    @property
    def plural_forms(self) -> int | None:
        tag = standard_tag(self.languages[1] or self.source.languages[1])
        counts = (
            count for count, codes in _PLURAL_FORMS.items() if tag and tag.split("-")[0] in codes.split()
        )
        return next(counts, 2) if tag else None

    def localising(self, language: str) -> Iterator[Edit]:
        if not self.languages[1] and language != "und":
            yield xml.with_attributes(self.text, self.node, {"language": language.replace("-", "_")})

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        by_message: defaultdict[Node, list[Draft]] = defaultdict(list)
        for draft in drafts:
            by_message[self.places[draft.segment][0]].append(draft)
        for translation, its in by_message.items():
            marks = {"type": None} if all(draft.state == "confirmed" for draft in its) else _UNFINISHED
            for draft in its:
                form, content = self.places[draft.segment][1], _escaped(draft.segment.spaced(draft.text))
                if form is translation and _is_plural(translation):
                    content = f"<numerusform>{content}</numerusform>" * (self.plural_forms or 2)
                yield xml.with_content(self.text, form, content, {**marks} if form is translation else {})
            if self.places[its[0].segment][1] is not translation:
                yield xml.with_attributes(self.text, translation, {**marks})

    def written_entry(self, entry: Entry, start: int) -> str:
        edits = [xml.with_content(self.text, self.messages[entry][1], "", _UNFINISHED)] if entry.text else []
        return spliced_part(self.text, start, entry.end, edits)

    def without(self, keys: Collection[str]) -> str:
        return self.with_entries(self, keys)

    def replacing(self, entry: Entry, other: Keyed, key: str) -> Iterator[Edit]:
        yield from self._new_source(entry, other.entries[key])
        if entry.text:
            yield xml.with_content(self.text, self.messages[entry][1], "", _UNFINISHED)

    def marked_stale(self, source: Keyed, keys: Collection[str]) -> str:
        edits = [
            xml.with_attributes(self.text, self.messages[self.entries[key]][1], _UNFINISHED) for key in keys
        ]
        edits += [edit for key in keys for edit in self._new_source(self.entries[key], source.entries[key])]
        return self.edited(edits)

    def skeleton(self) -> object:
        return None  # Filled messages are no longer segments, so the file only has to parse.

    def _new_source(self, entry: Entry, theirs: Entry) -> Iterator[Edit]:
        if theirs.source and theirs.source != entry.source:
            yield xml.with_content(self.text, self.messages[entry][0], _escaped(theirs.source), {})


def parse(source: Source) -> _Blanks:
    text = source.decoded.text
    root = xml.tree(text, source.name, "TS")
    languages: Languages = root.get("sourcelanguage") or None, root.get("language") or None
    blanks, contexts = _Blanks(source, [], languages, node=root), []
    for context in root.all("context"):
        name = _text(context.find("name"))
        children = [_entry(blanks, each, name) for each in context.children if not each.name.startswith("#")]
        contexts.append(xml.entry(text, context, f"context {name}", children))
    blanks.hold(xml.entry(text, root, "", contexts))
    return blanks


def _entry(blanks: _Blanks, message: Node, context: str) -> Entry:
    entry = xml.entry(blanks.text, message, None)
    original, translation = message.find("source"), message.find("translation")
    if not (original and translation) or translation.get("type") in ("obsolete", "vanished"):
        return entry
    entry.source, entry.is_marked = _text(original), translation.get("type") == "unfinished"
    entry.key = message.get("id") or ": ".join(
        filter(None, [context, _text(message.find("comment")), entry.source])
    )
    blanks.messages[entry] = original, translation
    forms = list(translation.all("lengthvariant")) or list(translation.all("numerusform")) or [translation]
    empty = [
        form for form in forms if not _text(form).strip() or (entry.is_marked and _text(form) == entry.source)
    ]
    entry.text = "\n".join(_text(form) for form in forms if form not in empty)
    entry.pairs = [] if forms[-1] in empty else [(entry.source, _text(forms[-1]))]
    if _is_plural(translation) and not entry.text and blanks.plural_forms not in (None, len(forms)):
        empty = [translation]
    for form in empty:
        entry.segments.append(Segment.of(entry.key, original.start, original.end, entry.source))
        blanks.places[entry.segments[-1]] = translation, form
    return entry


def _is_plural(translation: Node) -> bool:
    return bool(translation.parent and translation.parent.get("numerus") == "yes")


def _text(element: Node | None) -> str:
    """A control character is written as `<byte value="x1b"/>`."""

    def character(value: str) -> str:
        return chr(int(f"0{value}", 16) if "x" in value else int(value)) if _BYTE.fullmatch(value) else ""

    nodes = element.all("#text", "byte") if element else ()
    return "".join(node.text or character(node.get("value")) for node in nodes)


def _escaped(text: str) -> str:
    pieces = re.split("([\0-\x08\x0b\x0c\x0e-\x1f])", text)
    return "".join(
        f'<byte value="x{ord(each):x}"/>' if n % 2 else xml.escape(each) for n, each in enumerate(pieces)
    )
