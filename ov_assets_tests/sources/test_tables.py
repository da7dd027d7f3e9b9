import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ov_assets.errors import InputError
from ov_assets.sources.matrices import read_assay, read_matrix
from ov_assets.sources.tables import text
from ov_assets.sources.tables.table import read_table
from ov_assets_tests.formats import log_matrix, write

CLEAN = "gene,S1,S2\nPAX8,9.5,1204.25\nWT1,-0.75,\nTP53,7,6.5\n"
EXPECTED = {"S1": {"PAX8": 9.5, "WT1": -0.75, "TP53": 7}, "S2": {"PAX8": 1204.25, "WT1": np.nan, "TP53": 6.5}}
EUROPEAN = "gene;S1;S2\r\nPAX8;9,5;1.204,25\r\nWT1;-0,75;#NV\r\nTP53;7;6,5\r\n"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def assert_clean(matrix):
    pd.testing.assert_frame_equal(matrix, pd.DataFrame(EXPECTED).T, check_names=False)


SAVED = {
    "clean.csv": CLEAN,
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "european.csv": EUROPEAN,
    "european_with_title.csv": "Expression, März;;\r\n;;\r\n" + EUROPEAN + ";;\r\n;;\r\n",
    "windows_1252.csv": ("Größe in µm;;\r\n\r\n" + EUROPEAN).encode("cp1252"),
    "european_tabs.txt": EUROPEAN.replace(";", "\t"),
    "byte_order_mark.csv": "\ufeff" + CLEAN,
    "old_mac.csv": CLEAN.replace("\n", "\r"),
    "no_last_line_end.csv": CLEAN.rstrip(),
    "spaces.csv": " Gene , S1 ,S2 \n PAX8 , 9.5 , 1204.25\n\nWT1,−0.75 , NA\nTP53,7,6.5\n\n",
    "comments.csv": "# made by hand\n" + CLEAN + "# end\n",
    "footnote.csv": CLEAN + "\nValues were measured twice\n",
    "thousands.csv": CLEAN.replace("1204.25", '"1,204.25"'),
    "trailing_delimiter.csv": CLEAN.replace("\n", ",\n"),
    "r_write_table.txt": '"S1" "S2"\n"PAX8" 9.5 1204.25\n"WT1" -0.75 NA\n"TP53" 7 6.5\n',
    "row_numbers.csv": ",gene,S1,S2\n1,PAX8,9.5,1204.25\n2,WT1,-0.75,\n3,TP53,7,6.5\n",
    "described.tsv": 'gene\tdescription\tS1\tS2\nPAX8\t"5 end\t9.5\t1204.25\nWT1\tb\t-0.75\t\nTP53\tc"\t7\t6.5\n',
    "totals.csv": "gene,S1,S2,Mean\nPAX8,9.5,1204.25,606.9\nWT1,-0.75,,-0.75\nTP53,7,6.5,6.75\nTotal,15.75,1210.75,\n",
    "samples_as_rows.csv": "sample_id,PAX8,WT1,TP53\nS1,9.5,-0.75,7\nS2,1204.25,,6.5\n",
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.csv.xz": lzma.compress(CLEAN.encode()),
    "packed.zip": zipped(**{"m.csv": CLEAN, "__MACOSX/._m.csv": "x"}),
    "unpacked_by_a_browser.csv.gz": CLEAN,
    "packed_under_a_plain_name.csv": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_matrix_reads_the_same_however_it_was_saved(tmp_path, name):
    assert_clean(read_matrix(tmp_path, write(tmp_path, name, SAVED[name])))


FAULTY = {
    "empty.csv": ("", "holds no table"),
    "header_only.csv": ("gene,S1\n", "holds no table"),
    "no_header.csv": ("PAX8,9.5,4.5\nWT1,3.5,2.5\n", "starts with numbers"),
    "text.csv": (CLEAN.replace("6.5", "high"), 'line 4, column "S2": "high" is not a number'),
    "cut.csv": (CLEAN + "ESR1,5", "line 5: 2 cells where the table has 3"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "damaged or cut off"),
    "cut.csv.xz": (lzma.compress(CLEAN.encode())[:-20], "damaged or cut off"),
    "twice.csv": (CLEAN.replace("S2", "S1"), "more than one sample named S1"),
    "thousands_or_decimals.csv": ("gene;S1\nA;1.234\nB;567\n", '"1.234" could have decimals or thousands'),
    "page.tsv.gz": ("\n<!DOCTYPE html><html>Are you human?</html>", "is a web page"),
    "pointer.tsv": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    "utf16.txt": (CLEAN.encode("utf-16"), "not UTF-8"),
    "lost_letter.csv": (CLEAN.replace("S1", "Sü").encode("cp1252"), "not UTF-8"),
    "two.zip": (zipped(a=CLEAN, b=CLEAN), "one file of one format for each sample"),
    "not_a_workbook.xlsx": (b"PK\x03\x04" + CLEAN.encode(), "damaged"),
    "either_way.csv": (",a,b,c\nx,1.5,2,3\ny,1,2.5,3\n", "could be the samples"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_matrix_is_refused_with_its_name_and_the_cause(tmp_path, name):
    content, cause = FAULTY[name]
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read_matrix(tmp_path, write(tmp_path, name, content))


@pytest.mark.parametrize("known", [{"known_features": ["A", "B"]}, {"known_samples": ["X"]}])
def test_known_names_tell_the_orientation(tmp_path, known):
    matrix = read_matrix(tmp_path, write(tmp_path, "m.csv", FAULTY["either_way.csv"][0]), **known)
    assert list(matrix.index) == ["x", "y"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_workbook_gives_its_largest_worksheet_in_either_orientation(tmp_path, turned):
    book = openpyxl.Workbook()
    for row in (["About", "this"], ["Made", "up"]):
        book.active.append(row)
    sheet = book.create_sheet("values")
    rows = [["gene", "S1", "S2"], ["PAX8", 9.5, 1204.25], ["WT1", "-0.75", None], [" TP53", 7, 6.5]]
    if turned:
        rows = [["Sample ID", "PAX8", "WT1", "TP53"], *list(zip(*rows, strict=True))[1:]]
    for row in [["A title"], [], *rows]:
        sheet.append(row)
    book.save(tmp_path / "m.xlsx")
    assay = read_assay(tmp_path, "m.xlsx")
    assert_clean(assay.matrix)
    assert 'worksheet "values"' in assay.format


def test_an_open_quote_cannot_swallow_rows(tmp_path):
    name = write(tmp_path, "s.csv", 'id,stage,note\nA,1,x\nB,2,"open\nC,3,y\nD,4,z\n')
    with pytest.raises(InputError, match="line 3: a quotation mark is not closed"):
        read_table(tmp_path, name)


def test_blocks_join_without_a_seam_and_keep_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK", 64)
    rows = "".join(f'S{at},"two\nlines",{at}\n' for at in range(2_000))
    table = read_table(tmp_path, write(tmp_path, "s.csv", "id,note,n\n" + rows))
    assert table.text(2) == list(map(str, range(2_000)))
    assert set(table.text(1)) == {"two\nlines"}
    faulty = log_matrix(2_000, 2).to_csv() + "LAST,1,x\n"
    with pytest.raises(InputError, match="line 2002"):
        read_matrix(tmp_path, write(tmp_path, "m.csv", faulty))


@given(
    values=st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 2)), min_size=6, max_size=6),
    style=st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ","), (";", ".")]),
    turned=st.booleans(),
)
def test_any_numbers_survive_any_delimiter_and_decimal_mark(tmp_path_factory, values, style, turned):
    folder = tmp_path_factory.mktemp("numbers")
    frame = pd.DataFrame(np.reshape(values, (2, 3)), pd.Index(["S1", "S2"], name="sample"), ["A1", "B1", "C1"])
    written = frame if turned else frame.T.rename_axis("gene")
    name = write(folder, "m.txt", written.to_csv(sep=style[0], decimal=style[1]))
    pd.testing.assert_frame_equal(read_matrix(folder, name), frame, check_names=False)
