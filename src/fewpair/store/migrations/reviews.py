"""Converts a review's store of format 1, which knew a segment only by its text."""

from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection

TO_FORMAT_2 = """
BEGIN;
ALTER TABLE decisions ADD COLUMN name TEXT;
ALTER TABLE decisions ADD COLUMN part TEXT NOT NULL DEFAULT '';
UPDATE decisions SET answer = '""' WHERE status = 'edited' AND answer = 'null';
PRAGMA user_version = 2;
COMMIT;
"""


def migrate(connection: Connection, version: int) -> None:
    if version == 1:
        connection.executescript(TO_FORMAT_2)


def name_decisions(connection: Connection, part: str, keys: Iterable[tuple[str, int, str]]) -> None:
    """A decision's name is NULL until its text has been found among the `keys` of the file."""
    query = "SELECT version, source, occurrence FROM decisions WHERE name IS NULL AND part = ?"
    rows, found = connection.execute(query, [part]).fetchall(), defaultdict(list)
    for source, occurrence, name in keys if rows else ():
        found[source].append((occurrence, name))
    connection.executemany(
        "UPDATE decisions SET occurrence = ?, name = ? WHERE version = ?",
        [
            (*found[source][number], version)
            for version, source, number in rows
            if number < len(found[source])
        ],
    )
