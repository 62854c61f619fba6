"""Atomic writes: a reader sees the old file or the new one, never a part of either."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fewpair.common.errors import InputError

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".partial-"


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
    partial = final.with_name(PARTIAL_PREFIX + secrets.token_hex(6))
    try:
        with partial.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if final.exists():
            shutil.copymode(final, partial)
        partial.replace(final)
        _sync_folder(final.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(path: PathLike, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def _sync_folder(folder: Path) -> None:
    """So that renames reach the disk in order, even if the power fails. Not every system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
