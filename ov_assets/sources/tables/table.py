"""The one place where a delimited file or a workbook becomes a header and cells of text."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.formats.typed_files import Columns, read_columns
from ov_assets.sources.tables.cells import (
    DecimalMark,
    decimal_mark,
    is_number,
    name_key,
    plain_numbers,
    written_numbers,
)
from ov_assets.sources.tables.delimited import cut, padded
from ov_assets.sources.tables.headers import names_ids
from ov_assets.sources.tables.layout import Row, find_delimiter, find_header, is_comment
from ov_assets.sources.tables.text import Text, open_text
from ov_assets.sources.tables.workbooks import read_worksheets

_HEAD_LINES = 200
_CELLS_AT_ONCE = 500_000


class NoTable(InputError):
    """A file has nothing below its first row, whose ``cells`` these are."""

    def __init__(self, path: str, rows: Iterable[Row]) -> None:
        super().__init__(f"{path} holds no table. It needs a header and at least one row below it.")
        self.cells = next(([cell for cell in row if cell] for row in rows if any(row) and not is_comment(row)), [])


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

    @classmethod
    def of(cls, path: str, header: Row, columns: Iterable[Sequence[str]], first_line: int = 1) -> Self:
        """A table of equally long columns."""
        cells = pa.chunked_array(list(columns), pa.string())
        return cls(path, header, np.arange(len(cells) // max(len(header), 1)) + first_line, cells)

    @classmethod
    def of_rows(cls, path: str, header: Row, rows: list[tuple[int, Row]], mark: DecimalMark) -> Self:
        """A table of equally long rows, each after its line."""
        lines, cells = zip(*rows, strict=True)
        return replace(cls.of(path, header, zip(*cells, strict=True)), lines=np.array(lines), usual_mark=mark)

    @classmethod
    def each_of(cls, path: str, tables: dict[str, Columns]) -> list[Self]:
        """The tables of a typed file that have rows. Where there are several, their paths name them."""
        filled = {name: it for name, it in tables.items() if it and len(it[0][1])}
        return [
            cls.of(
                f'{path}, object "{name}"' if len(filled) > 1 else path,
                [it[0] for it in table],
                (it[1] for it in table),
            )
            for name, table in filled.items()
        ]

    @classmethod
    def of_blocks(cls, path: str, header: Row, blocks: Iterable[tuple[int, str]], delimiter: str = "\t") -> Self:
        """A table of what `Text.blocks` yields."""
        parts = [cut(path, first_line, block, delimiter, len(header)) for first_line, block in blocks]
        lines = np.concatenate([np.empty(0, dtype=int), *(lines for lines, _ in parts)])
        chunks = [chunk for column in range(len(header)) for _, part in parts for chunk in part[column].chunks]
        return cls(path, header, lines, pa.chunked_array(chunks, pa.string()), "," if delimiter == ";" else ".")

    def columns(self, *names: str) -> list[int]:
        """The positions of the columns that a format requires."""
        keys = [name_key(name) for name in self.header]
        if absent := [name for name in names if name_key(name) not in keys]:
            raise InputError(f'{self.path} has no column "{absent[0]}". Check that it is the right file.')
        return [keys.index(name_key(name)) for name in names]

    def text(self, column: int, rows: int | None = None) -> list[str]:
        """One column, or its first rows, without surrounding spaces."""
        height = len(self.lines)
        return pc.utf8_trim_whitespace(self.cells.slice(column * height, min(rows or height, height))).to_pylist()

    def row(self, row: int) -> list[str]:
        """One row, without surrounding spaces."""
        return [self.cells[at].as_py().strip() for at in range(row, len(self.cells), len(self.lines))]

    def only(self, is_selected: np.ndarray) -> Self:
        """The table with some of its rows."""
        return replace(
            self, lines=self.lines[is_selected], cells=self.cells.filter(np.tile(is_selected, len(self.header)))
        )

    def under(self, header: Row) -> Self:
        """The table of a file that has no header, so that what was taken for one is its first row."""
        height = len(self.lines)
        columns = ([[cell], *self.cells.slice(at * height, height).chunks] for at, cell in enumerate(self.header))
        cells = pa.chunked_array(chain.from_iterable(columns), pa.string())
        return replace(self, header=header, lines=np.r_[self.lines[0] - 1, self.lines], cells=cells)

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

    def values(self, columns: list[int], skipped: int = 0) -> np.ndarray:
        """The rows after the first ``skipped`` by columns, NaN where there is no value. Other text is refused."""
        return self.values_and_words(columns, skipped)[0]

    def values_and_words(self, columns: list[int], skipped: int = 0, missing: str = "") -> tuple[np.ndarray, set[str]]:
        """`values`, where text that the pattern ``missing`` matches is missing too, and which such text occurs."""
        values, is_text = self.numbers(columns)
        is_text[:skipped] = False
        words = set()
        if missing and is_text.any():
            rows, offsets = is_text.nonzero()
            texts = pc.utf8_trim_whitespace(self.cells.take(np.array(columns)[offsets] * len(self.lines) + rows))
            is_word = pc.match_substring_regex(texts, f"^({missing})$", ignore_case=True)
            is_text[rows, offsets], words = ~is_word.to_numpy(), set(texts.filter(is_word).unique().to_pylist())
        if is_text.any():
            row, offset = divmod(int(is_text.argmax()), len(columns))
            others = int(is_text.sum()) - 1
            raise InputError(
                f'{self.place(row, columns[offset])}: "{self.text(columns[offset])[row][:40]}" is not a number'
                f"{f', nor are {others:,} other cells' if others else ''}. Write a number, or leave the cell empty."
            )
        return values[skipped:], words

    def place(self, row: int, column: int) -> str:
        """The start of a message about one cell."""
        return f'{self.path}, line {self.lines[row]}, column "{self.header[column]}"'


def read_table(root: Path, path: str, optional_last: str = "") -> Table:
    """Read delimited text, compressed or not, or the first worksheet that holds a table.

    Args:
        optional_last: If the last column has this header, a row may end before it.
    """
    return read_tables(root, path, optional_last)[0]


def read_tables(root: Path, path: str, optional_last: str = "") -> list[Table]:
    """A file's table, or that of each worksheet or data frame. Where there are several, their paths name them."""
    if (kind := container_of(root, path)) in ("r", "spss", "stata", "parquet"):
        if not (tables := Table.each_of(path, read_columns(root, path, kind))):
            raise NoTable(path, [])
        return tables
    if kind == "archive":
        raise InputError(f"{path} is an archive of several files. Unpack it, and name one file.")
    if kind != "workbook":
        with open_text(root, path) as text:
            return [_read_delimited(text, optional_last)]
    sheets = read_worksheets(root, path)
    found = {
        name: (rows, at) for name, rows in sheets.items() if (at := _header_position(rows[:_HEAD_LINES])) is not None
    }
    found = {name: (rows, at) for name, (rows, at) in found.items() if len(rows[at]) > 1} or found
    if not found:
        raise NoTable(path, chain.from_iterable(sheets.values()))
    return [
        Table.of(
            f'{path}, worksheet "{name}"' if len(found) > 1 else path,
            rows[at],
            zip(*rows[at + 1 :], strict=True),
            first_line=at + 2,
        )
        for name, (rows, at) in found.items()
    ]


