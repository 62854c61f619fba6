"""TSV, CSV and `|||`.

The csv module is not used: it lets an unclosed quote swallow the rows below, and ends a row at a lone
carriage return. Here a quote is text unless it opens a cell and is closed at that cell's end.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from fewpair.corpus.rows import Grid
from fewpair.corpus.segments import Edit, spliced
from fewpair.corpus.sources import Source
from fewpair.corpus.tables.header import MAX_TITLE_ROWS
from fewpair.corpus.tables.roles import meaning_of

SEPARATORS = {"\t": "tabs", "|||": "|||", ";": "semicolons", ",": "commas", "|": "bars"}
SAMPLE_LINES = 500
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\|(?: *:?-{3,}:? *\|)+")
_QUOTED = r' *+"((?:[^"]++|"")*+)" *+'
# A text that already begins with apostrophes gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"""'*"?\s*(?:[=@]|[+-](?![\d.,]*$))""")


def read(source: Source) -> list[Grid]:
    lines = [line.rstrip("\r") for line in source.lines]
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    if hint:
        lines[0] = ""
    separator = hint[1] if hint else _find_separator(lines[:SAMPLE_LINES], source.suffix)
    if separator == "|":
        lines = ["" if _MARKDOWN_RULE.fullmatch(line) else line for line in lines]
    if separator is None:
        rows, starts = _split(lines, "\n", quoted=source.suffix == ".csv")
        return [Grid(source.name, _as_written(rows, source), starts, source.described("text"))]
    quoted = separator not in ("\t", "|||") or _uses_quoting(lines, separator, "\r\n" in source.decoded.text)
    rows, starts = _split(lines, separator, quoted)
    understood = source.described(f"separated by {SEPARATORS.get(separator, separator)}")
    understood["quotes"] = "enclose cells" if quoted else "are text"
    return [Grid(source.name, _as_written(rows, source), starts, understood, separator=separator)]


def with_cells(source: Source, grid: Grid, column: int, added: Mapping[int, Sequence[str | float]]) -> str:
    """The file's text with new cells in some rows, from `column` on. All else stays as it is."""
    separator, text = grid.separator or ("," if source.suffix == ".csv" else "\t"), source.decoded.text
    quoted = grid.understood.get("quotes", "enclose cells" if separator == "," else "") == "enclose cells"
    cell = re.compile(rf"({_QUOTED + '|' if quoted else ''}.*?)(?:{re.escape(separator)}|\Z)")
    starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
    places, edits = [*(starts[line - 1] for line in grid.lines), starts[-1]], []
    for index, values in added.items():
        row = text[places[index] : places[index + 1] - 1].rstrip("\r")
        if grid.separator:
            cells = [match[1] for match in cell.finditer(row)][: len(grid.rows[index])]
        else:  # A lone column may hold bare commas.
            is_bare = grid.rows[index] in ([row], [row.removeprefix("'")])
            cells = [_cell(row, separator, True) if quoted and is_bare else row]
        cells += [""] * (column - len(cells))
        cells[column : column + len(values)] = [_cell(defused(each), separator, quoted) for each in values]
        new = " ||| ".join(map(str.strip, cells)) if separator == "|||" else separator.join(cells)
        edits.append(Edit(places[index], places[index] + len(row), new))
    return spliced(text, edits)


def new_table(rows: Iterable[Sequence[str | float]], separator: str) -> bytes:
    """Quoted as spreadsheets do it. Excel reads CSV as UTF-8 only after a byte-order mark."""
    table = [list(map(defused, row)) for row in rows]
    # Among bare cells, one with a tab and a line break would read as two rows with stray quotes.
    quotes_all = separator == "\t" and any("\t" in cell and "\n" in cell for row in table for cell in row)
    written = _quoted if quotes_all else lambda cell: _cell(cell, separator, True)
    text = "".join(separator.join(map(written, row)) + "\n" for row in table)
    return text.encode("utf-8-sig" if separator == "," and not text.isascii() else "utf-8")


