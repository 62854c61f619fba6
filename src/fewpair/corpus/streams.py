"""Plain lines from a pipe are handed on as soon as they arrive, and those of a large file in pieces."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedIOBase, BufferedReader, RawIOBase
from itertools import chain
from typing import BinaryIO, cast

from fewpair.common.errors import InputError
from fewpair.common.files import PathLike
from fewpair.corpus import formats, limits, sources
from fewpair.corpus.decoding import decode, split_lines
from fewpair.corpus.documents import Document, document_of
from fewpair.corpus.rows import ReadOptions, clean

Input = PathLike | bytes | BinaryIO | Iterable[str]
"""A file's name, "-" for standard input, a file's bytes, an open binary file, or lines of text."""
CHUNK_BYTES = 1 << 20
# Compressed or binary content, UTF-16, a catalogue, or a file whose lines end in a carriage return alone.
_NEEDS_ALL = re.compile(
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7z|PK\x03\x04|\xff\xfe|\xfe\xff|[^\0]{0,64}\0|[^\r\n]*+\r[^\n]++\Z"
    rb'|(?:\xef\xbb\xbf)?(?:\s*+<\?xml|\s*+<xliff|\s*+<tmx|(?:\s*+#[^\n]*+)*+\s*+msg(?:id|ctxt) +")'
)


@dataclass
class Stream(Document):
    """Its `texts` stay empty: use `batches`."""

    chunks: Iterator[bytes]
    encoding: str | None

    def batches(self) -> Iterator[list[str]]:
        pending, line = b"", 1
        for chunk in chain(self.chunks, [b""]):
            pending += chunk
            end = pending.rfind(b"\n") + 1 if chunk else len(pending)
            if len(pending) - end > 4 * limits.LONGEST_TEXT:
                raise limits.too_long(self.name, line + pending.count(b"\n"))
            if end:
                complete, pending = pending[:end].removesuffix(b"\n") + b"\n", pending[end:]
                decoded = decode(complete, self.name, self.encoding, line)
                self.encoding = self.encoding if complete.isascii() else decoded.encoding
                lines = split_lines(decoded.text, self.name, line)
                line += len(lines)
                yield from Document(self.name, list(map(clean, lines))).batches()


def open_document(path: Input, read_options: ReadOptions | None = None) -> Document:
    """A text file is a table only if `read_options` names a column."""
    read_options = read_options or ReadOptions()
    if isinstance(path, bytes):
        return document_of(sources.source_of("the input", path, read_options.encoding), read_options)
    if isinstance(path, RawIOBase | BufferedIOBase):
        name = str(getattr(path, "name", "the input"))
        return document_of(sources.source_of(name, path.read(), read_options.encoding), read_options)
    if not isinstance(path, str | os.PathLike):
        texts = list(path)
        if not all(isinstance(text, str) for text in texts):
            raise InputError("Expected a file's name, its bytes, an open file or a list of strings.")
        return Document("the input", [clean(str(text)) for text in texts])
    if not read_options.columns and (stream := large_text(path, read_options.encoding)):
        return stream
    if not _is_pipe(path) or read_options.columns or sources.suffix_of(path) in formats.SUFFIXES:
        return document_of(sources.load(path, read_options.encoding), read_options)
    chunks = _chunks(path)
    first = next(chunks, b"")
    if _needs_all(first, read_options.encoding):
        return document_of(
            sources.source_of(path, b"".join([first, *chunks]), read_options.encoding), read_options
        )
    return Stream(sources.name_of(path), [], chain([first], chunks), read_options.encoding, may_wait=True)


def large_text(path: PathLike, encoding: str | None) -> Stream | None:
    """The lines of a file, if it is plain text of over a chunk, perhaps compressed."""
    if sources.suffix_of(path) in formats.SUFFIXES:
        return None
    first = sources.head(path, CHUNK_BYTES)
    if len(first) < CHUNK_BYTES or _needs_all(first, encoding) or formats.is_foreign(first):
        return None
    return Stream(sources.name_of(path), [], sources.unpacked_chunks(path, CHUNK_BYTES), encoding)


def _needs_all(first: bytes, encoding: str | None) -> bool:
    return bool(_NEEDS_ALL.match(first)) or "\n".encode(encoding or "utf-8")[-1:] != b"\n"


def _is_pipe(path: PathLike) -> bool:
    with suppress(OSError, ValueError):
        file = sources.open_binary(path).fileno() if os.fspath(path) == sources.STANDARD_INPUT else path
        mode = os.stat(file).st_mode  # noqa: PTH116
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return False


def _chunks(path: PathLike) -> Iterator[bytes]:
    with cast(BufferedReader, sources.open_binary(path)) as stream:
        while chunk := stream.read1(CHUNK_BYTES):
            yield chunk
