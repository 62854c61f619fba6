"""Qt Linguist's `.ts` files: reads the finished messages, and fills the empty ones."""

import re
from collections.abc import Collection, Iterator, Sequence

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.entries import Bilingual, Entry, Keyed
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import standard_tag
from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Draft, Edit, Segment, WithReferences, spliced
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
_UNFINISHED: xml.Changes = {"type": "unfinished"}


def read(source: Source) -> list[Grid]:
    return [parse(source).grid("Qt")]


class _Catalogue(WithReferences, Bilingual):
    """An entry's origin is its <source> and <translation>. A segment's is the latter, and its empty form."""

    @property
    def plural_forms(self) -> int | None:
        tag = standard_tag(self.languages[1] or self.source.languages[1])
        counts = {code: count for count, codes in _PLURAL_FORMS.items() for code in codes.split()}
        return counts.get(tag.split("-")[0], 2) if tag else None

    def localising(self, language: str) -> Iterator[Edit]:
        if not self.languages[1] and language != "und":
            yield xml.with_attributes(self.text, self.root.origin, {"language": language.replace("-", "_")})

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        unfinished = {draft.segment.origin[0] for draft in drafts if draft.state != "confirmed"}
        marks = {}
        for segment, text, _ in drafts:
            (translation, form), content = segment.origin, _escaped(segment.spaced(text))
            marks[translation] = _UNFINISHED if translation in unfinished else {"type": None}
            if form is translation and _is_plural(translation):
                content = f"<numerusform>{content}</numerusform>" * (self.plural_forms or 2)
            yield xml.with_content(self.text, form, content, marks.pop(form, {}))
        yield from (xml.with_attributes(self.text, *each) for each in marks.items())

    def written_entry(self, entry: Entry, start: int) -> str:
        edits = [xml.with_content(self.text, entry.origin[1], "", _UNFINISHED)] if entry.text else []
        return spliced(self.text, edits, span=(start, entry.end))

    def replacing(self, entry: Entry, other: Keyed, key: str) -> Iterator[Edit]:
        yield from self._new_source(entry, other.entries[key])
        if entry.text:
            yield xml.with_content(self.text, entry.origin[1], "", _UNFINISHED)

    def marked_stale(self, source: Keyed, keys: Collection[str]) -> str:
        edits = [xml.with_attributes(self.text, self.entries[key].origin[1], _UNFINISHED) for key in keys]
        edits += [edit for key in keys for edit in self._new_source(self.entries[key], source.entries[key])]
        return self.edited(edits)

    def _new_source(self, entry: Entry, current: Entry) -> Iterator[Edit]:
        if current.source and current.source != entry.source:
            yield xml.with_content(self.text, entry.origin[0], _escaped(current.source))


def parse(source: Source) -> _Catalogue:
    text = source.decoded.text
    root = xml.tree(source, "TS")
    languages = root.get("sourcelanguage") or None, root.get("language") or None
    catalogue, contexts = _Catalogue(source, [], languages), []
    for context in root.all("context"):
        name = _text(context.find("name"))
        children = [_entry(catalogue, each, name) for each in context.elements]
        contexts.append(xml.entry(text, context, f"context {name}", children))
    catalogue.hold(xml.entry(text, root, "", contexts))
    return catalogue


def _entry(catalogue: _Catalogue, message: Node, context: str) -> Entry:
    entry = xml.entry(catalogue.text, message, None)
    original, translation = message.find("source"), message.find("translation")
    if not (original and translation) or translation.get("type") in ("obsolete", "vanished"):
        return entry
    entry.source, entry.is_marked = _text(original), translation.get("type") == "unfinished"
    entry.key = message.get("id") or ": ".join(
        filter(None, [context, _text(message.find("comment")), entry.source])
    )
    entry.origin = original, translation
    forms = list(translation.all("lengthvariant")) or list(translation.all("numerusform")) or [translation]
    empty = [
        form for form in forms if not _text(form).strip() or (entry.is_marked and _text(form) == entry.source)
    ]
    entry.text = "\n".join(_text(form) for form in forms if form not in empty)
    entry.pairs = [] if forms[-1] in empty else [(entry.source, _text(forms[-1]))]
    if _is_plural(translation) and not entry.text and catalogue.plural_forms not in (None, len(forms)):
        empty = [translation]
    for form in empty:
        entry.segments.append(Segment.of(entry.key, original.start, original.end, entry.source))
        entry.segments[-1].origin = translation, form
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
