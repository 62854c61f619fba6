"""Numbers and lines that may not fit in memory. Beyond a few megabytes they go to a temporary file, which
is mapped, so that the system holds only the pages in use."""

import hashlib
import json
import mmap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fewpair.common.errors import FewpairError

BYTES_IN_MEMORY = 16 << 20
LINES_IN_MEMORY = 200_000
BLOCK = 10_000
SAMPLE, LARGE_SAMPLE = 2000, 100_000  # Lines: to tell what a text is like, and to learn about its words.

Item = TypeVar("Item")


class Spool:
    """An array that is written from start to end, and then read."""

    def __init__(self, dtype: DTypeLike, first: ArrayLike = ()) -> None:
        self._dtype, self.size = np.dtype(dtype), 0
        self._file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115 (closed by `finished`)
        self.extend(first)

    def extend(self, values: ArrayLike) -> None:
        values = np.asarray(values, self._dtype)
        try:
            self._file.write(values.tobytes())
            self._file.flush()
        except OSError as error:
            raise FewpairError(
                f"Cannot keep the text in {gettempdir()}: {error.strerror}. Set TMPDIR to a larger disk."
            ) from error
        self.size += len(values)

    def finished(self) -> NDArray[Any]:
        with self._file as file:
            if file.tell() > BYTES_IN_MEMORY:
                return np.frombuffer(mmap.mmap(file.fileno(), 0), self._dtype)
            file.seek(0)
            return np.frombuffer(bytearray(file.read()), self._dtype)


def spooled(
    rows: Iterable[tuple[ArrayLike, ArrayLike]], dtype: DTypeLike
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Join blocks of rows, each given as its values and its rows' lengths. Returns values and offsets."""
    values, offsets = Spool(dtype), Spool(np.int64, [0])
    for block, lengths in rows:
        offsets.extend(values.size + np.cumsum(lengths, dtype=np.int64))
        values.extend(block)
    return values.finished(), offsets.finished()


class Lines(Sequence[str]):
    def __init__(self, lines: Iterable[str]) -> None:
        encoded = blocks(line.encode(errors="surrogatepass") for line in lines)
        rows = ((np.frombuffer(b"".join(each), np.uint8), list(map(len, each))) for each in encoded)
        self._bytes, self._offsets = spooled(rows, np.uint8)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return self._text(*self._offsets[chosen : chosen + 2])

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), BLOCK):
            for start, end in pairwise(self._offsets[first : first + BLOCK + 1].tolist()):
                yield self._text(start, end)

    def _text(self, start: int, end: int) -> str:
        return str(self._bytes.data[start:end], "utf-8", "surrogatepass")


def gathered(*parts: Iterable[str]) -> Sequence[str]:
    """The lines of all parts: in a list if they are few, and else mapped."""
    filled = [part for part in parts if part]
    if len(filled) == 1 and isinstance(filled[0], Lines):
        return filled[0]
    lines = chain(*filled)
    first = list(islice(lines, LINES_IN_MEMORY + 1))
    return first if len(first) <= LINES_IN_MEMORY else Lines(chain(first, lines))


def blocks(items: Iterable[Item], size: int = BLOCK) -> Iterator[list[Item]]:
    rest = iter(items)
    while block := list(islice(rest, size)):
        yield block


def evenly(items: Sequence[Item], most: int = SAMPLE) -> Sequence[Item]:
    """A sample from all over the items, which may be sorted."""
    return items if len(items) <= most else items[:: -(-len(items) // most)]


def digest(*parts: Iterable[object]) -> str:
    """A fingerprint of runs of JSON values."""
    state = hashlib.sha256()
    for part in parts:
        for block in blocks(part):
            state.update(json.dumps(block).encode())
        state.update(b"\n")
    return state.hexdigest()
