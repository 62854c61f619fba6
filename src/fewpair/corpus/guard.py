"""The one check that every command makes before it writes: nothing of value may be in the output's place."""

import os
import re
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.files import Output
from fewpair.corpus import formats
from fewpair.corpus.sources import STANDARD_INPUT, files_in, suffix_of

_KNOWN = {*formats.KNOWN_SUFFIXES, ".png", ".jpg", ".onnx"}
_MODEL_FILE = re.compile(r"manifest\.json|\.lock|training-log\.jsonl|[0-9a-f]{16}\.\w+", re.IGNORECASE)
_CHECKPOINT = re.compile(r"checkpoint.*\.safetensors", re.IGNORECASE)


def check_output(
    output: Output | None, *inputs: object, endings: Sequence[str] = (), overwrite: bool = True
) -> None:
    """Refuse an output that is one of the inputs, a file of a model, or read-only.

    Args:
        output: A file's name, "-" for standard output, an open file, or None if nothing is written.
        *inputs: All that the command reads, as it was given: files, folders, "-", open files, and lists or
            dictionaries of those. Data in memory, and None, are passed over.
        endings: If the results have one format, its endings. The ending of another format is then refused.
        overwrite: False for results that people go on to edit. A file that is not empty is then refused.
    """
    if output is None:
        return
    if written := _status(sys.stdout if str(output) == "-" else output):
        for name, read in _files(inputs):
            if os.path.samestat(written, read):
                raise InputError(f"The results would replace the input, {name}. Name another output.")
    if not isinstance(output, str | os.PathLike) or str(output) == "-":
        return
    path = Path(output)
    if _belongs_to_model(path.resolve()):
        raise InputError(f"{path} is a file of a model, which writing would damage. Name another output.")
    if written and not (written.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise InputError(f"{path} is read-only. Name another output, or make it writable.")
    if endings and (suffix := suffix_of(path)) not in endings and suffix in _KNOWN:
        raise InputError(f"The results cannot be a {suffix} file. Give {path} the ending {endings[0]}.")
    if not overwrite and holds_work(path):
        raise InputError(f"{path} exists, and may hold someone's work. Name a new file, or pass --overwrite.")


def path_of(output: Output | None) -> Path | None:
    """The regular file that an output names. /dev/stdout may lead to one, and only adds to it."""
    if not isinstance(output, str | os.PathLike) or re.match("-$|/dev/(std|fd/)", os.fspath(output)):
        return None
    return Path(output) if Path(output).is_file() or not Path(output).exists() else None


def holds_work(output: Output | None) -> bool:
    """Whether the output names a file that is not empty."""
    return (found := _status(path_of(output))) is not None and found.st_size > 0


def is_same_file(first: Any, second: Any) -> bool:
    with suppress(OSError, TypeError, ValueError):
        return Path(first).samefile(second)
    return False


def _files(inputs: Sequence[object]) -> Iterator[tuple[str, os.stat_result]]:
    for each in inputs:
        if isinstance(each, Mapping):
            yield from _files(list(each.values()))
        elif isinstance(each, list | tuple):
            # A list that starts with no file's name holds texts, perhaps millions.
            if each and (isinstance(each[0], os.PathLike) or any(_files(each[:1]))):
                yield from _files(each)
        elif isinstance(each, str | os.PathLike) and str(each) == STANDARD_INPUT:
            if found := _status(sys.stdin):
                yield "standard input", found
        elif found := _status(each):
            yield str(getattr(each, "name", each) if hasattr(each, "fileno") else each), found
        elif isinstance(each, str | os.PathLike) and os.path.isdir(each):  # noqa: PTH112
            yield from _files(files_in(Path(each)))


def _status(file: Any) -> os.stat_result | None:
    """Of a regular file, by its name or open. Names alone would miss links, and disks that ignore case."""
    with suppress(OSError, ValueError, AttributeError):
        found = os.stat(file if isinstance(file, str | os.PathLike) else file.fileno())  # noqa: PTH116
        return found if stat.S_ISREG(found.st_mode) else None
    return None


def _belongs_to_model(path: Path) -> bool:
    if _MODEL_FILE.fullmatch(path.name):
        with suppress(OSError), (path.parent / "manifest.json").open("rb") as manifest:
            return bool(re.search(rb'"format":\s*"fewpair"', manifest.read(200)))
    return bool(_CHECKPOINT.fullmatch(path.name))
