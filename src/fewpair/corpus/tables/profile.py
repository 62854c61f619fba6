"""What a column's cells say about its content."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from fewpair.corpus.rows import clean

SAMPLE_ROWS = 2000
_NOT_WORDS = re.compile(
    r"[-+#$€]?\d[\d.,:/ TZ+%-]*|https?://\S+|[0-9a-f-]{16,}|[A-Za-z]{1,12}[-_.]?\d[\d_.-]*|(?i:true|false)"
)


@dataclass
class ColumnProfile:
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
