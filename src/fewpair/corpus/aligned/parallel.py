"""Pairs the main source with the same text in other languages or versions, which may lack some of it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import regex

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import formats, sources
from fewpair.corpus.aligned.drafts import unedited
from fewpair.corpus.aligned.pairing import matched_segments, pair_files
from fewpair.corpus.documents import Document, Segmented
from fewpair.corpus.folders import book_code, books_in
from fewpair.corpus.reader import read_pairs
from fewpair.corpus.rows import ReadOptions, Rows, clean
from fewpair.corpus.tables.selection import RANGE

Parallel = Mapping[str, PathLike | Iterable[str | None]]
"""Each parallel text by its name: a file, a folder, or one text in memory for each of the main source."""

MAX_SHARE_SHIFTED = 0.15
# Of the logarithms of the lines' lengths.
MIN_CORRELATION, MIN_LINES, MAX_GAIN_BY_SHIFTING, MARGIN = 0.15, 100, 4.0, 0.05


def beside_rows(rows: Rows[Any], data: Any, options: ReadOptions, main: PathLike | None = None) -> list[str]:
    """The parallel text of each row's source, or "". `main` holds the sources, if they are apart."""
    texts = [row[0] for row in rows.items]
    if main is not None and isinstance(data, str | os.PathLike) and not _holds_lines(data, options):
        found = pair_files(main, data, options)
        by_place = {
            (line, ours): theirs for line, (ours, theirs) in zip(found.lines, found.items, strict=True)
        }
        beside = [by_place.get(each, "") for each in zip(rows.lines, texts, strict=True)]
        return _refused_if_none(beside, data, rows.name, rows.keys)
    if main is None and not rows.dropped and rows.understood.get("header", "none") != "none":
        return beside_texts(texts, range(1, len(texts) + 1), rows.name, data, options)
    has_header = rows.understood.get("header", "none") != "none"
    lines = [line - has_header for line in rows.lines]
    return beside_texts(texts, lines, rows.name, data, options, rows.dropped.total())


def beside_document(
    document: Document, parallel: Parallel, options: ReadOptions, folder: Path | None = None
) -> dict[str, dict[str, str]]:
    """For each parallel text, its texts by the document's keys. The document may be one of a `folder`."""
    found = {}
    for name, data in parallel.items():
        if isinstance(data, str | os.PathLike) and Path(data).is_dir():
            path = Path(document.name)
            same_name = Path(data, path.relative_to(folder) if folder else path.name)
            data = books_in(Path(data)).get((path.is_file() and book_code(path)) or "", same_name)
            if folder and not data.exists():
                continue
        if isinstance(document, Segmented) and isinstance(data, str | os.PathLike):
            texts = _beside_segments(document, data, options)
        else:
            texts = beside_texts(
                document.texts, range(1, len(document.texts) + 1), document.name, data, options
            )
        found[name] = dict(zip(document.keys, texts, strict=True))
    return found