def defused(value: str | float) -> str:
    """A spreadsheet would run a cell that begins like a formula. An apostrophe makes it text."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)


def _as_written(rows: list[list[str]], source: Source) -> list[list[str]]:
    """Without the apostrophes that keep cells from being formulas."""
    if "'" not in source.decoded.text:
        return rows
    return [[cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in row] for row in rows]


def _cell(text: str, separator: str, quoted: bool) -> str:
    if not quoted:
        return re.sub(f"[\r\n]+|{re.escape(separator)}", " ", text)
    return _quoted(text) if set(text) & {separator, '"', "\r", "\n"} else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _split(lines: list[str], separator: str, quoted: bool) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each starts. A line feed as the separator gives one column."""
    if not quoted:
        return [line.split(separator) for line in lines], list(range(1, len(lines) + 1))
    mark = "(?!)" if separator == "\n" else re.escape(separator)
    cell = re.compile(rf"(?:{_QUOTED}|(.*?))(?:({mark})|\n)")
    text = "\n".join(lines) + "\n"
    rows, starts, position, number = [], [], 0, 0
    while number < len(lines):
        starts.append(number + 1)
        start = position
        if '"' not in lines[number]:
            row = lines[number].split(separator)
            position += len(lines[number]) + 1
        else:
            row = []
            for match in cell.finditer(text, position):
                row.append(match[2] if match[1] is None else match[1].replace('""', '"'))
                position = match.end()
                if not match[3]:
                    break
        rows.append(row)
        number += text.count("\n", start, position)
    return rows, starts


def _find_separator(lines: list[str], suffix: str) -> str | None:
    present = [separator for separator in SEPARATORS if any(separator in line for line in lines)]
    scores = {separator: _fitness(lines, separator, suffix) for separator in present}
    return max(
        (separator for separator in present if scores[separator]), key=scores.__getitem__, default=None
    )


def _fitness(lines: list[str], separator: str, suffix: str) -> float:
    """Mainly the share of rows that get the usual number of cells. It is 0 for what cannot separate them."""
    rows = [row for row in _split(lines, separator, quoted=True)[0] if "".join(row).strip()]
    titles = next((index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if len(row) > 1), 0)
    body = [row for row in rows[min(titles, len(rows) * 2 // 3) :] if not row[0].startswith("```")]
    widths = Counter(len(row) for row in body if len(row) > 1)
    if not widths:
        return 0
    split, even = widths.total() / len(body), max(widths.values()) / len(body)
    has_header = sum(bool(meaning_of(name)) for name in map(str.strip, rows[titles])) > 1
    bonus = has_header - 0.2 * bool(titles)
    if separator == "\t" and suffix in (".tsv", ".tab"):
        return 1 + split + bonus
    if separator in ("\t", "|||"):  # Prose has neither.
        return split + bonus + 0.15 if split >= 0.3 else 0
    # In prose a space follows each comma. Between cells it is rare, and then every row has it.
    spaced = [cell.startswith(" ") for row in rows for cell in row[1:]]
    if sum(spaced) > 0.7 * len(spaced) and not has_header:
        is_typed = (suffix == ".csv" or separator == "|") and even >= 0.9 and titles < 4
        return even + bonus - 0.3 if is_typed else 0
    is_enough = split >= 0.5 if suffix in (".csv", ".tsv", ".psv") else even >= 0.8
    return max(even + bonus, 0.01) if is_enough else 0


def _uses_quoting(lines: list[str], separator: str, from_windows: bool) -> bool:
    """Whether a spreadsheet or a library quoted this file. In most tab-separated text, quotes are text."""
    text = "\n".join(lines) + "\n"
    if '"' not in text:
        return False
    quoted, bare = [], []
    for match in re.finditer(rf"(?:{_QUOTED}|(.*?))(?:{re.escape(separator)}|\n)", text):
        if match[1] is not None:
            quoted.append(match[1])
        elif '"' in match[2]:
            return False
        elif match[2].strip():
            bare.append(match[2])
    if any("\n" in cell and separator in cell for cell in quoted):
        return not bare and len(quoted) > 2
    if not any(re.search(r"[^\W\d]", cell) for cell in bare):
        return True
    needs = f'["\n]|{re.escape(separator)}'
    if from_windows and not any("," in cell for cell in bare):  # Excel also quotes a cell for its comma.
        needs += "|[,;]"
    return all(re.search(needs, cell) for cell in quoted)
