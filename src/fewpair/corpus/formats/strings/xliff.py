"""XLIFF 1.2 and 2: reads the finished segments, and fills those that are not translated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from fewpair.common.errors import InputError
from fewpair.corpus.formats import xml
from fewpair.corpus.formats.tmx import grid_of_units
from fewpair.corpus.formats.xml import Node
from fewpair.corpus.languages import likeness, standard_tag
from fewpair.corpus.rows import Grid, Languages
from fewpair.corpus.segments import Draft, Edit, Move, Parsed, Segment, Token, segments_of, spliced
from fewpair.corpus.sources import Source

UNREVIEWED = "fewpair:needs-review"
CODES = {"bpt", "ept", "it", "ph", "ut", "x", "bx", "ex", "sc", "ec", "sm", "em", "cp"}
"""Inline elements that stand for a code of the original document. All others enclose text."""
_UNTRANSLATED = {"new", "needs-translation", "initial"}
_MARKS: dict[str, dict[str, dict[str, str | None]]] = {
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
class _Entry:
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
    entries, line_of = list(_entries(_root(source))), Parsed(source, []).line_of
    languages = list(dict.fromkeys(entry.languages for entry in entries)) or [(None, None)]
    grid = Grid.catalogue(source.name, source.described("XLIFF"), languages[0])
    units = []
    for entry in entries:
        line = line_of(entry.unit.start)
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


@dataclass(eq=False)
class _Blanks(xml.ParsedXml):
    entries: dict[Segment, _Entry] = field(default_factory=dict)

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        by_unit: defaultdict[Node, list[Draft]] = defaultdict(list)
        for draft in drafts:
            by_unit[self.entries[draft.segment].unit].append(draft)
        for unit, its in by_unit.items():
            yield from self._unit_edits(unit, its)
        if drafts and (root := _root_of(next(iter(by_unit)))).get("srcLang") and not root.get("trgLang"):
            yield xml.with_attributes(self.text, root, {"trgLang": _tag(self.source.languages[1])})

    def moves(self, drafts: Sequence[Draft]) -> list[Move]:
        return []

    def skeleton(self) -> object:
        return None  # New targets change it, so the file only has to parse.

    def _unit_edits(self, unit: Node, drafts: list[Draft]) -> Iterator[Edit]:
        states = {draft.state for draft in drafts}
        marks = _MARKS[unit.tag][next(state for state in ("failed", "new", "confirmed") if state in states)]
        if unit.tag == "segment":
            yield xml.with_attributes(self.text, unit, marks)
            marks = {}
        elif unit.get("approved") == "yes" and states != {"confirmed"}:
            yield xml.with_attributes(self.text, unit, {"approved": "no"})
        target = unit.find("target")
        contents = {self.entries[draft.segment]: self._content(draft) for draft in drafts}
        if target is None:
            yield self._new_target(unit, self._whole(unit, contents), marks)
        elif target.children and all(entry.target not in (None, target) for entry in contents):
            yield xml.with_attributes(self.text, target, marks)
            for entry, content in contents.items():
                yield xml.with_content(self.text, entry.target or target, content, {})
        else:
            yield xml.with_content(self.text, target, self._whole(unit, contents), marks)

    def _content(self, draft: Draft) -> str:
        """The source's content with the translation in place of its text."""
        source = self.entries[draft.segment].source
        moves = draft.segment.moves(draft.text)
        copies = [Edit(place.start, place.end, self.text[piece.start : piece.end]) for piece, place in moves]
        return self._inner(source, [*draft.segment.edits(draft.text), *copies])

    def _whole(self, unit: Node, contents: dict[_Entry, str]) -> str:
        """A target has the same segments as its source. Those that it had already stay."""
        first = next(iter(contents))
        if first.source.tag != "mrk":
            return contents[first]
        kept = {mid: self._inner(mark, []) for mid, mark in _marked_segments(unit.find("target")).items()}
        kept |= {entry.source.get("mid"): content for entry, content in contents.items()}
        cut = unit.find("seg-source") or unit
        marks = _marked_segments(cut).items()
        return self._inner(
            cut, [Edit(mark.inner_start, mark.inner_end, kept.get(mid, "")) for mid, mark in marks]
        )

    def _inner(self, node: Node, edits: list[Edit]) -> str:
        start = node.inner_start
        moved = (Edit(edit.start - start, edit.end - start, edit.text) for edit in edits)
        return spliced(self.text[start : node.inner_end], moved)

    def _new_target(self, unit: Node, content: str, marks: dict[str, str | None]) -> Edit:
        before = unit.find("seg-source") or unit.find("source") or unit
        space = (unit.find("source") or unit).get("xml:space")
        attributes = "".join(
            f' {name}="{value}"' for name, value in {"xml:space": space, **marks}.items() if value
        )
        indent = unit.children[0].text if unit.children[0].text.isspace() else ""
        name = f"{before.prefix}target"
        return Edit(before.end, before.end, f"{indent}<{name}{attributes}>{content}</{name}>")


def parse(source: Source) -> Parsed:
    root = _root(source)
    entries = _in_language(list(_entries(root)), source)
    blanks = _Blanks(source, [], entries[0].languages if entries else (None, None))
    for entry in entries:
        if entry.is_untranslated:
            for segment in segments_of(entry.key, _tokens(entry.source), xml.escape):
                blanks.entries[segment] = entry
    blanks.segments = list(blanks.entries)
    if root.get("srcLang") and not (root.get("trgLang") or source.languages[1]):
        blanks.notes.append('Neither it nor the model names a target language, so trgLang is "und". Set it.')
    if stale := sum(entry.state in _UNTRANSLATED and not entry.is_untranslated for entry in entries):
        blanks.notes.append(f"Kept {stale} targets that are marked as new and already hold a translation.")
    return blanks


def _in_language(entries: list[_Entry], source: Source) -> list[_Entry]:
    """In version 1.2 each <file> has its own languages, and only those of the model are filled."""
    targets = list(dict.fromkeys(entry.languages[1] for entry in entries if entry.languages[1]))
    if len(targets) < 2:
        return entries
    wanted = source.languages[1]
    if not any(likeness(wanted, target) for target in targets):
        writes = f"writes {wanted}" if wanted else "does not name its languages: train it with --target-lang"
        raise InputError(f"{source.name} has parts in {' and '.join(targets)}, and the model {writes}.")
    return [entry for entry in entries if not entry.languages[1] or likeness(wanted, entry.languages[1])]


def _root(source: Source) -> Node:
    return xml.tree(source.decoded.text, source.name, "xliff")


def _root_of(node: Node) -> Node:
    return next(each for each in node.lineage() if each.tag == "xliff")


def _tag(language: str | None) -> str:
    return standard_tag(language) or "und"


def _entries(root: Node) -> Iterator[_Entry]:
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
        if sources and (targets or target is None or _Entry(unit, source, target, languages).is_untranslated):
            locked = {each.get("id") for each in unit.all("seg") if each.get("locked") == "true"}  # Trados
            found = [(mark, targets.get(mid)) for mid, mark in sources.items() if mid not in locked]
        else:
            found = [(source, target)]
        yield from (_Entry(unit, *sides, languages) for sides in found if not _is_empty(sides[0]))


def _marked_segments(parent: Node | None) -> dict[str, Node]:
    return (
        {mark.get("mid"): mark for mark in parent.all("mrk") if mark.get("mtype") == "seg"} if parent else {}
    )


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
