"""The one place where a delimited file or a workbook becomes a header and cells of text."""

import csv
import datetime
import io
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ov_assets.errors import InputError
from ov_assets.sources.cells import DecimalMark, decimal_mark, plain_numbers, written_numbers
from ov_assets.sources.layout import Row, find_delimiter, find_header, is_comment

MAX_BYTES = 4 * 2**30
MAX_WORKBOOK_BYTES = 200 * 2**20
MAX_LINE_BYTES = 8 * 2**20
MAX_ROWS = 5_000_000
MAX_COLUMNS = 200_000
MAX_CELLS = 250_000_000

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
_HEAD_LINES = 200
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Table:
    """A file's cells as text. Empty rows are still in it.

    Attributes:
        path: As the user wrote it.
        lines: The line of the file that holds each row.
        cells: Column after column in one array, so that work on them costs the same for wide and tall tables.
    """

    path: str
    header: Row
    lines: np.ndarray
    cells: pa.ChunkedArray
    usual_mark: DecimalMark = "."

    def text(self, column: int, rows: int | None = None) -> list[str]:
        """One column, or its first rows, without surrounding spaces."""
        height = len(self.lines)
        return pc.utf8_trim_whitespace(self.cells.slice(column * height, min(rows or height, height))).to_pylist()

    def row(self, row: int) -> list[str]:
        """One row, without surrounding spaces."""
        return [self.cells[at].as_py().strip() for at in range(row, len(self.cells), len(self.lines))]

    def numbers(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Rows by columns: the values, NaN where there is none, and which cells hold text in place of one."""
        height = len(self.lines)
        runs = np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1)
        slices = [self.cells.slice(run[0] * height, len(run) * height) for run in runs]
        cells = pa.chunked_array([chunk for part in slices for chunk in part.chunks], pa.string())
        values, is_text = np.empty(len(cells)), np.zeros(len(cells), dtype=bool)
        mark = None
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            part, target = cells.slice(start, _CELLS_AT_ONCE), slice(start, start + _CELLS_AT_ONCE)
            if self.usual_mark == "." and mark != "," and (plain := plain_numbers(part)) is not None:
                values[target] = plain
                continue
            found = mark or decimal_mark(part, self.usual_mark)
            if isinstance(found, int):
                column, row = divmod(start + found, height)
                raise InputError(
                    f'{self.place(row, columns[column])}: "{part[found]}" could have decimals or thousands. '
                    "Save the numbers with a decimal point and without thousands separators."
                )
            mark = found
            values[target], is_text[target] = written_numbers(part, found)
        return values.reshape(len(columns), height).T, is_text.reshape(len(columns), height).T

    def place(self, row: int, column: int) -> str:
        """The start of a message about one cell."""
        return f'{self.path}, line {self.lines[row]}, column "{self.header[column]}"'


def read_table(root: Path, path: str) -> Table:
    """Read delimited text, compressed or not, or the first sheet of a workbook that holds a table."""
    file = root / Path(path).expanduser()
    if not file.is_file():
        problem = "is a folder, not a file" if file.is_dir() else "does not exist"
        raise InputError(f"{path} {problem}. Check the path, which starts from {root}.")
    is_workbook = file.suffix.lower() in _WORKBOOKS
    _check_limit(path, file.stat().st_size, MAX_WORKBOOK_BYTES if is_workbook else MAX_BYTES, "bytes")
    try:
        return _read_workbook(file, path) if is_workbook else _read_delimited(file, path)
    except UnicodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8" or as .xlsx.') from None
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None
    except (OSError, CalamineError, csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Save or download it again.") from None


def _read_workbook(file: Path, path: str) -> Table:
    with CalamineWorkbook.from_path(file) as workbook:
        for about in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(about.name)
            if about.visible == SheetVisibleEnum.Visible and sheet.height > 1 and sheet.width > 1:
                break
        else:
            sheet = workbook.get_sheet_by_index(0)
        _check_size(path, sheet.total_height, sheet.total_width)
        rows = [[_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    at = _header_position(path, rows[:_HEAD_LINES])
    cells = pa.chunked_array(list(zip(*rows[at + 1 :], strict=True)), pa.string())
    return Table(path, rows[at], np.arange(at + 1, len(rows)) + 1, cells)


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.date().isoformat() if isinstance(cell, datetime.datetime) else str(cell).strip()


def _read_delimited(file: Path, path: str) -> Table:
    with io.TextIOWrapper(pa.input_stream(file), encoding="utf-8-sig") as text:
        head = _first_lines(text, path)
    delimiter = find_delimiter(head)
    reader = csv.reader(head, delimiter=delimiter)
    parsed = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    rows = [row for row, _ in parsed]
    at = _header_position(path, rows)
    header, header_line = parsed[at]
    widths = Counter(len(row) for row in rows[at + 1 :] if any(row) and not is_comment(row))
    width = len(header) if len(header) in widths else widths.most_common(1)[0][0]
    if width == len(header) + 1 and header[0] and any(row[-1] for row in rows[at + 1 :] if len(row) == width):
        header = ["", *header]  # R writes no name above the row names.
    elif any(header[width:]) or any(any(row[len(header) :]) for row in rows[at + 1 :] if len(row) == width):
        width = len(header)
    _check_size(path, 1, width)
    lines, cells = _read_body(file, path, delimiter, header_line, width)
    return Table(path, (header + [""] * width)[:width], lines, cells, "," if delimiter == ";" else ".")


def _first_lines(text: io.TextIOWrapper, path: str) -> list[str]:
    lines, size = [], 0
    for line in islice(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), _HEAD_LINES):
        _check_limit(path, len(line), MAX_LINE_BYTES, "bytes in one line")
        if "\0" in line:
            raise UnicodeError
        lines.append(line)
        size += len(line)
        if size > 200_000 and len(lines) > 5:
            break
    if "".join(lines).lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError(f"{path} is a web page, not a table. Download the data again.")
    return lines


def _read_body(
    file: Path, path: str, delimiter: str, header_line: int, width: int
) -> tuple[np.ndarray, pa.ChunkedArray]:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        text = row.text.strip(f'{delimiter} \t"')
        is_note = text.startswith("#") or (" " in text and delimiter not in text)
        if text and not is_note:
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    names = [str(column) for column in range(width)]
    batches, height, size = [], 0, 0
    try:
        for batch in pyarrow.csv.open_csv(
            pa.input_stream(file),
            # Rows are numbered only when one thread reads them.
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=min(max(2**20, 1000 * width), 2**26),
                skip_rows=header_line,
                column_names=names,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            batches.append(batch)
            height, size = height + batch.num_rows, size + batch.get_total_buffer_size()
            _check_size(path, height + len(skipped), width)
            _check_limit(path, size, MAX_BYTES, "bytes when unpacked")
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                f"{path}, line {ragged[0].number}: {ragged[0].actual_columns:,} cells where the table has {width:,}. "
                "The file is cut off, or a delimiter is missing or extra: mend that line, or save the file again."
            ) from None
        if "invalid UTF8" in str(error):
            raise UnicodeError from error
        raise
    lines = np.setdiff1d(np.arange(height + len(skipped)) + header_line + 1, skipped, assume_unique=True)
    return lines, pa.chunked_array([batch.column(column) for column in range(width) for batch in batches], pa.string())


def _header_position(path: str, rows: list[Row]) -> int:
    at = find_header(rows)
    if at is None or not any(any(row) and not is_comment(row) for row in rows[at + 1 :]):
        raise InputError(f"{path} holds no table. It needs a header and at least one row below it.")
    return at


def _check_size(path: str, height: int, width: int) -> None:
    _check_limit(path, height, MAX_ROWS, "rows")
    _check_limit(path, width, MAX_COLUMNS, "columns")
    _check_limit(path, height * width, MAX_CELLS, "cells")


def _check_limit(path: str, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise InputError(f"{path} has more than {limit:,} {unit}, which is the limit. Check that it is the right file.")
