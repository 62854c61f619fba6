"""Where the results of `translate`, `classify` and `inspect` go: UTF-8 lines, or the input filled in."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from fewpair.common.errors import InputError
from fewpair.common.files import replacing

if TYPE_CHECKING:
    from fewpair.corpus import Document

_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")  # Some tool ends a line at each.


@contextmanager
def writing(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that appears only when it is complete. `.gz` and the like compress it."""
    from fewpair.corpus.sources import COMPRESSORS

    if path is None or str(path) == "-":
        try:
            yield sys.stdout.buffer
        except BrokenPipeError:  # The reader has all that it wants. Typer would call that a failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    with replacing(path) as file:
        if compressor := COMPRESSORS.get(path.suffix.lower()):
            with import_module(compressor).open(file, "wb") as compressed:
                yield compressed
        else:
            yield file


def write_lines(stream: BinaryIO, lines: Iterable[str]) -> None:
    """Each on exactly one line. They are flushed, for a program that waits at the other end of a pipe."""
    for line in lines:
        stream.write(_LINE_BREAK.sub(" ", line).encode(errors="replace") + b"\n")
    stream.flush()


def json_line(value: object) -> str:
    return _LINE_BREAK.sub(lambda match: json.dumps(match[0])[1:-1], json.dumps(value, ensure_ascii=False))


def fills(document: "Document", output: Path | None, as_json: bool) -> bool:
    """Whether the result is the input filled in. Otherwise it is a line for each text."""
    from fewpair.corpus import Catalogue, Table
    from fewpair.corpus.formats import SUFFIXES
    from fewpair.corpus.sources import suffix_of

    suffix = suffix_of(output or "")
    wanted = SUFFIXES.get(suffix)
    if isinstance(document, Table | Catalogue) and not as_json and suffix != ".txt":
        if wanted not in (None, document.format):
            raise InputError(
                f"{output} would be a filled copy of {document.name}, in the same format. "
                "Give it the same suffix, or .txt for the results alone."
            )
        if document.format != "workbook" or output is not None:
            return True
    if wanted and suffix != ".tsv" and not (as_json and wanted == "records"):
        fitting = ".jsonl" if as_json else ".txt"
        raise InputError(
            f"The results are a line for each text, not a {suffix} file. Write them to {fitting}."
        )
    if output is not None and output.is_file() and Path(document.name).resolve() == output.resolve():
        raise InputError(f"The results would replace the input, {output}. Name another file after -o.")
    return False
