"""Where bytes come from: a file, perhaps compressed; standard input; the files of a folder."""

import io
import os
import re
import stat
import sys
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import filterfalse
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO

from fewpair.common.errors import InputError
from fewpair.common.files import COMPRESSORS, PathLike
from fewpair.corpus import limits
from fewpair.corpus.decoding import Decoded, decode, line_starts, split_lines
from fewpair.corpus.rows import Languages

STANDARD_INPUT = "-"
_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<lzma>\xfd7zXZ\0)")
DRAFTS_SUFFIX = ".drafts.tsv"
_NOT_DATA = re.compile(
    r"[.~].*|__MACOSX|Thumbs\.db|desktop\.ini|(README|LICEN[CS]E|COPYING)(\..*)?|.*\.drafts\.tsv", re.I
)


@dataclass
class Source:
    name: str
    content: bytes
    suffix: str = ""
    encoding: str | None = None
    """As the user named it."""
    languages: Languages = (None, None)
    """Those of source and target that are wanted from it."""

    @cached_property
    def decoded(self) -> Decoded:
        return decode(self.content, self.name, self.encoding)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.decoded.text, self.name)

    @cached_property
    def line_starts(self) -> list[int]:
        return line_starts(self.decoded.text)

    def line_of(self, position: int) -> int:
        return bisect_right(self.line_starts, position)

    def error(self, position: int, message: str) -> InputError:
        return InputError(f"{self.name}, line {self.line_of(position)}: {message}")

    def described(self, form: str, **more: str) -> dict[str, str]:
        return {"format": form, "encoding": self.decoded.encoding, **more}


def name_of(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == STANDARD_INPUT else os.fspath(path)


def suffix_of(path: PathLike) -> str:
    """That of the content: `.tsv` for `pairs.TSV.gz`."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSORS else name.suffix


def open_binary(path: PathLike) -> BinaryIO:
    try:
        return sys.stdin.buffer if os.fspath(path) == STANDARD_INPUT else Path(path).open("rb")
    except FileNotFoundError:
        raise InputError(f"There is no file named {path}. Check the name and the folder.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name one file.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def load(path: PathLike, encoding: str | None) -> Source:
    stream = open_binary(path)
    try:
        return source_of(path, stream.read(), encoding)
    except OSError as error:
        raise InputError(f"Cannot read {name_of(path)}: {error.strerror}.") from error
    finally:
        if os.fspath(path) != STANDARD_INPUT:
            stream.close()


def source_of(path: PathLike, content: bytes, encoding: str | None) -> Source:
    if encoding is None and content.startswith(b"\\id "):
        from fewpair.corpus.formats.fieldwork.paratext import project_of

        project = project_of(Path(path).parent)
        encoding = project.encoding if project else None
    if _COMPRESSED.match(content):
        content = b"".join(_chunks(io.BytesIO(content), len(content), name_of(path), 1 << 22))
    return Source(name_of(path), content, suffix_of(path), encoding)


def files_in(folder: Path) -> list[Path]:
    """All that may hold data, at any depth. A compiled catalogue beside its PO file would repeat it."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = filterfalse(_NOT_DATA.fullmatch, folders)
        if names and not os.access(parent, os.X_OK):
            refuse(PermissionError(0, "Permission denied", parent))
        found += [Path(parent, name) for name in filterfalse(_NOT_DATA.fullmatch, names)]
    return sorted(
        path
        for path in found
        if path.is_file() and not (path.suffix == ".mo" and path.with_suffix(".po").exists())
    )


def head(path: PathLike, size: int) -> bytes:
    """The start of a regular file's unpacked content, which can then be read again. Else nothing."""
    if os.fspath(path) != STANDARD_INPUT:
        return next(unpacked_chunks(path, size), b"") if Path(path).is_file() else b""
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode):
            start, content = sys.stdin.buffer.tell(), sys.stdin.buffer.read(size)
            sys.stdin.buffer.seek(start)
            return content
    return b""


def unpacked_chunks(path: PathLike, size: int) -> Iterator[bytes]:
    """The content of a regular file."""
    with open_binary(path) as file:
        yield from _chunks(file, os.fstat(file.fileno()).st_size, name_of(path), size)


def _chunks(file: BinaryIO, packed_size: int, name: str, size: int) -> Iterator[bytes]:
    start, compressed = file.tell(), _COMPRESSED.match(file.read(16))
    file.seek(start)
    try:
        stream = import_module(str(compressed.lastgroup)).open(file) if compressed else file
        while chunk := stream.read(size):
            if compressed and stream.tell() > limits.unpacked_limit(packed_size):
                raise limits.too_large(name)
            yield chunk
    except (OSError, EOFError, zlib.error, LZMAError) as error:
        raise InputError(f"{name} is cut short or damaged ({error}). Copy it again.") from error
