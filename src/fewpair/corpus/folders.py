"""Reads the files of a folder as one."""

import re
from collections.abc import Callable, Container
from pathlib import Path

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import formats, sources
from fewpair.corpus.formats.fieldwork.paratext import project_of
from fewpair.corpus.languages import similarity
from fewpair.corpus.rows import Languages, OtherLanguageError, ReadOptions, Rows, clean
from fewpair.corpus.tables.selection import Cells, join

DATA_SUFFIXES = {*formats.SUFFIXES, ".txt"}


def read_folder(
    folder: Path,
    read_options: ReadOptions,
    read_file: Callable[[Path, ReadOptions], Rows[Cells]],
    with_documents: bool,
) -> Rows[Cells]:
    """`with_documents`, files such as Markdown or USFM count where the folder holds no others."""
    project = project_of(folder) if with_documents else None
    files = list(books_in(folder).values()) if project else sources.files_in(folder)
    chosen = [path for path in files if project or sources.suffix_of(path) in DATA_SUFFIXES or _is_qt(path)]
    if with_documents and not chosen:
        chosen = [path for path in files if sources.suffix_of(path) in formats.DOCUMENT_SUFFIXES]
    if not chosen:
        raise InputError(f"{folder} holds no data file, such as .tsv, .csv, .txt or .po. Name the files.")
    if others := sorted(set(files) - set(chosen)):
        log.warning("%s: skipped %d files of unknown kinds, such as %s.", folder, len(others), others[0].name)
    parts, refusals = [], []
    direction = read_options
    for path in chosen:
        try:
            parts.append(read_file(path, direction))
        except OtherLanguageError as error:
            if not any(read_options.languages):
                raise _mixed(folder, [read_file(each, read_options) for each in chosen]) from None
            refusals.append(error)
            continue
        source, target = parts[-1].languages
        if source != target and (all(parts[-1].languages) or not any(read_options.languages)):
            # The first file that names its languages sets the direction for the others.
            direction = direction.or_in(parts[-1].languages)
    if not parts:
        raise refusals[0]
    parts = _in_languages(parts, read_options.languages)
    for side in 0, 1:
        named = {language for part in parts if (language := part.languages[side])}
        if not all(similarity(first, second) for first in named for second in named):
            raise _mixed(folder, parts)
    if len(parts) < len(chosen):
        log.info("%s: skipped %d files in other languages.", folder, len(chosen) - len(parts))
    rows = join(str(folder), parts)
    rows.understood["files"] = str(len(parts))
    return rows


def _in_languages(parts: list[Rows[Cells]], wanted: Languages) -> list[Rows[Cells]]:
    """The files that fit best, as `pt_BR` does before `pt_PT`, and those that name no language."""

    def fit(part: Rows[Cells]) -> int:
        """An unnamed side is most likely English. Only a tag with a region asks for just that."""
        return max(
            min(similarity(want, has or "en"), 1 if (want or "").isalpha() else 2)
            for want, has in zip(wanted, part.languages, strict=True)
        )

    best = max(map(fit, parts))
    return [part for part in parts if fit(part) == best or not any(part.languages)]


def _mixed(folder: Path, parts: list[Rows[Cells]]) -> InputError:
    languages = sorted({language for part in parts for language in part.languages if language})
    return InputError(
        f"{folder} holds several languages: {', '.join(languages)}. "
        "Choose with --source-lang and --target-lang."
    )


def _is_qt(path: Path) -> bool:
    return path.suffix == ".ts" and b"<TS" in sources.head(path, 1000)


def books_in(folder: Path, but_for: Container[Path] = ()) -> dict[str, Path]:
    """The books of scripture by their codes, since each project has its own file names."""
    if (project := project_of(folder)) and project.books:
        return project.books
    paths = sources.files_in(folder) if folder.is_dir() else []
    return {code: path for path in paths if path not in but_for and (code := book_code(path))}


def book_code(path: Path) -> str | None:
    if formats.DOCUMENT_SUFFIXES.get(sources.suffix_of(path)) != "usfm" and path.suffix.lower() != ".txt":
        return None
    found = re.match(rb"[^\w\\]*\\id\s+(\w{3})\b", sources.head(path, 1000).replace(b"\0", b""))
    return found[1].decode().upper() if found else None


def counterparts(folder: Path, translated: Path) -> dict[Path, Path]:
    """Each file of `folder` that can be translated, and where the other folder has it or would have it."""
    codes = {path: code for code, path in books_in(folder).items()} if project_of(folder) else {}
    codes = codes or {path: book_code(path) or "" for path in _files_to_translate(folder, but_for=translated)}
    books, project, places = books_in(translated, codes), project_of(translated), {}
    for path, code in codes.items():
        place = translated / path.relative_to(folder)
        if code in books:
            place = books[code]
        elif code and project:
            place = project.path_of(code)
        places[path] = place.with_suffix(".po") if place.suffix == ".pot" else place
    return places


def _files_to_translate(folder: Path, but_for: Path) -> list[Path]:
    """Where there are books, only those: they are kept beside settings and word lists."""
    files = sources.files_in(folder)
    if not folder.resolve().is_relative_to(but_for.resolve()):  # The output may lie inside the input.
        files = [path for path in files if not path.resolve().is_relative_to(but_for.resolve())]
    books = [path for path in files if formats.DOCUMENT_SUFFIXES.get(sources.suffix_of(path)) == "usfm"]
    chosen = books or [path for path in files if _can_be_filled(path)]
    if not chosen:
        raise InputError(f"{folder} is a folder, and holds no file that can be translated.")
    if others := sorted(set(files) - set(chosen)):
        log.warning("%s: skipped %d files of other kinds, such as %s.", folder, len(others), others[0].name)
    return chosen


def _can_be_filled(path: Path) -> bool:
    suffix = sources.suffix_of(path)
    if suffix == ".xml":
        return b"<resources" in sources.head(path, 10_000)
    return _is_qt(path) if suffix == ".ts" else suffix in formats.TRANSLATED_SUFFIXES


def class_folders(folder: Path, read_options: ReadOptions) -> Rows[Cells] | None:
    """Labelled texts, if `folder` holds only folders of text files, and those hold no columns."""
    files = sources.files_in(folder) if folder.is_dir() else []
    if len({path.parent for path in files}) < 2 or not all(
        path.parent.parent == folder and sources.suffix_of(path) not in formats.SUFFIXES for path in files
    ):
        return None
    loaded = [sources.load(path, read_options.encoding) for path in files]
    if all(source.lines and all("\t" in line or "|||" in line for line in source.lines) for source in loaded):
        return None
    rows: Rows[Cells] = Rows(str(folder), understood={"format": "a folder for each class"})
    for path, source in zip(files, loaded, strict=True):
        if text := clean("\n".join(line.removesuffix("\r") for line in source.lines)):
            rows.items.append((text, clean(path.parent.name)))
            rows.lines.append(1)
            rows.origins.append(source.name)
        else:
            rows.dropped["the file is empty"] += 1
            rows.first_dropped.setdefault("the file is empty", source.name)
    return rows