def _read_delimited(text: Text, optional_last: str) -> Table:
    head = text.peek(_HEAD_LINES)
    delimiter = find_delimiter(head)
    reader = csv.reader(head, delimiter=delimiter)
    parsed = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    rows = [row for row, _ in parsed]
    if (at := _header_position(rows)) is None:
        raise NoTable(text.path, rows)
    header, header_line = parsed[at]
    widths = Counter(len(row) for row in rows[at + 1 :] if any(row) and not is_comment(row))
    width = len(header) if len(header) in widths else widths.most_common(1)[0][0]
    if width == len(header) + 1 and header[0] and any(row[-1] for row in rows[at + 1 :] if len(row) == width):
        if _heads_ids_above_values(header[0], [row[1] for row in rows[at + 1 :] if len(row) == width]):
            raise InputError(
                f"{text.path}, line {header_line}: the header has {len(header):,} names, and the rows have {width:,} "
                "cells. Add the name that is missing, so that each column is under its own."
            )
        header = ["", *header]  # R writes no name above the row names.
    elif any(header[width:]) or any(any(row[len(header) :]) for row in rows[at + 1 :] if len(row) == width):
        width = len(header)
    limits.check_table(text.path, 1, width)
    list(islice(text, header_line))
    header, blocks = (header + [""] * width)[:width], text.blocks(width)
    if optional_last and name_key(header[-1]) == name_key(optional_last):
        blocks = ((line, padded(block, delimiter, width)) for line, block in blocks)
    return Table.of_blocks(text.path, header, blocks, delimiter)


def _heads_ids_above_values(name: str, cells: list[str]) -> bool:
    """Whether a name for ids would stand over measurements, were the header taken to start in the second column."""
    numbers, key = list(filter(is_number, cells)), name_key(name)
    is_measured = not all(map(str.isdigit, numbers)) or key in ("gene", "symbol", "genesymbol")
    return (names_ids(name) or key.endswith("ref")) and len(numbers) > len(cells) / 2 and is_measured


def _header_position(rows: list[Row]) -> int | None:
    at = find_header(rows)
    return at if at is not None and any(any(row) and not is_comment(row) for row in rows[at + 1 :]) else None
