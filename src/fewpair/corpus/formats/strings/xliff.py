"""XLIFF 1.2 and 2: reads the finished segments, and fills those that are not translated."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from fewpair.common.errors import InputError
from fewpair.corpus.formats import xml
from fewpair.corpus.formats.entries import Bilingual, Entry, Keyed
from fewpair.corpus.formats.strings.plurals import with_icu_forms
from fewpair.corpus.formats.tmx import grid_of_units
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import similarity, standard_tag
from fewpair.corpus.rows import Grid, Languages
from fewpair.corpus.segments import (
    Draft,
    Edit,
    Move,
    Parsed,
    Token,
    WithReferences,
    segments_of,
    spliced,
)
from fewpair.corpus.sources import Source

UNREVIEWED = "fewpair:needs-review"
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "sm", "em", "cp"}
"""Inline elements that stand for a code of the original document. All others enclose text."""
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_MARKS: dict[str, dict[str, xml.Changes]] = {
    "trans-unit": {
        "new": {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"},
        "confirmed": {"state": "translated", "state-qualifier": None},
        "failed": {"state": "needs-translation", "state-qualifier": None},
    },
    "segment": {
        "new": {"state": "translated", "subState": UNREVIEWED},
        "confirmed": {"state": "translated", "subState": None},
        "failed": {"state": "initial", "subState": "fewpair:failed"},
    },
}


@dataclass(eq=False)
class _Pair:
    """A <trans-unit>, one of the segments that a tool has cut it into, or a <segment> of version 2."""

    unit: Node
    source: Node
    target: Node | None
    languages: Languages

    @property
    def key(self) -> str:
        ids = [
            node.get("id") for node in self.unit.lineage() if node.tag in ("unit", "segment", "trans-unit")
        ]
        return "/".join(filter(None, [*ids[::-1], self.source.get("mid")]))

    @property
    def state(self) -> str:
        whole = self.unit.find("target")
        return self.unit.get("state") or (whole.get("state") if whole else "")

    @property
    def is_untranslated(self) -> bool:
        """It is empty, or a copy of its source that is marked as new. Version 2 is `initial` by default."""
        if self.target is None or _is_empty(self.target):
            return True
        is_new = self.state in _UNTRANSLATED or (self.unit.tag == "segment" and not self.state)
        return is_new and _text(self.target).split() == _text(self.source).split()

    @property
    def is_unfinished(self) -> bool:
        if self.state in ("final", "signed-off", "reviewed") or self.unit.get("approved") == "yes":
            return False
        whole = self.unit.find("target")
        qualifier = whole.get("state-qualifier") if whole else ""
        return (
            self.state in _UNTRANSLATED
            or self.state.startswith("needs-")
            or self.unit.get("approved") == "no"
            or self.unit.get("subState") == UNREVIEWED
            or qualifier.startswith(("fuzzy-match", "rejected-"))
            or (qualifier in ("mt-suggestion", "leveraged-mt") and self.state != "translated")
        )


def read(source: Source) -> list[Grid]:
    """A file with several pairs of languages gets a column for each language."""
    entries = list(_entries(xml.tree(source, "xliff")))
    languages = list(dict.fromkeys(entry.languages for entry in entries)) or [(None, None)]
    grid = Grid.catalogue(source.name, source.described("XLIFF"), languages[0])
    units = []
    for entry in entries:
        line = source.line_of(entry.unit.start)
        if entry.target is None or entry.is_untranslated:
            grid.left_out.append(("the entry is not translated", line))
        elif entry.is_unfinished:
            grid.left_out.append(("the entry is marked for review", line))
        else:
            grid.add([_text(entry.source), _text(entry.target)], line)
            units.append(list(zip(entry.languages, grid.rows[-1], strict=True)))
    if len(languages) == 1 or not all(map(all, languages)):
        return [grid]
    mixed = grid_of_units(source, "XLIFF", units, grid.lines, languages[0][0])
    mixed.left_out = grid.left_out
    return [mixed]


class _Catalogue(WithReferences, Bilingual):
    """An entry's origin is its <trans-unit> or <unit>, and a segment's is its `_Pair`."""

    def localising(self, language: str) -> Iterator[Edit]:
        for file in self.root.origin.all("file") if language != "und" and not self.languages[1] else ():
            if file.get("source-language"):
                yield xml.with_attributes(self.text, file, {"target-language": language})

    def written_entry(self, entry: Entry, start: int) -> str:
        return spliced(self.text, _blanking(self.text, entry), span=(start, entry.end))

    def replacing(self, entry: Entry, other: Keyed, key: str) -> Iterator[Edit]:
        """The unit's notes and attributes stay."""
        current = other.entries[key]
        if entry.text or entry.source != current.source:
            blank = spliced(other.text, _blanking(other.text, current), span=_texts_span(current.origin))
            yield Edit(*_texts_span(entry.origin), blank)

    def marked_stale(self, source: Keyed, keys: Collection[str]) -> str:
        edits = []
        for key in keys:
            unit, new = self.entries[key].origin, source.entries[key].origin
            for stale, current in zip(_own(unit, "source"), _own(new, "source"), strict=False):
                edits.append(xml.with_content(self.text, stale, _inner(source.text, current)))
            edits += [xml.with_attributes(self.text, node, marks) for node, marks in _stale_marks(unit)]
        return self.edited(edits)

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        by_unit: defaultdict[Node, list[Draft]] = defaultdict(list)
        for draft in drafts:
            by_unit[draft.segment.origin.unit].append(draft)
        for unit, its in by_unit.items():
            yield from self._unit_edits(unit, its)
        if drafts and (root := self.root.origin).get("srcLang") and not root.get("trgLang"):
            yield xml.with_attributes(self.text, root, {"trgLang": _tag(self.source.languages[1])})

    def moves(self, drafts: Sequence[Draft]) -> list[Move]:
        return []

    def _unit_edits(self, unit: Node, drafts: list[Draft]) -> Iterator[Edit]:
        states = {draft.state for draft in drafts}
        marks = _MARKS[unit.tag][next(state for state in ("failed", "new", "confirmed") if state in states)]
        if unit.tag == "segment":
            yield xml.with_attributes(self.text, unit, marks)
            marks = {}
        elif unit.get("approved") == "yes" and states != {"confirmed"}:
            yield xml.with_attributes(self.text, unit, {"approved": "no"})
        target = unit.find("target")
        contents = {draft.segment.origin: self._content(draft) for draft in drafts}
        if target is None:
            yield self._new_target(unit, self._whole(unit, contents), marks)
        elif target.children and all(entry.target not in (None, target) for entry in contents):
            yield xml.with_attributes(self.text, target, marks)
            for entry, content in contents.items():
                yield xml.with_content(self.text, entry.target or target, content)
        else:
            yield xml.with_content(self.text, target, self._whole(unit, contents), marks)

    def _content(self, draft: Draft) -> str:
        """The source's content with the translation in place of its text."""
        segment, source = draft.segment, draft.segment.origin.source
        span = source.inner_start, source.inner_end
        content = spliced(self.text, segment.edits(draft.text), segment.moves(draft.text), span)
        # A plural with inline elements in its branches can gain forms only once they are written.
        is_open = draft.state == "new" and segment.markup
        return with_icu_forms(content, _tag(self.source.languages[1])) if is_open else content

    def _whole(self, unit: Node, contents: dict[_Pair, str]) -> str:
        """A target has the same segments as its source. Those that it had already stay."""
        first = next(iter(contents))
        if first.source.tag != "mrk":
            return contents[first]
        kept = {mid: _inner(self.text, mark) for mid, mark in _marked_segments(unit.find("target")).items()}
        kept |= {entry.source.get("mid"): content for entry, content in contents.items()}
        cut = unit.find("seg-source") or unit
        marks = _marked_segments(cut).items()
        return _inner(
            self.text, cut, [Edit(at.inner_start, at.inner_end, kept.get(mid, "")) for mid, at in marks]
        )

    def _new_target(self, unit: Node, content: str, marks: xml.Changes) -> Edit:
        before = unit.find("seg-source") or unit.find("source") or unit
        attributes = {"xml:space": (unit.find("source") or unit).get("xml:space"), **marks}
        written = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
        name = f"{before.prefix}target"
        return Edit(before.end, before.end, f"{unit.indent}<{name}{written}>{content}</{name}>")


