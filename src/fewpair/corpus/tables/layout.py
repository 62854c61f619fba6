"""A grid whose title, header and body are known, and what can be asked about its columns."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from fewpair.corpus.grid import Grid
from fewpair.corpus.languages import language_of, likeness
from fewpair.corpus.rows import clean
from fewpair.corpus.tables.profile import ColumnProfile, profiles_of
from fewpair.corpus.tables.roles import Role, language_in, role_of

SHOWN_COLUMNS = 12


@dataclass
class Layout:
    """Rows and columns are given by their index in the grid."""

    grid: Grid
    titles: list[int]
    header: int | None
    body: list[int]

    @cached_property
    def names(self) -> list[str]:
        names = self.grid.names or ([] if self.header is None else self.grid.rows[self.header])
        return [clean(name) for name in names] + [""] * (self.width - len(names))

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
            likeness(name if language_of(name) else language_in(name) or name, language) for name in names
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
        return f"Its columns are: {', '.join(shown)}{' and more' * (self.width > SHOWN_COLUMNS)}."
