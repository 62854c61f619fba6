"""Writes files atomically: a reader sees the old file or the new one, never a part of either."""

import errno
import json
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

from fewpair.common.errors import InputError

PathLike = str | os.PathLike[str]
Output = PathLike | BinaryIO
"""A file's name, "-" for standard output, or an open binary file."""
PARTIAL_PREFIX = ".partial-"
COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")  # Some tool ends a line at each.


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    # A pipe or a device is written to, never replaced. /dev/stdout may lead to a file that the shell opened.
    if (path.exists() and not path.is_file()) or str(path).startswith(("/dev/std", "/dev/fd/")):
        with path.open("ab") as stream:
            yield stream
        return
    final = path.resolve()
    _remove_abandoned(final.parent)
    try:
        with _partial_file(final.parent) as partial:
            with partial.open("r+b") as stream:
                yield stream
                stream.flush()
                _flush_to_disk(stream.fileno())
            if final.exists():
                shutil.copymode(final, partial)
            _rename(partial, final)
        _sync_folder(final.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_atomically(path: PathLike, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


@contextmanager
def writing(output: Output | None) -> Iterator[BinaryIO]:
    """A named file appears only when it is complete, and `.gz` and the like compress it. None is "-"."""
    if output is None or str(output) == "-":
        try:
            yield sys.stdout.buffer
        except OSError as error:  # Typer would call a closed pipe a failure.
            if not silence_closed_pipe(error):
                raise
    elif not isinstance(output, str | os.PathLike):
        yield output
    elif compressor := COMPRESSORS.get(Path(output).suffix.lower()):
        with replacing(output) as file, import_module(compressor).open(file, "wb") as compressed:
            yield compressed
    else:
        with replacing(output) as file:
            yield file


def silence_closed_pipe(error: OSError) -> bool:
    """Whether the reader of standard output has all that it wants. Python is kept from complaining again."""
    is_closed = error.errno == errno.EPIPE or (sys.platform == "win32" and error.errno == errno.EINVAL)
    if is_closed:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return is_closed


def write_lines(stream: BinaryIO, lines: Iterable[str]) -> None:
    """Write each on exactly one line, and flush for a program that waits at the other end of a pipe."""
    for line in lines:
        stream.write(_LINE_BREAK.sub(" ", line).encode(errors="replace") + b"\n")
    stream.flush()


def json_line(value: object) -> str:
    return _LINE_BREAK.sub(lambda match: json.dumps(match[0])[1:-1], json.dumps(value, ensure_ascii=False))


@contextmanager
def _partial_file(folder: Path) -> Iterator[Path]:
    """A new file, which is locked for as long as its writer lives."""
    while True:
        partial = folder / (PARTIAL_PREFIX + secrets.token_hex(6))
        try:
            with partial.open("xb") as holder:
                _lock(holder)
                if sys.platform == "win32":  # It renames no open file, and removes none either.
                    holder.close()
                if partial.exists():  # Else another writer took it for abandoned, just before the lock.
                    yield partial
                    return
        finally:
            with suppress(OSError):
                partial.unlink()


def _rename(partial: Path, final: Path) -> None:
    """On Windows, a virus scanner or a reader that holds either file open delays it."""
    for pause in (0.05, 0.2, 0.5, 1, 2, 5) if sys.platform == "win32" else ():
        try:
            partial.replace(final)
            return
        except PermissionError:
            time.sleep(pause)
    partial.replace(final)


@lru_cache(maxsize=1024)
def _remove_abandoned(folder: Path) -> None:
    """Remove the partial files that killed runs have left. Listing a large folder is slow, so once only."""
    for partial in folder.glob(PARTIAL_PREFIX + "[0-9a-f]" * 12):
        with suppress(OSError):
            if sys.platform == "win32":  # No lock tells whether its writer lives, so its age has to.
                if time.time() - partial.stat().st_mtime > 3600:
                    partial.unlink()
            elif partial.is_file():
                with partial.open("r+b") as holder:
                    if _lock(holder, wait=False):
                        partial.unlink()


def _lock(file: BinaryIO, wait: bool = True) -> bool:
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):  # Another process holds it, or the file system has no locks.
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _flush_to_disk(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _sync_folder(folder: Path) -> None:
    """So that renames reach the disk in order, even if the power fails. Not every system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
