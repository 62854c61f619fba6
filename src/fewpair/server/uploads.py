"""LibreTranslate's `/translate_file`: an upload is translated, and waits in memory to be downloaded."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PureWindowsPath

from fastapi import HTTPException

from fewpair.api.translation.translate_file import translate_file
from fewpair.common.errors import InputError
from fewpair.common.files import COMPRESSORS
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

    def opened(self) -> BytesIO:
        file = BytesIO(self.content)
        file.name = self.name
        return file

    def translated(self, _: Sequence[str], route: Route) -> "list[Upload]":
        """Work for the batcher, whose one text only stands for the file. A server must not fork workers."""
        content = translate_file(route.model, self.opened(), threads=1, **route.way).content
        name = Path(self.name)
        return [Upload(name.stem if name.suffix.lower() in COMPRESSORS else name.name, content or b"")]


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
