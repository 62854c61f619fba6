"""What the formats with keys share: which entries a translation lacks, and how to add just those."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Edit, Parsed, Segment

_OPENING = re.compile(r"[\s:={\[>]*")
_INDENT = re.compile(r"[ \t-]*")  # YAML's dash counts as indentation.
_REST_OF_LINE = re.compile(r"[ \t]*(?P<comma>,?)[ \t]*(?:(?://|#|/\*.*\*/|<!--.*-->)[^\r\n]*)?(?![^\r\n])")
_PLURAL_FORM = re.compile(r"(?<=[._])(?:zero|one|two|few|many)$")


@dataclass(eq=False)
class Entry:
    """A key with its value, which stands at `key_end:end`. One that has `children` only groups others."""

    key: str | None
    """None for a header or a note, which is copied only together with the group around it."""
    start: int
    key_end: int
    end: int
    text: str = ""
    """What is written there, which in a catalogue is the translation."""
    segments: list[Segment] = field(default_factory=list)
    """What there is to translate."""
    children: list["Entry"] = field(default_factory=list)
    separator: str = ""
    """What stands between its children, besides white space."""
    is_list: bool = False
    is_group: bool = False
    """Even if it has no children."""
    source: str | None = None
    """In a catalogue, the text that it translates."""
    pairs: list[tuple[str, str]] = field(default_factory=list)
    """In a catalogue, what there is to learn from it."""
    is_marked: bool = False
    """It awaits review, as a fuzzy entry does."""
    origin: Any = None
    """What its format needs to write it."""

    def walk(self) -> Iterator["Entry"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> Iterator[tuple[str, "Entry"]]:
        return ((each.key, each) for each in self.walk() if each.key and not (each.children or each.is_group))

    def holding(self, segments: list[Segment], written: str = "") -> "Entry":
        """Sets its segments. Where it has none, its text is the value as it is `written`."""
        self.segments, self.text = segments, " ".join(each.plain for each in segments) or written.strip()
        return self


@dataclass(eq=False)
class Keyed(Parsed):
    """A file whose texts have keys that its translations share."""

    root: Entry = field(default_factory=lambda: Entry("", 0, 0, 0))

    def hold(self, root: Entry | list[Entry]) -> None:
        """Sets the entries and their segments. A list is a file that holds nothing but entries."""
        if isinstance(root, list):
            start, end = (0, root[-1].end) if root else (len(self.text), len(self.text))
            root = Entry("", start, start, end, children=root)
        self.root, self.segments = root, [each for entry in root.walk() for each in entry.segments]

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return dict(self.root.leaves())

    def lacking(self, source: "Keyed") -> list[str]:
        """The keys of `source` that are missing or empty here.

        A missing plural form is not lacking where `other` has a text, as its draft would hide that text.
        An empty value stays where the source has only marks, such as a separator for thousands.
        """

        def is_lacking(key: str, entry: Entry) -> bool:
            present = self.entries.get(key) or self.entries.get(_PLURAL_FORM.sub("other", key))
            return present is None or (not present.text and any(map(str.isalnum, entry.source or entry.text)))

        return list({key: None for key, each in _unfilled(self.root, source.root) if is_lacking(key, each)})

    def with_entries(self, other: "Keyed", keys: Collection[str]) -> str:
        """The file's text with these entries as `other` has them. A catalogue gets them untranslated."""
        present = [key for key in keys if key in self.entries]
        edits = [edit for key in present for edit in self.replacing(self.entries[key], other, key)]
        return self.edited([*edits, *self._adding(self.root, other, other.root, {*keys} - {*present})])

    def without(self, keys: Collection[str]) -> str:
        """The file's text without these entries. A list ends before the first item that goes."""
        kept = self._pruned(self.root, self.entries.keys() - keys, self.root.start)
        return self.edited([Edit(self.root.start, self.root.end, kept)]) if keys else self.text

    def marked_stale(self, source: "Keyed", keys: Collection[str]) -> str:
        """The file's text with these translations marked for review, if its format has such a mark."""
        return self.text

    def replacing(self, entry: Entry, other: "Keyed", key: str) -> Iterator[Edit]:
        source = other.entries[key]
        value = other.copy(source, source.key_end, {key}, self.indent_of(entry))
        yield Edit(entry.key_end, entry.end, value)

    def copy(self, entry: Entry, start: int, keys: Collection[str], indent: str | None) -> str:
        """An entry from `start` on, for a place with this `indent`. Of a group, only `keys` go along."""
        text, old = re.sub(r"\r*\n|\r", "\n", self._pruned(entry, keys, start)), self.indent_of(entry)
        return text if old is None or indent is None else re.sub(rf"\n{old}(?!\n)", f"\n{indent}", text)

    def written_entry(self, entry: Entry, start: int) -> str:
        return self.text[start : entry.end]

    def line_start(self, position: int) -> int:
        return self.source.line_starts[self.source.line_of(position) - 1]

    def indent_of(self, entry: Entry) -> str | None:
        """None unless it begins its line."""
        found = _INDENT.fullmatch(self.text, self.line_start(entry.start), entry.start)
        return found[0].replace("-", " ") if found else None

    def insertions(self, group: Entry, previous: Entry | None, texts: list[str], gap: str) -> Iterator[Edit]:
        """Puts `texts` after `previous`, or else first. No comment is parted from its entry."""
        first, separator = group.children[0], group.separator
        if previous is None and _OPENING.fullmatch(self.text, group.key_end, first.start):
            yield Edit(first.start, first.start, "".join(text + separator + gap for text in texts))
            return
        end = (previous or group.children[-1]).end
        rest = _REST_OF_LINE.match(self.text, end) if "\n" in gap else None
        before, after = ("", separator) if rest and rest["comma"] else (separator, "")
        place = rest.end() if rest else end
        yield Edit(end, end, before)
        yield Edit(place, place, separator.join(gap + text for text in texts) + after)

    def _adding(self, target: Entry, other: "Keyed", source: Entry, keys: set[str]) -> Iterator[Edit]:
        if not _holds_any(source, keys):
            return
        if not target.children:
            value = other.copy(source, source.key_end, keys, self.indent_of(target))
            if target.start == len(self.text):
                value = ("" if self.text[-1:] in "\r\n" else "\n") + value + "\n"
            yield Edit(target.key_end, target.end, value)
            return
        # A new entry follows the one that it follows in `other`, and the notes on that one.
        places: dict[str | None, Entry] = {}
        by_key, last = {child.key: child for child in target.children}, None
        for child in target.children:
            last = last if child.key is None else child.key
            places[last] = child
        indent = next((each for each in map(self.indent_of, target.children) if each is not None), None)
        if indent is None and not target.separator:
            indent = other.indent_of(source.children[-1])
        added, previous = defaultdict(list), places.get(None)
        for child in source.children:
            if child.key is not None and child.key in by_key:
                previous = places[child.key]
                yield from self._adding(by_key[child.key], other, child, keys if child.children else set())
            elif _holds_any(child, keys):
                added[previous].append(other.copy(child, child.start, keys, indent))
            elif source.is_list:
                break
        gaps = [other.text[one.end : two.start] for one, two in pairwise(source.children[-20:])]
        is_spaced = gaps and all(re.search(r"\n\s*\n|\r\s*\r(?!\r*\n)", gap) for gap in gaps)
        gap = " " if indent is None else ("\n\n" if is_spaced else "\n") + indent
        for previous, texts in added.items():
            yield from self.insertions(target, previous, texts, gap)

    def _pruned(self, entry: Entry, keys: Collection[str], start: int) -> str:
        if not entry.children:
            return self.written_entry(entry, start)
        ends = [entry.children[0].start, *(child.end for child in entry.children)]
        wanted = (takewhile if entry.is_list else filter)(
            lambda each: not each[1].key or _holds_any(each[1], keys), zip(ends, entry.children, strict=False)
        )
        pieces = [self.text[start : ends[0]]]
        for end, child in wanted:
            gap = self.text[end : child.start] if len(pieces) > 1 else ""
            pieces += [gap, self._pruned(child, keys, child.start)]
        return "".join(pieces) + self.text[ends[-1] : entry.end]


