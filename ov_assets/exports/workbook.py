"""The result tables as a workbook. Every cell is written by its type, so text is never read as anything else."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, count, islice
from pathlib import Path

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from ov_assets.exports.selection import Selection, exporting
from ov_assets.warehouse.query import rows_of
from ov_assets.warehouse.schema import MATRICES

MOST_ROWS, _LONGEST_TEXT, _LONGEST_NAME, _EXACT = 1_048_575, 32_767, 31, 10**15
"""Excel's limits. One row is the header."""
_MEASURED_ROWS, _WIDEST, _WRAPPED = 200, 60, 120

Row = Sequence[object]


def write_workbook(selection: Selection, path: Path) -> list[str]:
    """``Contents`` and ``Columns``, then a sheet for each table that has rows, but for the matrices and staging."""
    try:
        with Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as file:
            book = _Book(file)
            sizes = _write_tables(book, selection)
    except FileCreateError as error:  # It wraps the OSError, which says what to mend.
        raise error.args[0] from None
    warning = f"Cells cut to Excel's {_LONGEST_TEXT:,} characters: {book.cut:,}. A .duckdb export has them whole."
    return [f"{len(sizes)} sheets with {sum(sizes):,} rows", *[warning] * bool(book.cut)]


def _write_tables(book: "_Book", selection: Selection) -> list[int]:
    contents_sheet, columns_sheet, contents, columns = book.sheet("Contents"), book.sheet("Columns"), [], []
    for name, (table, query) in selection.tables().items():
        if name in MATRICES or name.startswith("stg_"):
            continue
        with exporting(name):
            rows = rows_of(selection.warehouse.execute(query))
            for number, first in enumerate(rows):
                sheet = book.sheet(name)
                size = book.fill(sheet, [it.name for it in table.columns], chain([first], islice(rows, MOST_ROWS - 1)))
                contents.append((sheet.name, size, f"{name}, continued." if number else table.comment))
                columns += [(sheet.name, it.name, it.comment) for it in table.columns if it.comment and not number]
    book.fill(contents_sheet, ["sheet", "rows", "description"], iter(contents))
    book.fill(columns_sheet, ["sheet", "column", "description"], iter(columns))
    return [size for _, size, _ in contents]


class _Book:
    def __init__(self, file: Workbook) -> None:
        self.file = file
        self.cut = 0
        # The format @ keeps SEPT2 as text even when a reader edits the cell.
        self._text = self.file.add_format({"num_format": "@"})
        self._prose = self.file.add_format({"text_wrap": True, "valign": "top"})
        self._heading = self.file.add_format({"num_format": "@", "bold": True, "bottom": 1})

    def sheet(self, name: str) -> Worksheet:
        # Excel keeps the name History for itself.
        taken = {"history", *(sheet.name.casefold() for sheet in self.file.worksheets())}
        names = chain([name[:_LONGEST_NAME]], (f"{name[: _LONGEST_NAME - 5]} {number}" for number in count(2)))
        return self.file.add_worksheet(next(each for each in names if each.casefold() not in taken))

    def fill(self, sheet: Worksheet, header: Sequence[str], rows: Iterator[Row]) -> int:
        """Returns the number of rows."""
        first = list(islice(rows, _MEASURED_ROWS))
        for column, cells in enumerate(zip(header, *first, strict=True)):
            width = max(len(cell) + 3 if isinstance(cell, str) else 11 for cell in cells)
            sheet.set_column(column, column, _WRAPPED if sheet.name == "methods" and column else min(width, _WIDEST))
        self._row(sheet, 0, header, self._heading)
        number = 0
        for number, row in enumerate(chain(first, rows), 1):
            self._row(sheet, number, row, self._prose if sheet.name == "methods" else self._text)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, number, len(header) - 1)
        return number

    def _row(self, sheet: Worksheet, row: int, cells: Iterable[object], style: object) -> None:
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, float | Decimal) and math.isfinite(cell):
                sheet.write_number(row, column, float(cell))
            elif isinstance(cell, int) and abs(cell) < _EXACT:
                sheet.write_number(row, column, cell)
            elif cell is not None and cell == cell:
                text = str(cell)
                if len(text) > _LONGEST_TEXT:
                    text, self.cut = f"{text[: _LONGEST_TEXT - 1]}…", self.cut + 1
                if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this in as XML.
                    sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
                else:
                    sheet.write_string(row, column, text, style)
