"""Whose each entry of a translation is, and what has to happen to it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from rapidfuzz import fuzz, process

from fewpair.common.types import Pair
from fewpair.corpus import Rows
from fewpair.corpus.aligned.drafts import fingerprint, in_table, verse_text
from fewpair.corpus.aligned.filling import Merged, Target
from fewpair.corpus.aligned.pairing import matched_segments, pair_by_unit
from fewpair.corpus.formats.entries import Entry
from fewpair.corpus.rows import clean
from fewpair.corpus.segments import Segment
from fewpair.corpus.tables.selection import Cells
from fewpair.project.record import Note, Notes

State = Literal["done", "drafted", "stale", "left"]
_STATES: dict[str, State] = {
    "": "done",
    "edited": "done",
    "draft": "drafted",
    "stale": "stale",
    "left": "left",
}


@dataclass
class TargetFile:
    """One file of a language. Making it changes nothing on the disk."""

    name: str
    """That of its source, within the source's folder."""
    path: Path
    target: Target
    recorded: Notes
    moved: Notes
    """By their texts' fingerprints, the notes of entries whose key or file the source no longer has."""
    notes: Notes = field(init=False)
    """What the record has to say of it now."""
    outdated: list[str] = field(init=False)
    """The keys of our drafts whose source has changed."""

    def __post_init__(self) -> None:
        self.notes, self.outdated = {}, []
        for key, source in self.sources.items():
            old = self.recorded.get(key)
            if entry := self.written(key):
                former = self.moved.get(fingerprint(entry.text)) if self.moved and old is None else None
                if former and (former.source == source or former.kind == "stale"):
                    old = former  # A draft under a new name is still a draft.
                if old is None and self._is_unedited(entry):
                    continue  # Only the table beside a book says that it is a draft, so it is never replaced.
                note = self._judged(key, entry, old)
                if note.kind == "draft" and note.source != source:
                    self.outdated.append(key)
                self.notes[key] = note
            elif old and old[:2] == (source, "left"):
                self.notes[key] = old
        # A key that has left the source may come back.
        self.notes |= {
            key: note for key, note in self.recorded.items() if key not in self.sources and self.written(key)
        }

    @cached_property
    def sources(self) -> dict[str, str]:
        """The fingerprint of each entry's source."""
        texts = ((key, each.source or each.text) for key, each in self.target.source.entries.items())
        return {key: fingerprint(text) for key, text in texts if text}

    def written(self, key: str) -> Entry | None:
        """The entry that translates a key of the source, which for a verse may be a range."""
        entry = self._present.get(key)
        if entry is None and key in self.target.source.entries:
            units = (unit for each in self.target.source.entries[key].segments for unit in each.units or ())
            entry = next(filter(None, map(self._by_unit.get, units)), None)
        return entry if entry and entry.text else None

    def state(self, key: str) -> State:
        """An entry without words, such as an icon's name, needs no person."""
        if key not in self.notes:
            return "drafted" if self.written(key) else "left"
        state = _STATES.get(self.notes[key].kind, "done")
        has_words = any(each.has_words for each in self.target.source.entries[key].segments)
        return "done" if state == "drafted" and not (has_words or self.target.is_catalogue) else state

    def due(self, lesson: str) -> list[str]:
        """The keys to draft. One that was left is tried again once there is another `lesson` to learn."""
        lacking = [key for key in self.target.lacking if key in self.sources]
        return [key for key in lacking if self.notes.get(key, ())[1:] != ("left", lesson)] + self.outdated

    def tidied(self) -> Target:
        """The translation without our outdated drafts, and with its stale entries marked."""
        target = self.target
        if target.present and self.outdated:
            target = target.changed(target.present.without(self.outdated))
        stale = [key for key in self.sources if self.state(key) == "stale" and key in self._present]
        if (
            target.present
            and (text := target.present.marked_stale(target.source, stale)) != target.present.text
        ):
            target = target.changed(text)
        return target

    def pairs(self) -> list[Pair]:
        """What people have written for today's source. A draft is never learned from."""
        unsure = {key for key, note in self.notes.items() if note.kind in ("draft", "stale")}
        if self.target.is_catalogue:
            entries = (
                entry
                for key, entry in self._present.items()
                if key not in unsure
                and (not entry.is_marked or self.notes.get(key, Note("")).kind == "edited")
            )
            pairs = (Pair(*map(clean, pair)) for entry in entries for pair in entry.pairs)
            return [pair for pair in pairs if all(pair)]
        rows: Rows[Cells] = Rows(self.name)
        if present := self.target.present:
            skipped = {each for key in unsure if (entry := self.written(key)) for each in entry.segments}
            pair_by_unit(self.target.source, present, rows, skipped | self._unedited)
        return list(map(Pair._make, rows.items))

    def by_source(self) -> dict[str, str]:
        """People's text for the source of each pair, and a share of it for each segment of that source."""
        from fewpair.corpus.aligned.parallel import cut_like  # A run with nothing to do needs no NumPy.

        found, present = dict(self.pairs()), self.target.present
        for segments, _ in matched_segments(self.target.source, present) if present else ():
            texts = [each.plain for each in segments]
            if texts[1:] and (whole := found.get(" ".join(texts))):
                found |= zip(texts, cut_like(texts, whole), strict=True)
        return found

    def untranslated(self) -> set[str]:
        """The sources of the lacking entries, as pairs would have them."""
        entries = [self.target.source.entries[key] for key in self.target.lacking]
        texts = {verse_text(entry.segments) or entry.source or "" for entry in entries}
        return texts | {segment.plain for entry in entries for segment in entry.segments}

    def predecessors(self, keys: list[str]) -> dict[str, str]:
        """Where the source's text is the key, a changed text is a new key. Its translation carries over."""
        gone = {
            source: text
            for key, entry in (self._present if self.target.is_catalogue else {}).items()
            if key not in self.sources and not entry.is_marked and len(entry.pairs) == 1
            for source, text in entry.pairs
        }
        found = {}
        for key in keys if gone else ():
            source = self.target.source.entries[key].source or ""
            near = process.extractOne(source, list(gone), scorer=fuzz.ratio, score_cutoff=70)
            if near and key not in self._present and key.endswith(source):
                found[key] = gone[near[0]]
        return found

    def noted(self, keys: list[str], merged: Merged, kind: str, lesson: str) -> Notes:
        """The notes once `keys` have been tried. A plural with a person's forms and ours is not ours."""
        notes = dict(self.notes)
        for key in keys:
            entry = merged.parsed.entries.get(key)
            if not (entry and entry.text):
                notes[key] = Note(self.sources[key], "left", lesson)
            else:
                is_mixed = key not in self.outdated and self.written(key)
                notes[key] = Note(self.sources[key], "stale" if is_mixed else kind, fingerprint(entry.text))
        return {key: notes[key] for key in (*self.sources, *notes) if key in notes}

    def _judged(self, key: str, entry: Entry, old: Note | None) -> Note:
        source, text = self.sources[key], fingerprint(entry.text)
        is_approved = self.target.is_catalogue and not entry.is_marked
        done = Note(source, "edited" if entry.is_marked else "")
        if old is None or old.kind == "left":
            made_from = fingerprint(entry.source) if entry.source else source
            return Note(made_from, "stale", text) if made_from != source or entry.is_marked else done
        if old.kind in ("draft", "stale") and old.fingerprint == text and not is_approved:
            is_restored = old[:2] == (source, "stale") and not entry.is_marked
            return done if is_restored else old
        if old.kind != "stale" and (old.source != source or (entry.is_marked and not old.kind)):
            return Note(old.source, "stale", text)
        return done

    def _is_unedited(self, entry: Entry) -> bool:
        return any(segment in self._unedited for segment in entry.segments)

    @cached_property
    def _unedited(self) -> set[Segment]:
        return in_table(self.target.present) if self.target.present else set()

    @cached_property
    def _present(self) -> dict[str, Entry]:
        return self.target.present.entries if self.target.present else {}

    @cached_property
    def _by_unit(self) -> dict[object, Entry]:
        entries = self._present.values()
        return {unit: entry for entry in entries for each in entry.segments for unit in each.units or ()}
