"""Which verses of two books are the same, where the books number them differently.

Known schemes are mapped onto the numbering of the original languages. A chapter whose length differs
even then is paired only if its verses are long and short in the same places.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from math import log
from pathlib import Path
from statistics import StatisticsError, correlation
from typing import Any, NamedTuple

from usfmtc.versification import Versification, cached_versification

from fewpair.common.errors import InputError
from fewpair.corpus.formats.fieldwork.paratext import Project

MIN_VERSES, MIN_CORRELATION = 5, 0.5


class Verse(NamedTuple):
    book: str
    chapter: int
    number: int
    """0 is the title of a psalm."""


class Numbering(NamedTuple):
    lengths: Mapping[Verse, int]
    """How many characters each verse has."""
    project: Project | None


def common_numbers(left: Numbering, right: Numbering) -> list[dict[Verse, list[Verse]]]:
    """For each book, what each of its verses is called in a numbering that both share, if anything."""
    sides = left, right
    numbers = [{verse: [verse] for verse in side.lengths} for side in sides]
    if _differing(*_chapters(sides, numbers)) or (left.project and right.project):
        mappings = [_to_original(side) for side in sides]
        if mappings[0] != mappings[1]:
            numbers = [
                {verse: to.get(verse, [verse]) for verse in each}
                for each, to in zip(numbers, mappings, strict=True)
            ]
    chapters = _chapters(sides, numbers)
    differing, shared = _differing(*chapters), chapters[0].keys() & chapters[1].keys()
    # Where whole chapters have moved, as in the Greek Psalms, some have the same length by chance.
    for place in shared if len(differing) > len(shared) / 2 else differing:
        short, long = sorted((0, 1), key=lambda side: max(chapters[side][place]))
        shift = _shift(chapters[short][place], chapters[long][place])
        for verse, names in numbers[short].items() if shift != 0 else ():
            if names and names[0][:2] == place:
                numbers[short][verse] = [] if shift is None else _shifted(names, shift)
        for verse, names in numbers[long].items() if shift is None else ():
            numbers[long][verse] = [] if names and names[0][:2] == place else names
    return numbers


Chapters = dict[tuple[str, int], dict[int, int]]


def _chapters(sides: tuple[Numbering, Numbering], numbers: list[dict[Verse, list[Verse]]]) -> list[Chapters]:
    found: list[Chapters] = [defaultdict(dict), defaultdict(dict)]
    for chapters, side, names in zip(found, sides, numbers, strict=True):
        for verse, length in side.lengths.items():
            for name in names[verse]:
                chapters[name[:2]][name.number] = length // len(names[verse])
    return found


def _differing(left: Chapters, right: Chapters) -> set[tuple[str, int]]:
    return {place for place in left.keys() & right.keys() if max(left[place]) != max(right[place])}


def _shift(short: dict[int, int], long: dict[int, int]) -> int | None:
    """What to add to the numbers of the shorter chapter. One that is only begun needs nothing."""
    gap = max(long) - max(short)
    as_it_is, shifted = _fit(short, long, 0), _fit(short, long, gap)
    if (
        0 in short
        and 0 not in long
        and gap in (1, 2)
        and (as_it_is or 0) < max(shifted or 0, MIN_CORRELATION)
    ):
        return gap  # The other counts the title.
    return 0 if as_it_is is None or as_it_is >= MIN_CORRELATION else None


def _shifted(names: list[Verse], shift: int) -> list[Verse]:
    numbers = range(1, shift + 1) if names[0].number == 0 else [name.number + shift for name in names]
    return [names[0]._replace(number=number) for number in numbers]


def _fit(short: dict[int, int], long: dict[int, int], shift: int) -> float | None:
    """The correlation of the verses' lengths, if there are enough to tell."""
    pairs = [
        (log(size), log(long[at + shift])) for at, size in short.items() if size and long.get(at + shift)
    ]
    try:
        return correlation(*zip(*pairs, strict=True)) if len(pairs) >= MIN_VERSES else None
    except StatisticsError:
        return None


def _to_original(side: Numbering) -> dict[Verse, list[Verse]]:
    """By the project's settings, or else by the scheme whose chapters end where more of the book's do."""
    last = {verse[:2]: verse.number for verse in sorted(side.lengths)}

    def agreement(name: str) -> int:
        sums = cached_versification(name).vnums
        return sum(
            0 < chapter < len(sums.get(book, ())) and sums[book][chapter] - sums[book][chapter - 1] == number
            for (book, chapter), number in last.items()
        )

    name = side.project.versification if side.project else max(("eng", "org"), key=agreement)
    mapping = _mapping(cached_versification(name)) if name == "eng" else {}
    if side.project and (path := side.project.folder / "custom.vrs").is_file():
        return mapping | _mapping(_custom(path))
    return mapping


def _custom(path: Path) -> Any:
    try:
        return Versification(str(path))
    except (ValueError, IndexError, SyntaxError) as error:
        raise InputError(f"{path} is not a versification that can be read ({error}). Mend it.") from None


@cache
def _mapping(scheme: Any) -> dict[Verse, list[Verse]]:
    mapping = {}
    for name, target in scheme.toorg.items():
        if found := re.fullmatch(r"(\w+) (?:(\d+):)?(\d+)", name):  # A book of one chapter names none.
            first, verse = target.first, Verse(found[1], int(found[2] or 1), int(found[3]))
            numbers = range(first.verse, target.last.verse + 1)
            mapping[verse] = [Verse(first.book, first.chapter or 1, each) for each in numbers]
    return mapping
