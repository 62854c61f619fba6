"""What the reader is told, what it works on, and what it returns."""

import codecs
import csv
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar

from fewpair.common.errors import InputError

Item = TypeVar("Item")
Languages = tuple[str | None, str | None]
Value = str | float
Columns = str | Sequence[str | int]


@dataclass(frozen=True)
class ReadOptions:
    """Hints for files that the reader cannot work out alone."""

    encoding: str | None = None
    columns: Columns | None = None
    """Names, or numbers from 1, in a list or as a row of CSV: "de,en" or "2,3"."""
    source_lang: str | None = None
    target_lang: str | None = None
    format: str | None = None
    """Of a file to translate, in place of the one that its name and content suggest."""
    keep_blank: bool = False
    """Keep a pair that has one blank side."""
    answers: bool = False
    """The texts are answers to label, so a table's column of them is found by its content."""
    presumed: Languages = (None, None)
    """What names such as `de-en` suggest. They serve only a file that has to declare its language."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "a".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                raise InputError(
                    f"There is no encoding named '{self.encoding}'. Try utf-8, utf-16 or windows-1252."
                ) from None

    @property
    def languages(self) -> Languages:
        return self.source_lang, self.target_lang

    def or_in(self, languages: Languages) -> "ReadOptions":
        """With these languages in place of those that are not named."""
        source, target = self.source_lang or languages[0], self.target_lang or languages[1]
        return replace(self, source_lang=source, target_lang=target)

    @property
    def named_columns(self) -> list[str]:
        if isinstance(self.columns, str):
            return list(
                map(clean, next(csv.reader([self.columns.replace("\n", " ")], skipinitialspace=True)))
            )
        return [clean(str(name)) for name in self.columns or ()]


@dataclass
class Grid:
    """The cells that every format is read into, before a header and columns are looked for."""

    name: str
    rows: list[list[str]]
    lines: list[int]
    """The line on which each row starts."""
    understood: dict[str, str] = field(default_factory=dict)
    names: list[str] | None = None
    """Of the columns, where the format names them. Otherwise one of the rows may be a header."""
    languages: Languages = (None, None)
    """Those of source and target, where the format declares them."""
    left_out: list[tuple[str, int]] = field(default_factory=list)
    """The reason and the line of each entry that the file itself marks as unusable."""
    separator: str | None = None
    """Of delimited text, where a stray or missing one shifts the cells of a row."""
    is_catalogue: bool = False

    @classmethod
    def catalogue(cls, name: str, understood: dict[str, str], languages: Languages) -> "Grid":
        """For a format with one source and one target. Fill it with `add`."""
        return cls(name, [], [], understood, ["source", "target"], languages, is_catalogue=True)

    def add(self, row: list[str], line: int) -> None:
        self.rows.append(row)
        self.lines.append(line)


@dataclass
class Rows(Generic[Item]):
    name: str
    items: list[Item] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    """How many rows were left out, for each reason."""
    understood: dict[str, str] = field(default_factory=dict)
    """The format, encoding, header and columns that were found."""
    lines: list[int] = field(default_factory=list)
    """Where each item stands in its file."""
    origins: list[str] = field(default_factory=list)
    """The file or sheet of each item, if there are several."""
    languages: Languages = (None, None)
    """Those of source and target, where the file names them."""
    first_dropped: dict[str, str] = field(default_factory=dict)
    """The place of the first row that was left out, for each reason."""
    keys: list[str] = field(default_factory=list)
    """The verse or key of each item, if the files have such."""

    def place_of(self, index: int) -> int | str:
        return f"{self.origins[index]}:{self.lines[index]}" if self.origins else self.lines[index]

    def add(self, item: Item, line: int, key: str | None = None) -> None:
        self.keys += [] if key is None else [key]
        self.items.append(item)
        self.lines.append(line)

    def drop(self, reason: str, place: int | str) -> None:
        self.dropped[reason] += 1
        self.first_dropped.setdefault(reason, place if isinstance(place, str) else f"line {place}")


class Labelled(NamedTuple):
    text: str
    label: str


class Referenced(NamedTuple):
    source: str
    references: tuple[str, ...]


def clean(cell: str) -> str:
    """Trimmed and in NFC. Joined files leave byte-order marks, and fixed-width exports leave NULs."""
    return unicodedata.normalize("NFC", cell.strip().strip("\ufeff\0").strip())


class OtherLanguageError(InputError):
    """A file does not hold the languages that were asked for."""
