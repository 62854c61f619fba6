"""The work of a review, in one SQLite file. A write has reached the disk when its method returns."""

import json
import secrets
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fewpair.common.errors import InputError
from fewpair.store.migrations import reviews

APPLICATION_ID = int.from_bytes(b"fewR")
FORMAT_VERSION = 2
SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE decisions (
    version INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL, occurrence INTEGER NOT NULL, name TEXT, part TEXT NOT NULL,
    status TEXT NOT NULL, answer TEXT NOT NULL, proposal TEXT NOT NULL
);
INSERT INTO settings VALUES ('token', '{{token}}');
COMMIT;
"""

Status = Literal["draft", "edited", "confirmed", "skipped"]


class Key(NamedTuple):
    """Names a segment by its key in the file and by its text, so that work survives changes to the file."""

    source: str
    occurrence: int = 0
    """How many segments before it have the same text and name. It is -1 for a word or a class."""
    name: str = ""
    """Such as "menu.open". It is empty where the file has only places, such as lines."""


class Decision(NamedTuple):
    """One row of the history. The latest row of a segment is its state."""

    version: int
    key: Key
    status: Status | Literal["rival", "renamed"]
    """A "rival" is a text that another tab wrote at the same time. "renamed" has a class for its source."""
    answer: Any
    """The user's translation, or list of labels."""
    proposal: Any
    """What the model had proposed."""


def keys_of(texts: Sequence[str], names: Sequence[str] = ()) -> dict[int, Key]:
    """By position. Blank segments need no review."""
    keys, seen = {}, dict[tuple[str, str], int]()
    for position, (text, name) in enumerate(zip_longest(texts, names, fillvalue="")):
        if text.strip():
            seen[text, name] = seen.get((text, name), -1) + 1
            keys[position] = Key(text, seen[text, name], name)
    return keys


class Store:
    """Holds the file's lock until it is closed. Calls must not overlap."""

    def __init__(self, path: Path) -> None:
        self.path, self.part = path, ""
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
        rows = self._run("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def set(self, name: str, value: str) -> None:
        self._run("REPLACE INTO settings VALUES (?, ?)", name, value)

    def attach(self, keys: Collection[Key], part: str, other_parts: Collection[str]) -> None:
        """Show only the work on one part of the file, such as a table's column, which has these segments.

        Work on a part that the file no longer has is taken over if it fits, as when a column was renamed.
        """
        self.part, sources = part, {key.source for key in keys}
        rows = self._run("SELECT part, source FROM decisions")
        fitting = {old for old, source in rows if source in sources} - {*other_parts}
        if fitting and part not in dict(rows):
            self._run("UPDATE decisions SET part = ? WHERE part = ?", part, min(fitting))
        with self._errors(), self._connection:
            reviews.name_decisions(self._connection, part, keys)

    def decisions(self) -> list[Decision]:
        """The history, oldest first."""
        columns = "version, source, occurrence, IFNULL(name, ''), status, answer, proposal"
        rows = self._run(f"SELECT {columns} FROM decisions WHERE part = ? ORDER BY version", self.part)
        with self._errors():
            return [
                Decision(version, Key(*key), status, json.loads(answer), json.loads(proposal))
                for version, *key, status, answer, proposal in rows
            ]

    def add(self, decision: Decision, replacing: Decision | None = None) -> Decision:
        """Append a decision, and return it with its version. No version is ever used twice."""
        texts = [json.dumps(each, ensure_ascii=False) for each in (decision.answer, decision.proposal)]
        with self._errors(), self._connection:
            if replacing:
                self._connection.execute("DELETE FROM decisions WHERE version = ?", [replacing.version])
            cursor = self._connection.execute(
                "INSERT INTO decisions (source, occurrence, name, status, answer, proposal, part) "
                "VALUES (?, ?, ?, ?, ?, ?, ?)",
                [*decision.key, decision.status, *texts, self.part],
            )
        return decision._replace(version=cursor.lastrowid or 0)

    def remove(self, *decisions: Decision) -> None:
        versions = ", ".join(str(each.version) for each in decisions)
        self._run(f"DELETE FROM decisions WHERE version IN ({versions})")

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._errors(), self._connection:
            return self._connection.execute(query, values).fetchall()

    def _prepare(self) -> None:
        run = self._connection.execute
        run("PRAGMA locking_mode = EXCLUSIVE")
        run("PRAGMA synchronous = FULL")
        run("PRAGMA fullfsync = ON")  # Else macOS leaves the data in the drive's cache.
        self._connection.executescript("BEGIN EXCLUSIVE; COMMIT")
        if not run("SELECT 1 FROM sqlite_master").fetchone():
            self._connection.executescript(SCHEMA.format(token=secrets.token_urlsafe(24)))
        if run("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Name a new file with --store.")
        if (version := run("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this release reads {FORMAT_VERSION}. Upgrade fewpair."
            )
        reviews.migrate(self._connection, version)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            raise InputError(
                f"{self.path} is damaged: a decision reads {error.doc[:40]!r}. Restore it from a copy."
            ) from None
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise InputError(f"{self.path} is open in another review. Stop that one first.") from None
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot keep the review in {self.path}: {cause}. Name another file with --store."
            ) from None
