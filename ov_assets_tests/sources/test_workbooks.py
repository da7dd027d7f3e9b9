import re
import zipfile

import openpyxl
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.tables import workbooks


def save(folder, dimension, filled=(), bold=()):
    book = openpyxl.Workbook()
    book.active.append(["id", "age"])
    book.active.append(["A", 50])
    for cell in filled:
        book.active[cell] = 1
    for cell in bold:
        book.active[cell].font = openpyxl.styles.Font(bold=True)
    book.save(folder / "true.xlsx")
    with zipfile.ZipFile(folder / "true.xlsx") as true, zipfile.ZipFile(folder / "s.xlsx", "w") as changed:
        for name in true.namelist():
            changed.writestr(name, re.sub(rb"<dimension [^>]*>", dimension, true.read(name)))
    return "s.xlsx"


@pytest.mark.parametrize("dimension", [b'<dimension ref="A1:ALL40000"/>', b'<dimension ref="A1:B2"/>', b""])
@pytest.mark.parametrize("filled", [["ALL40000"], ["ALL1", "Z40000"]])
@pytest.mark.parametrize("block", [7, 2**20])
def test_a_far_cell_is_refused_before_the_worksheet_is_loaded(tmp_path, monkeypatch, dimension, filled, block):
    monkeypatch.setattr(workbooks, "_BLOCK_BYTES", block)
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match=r"more than 30,000,000 cells .* reaches ALL40000"):
        workbooks.read_worksheets(tmp_path, save(tmp_path, dimension, filled))


def test_too_small_a_declared_size_loses_no_cell_and_a_format_alone_is_no_cell(tmp_path):
    path = save(tmp_path, b'<dimension ref="A1"/>', bold=["ALL40000"])
    assert workbooks.read_worksheets(tmp_path, path) == {"Sheet": [["id", "age"], ["A", "50"]]}


def test_a_workbook_is_known_by_its_content(tmp_path):
    (tmp_path / save(tmp_path, b"")).rename(tmp_path / "s.xls")
    assert workbooks.read_worksheets(tmp_path, "s.xls") == {"Sheet": [["id", "age"], ["A", "50"]]}


def save_open_document(folder, last_cell):
    word = '<table:table-cell office:value-type="string"><text:p>id</text:p></table:table-cell>'
    rows = (
        f'<table:table-row>{word}</table:table-row><table:table-row table:number-rows-repeated="999998">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row><table:table-row>'
        f'<table:table-cell table:number-columns-repeated="99"/>{word * last_cell}</table:table-row>'
    )
    with zipfile.ZipFile(folder / "s.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<body><table:table table:name="S">{rows}</table:table></body>')
    return "s.ods"


def test_an_open_document_is_measured_by_its_filled_cells(tmp_path, monkeypatch):
    assert workbooks.read_worksheets(tmp_path, save_open_document(tmp_path, False)) == {"S": [["id"]]}
    monkeypatch.delattr(workbooks, "CalamineWorkbook")
    with pytest.raises(InputError, match="reaches row 1,000,000, column 100"):
        workbooks.read_worksheets(tmp_path, save_open_document(tmp_path, True))
