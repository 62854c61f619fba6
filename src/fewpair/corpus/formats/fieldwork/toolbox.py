"""Toolbox's files of backslash markers: interlinear text, and dictionaries in the MDF layout."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

# The usual markers of each tier, the likeliest first.
TIERS = {
    "source": ("tx", "t", "txt", "text", "wd", "w"),
    "target": ("ge", "g", "gl", "gls", "gloss", "gn"),
    "morphemes": ("mb", "m", "mr", "morph"),
    "free": ("ft", "l", "f", "fte", "tr", "fe"),
}
_FIELD = re.compile(r"\\(\S+)[ \t]?(.*)")
_AFFIX_GAP = re.compile(r"\s*([-=~])[-=~\s]*")
SPACE_IN_GLOSS = re.compile(r"_|(?<=[a-z])\.(?=[a-z])")


class Field(NamedTuple):
    marker: str
    text: str
    line: int


def fields_of(source: Source) -> list[Field]:
    """A line without a marker goes on from the one before."""
    fields: list[Field] = []
    for number, line in enumerate(source.lines, 1):
        if found := _FIELD.match(line):
            fields.append(Field(found[1], found[2].rstrip(), number))
        elif line.strip() and fields:
            fields[-1] = fields[-1]._replace(text=f"{fields[-1].text} {line.strip()}")
    return fields


def read(source: Source) -> list[Grid]:
    fields = fields_of(source)
    if any(each.marker == "lx" for each in fields):
        return [_dictionary(source, fields)]
    return [_interlinear(source, fields)]


def _dictionary(source: Source, fields: list[Field]) -> Grid:
    """A row for each entry or subentry. Its glosses stand for it, or else its reversals or definitions."""
    entries: list[list[Field]] = []
    for each in fields:
        if each.marker in ("lx", "se"):
            entries.append([])
        if entries:
            entries[-1].append(each)
    names = ["source", "target", "national", "regional"]
    grid = Grid(source.name, [], [], source.described("Toolbox dictionary"), names)
    for entry in entries:
        forms = _first_of(entry, "lx", "se") + _first_of(entry, "lc") + _first_of(entry, "va")
        senses = [_first_of(entry, *(kind + language for kind in "grd")) for language in "enr"]
        senses[0] = senses[0] or _first_of(entry, "gl", "g")
        cells = [forms, *([SPACE_IN_GLOSS.sub(" ", text) for text in each] for each in senses)]
        grid.add(["; ".join(cell) for cell in cells], entry[0].line)
    if not any(row[1] for row in grid.rows):  # There is no English.
        grid.rows = [[row[0], row[2] or row[3], *row[2:]] for row in grid.rows]
    return grid


def _first_of(entry: list[Field], *markers: str) -> list[str]:
    """The texts of the first of the markers that the entry has. A star stands for no text."""
    found = (
        [each.text for each in entry if each.marker == name and each.text.strip("* ")] for name in markers
    )
    return next(filter(None, found), [])


def _interlinear(source: Source, fields: list[Field]) -> Grid:
    """A row for each sentence, with one gloss for each word."""
    present = {each.marker for each in fields}
    markers = {tier: next((name for name in names if name in present), None) for tier, names in TIERS.items()}
    if not (markers["source"] and (markers["target"] or markers["free"])):
        raise InputError(
            f"{source.name} has backslash markers, but no interlinear text. Mark the text with \\tx or \\t "
            "and its glosses with \\ge or \\g."
        )
    tiers = {marker: tier for tier, marker in markers.items() if marker}
    grid = Grid(source.name, [], [], source.described("Toolbox interlinear text"), list(TIERS))
    for line, bundles in _sentences(fields, tiers):
        for bundle in bundles:
            for tier in "target", "morphemes":
                bundle[tier] = _by_word(bundle["source"], bundle.get(tier, ""))
        row = [" ".join(word for each in bundles for word in each.get(tier, "").split()) for tier in TIERS]
        if not markers["target"]:
            row[1] = row[3]
        grid.add(row, line)
    return grid


def _sentences(fields: list[Field], tiers: dict[str, str]) -> Iterator[tuple[int, list[dict[str, str]]]]:
    """Toolbox wraps a long sentence into several bundles of tiers. A reference or a translation ends it."""
    is_referenced = any(each.marker == "ref" for each in fields)
    bundles: list[dict[str, str]] = []
    start, is_open = 0, False
    for marker, text, line in fields:
        tier = tiers.get(marker)
        if tier == "source":
            if bundles and not is_open:
                yield start, bundles
                bundles = []
            start = start if bundles else line
            bundles.append({})
            is_open = is_referenced or "free" in tiers.values()
        if tier and bundles:
            bundles[-1][tier] = f"{bundles[-1][tier]} {text}" if tier in bundles[-1] else text
        if marker == "ref" or tier == "free":
            is_open = False
    if bundles:
        yield start, bundles


def _by_word(text: str, glosses: str) -> str:
    """Joins the glosses of each word's morphemes: by their hyphens, or else by the columns they stand in."""
    words = text.split()
    joined = _AFFIX_GAP.sub(r"\1", glosses)
    if len(joined.split()) in (0, len(words)):
        return joined
    if len(glosses.split()) == len(words) and glosses.split().count("-") == words.count("-") > 0:
        return glosses  # A dash is a word of its own.
    for encoding in "utf-8", "utf-32-le":  # Toolbox lines its columns up by bytes, and editors by letters.
        columns, places = (
            [len(line[: each.start()].encode(encoding)) for each in re.finditer(r"\S+", line)]
            for line in (text, glosses)
        )
        lettered = {at for at, word in zip(columns, words, strict=True) if any(map(str.isalpha, word))}
        if places[0] in columns and lettered <= set(places):
            under: list[list[str]] = [[] for _ in words]
            for place, gloss in zip(places, glosses.split(), strict=True):
                under[bisect_right(columns, place) - 1].append(gloss)
            joined_words = (_AFFIX_GAP.sub(r"\1", " ".join(each)).replace(" ", "-") for each in under)
            return " ".join(gloss or word for gloss, word in zip(joined_words, words, strict=True))
    return joined
