"""Reads all the files of a run, and keeps an account of what was used and dropped."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from fewpair.corpus import Reading, Rows, read_aligned, read_pairs, read_text
from fewpair.files import PathLike
from fewpair.protocols import Pair


@dataclass
class Inputs:
    pairs: list[Pair] = field(default_factory=list)
    dev: list[Pair] = field(default_factory=list)
    source_text: list[str] = field(default_factory=list)
    target_text: list[str] = field(default_factory=list)
    languages: tuple[str | None, str | None] = (None, None)
    accounts: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each of the four roles, one entry a file."""

    @classmethod
    def read(
        cls,
        reading: Reading,
        pairs: Any = None,
        pair_files: Iterable[tuple[PathLike, PathLike]] = (),
        dev: Any = None,
        source_text: Any = None,
        target_text: Any = None,
    ) -> "Inputs":
        inputs = cls()
        for role, data in (("pairs", pairs), ("dev", dev)):
            for each in _separately(data, str | os.PathLike):
                rows = read_pairs(each, reading)
                inputs._add(role, rows)
                # The first file that names its languages sets the direction for the rest.
                reading = replace(
                    reading,
                    source_lang=reading.source_lang or rows.languages[0],
                    target_lang=reading.target_lang or rows.languages[1],
                )
        for source, target in pair_files:
            inputs._add("pairs", read_aligned(source, target, reading))
        for each in _separately(source_text, os.PathLike):
            inputs._add("source_text", read_text(each, reading, "source"))
        for each in _separately(target_text, os.PathLike):
            inputs._add("target_text", read_text(each, reading, "target"))
        inputs.languages = reading.source_lang, reading.target_lang
        return inputs

    def _add(self, role: str, rows: Rows[Any]) -> None:
        getattr(self, role).extend(rows.items)
        self.accounts.setdefault(role, []).append(account(rows))


def account(rows: Rows[Any]) -> dict[str, Any]:
    return {
        "name": PurePath(rows.name).name,  # A model is shared, and its maker's folders are private.
        "used": len(rows.items),
        "dropped": dict(rows.dropped),
        "fingerprint": hashlib.sha256(json.dumps(rows.items).encode()).hexdigest()[:16],
    }


def _separately(data: Any, path_type: Any) -> list[Any]:
    """Each file, or the one list in memory."""
    if data is None:
        return []
    if isinstance(data, str | os.PathLike) or hasattr(data, "columns"):
        return [data]
    items = list(data.items() if isinstance(data, dict) else data)
    return items if all(isinstance(item, path_type) for item in items) else [items]
