"""Pairs the texts of two files, or two folders, that are translations of each other.

Lines pair by number, app strings by key, scripture by verse, subtitles by cue, and documents by position.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence, Set
from pathlib import Path

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.common.progress import log
from fewpair.corpus import formats, sources
from fewpair.corpus.aligned.drafts import unedited
from fewpair.corpus.folders import book_code, books_in
from fewpair.corpus.formats.fieldwork.paratext import project_of
from fewpair.corpus.rows import ReadOptions, Rows, clean
from fewpair.corpus.segments import Parsed, Segment
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.selection import BLANK_SIDE, Cells, join, with_ranges_merged

NO_PARTNER = "the other file has no such key, verse or cue"


def pair_files(source: PathLike, target: PathLike, read_options: ReadOptions) -> Rows[Cells]:
    encoding, keep_blank = read_options.encoding, read_options.keep_blank
    if not (Path(source).is_dir() and Path(target).is_dir()):
        return _pair(sources.load(source, encoding), sources.load(target, encoding), keep_blank)
    ours, theirs = (_by_identity(Path(folder), read_options) for folder in (source, target))
    if not ours.keys() & theirs.keys():
        raise InputError(f"{source} and {target} have no book, and no file's name, in common.")
    if alone := sorted((ours | theirs)[key].name for key in ours.keys() ^ theirs.keys()):
        log.warning("Skipped %d files that only one folder has, such as %s.", len(alone), alone[0])
    return join(
        f"{source} and {target}", [_pair(ours[key], theirs[key], keep_blank) for key in ours if key in theirs]
    )


def _by_identity(folder: Path, read_options: ReadOptions) -> dict[str, Source]:
    """A book goes by its code, since each project has its own file names. Other files go by their paths."""
    found = {code: sources.load(path, read_options.encoding) for code, path in books_in(folder).items()}
    for path in [] if project_of(folder) else sources.files_in(folder):
        if sources.suffix_of(path) in formats.TRANSLATED_SUFFIXES and not book_code(path):
            source = sources.load(path, read_options.encoding)
            if formats.document_format_of(source) or source.suffix == ".txt":
                found[path.relative_to(folder).as_posix()] = source
    return found


def _pair(source: Source, target: Source, keep_blank: bool) -> Rows[Cells]:
    rows: Rows[Cells] = Rows(f"{source.name} and {target.name}")
    forms = [formats.document_format_of(each) for each in (source, target)]
    if forms[0] and forms[1]:
        ours, theirs = formats.parse(source, forms[0]), formats.parse(target, forms[1])
        rows.understood, languages = {"format": forms[0]}, (_language(ours), _language(theirs))
        if languages[0] != languages[1]:  # A translation often keeps its source's `lang`.
            rows.languages = languages
        if ours.pairs_by_position or theirs.pairs_by_position:
            for (first,), (second,) in matched_segments(ours, theirs):
                rows.add((first.plain, second.plain), ours.line_of(first))
        else:
            # Blank sides are kept for checking, and so are drafts. Nothing learns from them.
            pair_by_unit(ours, theirs, rows, set() if keep_blank else unedited(ours) | unedited(theirs))
    elif any(forms):
        raise InputError(
            f"{rows.name} are in different formats, so their texts cannot be paired. Convert one."
        )
    else:
        _by_line(source, target, rows, keep_blank)
    return rows


def _language(parsed: Parsed) -> str | None:
    """A book's is that of its Paratext project."""
    project = project_of(Path(parsed.source.name).parent)
    declared = project.language if project else parsed.languages[0]
    return None if declared == "und" else declared


def _by_line(source: Source, target: Source, rows: Rows[Cells], keep_blank: bool) -> None:
    for each in source, target:
        if unknown := formats.format_of(each) in formats.CATALOGUES or formats.unknown_structure(
            each, by_name=False
        ):
            advice = (
                "Give it to --pairs" if unknown is True else "Save its text as plain lines in a .txt file"
            )
            raise InputError(f"{each.name} is in a format whose lines cannot be paired. {advice}.")
    left, right = ([clean(line) for line in each.lines] for each in (source, target))
    shared = min(len(left), len(right))
    if any(left[shared:]) or any(right[shared:]):
        raise InputError(
            f"{source.name} has {len(left)} lines and {target.name} has {len(right)}. "
            "Aligned files need the same number: look for a missing line, or a line break inside a text."
        )
    rows.understood = source.described("aligned")
    for line, cells in with_ranges_merged(enumerate(zip(left, right, strict=False), 1), rows):
        if all(cells) or (keep_blank and any(cells)):
            rows.add(cells, line)
        elif any(cells):
            rows.drop(BLANK_SIDE, line)


def matched_segments(ours: Parsed, theirs: Parsed) -> list[tuple[list[Segment], list[Segment]]]:
    """The segments of two files that hold the same text. Those of a heading, or of one file, stand alone."""
    if not (ours.pairs_by_position or theirs.pairs_by_position):
        segments, count = [*ours.segments, *theirs.segments], len(ours.segments)
        return [
            ([segments[at] for at in group if at < count], [segments[at] for at in group if at >= count])
            for group in _groups([*ours.units(theirs), *theirs.units(ours)])
        ]
    left, right = ([each for each in parsed.segments if each.has_words] for parsed in (ours, theirs))
    if len(left) != len(right):
        raise InputError(
            f"{ours.source.name} has {len(left)} paragraphs, headings and cells, and "
            f"{theirs.source.name} has {len(right)}. Documents are paired by position: look for one that is "
            "missing or split. fewpair inspect FILE --rows lists them."
        )
    return [([first], [second]) for first, second in zip(left, right, strict=True)]


def pair_by_unit(ours: Parsed, theirs: Parsed, rows: Rows[Cells], drafts: Set[Segment]) -> None:
    """Add the pairs to `rows`, but for those that hold one of the `drafts`."""
    for left, right in matched_segments(ours, theirs):
        first, cells = [*left, *right][0], (_joined(left), _joined(right))
        line = (ours if left else theirs).line_of(first)
        key = [*right, *left][0].key
        if first.units is not None and not first.units:
            rows.drop("it is a heading or a note, and no verse", key)
        elif not (left and right):
            rows.drop(NO_PARTNER, f"{key}, which {(theirs if left else ours).source.name} lacks")
        elif not all(cells):
            rows.drop(BLANK_SIDE, key)
        elif not drafts.isdisjoint([*left, *right]):
            rows.drop("it is a draft that nobody has edited", key)
        elif first.units is None and cells[0] == cells[1] and " " in cells[0]:
            rows.drop("the entry is not translated", key)
        else:
            rows.add(cells, line, key)


def _groups(units: list[Sequence[Hashable]]) -> Iterable[list[int]]:
    """The segments that shared units connect, as verses 3-4 connect the other file's 3 and 4."""
    leaders = list(range(len(units)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first_with: dict[Hashable, int] = {}
    for index, its in enumerate(units):
        for unit in its:
            leaders[leader(index)] = leader(first_with.setdefault(unit, index))
    groups = defaultdict(list)
    for index in range(len(units)):
        groups[leader(index)].append(index)
    return groups.values()


def _joined(segments: list[Segment]) -> str:
    return " ".join(filter(None, (segment.plain for segment in segments)))
