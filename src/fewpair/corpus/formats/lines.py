"""A verse to a line, as eBible keeps scripture. The number of a line is its key."""

from collections.abc import Collection

from fewpair.common.errors import InputError
from fewpair.corpus.formats.entries import Entry, Keyed
from fewpair.corpus.rows import clean
from fewpair.corpus.segments import Edit, Parsed, Segment
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.selection import RANGE


class _Lines(Keyed):
    def lacking(self, source: Keyed) -> list[str]:
        wanted = [key for key, entry in source.entries.items() if entry.text]
        written = [key for key, entry in self.entries.items() if entry.text]
        if not (self.entries.keys() >= {*wanted} and source.entries.keys() >= {*written}):
            raise InputError(
                f"{self.source.name} has {len(self.entries):,} lines, and {source.source.name} has "
                f"{len(source.entries):,}. To fill its empty lines, both need the same number."
            )
        # One draft stands for all verses of a range, so none of them may have a text.
        lacking: list[list[str]] = []
        for key in wanted:
            if lacking and source.entries[key].text == RANGE:
                lacking[-1].append(key)
            else:
                lacking.append([key])
        return [key for keys in lacking if not any(self.entries[key].text for key in keys) for key in keys]

    def without(self, keys: Collection[str]) -> str:
        return self.edited(Edit(self.entries[key].start, self.entries[key].end, "") for key in keys)


def parse(source: Source) -> Parsed:
    parsed, entries = _Lines(source, []), []
    text = parsed.text
    starts = [start for start in source.line_starts if start < len(text)]
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(text)], strict=False), 1):
        line = text[start:stop].rstrip("\r\n")
        entry = Entry(f"line {number}", start, start, start + len(line), clean(line))
        if entry.text:
            words = "" if entry.text == RANGE else entry.text
            entry.segments = [Segment.of(f"line {number}", start, entry.end, words, _on_one_line)]
            entry.segments[0].units = [number] if words else [number - 1, number]
        entries.append(entry)
    parsed.hold(entries)
    return parsed


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines())
