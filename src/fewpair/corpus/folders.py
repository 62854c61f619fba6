"""Reads the files of a folder as one."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import formats, sources
from fewpair.corpus.rows import ReadOptions, Rows, clean
from fewpair.corpus.tables.selection import Cells, join

DATA_SUFFIXES = {*formats.SUFFIXES, ".txt"}


def read_folder(
    folder: Path, read_options: ReadOptions, read_file: Callable[[Path, ReadOptions], Rows[Cells]]
) -> Rows[Cells]:
    files = sources.files_in(folder)
    others = [path for path in files if sources.suffix_of(path) not in DATA_SUFFIXES]
    if len(others) == len(files):
        raise InputError(f"{folder} holds no data file, such as .tsv, .csv, .txt or .po. Name the files.")
    if others:
        log.warning("%s: skipped %d files of unknown kinds, such as %s.", folder, len(others), others[0].name)
    parts = []
    for path in sorted(set(files) - set(others)):
        parts.append(read_file(path, read_options))
        source, target = parts[-1].languages
        if source != target:  # The first file that names its languages sets the direction for the others.
            read_options = replace(
                read_options,
                source_lang=read_options.source_lang or source,
                target_lang=read_options.target_lang or target,
            )
    rows = join(str(folder), parts)
    rows.understood["files"] = str(len(parts))
    return rows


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
