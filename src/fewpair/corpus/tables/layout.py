"""A grid whose title, header and body are known, and what can be asked about its columns."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from fewpair.corpus.languages import language_of, similarity
from fewpair.corpus.rows import Grid, clean
from fewpair.corpus.tables.roles import Role, language_in, role_of

SHOWN_COLUMNS = 12
SAMPLE_ROWS = 2000
_NOT_WORDS = re.compile(
    r"[-+#$€]?\d[\d.,:/ TZ+%-]*|https?://\S+|[0-9a-f-]{16,}|[A-Za-z]{1,12}[-_.]?\d[\d_.-]*|(?i:true|false)"
    # Dates as survey tools and spreadsheets show them: 1 Mar 2024, March 1, 2024 or 3/1/2024 9:05 AM GMT+1.
    r"|(?:(?:\d\d?\.?[ -]\w{3,9}\.?[ -]|[A-Z]\w{2,8}\.? \d\d?,? )\d{4}|\d\d?-\w{3}-\d\d|\d[\d./-]{5,9})"
    r"(?:,? \d\d?:[\d:]+(?i: ?[ap]m)?(?: [A-Z]{3,4}[+-]?[\d:]*)?)?"
)


@dataclass
class ColumnProfile:
    """What a column's cells say about its content."""

    values: Counter[str]
    rows: int

    @property
    def length(self) -> float:
        return fmean(map(len, self.values.elements())) if self.values else 0

    @property
    def is_prose(self) -> bool:
        spaced = sum(
            count for value, count in self.values.items() if " " in value or len(value.encode()) > 24
        )
        return spaced > 0.7 * self.values.total()

    @property
    def is_data(self) -> bool:
        """Numbers, dates, addresses or identifiers."""
        found = sum(count for value, count in self.values.items() if is_datum(value))
        return found > 0.9 * self.values.total()

    @property
    def information(self) -> int:
        """The compressed size of its different values, which is about the same in any script."""
        return len(zlib.compress("\n".join(self.values).encode(errors="replace")[:1_000_000], 1))

    @property
    def repeats(self) -> bool:
        return len(self.values) <= self.values.total() / 2

    @property
    def is_category(self) -> bool:
        return 0 < len(self.values) <= min(self.values.total() / 4, 50)

    @property
    def is_sparse(self) -> bool:
        return self.values.total() < self.rows / 2

    @property
    def is_aside(self) -> bool:
        """Data, a status, an occasional note, or a credit that begins alike in each row."""
        is_credit = len(self.values) > 2 and len({value[:12] for value in self.values}) == 1
        return self.is_data or self.repeats or is_credit or self.is_sparse


def is_datum(cell: str) -> bool:
    return len(cell) < 2000 and bool(_NOT_WORDS.fullmatch(cell))


def profiles_of(rows: Sequence[Sequence[str]], width: int) -> list[ColumnProfile]:
    sample = rows[:: len(rows) // SAMPLE_ROWS + 1]  # From all over the file, which may be sorted.
    values: list[Counter[str]] = [Counter() for _ in range(width)]
    for row in sample:
        for column, cell in zip(values, row, strict=False):
            if text := clean(cell):
                column[text] += 1
    return [ColumnProfile(each, len(sample)) for each in values]


@dataclass
class Layout:
    """Rows and columns are given by their index in the grid."""

    grid: Grid
    titles: list[int]
    header: int | None
    body: list[int]
    subheaders: list[int] = field(default_factory=list)
    """The further rows of the header, in which survey tools word each question or name its choices."""

    @cached_property
    def headings(self) -> list[list[str]]:
        """All that each column is called, from the top down."""
        rows = [self.grid.rows[index] for index in (self.header, *self.subheaders) if index is not None]
        rows = [self.grid.names] if self.grid.names else rows
        return [
            [name for row in rows if (name := clean("".join(row[column : column + 1])))]
            for column in range(self.width)
        ]

    @cached_property
    def names(self) -> list[str]:
        return [each[0] if each else "" for each in self.headings]

    @cached_property
    def width(self) -> int:
        """How many cells a row should have."""
        if self.grid.names is not None:
            return len(self.grid.names)
        rows = [self.grid.rows[index] for index in self.body]
        header = [] if self.header is None else self.grid.rows[self.header]
        if self.grid.separator is None:
            return max(map(len, [header, *rows]))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(len(header), min(widths, key=lambda width: (-widths[width], width), default=1))

    @cached_property
    def profiles(self) -> list[ColumnProfile]:
        return profiles_of([self.grid.rows[index] for index in self.body], self.width)

    @cached_property
    def used(self) -> list[int]:
        return [column for column, profile in enumerate(self.profiles) if profile.values]

    def with_role(self, role: Role) -> list[int]:
        return [column for column, name in enumerate(self.names) if role_of(name) is role]

    def side(self, role: Role) -> list[int]:
        """The columns named as source or as target, but for those that only say where a text came from."""
        texts = self.texts(at_least=2)
        return [
            column
            for column in self.with_role(role)
            if column in texts or not self.profiles[column].is_category
        ]

    def in_language(self, language: str | None) -> list[int]:
        names = [name if role_of(name) is not Role.ASIDE else "" for name in self.names]
        scores = [
            similarity(name if language_of(name) else language_in(name) or name, language) for name in names
        ]
        best = max(scores, default=0)
        return [column for column, score in enumerate(scores) if best and score == best]

    def texts(self, at_least: int) -> list[int]:
        """The columns that are not ids, notes or the like. If too few remain, even digits count as text."""
        by_name = [column for column in self.used if role_of(self.names[column]) is not Role.ASIDE]
        words = [column for column in by_name if not self.profiles[column].is_data]
        main = [each for each in words if language_in(self.names[each]) or not self.profiles[each].is_aside]
        return next((columns for columns in (main, words) if len(columns) >= at_least), by_name)

    def title_of(self, column: int) -> str:
        return self.names[column] or str(column + 1)

    def menu(self) -> str:
        shown = [
            f"{column + 1} = {(self.names[column] or next(iter(profile.values), ''))[:30]!r}"
            for column, profile in enumerate(self.profiles[:SHOWN_COLUMNS])
        ]
        more = " and more" if self.width > SHOWN_COLUMNS else ""
        return f"Its columns are: {', '.join(shown)}{more}."
