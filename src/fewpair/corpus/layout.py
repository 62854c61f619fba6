"""Finds the title rows, the header and the body of a table."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from fewpair.corpus import limits
from fewpair.corpus.grid import Grid
from fewpair.corpus.profile import Profile, is_datum, profiles_of
from fewpair.corpus.roles import Role, language_in, role_of
from fewpair.corpus.rows import Reading, clean

MOST_TITLE_ROWS = 12
LONGEST_NAME = 40
PLAIN_NAMES = {"source", "src", "target", "tgt", "translation", "text", "label", "id"}


@dataclass
class Layout:
    """Rows are given by their index in the grid."""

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
    def profiles(self) -> list[Profile]:
        return profiles_of([self.grid.rows[index] for index in self.body], self.width)

    def title_of(self, column: int) -> str:
        return self.names[column] or str(column + 1)


def find_layout(grid: Grid, reading: Reading) -> Layout:
    used = [index for index, row in enumerate(grid.rows) if not _is_empty(row)]
    if any(len(row) > limits.MOST_COLUMNS < len(_filled(row)) for row in grid.rows):
        raise limits.too_wide(grid.name)
    if grid.names is not None:
        return Layout(grid, [], None, list(range(len(grid.rows))))
    below = Layout(grid, [], None, used[min(MOST_TITLE_ROWS, len(used) // 2) :])
    usual = sum(each.values.total() > each.rows / 2 for each in below.profiles)
    titles = _count_titles(grid, used) if usual > 1 else 0
    header = _find_header(grid, used, titles, reading)
    if header is None:
        return Layout(grid, used[:titles], None, used[titles:])
    names = grid.rows[used[header]]
    body = [index for index in used[header + 1 :] if grid.rows[index] != names]  # Joined files repeat it.
    return Layout(grid, used[:header], used[header], body)


def _is_empty(row: list[str]) -> bool:
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith("```"))


def _filled(row: list[str]) -> list[str]:
    return [text for cell in row if (text := clean(cell))]


def _count_titles(grid: Grid, used: list[int]) -> int:
    """Leading remarks: lines without a separator, and titles or `Key: value` rows that stand apart."""
    count = 0
    for position, index in enumerate(used[: min(MOST_TITLE_ROWS, len(used) - 1)]):
        cells = _filled(grid.rows[index])
        if len(cells) > 1 and not cells[0].endswith(":") and not cells[0].startswith("# "):
            break
        is_remark = len(cells) < 2 and (len(grid.rows[index]) == 1 or grid.rows[index][0].startswith("#"))
        if is_remark or used[position + 1] > index + 1:
            count = position + 1
    return count


def _find_header(grid: Grid, used: list[int], titles: int, reading: Reading) -> int | None:
    wanted = [name.casefold() for name in reading.named_columns if not name.isdigit()]
    languages = [name.casefold() for name in (reading.source_lang, reading.target_lang) if name]
    found = None
    for position, index in enumerate(used[: MOST_TITLE_ROWS + 1]):
        cells = [clean(cell) for cell in grid.rows[index]]
        folded = {cell.casefold() for cell in cells}
        if (wanted and folded >= set(wanted)) or (len(set(languages)) == 2 and folded >= set(languages)):
            return position
        above = [grid.rows[each] for each in used[titles:position]]
        is_first = found is None and all(len(_filled(row)) < len(_filled(cells)) for row in above)
        stands_apart = found is None and position > 0 and index > used[position - 1] + 1
        under_group_names = len(above) == 1 and max(map(len, cells)) > 3
        if position >= titles and (is_first or stands_apart or under_group_names):
            body = profiles_of([grid.rows[each] for each in used[position + 1 :]], len(cells))
            if _is_header(cells, body, beyond_doubt=not is_first):
                found = position
    return found


def _is_header(cells: list[str], body: list[Profile], beyond_doubt: bool) -> bool:
    named = [(cell, column) for cell, column in zip(cells, body, strict=True) if cell]
    if not named or any(
        len(cell) > LONGEST_NAME
        or is_datum(cell) > bool(role_of(cell))
        or 0 < column.values[cell] > _echo(named)
        for cell, column in named
    ):
        return False
    known = [meaning for cell, _ in named if (meaning := _meaning(cell))]
    # One meaning twice is a row of a word list: "Deutsch, German" or "Quelle, source".
    if len(set(known) - {Role.ASIDE}) > 1:
        return True
    if beyond_doubt:
        return False
    if len(named) == 1:
        has_rivals = sum(bool(column.values) for column in body) > 1 or len(cells) < 2 < len(body)
        return bool(known) and not has_rivals
    if any(column.values and column.is_data and not column.is_sparse for column in body) and _are_names(
        cells
    ):
        return True
    if len(known) == len(named) and len(set(known)) > 1:
        return True
    # Beside an unknown name, only a plain one counts. "Nein, No" and "Datei, File" are pairs.
    is_plain = len(known) < len(named) and any(
        cell.casefold() in PLAIN_NAMES or (len(cell) > 3 and language_in(cell)) for cell, _ in named
    )
    is_new_label = any(column.repeats and min(column.values.values(), default=0) > 2 for _, column in named)
    has_prose = any(column.is_prose for _, column in named)
    return has_prose and _are_names(cells) and (is_plain or is_new_label)


def _echo(named: list[tuple[str, Profile]]) -> int:
    """How often the whole row may recur below, as the header of joined files does."""
    return min(column.values[cell] for cell, column in named) if len(named) > 1 else 0


def _meaning(cell: str) -> Role | str | None:
    return language_in(cell) or role_of(cell)


def _are_names(cells: list[str]) -> bool:
    return all(
        (len(cell.split()) <= 3 and not cell.endswith(tuple(".!?。！？"))) or role_of(cell) for cell in cells
    )
