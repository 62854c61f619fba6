"""LibreTranslate's `/translate_file`: an upload is translated, and waits in memory to be downloaded."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import HTTPException

from fewpair.api.translate_file import translate_file
from fewpair.common.errors import InputError
from fewpair.corpus import open_document
from fewpair.server.registry import Route

KEPT_SECONDS = 1800
MAX_KEPT_BYTES = 100_000_000
MAX_NAME_BYTES = 200


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes

    @classmethod
    def of(cls, written_name: str, content: bytes) -> "Upload":
        name = PureWindowsPath(written_name).name  # It takes both kinds of slash for separators.
        if name in ("", "..") or not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES:
            raise InputError("The file needs a plain name, whose ending tells its format.")
        return cls(name, content)

    def texts(self) -> list[str]:
        with self.on_disk() as path:
            return [text for batch in open_document(path).batches() for text in batch]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.content)
            try:
                yield path
            except InputError as error:
                raise InputError(str(error).replace(str(path), self.name)) from None


@dataclass(frozen=True)
class TranslateUpload:
    """Work for the batcher, whose one text only stands for the file."""

    route: Route
    upload: Upload

    def __call__(self, texts: Sequence[str]) -> list[Upload]:
        route, (source, target) = self.route, self.route.domains
        with self.upload.on_disk() as path, TemporaryDirectory() as folder:
            output = Path(folder, path.name)
            # One thread, since a server must not fork workers.
            translate_file(
                route.model, path, output, reverse=route.reverse, source=source, target=target, threads=1
            )
            return [Upload(path.name, output.read_bytes())]


class Downloads:
    """Files under names that cannot be guessed. The oldest make room for new ones."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[float, Upload]] = {}

    def add(self, file: Upload) -> str:
        key = f"{secrets.token_urlsafe(24)}{Path(file.name).suffix}"
        self._forget_old(room=len(file.content))
        self._files[key] = time.monotonic(), file
        return key

    def get(self, key: str) -> Upload:
        self._forget_old(room=0)
        if key not in self._files:
            raise HTTPException(404, f"There is no such file. One is kept for {KEPT_SECONDS // 60} minutes.")
        return self._files[key][1]

    def _forget_old(self, room: int) -> None:
        size = room + sum(len(file.content) for _, file in self._files.values())
        for key, (added, file) in list(self._files.items()):
            if size > MAX_KEPT_BYTES or time.monotonic() - added > KEPT_SECONDS:
                size -= len(file.content)
                del self._files[key]
