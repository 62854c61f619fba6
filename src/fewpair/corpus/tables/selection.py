"""Takes the chosen columns out of a table's body, and counts the rows that cannot be used."""

from collections.abc import Iterable

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.corpus import limits
from fewpair.corpus.rows import Grid, ReadOptions, Rows, clean
from fewpair.corpus.tables.columns import Chooser, languages_of
from fewpair.corpus.tables.header import find_layout
from fewpair.corpus.tables.layout import Layout
from fewpair.corpus.tables.roles import meaning_of

Cells = tuple[str, ...]
BLANK_SIDE = "one side is blank"
RANGE = "<range>"  # In eBible's files, a verse whose text is in the line of an earlier one.
MAX_MISSHAPEN = 0.1  # Beyond this share, the separator or the quoting has been misunderstood.


def layouts_of(grids: list[Grid], read_options: ReadOptions) -> list[Layout]:
    """Of a workbook's sheets: the fullest, and those laid out like it."""
    layouts = [find_layout(grid, read_options) for grid in grids]
    if len(layouts) < 2:
        return layouts

    def shape(layout: Layout) -> set[tuple[int, str]]:
        return {
            (0, layout.names[each].casefold()) if layout.names[each] else (each, "") for each in layout.used
        }

    main = max(layouts, key=lambda each: (len(shape(each)) > 1, len(each.body)))
    for layout in layouts:
        if layout.body and shape(layout) != shape(main):
            log.warning("Skipped %s: its columns differ from those of the largest sheet.", layout.grid.name)
    return [layout for layout in layouts if shape(layout) == shape(main)]


def select(layout: Layout, read_options: ReadOptions, choose: Chooser) -> Rows[Cells]:
    """A row needs its first chosen cell, and at least one of the others."""
    grid = layout.grid
    rows: Rows[Cells] = Rows(grid.name, understood=dict(grid.understood))
    for reason, line in grid.left_out:
        rows.drop(reason, line)
    if not layout.body:
        return rows
    columns = choose(layout, read_options)
    rows.languages = languages_of(layout, columns)
    rows.understood |= describe(layout, columns)
    if layout.titles:
        log.info("%s: took %s for a title.", grid.name, _span(grid, layout.titles))
    if (
        layout.header is not None
        and not read_options.columns
        and not all(map(meaning_of, filter(None, layout.names)))
    ):
        log.info("%s: took %s for a header.", grid.name, _span(grid, [layout.header, *layout.subheaders]))
    misshapen = _misshapen(layout, columns, read_options)
    for index in layout.body:
        row, line = grid.rows[index], grid.lines[index]
        cells = tuple([clean(row[column]) if column < len(row) else "" for column in columns])
        if index in misshapen:
            rows.drop(misshapen[index], line)
        elif max(map(len, cells)) > limits.LONGEST_TEXT:
            raise limits.too_long(grid.name, line)
        elif (cells[0] and (len(cells) == 1 or any(cells[1:]))) or (read_options.keep_blank and any(cells)):
            rows.add(cells, line)
        elif any(map(clean, row)):
            rows.drop(BLANK_SIDE if len(cells) > 1 else "the text is blank", line)
    if len(columns) == 2 and any(RANGE in cells for cells in rows.items):
        merged = with_ranges_merged(zip(rows.lines, rows.items, strict=True), rows)
        rows.lines, rows.items = [line for line, _ in merged], [cells for _, cells in merged]
    return rows


def with_ranges_merged(verses: Iterable[tuple[int, Cells]], rows: Rows[Cells]) -> list[tuple[int, Cells]]:
    """Where one side has joined a verse to the one before, join it on the other side too."""
    merged: list[tuple[int, Cells]] = []
    last_line = count = 0
    for line, cells in verses:
        if RANGE not in cells:
            merged.append((line, cells))
        elif merged and last_line == line - 1 and all(cells):
            texts = zip(merged[-1][1], cells, strict=True)
            merged[-1] = (
                merged[-1][0],
                tuple(old if new == RANGE or not old else f"{old} {new}" for old, new in texts),
            )
            count += 1
        else:
            if merged and last_line == line - 1:  # One side would hold a verse that the other lacks.
                rows.drop("a range of verses is incomplete", merged.pop()[0])
            rows.drop("a range of verses is incomplete", line)
            continue
        last_line = line
    if count:
        log.info("%s: joined %d verses to the one before, where one side says %s.", rows.name, count, RANGE)
    return merged


def describe(layout: Layout, columns: list[int]) -> dict[str, str]:
    found = {"title": _span(layout.grid, layout.titles)} if layout.titles else {}
    if (layout.grid.names is None and layout.width > 1) or layout.header is not None:
        rows = [] if layout.header is None else [layout.header, *layout.subheaders]
        found["header"] = _span(layout.grid, rows) if rows else "none"
    if layout.width > 1:
        found["columns"] = ", ".join(map(layout.title_of, columns))
    unused = [column for column in layout.used if column not in columns]
    return found | ({"unused columns": ", ".join(map(layout.title_of, unused))} if unused else {})


def join(name: str, parts: list[Rows[Cells]]) -> Rows[Cells]:
    """The sheets of a workbook, or the files of a folder, as one."""
    if len(parts) == 1:
        return parts[0]
    whole: Rows[Cells] = Rows(name)
    found: dict[str, dict[str, None]] = {}
    for part in parts:
        whole.items += part.items
        whole.lines += part.lines
        if any(each.keys for each in parts):
            whole.keys += part.keys or [f"line {line}" for line in part.lines]
        whole.origins += part.origins or [part.name] * len(part.items)
        whole.dropped += part.dropped
        whole.languages = whole.languages if any(whole.languages) else part.languages
        for reason, place in part.first_dropped.items():
            whole.first_dropped.setdefault(reason, f"{part.name}, {place}")
        for key, value in part.understood.items():
            found.setdefault(key, {})[value] = None
    whole.understood = {key: "; ".join(values) for key, values in found.items()}
    return whole


def overflows(layout: Layout, row: list[str]) -> bool:
    return len(row) > layout.width and any(map(clean, row[layout.width :]))


def misshapen_error(layout: Layout, index: int) -> InputError:
    grid, count = layout.grid, len(layout.grid.rows[index])
    advice = f"Put {grid.separator!r} between the cells"
    if count > layout.width:
        advice = f"Remove the stray {grid.separator!r}, or put the text that holds it in double quotes"
    return InputError(
        f"{grid.name}, line {grid.lines[index]}: expected {layout.width} cells and found {count}. {advice}."
    )


def _misshapen(layout: Layout, columns: list[int], read_options: ReadOptions) -> dict[int, str]:
    """Rows whose cells may have shifted. A few are dropped, and many are an error."""
    if layout.grid.separator is None:
        return {}
    may_overflow = bool(read_options.columns) and layout.header is None
    found, comments = {}, {}
    for index in layout.body:
        row = layout.grid.rows[index]
        if len(row) == 1 < layout.width and row[0].startswith("#"):
            comments[index] = "the line is a comment"
        elif len(row) == 1 and max(columns) > 0:
            found[index] = "the separator is missing"
        elif overflows(layout, row) and not may_overflow:
            found[index] = "there are too many cells"
    if len(found) > MAX_MISSHAPEN * len(layout.body):
        raise misshapen_error(layout, min(found))
    return found | comments


def _span(grid: Grid, indexes: list[int]) -> str:
    first, last = grid.lines[indexes[0]], grid.lines[indexes[-1]]
    return f"line {first}" if first == last else f"lines {first} to {last}"
