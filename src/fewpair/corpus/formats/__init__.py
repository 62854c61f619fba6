"""Tells the formats apart, and reads each into grids of cells. Their libraries are imported on first use."""

import re
from importlib import import_module
from typing import Literal

from fewpair.common.errors import InputError
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

Format = Literal["delimited", "records", "workbook", "po", "mo", "tmx", "xliff", "fasttext"]

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "delimited"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "records"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".mo", ".gmo"], "mo"),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"], "xliff"),
    ".tmx": "tmx",
}
_BINARY = re.compile(
    rb"(?P<workbook>PK\x03\x04)|(?P<mo>\xde\x12\x04\x95|\x95\x04\x12\xde)"
    rb"|(?P<other>\xd0\xcf\x11\xe0|%PDF-\d|PAR1\x15|\x89PNG|\xff\xd8\xff"
    rb"|\{\\rtf|SQLite format 3\0|\x28\xb5\x2f\xfd)"
)
_CATALOGUE = re.compile(
    r"\s*+(?:<[?!][^>]*+>\s*+)*+<(?:\w+:)?(?:(?P<tmx>tmx)|(?P<xliff>xliff))\s"
    r'|(?:\s*+#[^\r\n]*+)*+\s*+(?P<po>msgid|msgctxt) +"'
)
_RECORDS = re.compile(r'\s*+(?:\[\s*+)?\{\s*"[^"\n]*"\s*:|\s*+(?:\[\s*+)?\[\s*"[^"\n]*"\s*,\s*"')
_FASTTEXT = re.compile(r"\s*+(?:[^\t\r\n]*[ \t])?__label__\S")


def format_of(source: Source) -> Format | None:
    """By content where that is unmistakable, else by suffix. None is plain text, perhaps with columns."""
    if binary := _BINARY.match(source.content):
        if binary["other"]:
            raise InputError(
                f"{source.name} is in a format that cannot be read. Save it as xlsx, CSV or text."
            )
        return "workbook" if binary["workbook"] else "mo"
    by_suffix = SUFFIXES.get(source.suffix)
    if by_suffix in ("workbook", "mo"):
        raise InputError(f"{source.name} is empty, damaged or not a {source.suffix} file. Save it again.")
    if catalogue := _CATALOGUE.match(source.decoded.text):
        return "tmx" if catalogue["tmx"] else "xliff" if catalogue["xliff"] else "po"
    return by_suffix


def is_foreign(head: bytes) -> bool:
    """Whether a file starts as a binary format does."""
    return bool(_BINARY.match(head))


def is_plain(source: Source) -> bool:
    return format_of(source) is None


def table_format_of(source: Source) -> Format:
    """The format of a file that is expected to have columns."""
    found = format_of(source)
    if found in (None, "delimited") and _FASTTEXT.match(source.decoded.text[:10_000]):
        return "fasttext"
    return found or ("records" if _RECORDS.match(source.decoded.text) else "delimited")


def read_grids(source: Source, ragged: bool = False) -> list[Grid]:
    """One grid, or one for each sheet. If `ragged`, rows of tab-separated text may differ in length."""
    grids: list[Grid] = import_module(f"{__name__}.{table_format_of(source)}").read(source)
    for grid in grids:
        if ragged and grid.separator in ("\t", "|||") and len(set(map(len, grid.rows)) - {1}) > 1:
            grid.separator = None
    return grids
