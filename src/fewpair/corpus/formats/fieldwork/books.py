"""A book of scripture as entries: which verses a translation lacks, and where they go."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.formats.fieldwork.paratext import project_of
from fewpair.corpus.formats.fieldwork.versification import Numbering, Verse, common_numbers
from fewpair.corpus.segments import Draft, Edit, Parsed, spliced

DRAFT_REMARK = r"\rem Draft made by fewpair. Check each verse, and then remove this line."
_IDENTIFICATION = re.compile(r"(?:\s*\\(?:id|ide|usfm|sts|rem)\b[^\\\r\n]*)*")
_WORD_TAG = re.compile(r"\\\+?w |(?:\|[^\\|]*)?\\\+?w\*|\\zaln-[se]\b[^\\]*\\\*")
_LEMMA = re.compile(
    r'\|\s*(?:lemma="[^"]*"\s*|[^\\|=]*)(?=\\\+?w\*)|(?<=[| ])lemma="[^"]*" ?(?=[^\\]*\\\+?w\*)'
)


@dataclass(eq=False)
class VerseEntry(Entry):
    """It starts at its `\\v`. Its text is as it is written, with its markers and notes."""

    verses: list[Verse] = field(default_factory=list)
    lead: int = 0
    """Where the headings and paragraph markers before it start."""


@dataclass(eq=False)
class Book(Keyed):
    """The titles and the introduction are one more entry, whose key is the book's code."""

    verses: list[VerseEntry] = field(default_factory=list)
    chapters: dict[tuple[str, int], tuple[int, int]] = field(default_factory=dict)
    """Where each `\\c` stands with its number. `\\id` is chapter 0."""
    references: list[tuple[int, int]] = field(default_factory=list)
    """Where they stand. Which of their words are segments changes with their translation."""

    def gather(self) -> None:
        """Gives each segment to the verse that it stands in or before."""
        starts = sorted(start for (_, number), (start, _) in self.chapters.items() if number)
        end = min([*starts, *(verse.start for verse in self.verses), len(self.text)])
        header = found.end() if (found := _IDENTIFICATION.match(self.text, 0, end)) else 0
        code = next(iter(self.chapters), ("", 0))[0]
        entries = [
            Entry(code or "titles", 0, header, max(header, len(self.text[:end].rstrip()))),
            *self.verses,
        ]
        for before, verse in zip(entries, self.verses, strict=False):
            chapter = self.chapters.get(verse.verses[0][:2], (0, 0))[1] if verse.verses else 0
            verse.lead = max(before.end, chapter if chapter <= verse.start else 0)
        ends = [entry.end for entry in entries[:-1]]
        for segment in sorted(self.segments, key=lambda segment: segment.runs[0].start):
            entries[bisect_right(ends, segment.runs[0].start)].segments.append(segment)
        for entry in entries:
            entry.text = " ".join(self.text[entry.key_end : entry.end].split())
        self.hold(entries)

    def localising(self, language: str) -> Iterator[Edit]:
        """Lemmas are the source's, and a tag on every word would force its word order on the draft."""
        is_tagged = len(re.findall(r"\\\+?w ", self.text)) > max(10, 3 * len(self.verses))
        return (Edit(*found.span(), "") for found in (_WORD_TAG if is_tagged else _LEMMA).finditer(self.text))

    def edits(self, drafts: Sequence[Draft]) -> Iterator[Edit]:
        if any(draft.state == "new" and draft.text != draft.segment.text for draft in drafts):
            yield from self._remark()
        yield from super().edits(drafts)

    def skeleton(self) -> object:
        blanks = [Edit(run.start, run.end, "") for segment in self.segments for run in segment.runs]
        blanks += [Edit(start, end, "") for start, end in self.references]
        return Counter("".join(spliced(self.text, blanks).replace(DRAFT_REMARK, "").split()))

    def units(self, other: Parsed) -> list[Sequence[Hashable]]:
        units = super().units(other)
        if not isinstance(other, Book):
            return units
        present, _ = common_numbers(self._numbering, other._numbering)
        if self.source.name <= other.source.name:  # Each of the two is asked.
            self._warn(other, [verse for verse, names in present.items() if not names], "paired")
        names: dict[Hashable, Sequence[Hashable]] = {
            verse: its or [(id(self), verse)] for verse, its in present.items()
        }
        return [[name for unit in its for name in names.get(unit, [unit])] for its in units]

    def lacking(self, source: Keyed) -> list[str]:
        """A verse that has another number here is left to people, as are the titles of a begun book."""
        assert isinstance(source, Book)
        titles, source_titles = self.root.children[0], source.root.children[0]
        if titles.key != source_titles.key and "titles" not in (titles.key, source_titles.key):
            raise InputError(
                f"{self.source.name} holds {titles.key}, and not {source_titles.key}. Name another file."
            )
        present, numbers = common_numbers(self._numbering, source._numbering)
        moved = {
            verse[:2] for verse, names in present.items() if names != numbers.get(verse, [verse]) or not names
        }
        moved |= {verse[:2] for verse, names in numbers.items() if names != present.get(verse, [verse])}
        written = {verse for entry in self.verses if entry.text for verse in entry.verses}
        free = [
            each for each in source.verses if each.text and each.verses and written.isdisjoint(each.verses)
        ]
        self._warn(source, [each.verses[0] for each in free if each.verses[0][:2] in moved], "filled")
        keys = [source_titles.key] if source_titles.text and not (titles.text or written) else []
        keys += [each.key for each in free if each.verses[0][:2] not in moved]
        return list(dict.fromkeys(filter(None, keys)))

    def without(self, keys: Collection[str]) -> str:
        """A verse keeps its number."""
        return self.edited(
            Edit(each.key_end, each.end, "") for key, each in self.root.leaves() if key in keys
        )

    def with_entries(self, other: Keyed, keys: Collection[str]) -> str:
        """A new verse brings the headings before it, unless this book has its own there."""
        assert isinstance(other, Book)
        is_new = keys and DRAFT_REMARK in other.text and not any(verse.text for verse in self.verses)
        edits, wanted, titles = list(self._remark() if is_new else ()), set(keys), other.root.children[0]
        if titles.key in wanted:
            edits += self.replacing(self.root.children[0], other, str(titles.key))
        by_chapter: dict[tuple[str, int], list[VerseEntry]] = defaultdict(list)
        for verse in other.verses:
            if verse.key in wanted and verse.verses:
                by_chapter[verse.verses[0][:2]].append(verse)
        for place, verses in by_chapter.items():
            edits += self._chapter(place, other, verses)
        return self.edited(edits)

    def _chapter(self, place: tuple[str, int], other: "Book", verses: list[VerseEntry]) -> Iterator[Edit]:
        present = [each for each in self.verses if each.verses and each.verses[0][:2] == place]
        later = (
            start
            for (code, number), (start, _) in self.chapters.items()
            if code == place[0] and number > place[1]
        )
        limit = min(later, default=len(self.text))
        end = max([len(self.text[:limit].rstrip()), *(each.end for each in self.verses if each.end <= limit)])
        if place not in self.chapters and not present:
            yield Edit(end, end, f"\n\\c {place[1]}")
        # What stands after the chapter's last verse was written for the next one.
        has_lead = (present[-1].end if present else self.chapters.get(place, (0, end))[1]) < end
        filled: set[VerseEntry] = set()
        for verse in verses:
            lead, written = other.text[verse.lead : verse.start], other.text[verse.start : verse.end]
            lead, written = (re.sub(r"\r*\n|\r", "\n", each) for each in (lead, written))
            slots = [each for each in present if each.key == verse.key] or [
                each for each in present if {*each.verses} & {*verse.verses}
            ]
            before = next((each for each in reversed(present) if each.verses[0] <= verse.verses[0]), None)
            if slots and slots[0] not in filled:
                is_bare = lead.strip() and not (
                    slots[0].text or self.text[slots[0].lead : slots[0].start].strip()
                )
                yield Edit(slots[0].start, slots[0].end, (lead.lstrip() if is_bare else "") + written)
                yield from (Edit(each.start, each.end, "") for each in slots[1:] if not each.text)
                filled.update(slots)
            elif present and before is None:
                yield Edit(present[0].start, present[0].start, written + "\n")
            elif before and before is not present[-1]:
                yield Edit(before.end, before.end, (lead or "\n") + written)
            else:
                yield Edit(end, end, ("\n" if has_lead else lead or "\n") + written)
                has_lead = False

    @cached_property
    def _numbering(self) -> Numbering:
        lengths = {verse: 0 for entry in self.verses for verse in entry.verses}
        for segment in self.segments:
            for verse in (unit for unit in segment.units or () if isinstance(unit, Verse)):
                lengths[verse] = lengths.get(verse, 0) + len(segment.plain) // len(segment.units or "1")
        return Numbering(lengths, project_of(Path(self.source.name).parent))

    def _remark(self) -> Iterator[Edit]:
        end = self.root.children[0].key_end
        if DRAFT_REMARK not in self.text and end:
            yield Edit(end, end, f"\n{DRAFT_REMARK}")

    def _warn(self, other: "Book", verses: list[Verse], undone: str) -> None:
        if chapters := list(dict.fromkeys(f"{verse.book} {verse.chapter}" for verse in verses)):
            shown = ", ".join(chapters[:10]) + (", ..." if chapters[10:] else "")
            log.warning(
                "%s and %s differ in versification, so the verses of these chapters are not %s: %s.",
                *(self.source.name, other.source.name, undone, shown),
            )
