"""Atomic writes: a reader sees the old file or the new one, never a part of either."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fewpair.errors import InputError

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".partial-"


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only if the block ends without an error."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # A pipe or a device is written to, never replaced.
        with path.open("wb") as stream:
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
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: PathLike, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
