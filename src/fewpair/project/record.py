"""`fewpair.lock`: a line for each entry, with the source that its translation was made from."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.files import write_atomically
from fewpair.common.settings import read_toml

VERSION = 1
_HEADER = f"""\
# Written by fewpair sync. Commit it with the translations. Each entry has the fingerprint of the source that
# it was translated from. To approve a draft or a stale translation as it is, delete its line.
version = {VERSION}
"""


class Note(NamedTuple):
    source: str
    kind: str = ""
    """Empty for a person's text. Else "draft", "stale", "left", or "edited" if it is still marked."""
    fingerprint: str = ""
    """Of a draft or a stale text. Of an entry that was left, that of all that the model had to go on."""


Notes = dict[str, Note]


@dataclass
class Record:
    path: Path
    files: dict[tuple[str, str], Notes]
    """By the language, and the name of the source's file."""

    @classmethod
    def read(cls, path: Path) -> "Record":
        try:
            tables = read_toml(path) if path.exists() else {}
            if (version := tables.pop("version", VERSION)) > VERSION:
                raise LookupError(f"{path} has version {version}. Upgrade fewpair to read it.")
            files = {
                (language, name): {key: Note(*value.split()) for key, value in notes.items()}
                for language, table in tables.items()
                for name, notes in table.items()
            }
        except LookupError as error:
            raise InputError(str(error)) from None
        except (InputError, TypeError, AttributeError) as error:
            raise InputError(
                f"{error if isinstance(error, InputError) else f'{path} is damaged.'} Restore it, or after a "
                "merge keep the lines of either side. Without it, all drafts would count as people's work."
            ) from None
        return cls(path, files)

    def keep(self, language: str, name: str, notes: Notes) -> None:
        if notes == self.files.get((language, name), {}):
            return
        self.files[language, name] = notes
        lines = [_HEADER]
        for place, its in sorted(self.files.items()):
            lines += [f"\n[{'.'.join(map(_quoted, place))}]\n"]
            lines += (f'{_quoted(key)} = "{" ".join(note).strip()}"\n' for key, note in its.items())
        write_atomically(self.path, "".join(lines).encode(errors="replace"))


def _quoted(key: str) -> str:
    is_bare = re.fullmatch(r"[\w-]+", key, re.ASCII)
    return key if is_bare else json.dumps(key, ensure_ascii=False).replace("\x7f", r"\u007f")