def parse(source: Source) -> Parsed:
    root = xml.tree(source, "xliff")
    entries = _in_language(list(_entries(root)), source)
    catalogue = _Catalogue(source, [], entries[0].languages if entries else (None, None))
    by_unit: defaultdict[Node | None, list[_Pair]] = defaultdict(list)
    for pair in entries:
        by_unit[pair.unit if pair.unit.tag == "trans-unit" else pair.unit.parent].append(pair)
    catalogue.hold(_entry(catalogue, root, by_unit, len(list(root.all("file"))) > 1))
    if root.get("srcLang") and not (root.get("trgLang") or source.languages[1]):
        catalogue.notes.append(
            'Neither it nor the model names a target language, so trgLang is "und". Set it.'
        )
    if stale := sum(entry.state in _UNTRANSLATED and not entry.is_untranslated for entry in entries):
        catalogue.notes.append(f"Kept {stale} targets that are marked as new and already hold a translation.")
    return catalogue


def _entry(
    catalogue: _Catalogue, node: Node, by_unit: dict[Node | None, list[_Pair]], names_file: bool
) -> Entry:
    """An id is unique only within its <file>, so where there are several, a key names that too."""
    file = next((each for each in node.lineage() if each.tag == "file" and names_file), None)
    prefix = f"{file.get('original') or file.get('id')}: " if file else ""
    if node.tag in ("xliff", "file", "body", "group"):
        children = [_entry(catalogue, each, by_unit, names_file) for each in node.elements]
        name = node.get("id") or node.get("resname") if node.tag == "group" else ""
        return xml.entry(catalogue.text, node, f"{prefix}<{node.tag}>{name}", children)
    entry, pairs = xml.entry(catalogue.text, node, None), by_unit.get(node, [])
    done = [
        (_text(each.source), _text(each.target)) for each in pairs if each.target and not each.is_untranslated
    ]
    if pairs:
        entry.key, entry.source = prefix + node.get("id"), " ".join(_text(each.source) for each in pairs)
        entry.pairs, entry.text = done, " ".join(target or "…" for _, target in done)
        entry.is_marked = any(each.is_unfinished for each in pairs)
    for pair in (each for each in pairs if each.is_untranslated):
        entry.segments += segments_of(pair.key, _tokens(pair.source), xml.escape, origin=pair)
    return entry