class Bilingual(Keyed):
    """A catalogue. Its entries hold their sources too, and its segments are the texts not yet translated."""

    def without(self, keys: Collection[str]) -> str:
        return self.with_entries(self, keys)

    def awaiting_review(self) -> dict[str, list[str]]:
        """By key, the translations that are marked for review and can be edited as plain text."""
        return {}

    def skeleton(self) -> object:
        return None  # What is filled is no longer a segment, so the file only has to parse.

    def grid(self, name: str, mark: str = "for review") -> Grid:
        """The finished pairs."""
        grid = Grid.catalogue(self.source.name, self.source.described(name), self.languages)
        for _, entry in self.root.leaves():
            line = self.source.line_of(entry.key_end)
            if entry.is_marked or not entry.pairs:
                grid.left_out.append(
                    (f"the entry is {f'marked {mark}' if entry.pairs else 'not translated'}", line)
                )
            for pair in () if entry.is_marked else entry.pairs:
                grid.add(list(pair), line)
        return grid


def _holds_any(entry: Entry, keys: Collection[str]) -> bool:
    return any(key in keys for key, _ in entry.leaves())


def _unfilled(target: Entry, source: Entry) -> Iterator[tuple[str, Entry]]:
    """The entries that the target has room for. A text in place of a group, or the reverse, is a person's."""
    if target.children:
        by_key = {child.key: child for child in target.children}
        for child in source.children:
            yield from _unfilled(by_key[child.key], child) if child.key in by_key else child.leaves()
    elif not target.text:
        yield from source.leaves()
