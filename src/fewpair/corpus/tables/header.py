"""Finds the title rows and the header. In doubt, a row is data."""

import re

from fewpair.corpus import limits
from fewpair.corpus.answers.labels import is_unlabelled
from fewpair.corpus.languages import is_code, may_be_a_word
from fewpair.corpus.rows import Grid, ReadOptions, clean
from fewpair.corpus.tables.layout import ColumnProfile, Layout, is_datum, profiles_of
from fewpair.corpus.tables.roles import Role, language_in, meaning_of, role_of

MAX_TITLE_ROWS = 12
LONGEST_NAME = 40
PLAIN_NAMES = {"source", "src", "target", "tgt", "original", "translation", "text", "label", "id"}
_NUMBERED = re.compile(r"(col(umna?|onne)?|spalte|field|text|sentence)[ _]?\d+", re.IGNORECASE)
_QUESTION_CODE = re.compile(r"(Q|QID|V)\d[\w.]*", re.IGNORECASE)
_TOOL_MARK = re.compile(r'\{"ImportId":.*|Open-Ended Response')  # Qualtrics and SurveyMonkey


def find_layout(grid: Grid, read_options: ReadOptions) -> Layout:
    if any(len(row) > limits.MAX_COLUMNS < len(_filled(row)) for row in grid.rows):
        raise limits.too_wide(grid.name)
    if grid.names is not None:
        return Layout(grid, [], None, list(range(len(grid.rows))))
    used = [index for index, row in enumerate(grid.rows) if not _is_empty(row)]
    below = Layout(grid, [], None, used[min(MAX_TITLE_ROWS, len(used) // 2) :])
    has_columns = sum(bool(each.values) and not each.is_sparse for each in below.profiles) > 1
    titles = _count_titles(grid, used) if has_columns else 0
    depth = _count_subheaders([grid.rows[index] for index in used[titles:]])
    header = titles if depth else _find_header(grid, used, titles, read_options)
    if header is None:
        return Layout(grid, used[:titles], None, used[titles:])
    heading = used[header : header + 1 + depth]
    names = [grid.rows[index] for index in heading]
    body = [index for index in used[header + len(heading) :] if grid.rows[index] not in names]  # Joined files
    return Layout(grid, used[:header], heading[0], body, heading[1:])


def looks_like_name(cell: str) -> bool:
    return bool(role_of(cell)) or (len(cell.split()) <= 3 and not cell.endswith(tuple(".!?。！？")))


def _is_empty(row: list[str]) -> bool:
    """A code fence counts too, for a table that was copied from a page."""
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith("```"))


def _filled(row: list[str]) -> list[str]:
    return [text for cell in row if (text := clean(cell))]


def _count_titles(grid: Grid, used: list[int]) -> int:
    """Leading remarks: lines without a separator, and titles or `Key: value` rows that stand apart."""
    count = 0
    for position, index in enumerate(used[: min(MAX_TITLE_ROWS, len(used) - 1)]):
        row, cells = grid.rows[index], _filled(grid.rows[index])
        if len(cells) > 1 and not cells[0].endswith(":") and not cells[0].startswith("# "):
            break
        is_remark = len(cells) < 2 and (len(row) == 1 or row[0].startswith("#"))
        if is_remark or used[position + 1] > index + 1:
            count = position + 1
    return count


def _count_subheaders(rows: list[list[str]]) -> int:
    """How many rows a survey tool has put between the first one and the answers."""
    for depth in 2, 1:
        if any(_TOOL_MARK.fullmatch(clean(cell)) for row in rows[depth : depth + 1] for cell in row):
            return depth
    if len(rows) < 4 or not 1 < len(rows[0]) == len(rows[1]):
        return 0
    columns = list(
        zip(map(clean, rows[0]), map(clean, rows[1]), profiles_of(rows[2:], len(rows[0])), strict=True)
    )
    full = [(top, cell, below) for top, cell, below in columns if below.values.total() == below.rows]
    over_data = [(top, cell) for top, cell, below in full if below.is_data]
    if not over_data or not all(top and _heads_data(top, below) for top, _, below in full if below.is_data):
        return 0
    if not any(cell for _, cell in over_data):  # A question spans the columns of its choices.
        return any(cell and not top for top, cell, _ in columns)
    echoes = sum(top.casefold() == cell.casefold().replace(" ", "") != "" for top, cell, _ in columns)
    are_words = not any(is_unlabelled(cell) or is_datum(cell) for _, cell in over_data)
    return are_words and len(over_data) + echoes > 1


def _heads_data(cell: str, column: ColumnProfile) -> bool:
    """Whether a name stands over numbers, dates or identifiers, and is not one of them."""
    if not (column.values.total() > 2 and column.is_data and looks_like_name(cell)) or is_unlabelled(cell):
        return False
    if _QUESTION_CODE.fullmatch(cell):
        return not any(map(_QUESTION_CODE.fullmatch, column.values))
    return not is_datum(cell)


def _heads_questions(cells: list[str], body: list[ColumnProfile]) -> bool:
    """Whether a row asks the questions that those below answer, in full or by their numbers."""
    named = [(cell, column) for cell, column in zip(cells, body, strict=True) if cell]
    if len(named) < 2 or any(column.values[cell] for cell, column in named):
        return False
    data = [(cell, column) for cell, column in named if column.values.total() > 2 and column.is_data]
    if not all(_heads_data(*each) for each in data):
        return False
    if any(not column.is_sparse for _, column in data):
        return True
    asks = any(
        column.is_prose
        and (_QUESTION_CODE.fullmatch(cell) or cell.endswith(("?", "？", "؟")))
        and sum(value[-1] == cell[-1] for value in column.values) <= len(column.values) / 10
        for cell, column in named
    )
    return asks and any(
        role_of(cell) is Role.ASIDE or _QUESTION_CODE.fullmatch(cell) or (role_of(cell) and column.repeats)
        for cell, column in named
    )


def _find_header(grid: Grid, used: list[int], titles: int, read_options: ReadOptions) -> int | None:
    """Its position in `used`."""
    found = None
    for position, index in enumerate(used[: MAX_TITLE_ROWS + 1]):
        cells = [clean(cell) for cell in grid.rows[index]]
        if _is_asked_for(cells, read_options):
            return position
        above = [grid.rows[each] for each in used[titles:position]]
        is_first = found is None and all(len(_filled(row)) < len(_filled(cells)) for row in above)
        stands_apart = found is None and position > 0 and index > used[position - 1] + 1
        # Group names or export details may stand right above it, if they are no sentences.
        is_under_names = (found is None or len(above) == 1) and max(map(len, cells)) > 3
        is_under_names &= all(looks_like_name(cell) for row in above for cell in row)
        if position < titles or not (is_first or stands_apart or is_under_names):
            continue
        body = profiles_of([grid.rows[each] for each in used[position + 1 :]], len(cells))
        if len(above) > 1 and not (is_first or stands_apart or any(column.is_prose for column in body)):
            continue
        if is_first and _is_default(cells, body):
            return position
        if (is_first and _heads_questions(cells, body)) or (
            _could_be_header(cells, body)
            and (_names_two_things(cells) or (is_first and _differs(cells, body)))
        ):
            found = position
    return found


def _is_asked_for(cells: list[str], read_options: ReadOptions) -> bool:
    present = {cell.casefold() for cell in cells}
    columns = {name.casefold() for name in read_options.named_columns if not name.isdigit()}
    languages = {name.casefold() for name in (read_options.source_lang, read_options.target_lang) if name}
    return (bool(columns) and columns <= present) or (len(languages) == 2 and languages <= present)


def _is_default(cells: list[str], body: list[ColumnProfile]) -> bool:
    """The names that programs make up: Excel's `Column1`, and pandas' `0`."""
    named = [(cell, column) for cell, column in zip(cells, body, strict=True) if cell]
    return len(named) > 1 and all(
        (_NUMBERED.fullmatch(cell) or cell == str(number)) and not column.is_data
        for number, (cell, column) in enumerate(named)
    )


def _could_be_header(cells: list[str], body: list[ColumnProfile]) -> bool:
    """A name is short, is not a number, and recurs in its column only where the whole header does."""
    if all(map(may_be_a_word, filter(None, cells))) and not any(column.is_prose for column in body):
        return False
    counts = {cell: column.values[cell] for cell, column in zip(cells, body, strict=True) if cell}
    echoes = min(counts.values()) if len(counts) > 1 else 0
    return bool(counts) and all(
        len(cell) <= LONGEST_NAME and (role_of(cell) or not is_datum(cell)) and count <= echoes
        for cell, count in counts.items()
    )


def _names_two_things(cells: list[str]) -> bool:
    """One meaning twice is a row of a word list: "Deutsch, German" or "Quelle, source"."""
    return len(set(map(meaning_of, cells)) - {None, Role.ASIDE}) > 1


def _differs(cells: list[str], body: list[ColumnProfile]) -> bool:
    """Whether a first row of partly unknown names is unlike the rows below it."""
    names = list(filter(None, cells))
    meanings = set(map(meaning_of, names))
    if len(names) == 1:
        return None not in meanings and sum(bool(column.values) for column in body) < 2
    if not all(map(looks_like_name, names)):
        return False
    if any(column.values and column.is_data and not column.is_sparse for column in body):
        return True
    if None not in meanings:
        return len(meanings) > 1
    # Beside an unknown name, only a plain one counts. "Nein, No" and "Datei, File" are pairs.
    has_plain_name = any(
        name.casefold() in PLAIN_NAMES or (len(name) > 3 and language_in(name)) for name in names
    )
    has_plain_name |= all(map(is_code, names))
    has_labels = any(column.repeats and min(column.values.values(), default=0) > 2 for column in body)
    return any(column.is_prose for column in body) and (has_plain_name or has_labels)
