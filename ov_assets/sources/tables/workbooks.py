"""The worksheets of an Excel or OpenDocument workbook, as rows of text."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ov_assets.sources import limits
from ov_assets.sources.files import damaged, reading, whole
from ov_assets.sources.tables.cells import is_count
from ov_assets.sources.tables.layout import Row

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,200}>')
_BLOCK_BYTES = 2**20
_TAG_BYTES = 256


def read_worksheets(root: Path, path: str) -> dict[str, list[Row]]:
    """The visible worksheets, by name."""
    worksheets, cells = {}, 0
    with reading(root, path) as file:
        try:
            content = whole(file, path, limits.MAX_WORKBOOK_BYTES)
            _check_sizes(io.BytesIO(content), path)
            with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
                for about in workbook.sheets_metadata:
                    if about.visible == SheetVisibleEnum.Visible:
                        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                        cells += (sheet.total_height + 1) * (sheet.total_width + 1)
                        limits.check_limit(path, cells, limits.MAX_WORKBOOK_CELLS, "cells in a workbook")
                        rows = sheet.to_python(skip_empty_area=False)
                        worksheets[about.name] = [[_as_text(cell) for cell in row] for row in rows]
        except (CalamineError, expat.ExpatError) as error:
            raise damaged(path, error) from None
    return worksheets


def _check_sizes(file: IO[bytes], path: str) -> None:
    """The reader fills in a worksheet's whole rectangle, so one stray cell far away would exhaust the memory."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(path, size, limits.MAX_WORKBOOK_BYTES, "bytes when unpacked")
        for name in archive.namelist():
            with archive.open(name) as member:
                if name == "content.xml":
                    _check_open_document(member, path)
                for letters, height in _corners(member):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                    unit = f"cells in a workbook (a worksheet reaches {letters.decode()}{height})"
                    limits.check_limit(path, width * height, limits.MAX_WORKBOOK_CELLS, unit)


def _check_open_document(member: IO[bytes], path: str) -> None:
    """OpenDocument gives no addresses. It repeats rows and cells, so a few bytes can stand for millions of them."""
    earlier = row = column = height = width = 0

    def on_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal earlier, row, column, height, width
        kind, told = name.rpartition(":")[2], {key.rpartition(":")[2]: value for key, value in attributes.items()}
        if kind == "table":
            earlier, row, height, width = earlier + height * width, 0, 0, 0
        elif kind == "table-row":
            row, column = row + repeats(told.get("number-rows-repeated", "1")), 0
        elif kind.endswith("table-cell"):
            column += repeats(told.get("number-columns-repeated", "1"))
            if any(key.endswith(("value", "value-type", "formula")) for key in told):
                height, width = row, max(width, column)
                unit = f"cells in a workbook (a worksheet reaches row {row:,}, column {width:,})"
                limits.check_limit(path, earlier + height * width, limits.MAX_WORKBOOK_CELLS, unit)

    def repeats(text: str) -> int:
        if not is_count(text):
            raise expat.ExpatError("a count of repeats is no number")
        return int(text)

    parser = expat.ParserCreate()
    parser.StartElementHandler = on_element
    parser.ParseFile(member)


def _corners(member: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """The furthest column and row so far, block by block. Some programs declare too small a size, or none."""
    letters, height, block = b"", 0, b""
    while more := member.read(_BLOCK_BYTES):
        block = block[-_TAG_BYTES:] + more
        if found := _DECLARED_CORNER.findall(block, 0, 4096) + _FILLED_CELL.findall(block):
            letters = max({letters} | {column for column, _ in found}, key=lambda column: (len(column), column))
            height = max(height, *map(int, {row for _, row in found}))
            yield letters, height


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.date().isoformat() if isinstance(cell, datetime.datetime) else str(cell).strip()
