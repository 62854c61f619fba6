"""Plain lines from a pipe are handed on as soon as they arrive, and those of a large file in pieces."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader, TextIOBase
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
# Compressed, binary or structured content, UTF-16, or lines that end in a carriage return alone.
_NEEDS_ALL = re.compile(
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7z|PK\x03\x04|\xff\xfe|\xfe\xff|[^\0]{0,64}\0|[^\r\n]*+\r[^\n]++\Z"
    rb'|(?:\xef\xbb\xbf)?(?:(?:\s*+#[^\n]*+)*+\s*+msg(?:id|ctxt) +"'
    rb"|\s*+(?:<\?|<!(?i:doctype)|<(?:xliff|tmx|html|resources|TS)\b|\\id |WEBVTT|\d+\s+\d+:\d\d:\d\d[,.]"
    rb'|\[Script Info|\\documentclass|(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|[\[{]\r?\n))'
)


@dataclass
class Stream(Document):
    """Its `texts` stay empty unless it is told to keep them: use `batches`."""

    chunks: Iterator[bytes]
    encoding: str | None
    keeps_texts: bool = False

    def keep_texts(self) -> None:
        self.keeps_texts = True

    def whole(self) -> Document:
        return Document(self.name, [text for batch in self.batches() for text in batch])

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
                piece = Document(self.name, list(map(clean, lines)))
                self.texts += piece.texts if self.keeps_texts else []
                yield from piece.batches()


def open_document(file: Input, read_options: ReadOptions | None = None, segmented: bool = True) -> Document:
    """A text file is a table only if `read_options` names a column.

    Unless `segmented`, a file such as Markdown or HTML is plain lines too.
    """
    options = read_options or ReadOptions()

    def of_bytes(name: PathLike, content: bytes) -> Document:
        return document_of(sources.source_of(name, content, options.encoding), options, segmented)

    if isinstance(file, bytes):
        return of_bytes("the input", file)
    if hasattr(file, "read") and not isinstance(file, TextIOBase):
        return of_bytes(str(getattr(file, "name", "the input")), file.read())
    if not isinstance(file, str | os.PathLike):
        texts = list(file)
        if not all(isinstance(text, str) for text in texts):
            raise InputError("Expected a file's name, its bytes, an open file or a list of strings.")
        return Document("the input", [clean(str(text)) for text in texts])
    may_stream = not options.columns and options.format in (None, "text", "txt") and not _is_named(file)
    if may_stream and (stream := large_text(file, options.encoding)):
        return stream
    if not (may_stream and _is_pipe(file)):
        return document_of(sources.load(file, options.encoding), options, segmented)
    chunks = _chunks(file)
    first = next(chunks, b"")
    if _needs_all(first, options.encoding):
        return of_bytes(file, b"".join([first, *chunks]))
    return Stream(sources.name_of(file), [], chain([first], chunks), options.encoding, may_wait=True)


def large_text(path: PathLike, encoding: str | None) -> Stream | None:
    """The lines of a file, if it is plain text of over a chunk, perhaps compressed."""
    if _is_named(path):
        return None
    first = sources.head(path, CHUNK_BYTES)
    if len(first) < CHUNK_BYTES or _needs_all(first, encoding) or formats.is_foreign(first):
        return None
    return Stream(sources.name_of(path), [], sources.unpacked_chunks(path, CHUNK_BYTES), encoding)


def _is_named(path: PathLike) -> bool:
    """Whether the name is that of a format other than plain text."""
    return formats.naming_format(sources.suffix_of(path)) in formats.KNOWN_SUFFIXES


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