def _inner(text: str, node: Node, edits: Sequence[Edit] = ()) -> str:
    return spliced(text, edits, span=(node.inner_start, node.inner_end))


def _blanking(text: str, entry: Entry) -> Iterator[Edit]:
    if entry.source is not None:
        yield from (xml.removal(text, target) for target in _own(entry.origin, "target"))
        for segment in entry.origin.all("segment"):
            yield xml.with_attributes(text, segment, {"state": None, "subState": None})


def _own(unit: Node, tag: str) -> list[Node]:
    """Not those of a suggestion from a translation memory."""
    return [each for each in unit.all(tag) if each.parent and each.parent.tag not in ("alt-trans", "match")]


def _texts_span(unit: Node) -> tuple[int, int]:
    tags = ("source", "seg-source", "target", "originalData", "segment", "ignorable")
    nodes = [child for child in unit.children if child.tag in tags]
    return nodes[0].start, nodes[-1].end


def _stale_marks(unit: Node) -> Iterator[tuple[Node, xml.Changes]]:
    yield from ((each, {"state": "initial", "subState": None}) for each in unit.all("segment"))
    if target := unit.find("target"):
        yield target, {"state": "needs-review-translation"}
    if unit.get("approved") == "yes":
        yield unit, {"approved": "no"}


def _in_language(entries: list[_Pair], source: Source) -> list[_Pair]:
    """In version 1.2 each <file> has its own languages, and only those of the model are filled."""
    targets = list(dict.fromkeys(entry.languages[1] for entry in entries if entry.languages[1]))
    if len(targets) < 2:
        return entries
    wanted = source.languages[1]
    if not any(similarity(wanted, target) for target in targets):
        writes = f"writes {wanted}" if wanted else "does not name its languages: train it with --target-lang"
        raise InputError(f"{source.name} has parts in {' and '.join(targets)}, and the model {writes}.")
    return [entry for entry in entries if not entry.languages[1] or similarity(wanted, entry.languages[1])]


def _tag(language: str | None) -> str:
    return standard_tag(language) or "und"


def _entries(root: Node) -> Iterator[_Pair]:
    for unit in root.all("trans-unit", "segment"):
        source, target = unit.find("source"), unit.find("target")
        nearest = next((each for each in unit.lineage() if each.get("translate")), unit)
        if source is None or _is_locked(nearest) or unit.get("restype") == "x-gettext-domain-header":
            continue
        file = next((each for each in unit.lineage() if each.tag == "file"), root)
        languages = (
            root.get("srcLang") or file.get("source-language") or None,
            root.get("trgLang") or file.get("target-language") or None,
        )
        sources, targets = _marked_segments(unit.find("seg-source")), _marked_segments(target)
        if sources and (targets or target is None or _Pair(unit, source, target, languages).is_untranslated):
            locked = {each.get("id") for each in unit.all("seg") if each.get("locked") == "true"}  # Trados
            found = [(mark, targets.get(mid)) for mid, mark in sources.items() if mid not in locked]
        else:
            found = [(source, target)]
        yield from (_Pair(unit, *sides, languages) for sides in found if not _is_empty(sides[0]))


def _marked_segments(parent: Node | None) -> dict[str, Node]:
    marks = parent.all("mrk") if parent else ()
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _tokens(element: Node) -> Iterator[Token]:
    locked: Node | None = None  # The <sm translate="no"/> that is open.
    for child in element.children:
        if locked:
            is_end = child.tag == "em" and child.get("startRef") == locked.get("id")
            if is_end or child is element.children[-1]:
                yield Token("value", locked.start, child.end)
                locked = None
        elif child.tag == "sm" and _is_locked(child):
            locked = child
        elif child.tag == "#text":
            yield Token("text", child.start, child.end, child.text)
        elif (
            child.tag in CODES or not child.children or child.get("mtype") == "protected" or _is_locked(child)
        ):
            yield Token("code" if child.tag == "#other" else "value", child.start, child.end)
        else:
            yield Token("open", child.start, child.inner_start)
            yield from _tokens(child)
            yield Token("close", child.inner_end, child.end)


def _text(element: Node) -> str:
    """The text with each code as the original document had it, where the file tells."""
    return "".join(
        child.text or _text(child) or child.get("equiv-text") or child.get("equiv")
        for child in element.children
    )


def _is_locked(element: Node) -> bool:
    return element.get("translate") == "no"


def _is_empty(element: Node) -> bool:
    return not _text(element).strip() and not any(element.all(*CODES))
