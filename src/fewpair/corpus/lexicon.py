"""Reads a word list, whose entries may have several forms and several senses, as one pair for each."""

from collections import Counter
from dataclasses import replace
from itertools import product
from typing import Any

import regex

from fewpair.common.errors import InputError
from fewpair.common.types import Pair
from fewpair.corpus.reader import Data, read_references
from fewpair.corpus.rows import ReadOptions, Rows

MAX_WORDS = 6  # A longer sense is a definition or an example.
MIN_LABEL_SHARE, MIN_LABEL_USES = 0.02, 10
_NOTE = regex.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|（[^（）]*）")
_SEPARATOR = regex.compile(r"[;；؛、|/\n]|(?<!\S)\d{1,2}[.)](?!\S)")
_COMMA = regex.compile(r"[,，،](?!\d)")
_LABEL = regex.compile(
    r"[\d.,e-]*\d|(?:n|v|vt|vi|adj|adv|prep|pron|conj|interj|num|det)\.?|noun|verb|adjective|adverb"
)


def read_lexicon(data: Data, read_options: ReadOptions | None = None) -> Rows[Pair]:
    """From a table, LIFT or Toolbox. In a table, senses may share a cell, or have a cell or a row each."""
    rows = read_references(data, read_options)
    uses = Counter(cell for _, cells in rows.items if len(cells) > 1 for cell in cells)
    least = max(MIN_LABEL_USES, MIN_LABEL_SHARE * len(rows.items))
    labels = {cell for cell, count in uses.items() if count >= least or _LABEL.fullmatch(cell.lower())}
    entries: dict[Pair, int] = {}
    lexicon: Rows[Any] = replace(rows, dropped=rows.dropped.copy())
    for index, (headword, cells) in enumerate(rows.items):
        # A part of speech or a frequency may stand beside the senses.
        senses = [cell for cell in cells if cell not in labels] or cells[-1:]
        found = [
            Pair(*pair) for cell in senses for pair in product(_parts(headword, cell), _parts(cell, headword))
        ]
        if not found:
            lexicon.drop(f"no sense has from 1 to {MAX_WORDS} words", rows.lines[index])
        for pair in found:
            entries.setdefault(pair, index)
    if not entries:
        raise InputError(f"{rows.name} holds sentences, not words and phrases. Give it as --pairs.")
    lexicon.items, lexicon.lines = list(entries), [rows.lines[index] for index in entries.values()]
    lexicon.origins = [rows.origins[index] for index in entries.values() if rows.origins]
    return lexicon


def _parts(cell: str, opposite: str) -> list[str]:
    """Without notes in brackets. Where both sides have a comma, it belongs to a phrase."""
    parts = _SEPARATOR.split(_NOTE.sub(" ", cell))
    if not _COMMA.search(_NOTE.sub("", opposite)) and _is_list(parts):
        parts = [each for part in parts for each in _COMMA.split(part)]
    return [" ".join(words) for words in map(str.split, parts) if 0 < len(words) <= MAX_WORDS]


def _is_list(parts: list[str]) -> bool:
    """The commas of a definition part no senses."""
    return all(len(each.split()) <= MAX_WORDS for part in parts for each in _COMMA.split(part))
