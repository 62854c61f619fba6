"""What the reader is told, and what it returns."""

import codecs
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from fewpair.errors import InputError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Reading:
    """Hints for files that the reader cannot work out alone."""

    encoding: str | None = None
    columns: str | None = None
    """Names, or numbers from 1, separated by commas: "de,en" or "2,3"."""
    source_lang: str | None = None
    target_lang: str | None = None

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, UnicodeError):
                raise InputError(
                    f"There is no encoding named '{self.encoding}'. Try utf-8, utf-16 or windows-1252."
                ) from None


@dataclass
class Rows(Generic[Item]):
    name: str
    items: list[Item] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    """How many rows were left out, for each reason."""
    understood: dict[str, str] = field(default_factory=dict)
    """The format, encoding, header and columns that were found."""


class Labelled(NamedTuple):
    text: str
    label: str


class Referenced(NamedTuple):
    source: str
    references: tuple[str, ...]


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())
