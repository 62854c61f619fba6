"""The work of a review, in one SQLite file. A write has reached the disk when its method returns."""

import json
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fewpair.common.errors import InputError

APPLICATION_ID = int.from_bytes(b"fewR")
FORMAT_VERSION = 1
SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE decisions (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    occurrence INTEGER NOT NULL,
    status TEXT NOT NULL,
    answer TEXT NOT NULL,
    proposal TEXT NOT NULL
);
INSERT INTO settings VALUES ('token', '{{token}}');
COMMIT;
"""

Status = Literal["draft", "edited", "confirmed", "skipped"]


class Key(NamedTuple):
    """Names a segment by its text, not its place, so that work survives changes to the file."""

    source: str
    occurrence: int
    """How many segments before it have the same text."""


class Decision(NamedTuple):
    """One row of the history. The latest row of a segment is its state."""

    version: int
    key: Key
    status: Status
    answer: Any
    """The user's translation, or list of labels."""
    proposal: Any
    """What the model had proposed."""


class Store:
    """Holds the file's lock until it is closed. Calls must not overlap."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._errors():
            if not path.exists():
                path.touch(0o600)  # It holds the token.
            self._connection = sqlite3.connect(path, timeout=1, check_same_thread=False)
            try:
                self._prepare()
            except Exception:
                self.close()
                raise

    def close(self) -> None:
        self._connection.close()

    def setting(self, name: str) -> str | None:
        row = self._connection.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return row[0] if row else None

    def set(self, name: str, value: str) -> None:
        with self._errors(), self._connection:
            self._connection.execute("REPLACE INTO settings VALUES (?, ?)", [name, value])

    def decisions(self) -> list[Decision]:
        """The history, oldest first."""
        with self._errors():
            rows = self._connection.execute("SELECT * FROM decisions ORDER BY version").fetchall()
        return [
            Decision(version, Key(source, occurrence), status, json.loads(answer), json.loads(proposal))
            for version, source, occurrence, status, answer, proposal in rows
        ]

    def add(self, decision: Decision, replacing: Decision | None = None) -> Decision:
        """Append a decision, and return it with its version. No version is ever used twice."""
        texts = [json.dumps(each, ensure_ascii=False) for each in (decision.answer, decision.proposal)]
        with self._errors(), self._connection:
            if replacing:
                self._connection.execute("DELETE FROM decisions WHERE version = ?", [replacing.version])
            cursor = self._connection.execute(
                "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?)", [*decision.key, decision.status, *texts]
            )
        return decision._replace(version=cursor.lastrowid or 0)

    def remove(self, decision: Decision) -> None:
        with self._errors(), self._connection:
            self._connection.execute("DELETE FROM decisions WHERE version = ?", [decision.version])

    def _prepare(self) -> None:
        run = self._connection.execute
        run("PRAGMA locking_mode = EXCLUSIVE")
        run("PRAGMA synchronous = FULL")
        self._connection.executescript("BEGIN EXCLUSIVE; COMMIT")
        if not run("SELECT 1 FROM sqlite_master").fetchone():
            self._connection.executescript(SCHEMA.format(token=secrets.token_urlsafe(24)))
        if run("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Name a new file with --store.")
        if (version := run("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads {FORMAT_VERSION}. Upgrade fewpair."
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(f"{self.path} is open in another review. Stop that one first.") from None
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot keep the review in {self.path}: {cause}. Name another file with --store."
            ) from None
