"""Term bases in TBX, of either version, with a column for each language."""

import re
from collections.abc import Iterator
from typing import Any

from fewpair.corpus.formats import xml
from fewpair.corpus.formats.tmx import grid_of_units, language_attribute
from fewpair.corpus.languages import similarity
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

_NOT_TO_USE = re.compile(
    r"deprecated|superseded|not ?recommended|obsolete|forbidden|rejected|do not use", re.I
)
_STATUSES = ("{*}termNote", "{*}administrativeStatus", "{*}normativeAuthorization", "{*}descrip")


def read(source: Source) -> list[Grid]:
    """Each synonym in the source language gets the preferred term of the others."""
    root = xml.parse(source, "tbx", "martif")
    units, lines = [], []
    for entry in root.iter("{*}termEntry", "{*}conceptEntry"):
        terms = [
            (language_attribute(section), term)
            for section in entry.iter("{*}langSet", "{*}langSec")
            for term in _terms(section)
        ]
        synonyms = [each for each in terms if similarity(each[0], source.languages[0] or terms[0][0])]
        for synonym in synonyms or terms[:1]:
            units.append([synonym, *terms])
            lines.append(entry.sourceline)
    return [grid_of_units(source, "TBX", units, lines, None)]


def _terms(section: Any) -> Iterator[str]:
    """The terms of one language that may be used, the preferred ones first."""
    statuses = {}
    for term in section.iter("{*}term"):
        # A status stands beside the term, or else for all terms of the language or the entry.
        notes = [
            *term.getparent().iter(*_STATUSES),
            *(each for up in (section, section.getparent()) for each in up.iterchildren(*_STATUSES)),
        ]
        statuses[xml.text_of(term)] = [
            xml.text_of(note).strip()
            for note in notes
            if note.get("type", "").lower() not in ("definition", "context")
        ]
    for term in sorted(
        statuses, key=lambda term: not any("preferred" in each.lower() for each in statuses[term])
    ):
        if not any(map(_NOT_TO_USE.match, statuses[term])):
            yield term
