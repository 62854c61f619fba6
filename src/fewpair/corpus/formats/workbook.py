"""Excel workbooks. Cells are added in the sheet's XML, as openpyxl would lose charts and computed values."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils.cell import column_index_from_string, get_column_letter
from openpyxl.utils.escape import unescape

from fewpair.common.errors import InputError
from fewpair.corpus import limits
from fewpair.corpus.formats import office, xml
from fewpair.corpus.rows import Grid
from fewpair.corpus.sources import Source

LONGEST_CELL = 32_767  # Excel's own limit
NEW_WIDTH = 30
Added = Mapping[int, Sequence[str | float]]
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def read(source: Source) -> list[Grid]:
    grids, cells = [], 0
    with _opened(source) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # Some programs write a wrong size.
            rows = []
            for row in sheet.iter_rows():
                if (cells := cells + len(row) + 20) > limits.MAX_CELLS:
                    raise InputError(f"{source.name} has more than the limit of {limits.MAX_CELLS:,} cells.")
                texts = [_text(cell) for cell in row]
                while texts and not texts[-1]:
                    texts.pop()
                rows.append(texts)
            name = f"{source.name}, sheet '{sheet.title}'" if len(book.worksheets) > 1 else source.name
            grids.append(
                Grid(name, rows, list(range(1, len(rows) + 1)), {"format": "xlsx", "sheet": sheet.title})
            )
    return grids


def add_cells(source: Source, sheets: Mapping[str, Added], column: int | None = None) -> bytes:
    """The workbook with new cells in some rows of the named sheets: in `column`, or right of all others."""
    with _opened(source) as book:
        paths = {book[title]._worksheet_path: added for title, added in sheets.items()}
    parts, changed = office.parts_of(source, "workbook"), {}
    for path, added in paths.items():
        sheet = etree.fromstring(parts[path], xml.parser())
        _extend(sheet, added, source.name, column)
        changed[path] = etree.tostring(sheet, xml_declaration=True, encoding="UTF-8", standalone=True)
    return office.with_parts(source, changed)


def new_workbook(rows: Iterable[Sequence[str | float]]) -> bytes:
    book, content = openpyxl.Workbook(), io.BytesIO()
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            _check_length(value, "The result", number)
            cell = book.active.cell(number, column, _escaped(value) if isinstance(value, str) else value)
            if isinstance(value, str):
                cell.data_type = "s"  # Never a formula or an error, whatever it begins with.
    book.save(content)
    return content.getvalue()


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    try:
        if not any(name.startswith("xl/") for name in office.parts_of(source, "workbook")):
            raise InputError(
                f"{source.name} is neither an xlsx workbook nor a Word document. "
                "Unpack it, or save it as xlsx, docx or CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            yield openpyxl.load_workbook(io.BytesIO(source.content), True, data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets the errors of every layer below it through.
        raise InputError(
            f"{source.name} is not a readable workbook ({error}). Save it again as xlsx."
        ) from error


def _text(cell: Any) -> str:
    """As the spreadsheet shows it, but for an error value, which is blank."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        return f"{value:.15g}".zfill(digits)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(unescape(str(value))).replace("\r\n", "\n")


def _extend(sheet: Any, added: Added, name: str, first: int | None) -> None:
    rows = dict(_numbered(sheet.iterfind("{*}sheetData/{*}row"), int))
    cells = {number: dict(_numbered(row.iterfind("{*}c"), _column)) for number, row in rows.items()}
    merged = [
        _column(area.get("ref").split(":")[-1]) for area in sheet.iterfind("{*}mergeCells/{*}mergeCell")
    ]
    used = last = max(
        [column for row in cells.values() for column, cell in row.items() if len(cell)] + merged
    )
    used = used if first is None else first
    for index, values in added.items():
        row, present = rows[index + 1], cells[index + 1]
        row.attrib.pop("spans", None)
        for column, value in enumerate(values, used + 1):
            if column not in present:  # A cell may be there already, for its style alone.
                present[column] = row.makeelement(row.tag.removesuffix("row") + "c")
                row.insert(sum(each < column for each in present), present[column])
            if present[column].find("{*}f") is not None:
                raise InputError(f"{name}, row {index + 1}: the cell to fill holds a formula. Clear it.")
            _check_length(value, name, index + 1)
            _write(present[column], f"{get_column_letter(column)}{index + 1}", value)
            last = max(last, column)
    for column in range(used + 1, used + 1 + max(map(len, added.values()))):
        _unhide(sheet, column)
    for dimension in sheet.iterfind("{*}dimension"):
        dimension.set("ref", f"A1:{get_column_letter(last)}{max(rows)}")


def _unhide(sheet: Any, column: int) -> None:
    """People hide all the columns that they do not use, as one range."""
    for span in sheet.findall("{*}cols/{*}col"):
        first, last = int(span.get("min")), int(span.get("max"))
        if first <= column <= last and (span.get("hidden") in ("1", "true") or span.get("width") == "0"):
            for start, end in (first, column - 1), (column, column), (column + 1, last):
                attributes = {**span.attrib, "min": str(start), "max": str(end)}
                if start == column:
                    attributes |= {"hidden": "0", "width": str(NEW_WIDTH), "customWidth": "1"}
                if start <= end:
                    span.addprevious(span.makeelement(span.tag, attributes))
            span.getparent().remove(span)


def _check_length(value: str | float, name: str, row: int) -> None:
    if len(str(value)) > LONGEST_CELL:
        raise InputError(f"{name}, row {row}: the result is too long for a cell. Split the text.")


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _write(cell: Any, reference: str, value: str | float) -> None:
    """An inline string is text whatever it begins with, so it never becomes a formula."""
    del cell[:]
    namespace = cell.tag.removesuffix("c")
    cell.attrib.update({"r": reference, "t": "inlineStr" if isinstance(value, str) else "n"})
    if isinstance(value, str):
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.set(f"{xml.XML}space", "preserve")
        text.text = _escaped(value)
    else:
        etree.SubElement(cell, f"{namespace}v").text = str(value)


def _numbered(elements: Iterator[Any], number_of: Any) -> Iterator[tuple[int, Any]]:
    """A row or cell without a reference follows the one before it."""
    number = 0
    for element in elements:
        number = number_of(element.get("r")) if element.get("r") else number + 1
        yield number, element


def _column(reference: str) -> int:
    return int(column_index_from_string(reference.rstrip("0123456789")))