def cut_like(pieces: Sequence[str], text: str) -> list[str]:
    """A text in as many pieces as its translation has: of like lengths, and where it can at like marks."""
    gaps = [gap.start() for gap in regex.finditer(r"\s+|(?<=[。！？，；])", text)]
    cuts, total = [0], sum(map(len, pieces)) or 1
    for piece, end in zip(pieces[:-1], accumulate(map(len, pieces)), strict=False):
        costs = {
            at: abs(at / len(text) - end / total)
            - 0.1 * (_mark(text[:at]) != "")
            - 0.1 * (_mark(text[:at]) == _mark(piece) != "")
            for at in gaps
            if at > cuts[-1]
        }
        cuts.append(min(costs, key=costs.__getitem__, default=len(text)))
    return [text[start:end].strip() for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _mark(text: str) -> str:
    return found[1] if (found := regex.search(r"(\p{Po})\p{P}?$", text[-2:])) else ""


def _holds_lines(path: PathLike, options: ReadOptions) -> bool:
    if Path(path).is_dir():
        return False
    source = sources.load(path, options.encoding)
    return not formats.document_format_of(source) and formats.format_of(source) not in formats.CATALOGUES


def _beside_segments(document: Segmented, path: PathLike, options: ReadOptions) -> list[str]:
    source = sources.load(path, options.encoding)
    if document.format in formats.CATALOGUES:
        by_source = dict(read_pairs(path, ReadOptions(options.encoding)).items)
        return [by_source.get(each.plain, "") for each in document.segments]
    if not (form := formats.document_format_of(source)):
        raise InputError(
            f"{document.name} and {path} are in different formats, so their texts cannot be paired."
        )
    other, beside = formats.parse(source, form), dict[int, str]()
    drafts = unedited(other)
    for ours, theirs in matched_segments(document.parsed, other):
        if ours and drafts.isdisjoint(
            theirs
        ):  # Lines of poetry, or joined verses, share out the other's text.
            pieces = cut_like([each.plain for each in ours], " ".join(each.plain for each in theirs))
            beside |= dict(zip(map(id, ours), pieces, strict=True))
    _refused_if_none(list(beside.values()), path, document.name, document.keys)
    return [beside.get(id(each), "") for each in document.segments]


def beside_texts(
    texts: Sequence[str], lines: Sequence[int], name: str, data: Any, options: ReadOptions, dropped: int = 0
) -> list[str]:
    """By line. A catalogue is looked up by its sources. The main file may end in some `dropped` lines."""
    is_file = isinstance(data, str | os.PathLike)
    if is_file and not _holds_lines(data, options):
        by_source = dict(read_pairs(data, ReadOptions(options.encoding)).items)
        return _refused_if_none([by_source.get(text, "") for text in texts], data, name, ())
    given = sources.load(data, options.encoding).lines if is_file else list(data)
    others = [clean(text) if isinstance(text, str) and text.strip() != RANGE else "" for text in given]
    other, last = data if is_file else "The parallel text", max(lines, default=0)
    beside = [others[line - 1] if line <= len(others) else "" for line in lines]
    is_miscounted = len(others) < last or any(others[last + dropped :])
    shifted = _first_shifted(texts, beside) if is_file or is_miscounted else None
    while shifted and not is_miscounted and len(shifted) < MAX_SHARE_SHIFTED * len(texts):
        # Versions number a few chapters differently, and then come back into step.
        first, past = lines[shifted[0]], lines[shifted[-1]]
        log.warning(
            f"{other} is out of step with {name} in about lines {first:,} to {past:,}, which are left out."
        )
        beside = ["" if at in shifted else text for at, text in enumerate(beside)]
        shifted = _first_shifted(texts, beside)
    place = f" from about line {lines[shifted[0]]:,}" if shifted else ""
    if is_miscounted:
        raise InputError(
            f"{other} has {len(others):,} lines and {name} has {last:,}, so they do not match{place}. "
            "Leave a line empty where a parallel text lacks it."
        )
    if place:
        raise InputError(f"{other} does not match {name}{place}. Look there for a missing or an extra line.")
    return beside


def _first_shifted(ours: Sequence[str], theirs: Sequence[str]) -> range | None:
    """A run of lines whose lengths fit their neighbours' better than their partners'."""
    both = np.flatnonzero([bool(one and other) for one, other in zip(ours, theirs, strict=True)])
    if not len(both):
        return None
    left, right = (np.log([len(side[at]) + 5 for at in both.tolist()]) for side in (ours, theirs))
    left, right = left - left.mean(), right - right.mean()
    for shift in 1, -1, 2, -2, 3, -3:
        gains = np.cumsum(
            np.abs(left - right).clip(0, 1) - np.abs(left - np.roll(right, shift)).clip(0, 1) - MARGIN
        )
        runs = gains - np.minimum.accumulate(gains).clip(max=0)
        if runs.max() > MAX_GAIN_BY_SHIFTING:
            return range(both[gains[: runs.argmax() + 1].argmin()], both[runs.argmax()] + 1)
    can_tell = len(both) >= MIN_LINES and min(left.std(), right.std()) > 0.25
    return range(len(ours)) if can_tell and np.corrcoef(left, right)[0, 1] < MIN_CORRELATION else None


def _refused_if_none(texts: list[str], path: PathLike, name: str, keys: Sequence[str]) -> list[str]:
    if not any(texts):
        such = f", such as {keys[0]}" if keys else ""
        raise InputError(f"{path} has none of the texts of {name}{such}. Check that it is the same work.")
    return texts
