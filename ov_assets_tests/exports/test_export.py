import io
import os
import re
import shutil
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.exports import workbook
from ov_assets.exports.export import export_results
from ov_assets.orchestration.opening import open_folder, settle
from ov_assets.warehouse.query import literal
from ov_assets_tests.formats import log_matrix, write
from ov_assets_tests.projects import ov, query, refreshed, report, value

TEXTS = ["SEPT2", "1-Mar", "2310009E13", "007", "=1+1", "{=A1}", "@SUM(1)", "-x", "https://a.example", "<r>a&</r>", "é"]


def add_model(project, name, sql):
    (project / "sql").mkdir(exist_ok=True)
    (project / "sql" / f"{name}.sql").write_text(sql)
    settle(open_folder(project))


def test_a_database_answers_alike_when_the_project_is_gone(project, tmp_path):
    add_model(project, "sheet", f"FROM read_csv({literal(project / 'data' / 'lab_samples.csv')})")
    expected = {name: query(project, f"FROM {name} ORDER BY ALL") for name in ("expression", "panel_genes", "sheet")}
    ov(project, "export", tmp_path / "it's ours.duckdb")
    shutil.rmtree(project)
    with duckdb.connect(tmp_path / "it's ours.duckdb", read_only=True) as alone:
        for name, rows in expected.items():
            pd.testing.assert_frame_equal(alone.sql(f"FROM {name} ORDER BY ALL").df(), rows)
        comment = "SELECT comment FROM duckdb_columns() WHERE table_name = 'samples' AND column_name = 'stage'"
        assert alone.sql(comment).fetchall() == [("FIGO stage, 1 to 4.",)]


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(project, tmp_path):
    add_model(project, "history", f"SELECT unnest([{', '.join(map(literal, TEXTS))}]) AS \"=name\", 'inf'::DOUBLE AS x")
    add_model(project, "long", "SELECT repeat('x', 40000) AS x, 'nan'::DOUBLE AS y, 12345678901234567890 AS z")
    said = export_results(open_folder(project), tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert [(cell.value, cell.data_type) for cell in book["history 2"]["A"]] == [(it, "s") for it in ["=name", *TEXTS]]
    assert book["history 2"]["B2"].value == "inf"
    assert [cell.value for cell in book["long"][2]] == ["x" * 32_766 + "…", None, "12345678901234567890"]
    assert "cut to Excel's 32,767 characters" in said[0]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f" or cell.hyperlink]
    read = pd.read_excel(tmp_path / "tables.xlsx", "differential_expression", engine="openpyxl")
    stored = query(project, "FROM differential_expression")
    pd.testing.assert_frame_equal(read.astype(stored.dtypes), stored, rtol=1e-14)
    assert set(stored.select_dtypes("number")) <= set(read.select_dtypes("number"))
    assert [cell.value for cell in book["Contents"]["A"]][1:] == book.sheetnames[2:]


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(finished, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 150)
    export_results(open_folder(finished), tmp_path / "tables.xlsx")
    sheets = pd.read_excel(tmp_path / "tables.xlsx", None, engine="openpyxl")
    parts = [list(rows.gene) for name, rows in sheets.items() if name.startswith("differential_expression")]
    genes = list(query(finished, "FROM differential_expression").gene)
    assert parts == [genes[:150], genes[150:]]


def test_one_studys_export_holds_no_other_rows(project, tmp_path):
    add_model(project, "mine", "SELECT 'markers' AS study UNION SELECT 'private'")
    add_model(project, "sheets", "SELECT 'lab' AS cohort UNION SELECT 'private'")
    add_model(project, "unknown", "SELECT 'private' AS x")
    export_results(open_folder(project), tmp_path / "one.duckdb", ["markers"])
    with duckdb.connect(tmp_path / "one.duckdb") as alone:
        assert alone.sql("FROM mine UNION FROM sheets UNION FROM unknown ORDER BY 1").fetchall() == [
            ("lab",),
            ("markers",),
        ]
        assert len(alone.sql("FROM findings")) == value(project, "SELECT count(*) FROM findings")


def test_every_figure_of_a_report_is_saved_as_svg_and_pdf(finished, tmp_path):
    export_results(open_folder(finished), tmp_path / "figures.zip")
    with zipfile.ZipFile(tmp_path / "figures.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    drawn = [name for name in files if name.startswith("studies/markers/") and name.endswith(".svg")]
    assert (
        len(drawn) == report(finished).count("Save as SVG") == files["studies/markers/captions.txt"].count(b"\nFig") + 1
    )
    for name in drawn:
        width = re.match(rb'<svg[^>]* width="([\d.]+)pt"', files[name])[1]
        page = re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", files[name.removesuffix("svg") + "pdf"])[1]
        assert float(page) == pytest.approx(float(width))
        assert files[name.removesuffix("svg") + "pdf"].startswith(b"%PDF")
        assert b"/FontFile" in files[name.removesuffix("svg") + "pdf"], "its text was lost"
    assert any(name.startswith("cohorts/lab/") for name in files)


def test_no_file_of_the_project_is_replaced_even_by_force(project, tmp_path):
    (project / "plates").mkdir()
    (project / "sheet.xlsx").write_text("ours")
    with (project / "ov.toml").open("a") as config:
        config.write('[cohorts.late]\nexpression = "plates"\nsamples = "sheet.xlsx"\n')
    (tmp_path / "link.xlsx").symlink_to(project / "sheet.xlsx")
    os.link(project / "sheet.xlsx", tmp_path / "twin.xlsx")
    folder = open_folder(project)
    own = ["ov.duckdb", "sheet.xlsx", "plates/new.xlsx", ".ov/catalogue.duckdb", "../link.xlsx", "../twin.xlsx"]
    for name in own:
        with pytest.raises(InputError, match="the project's own"):
            export_results(folder, project / name, force=True)
    assert (project / "sheet.xlsx").read_text() == "ours"


def test_an_export_is_replaced_only_on_request_and_only_by_a_whole_one(project, tmp_path):
    folder, target = open_folder(project), tmp_path / "out" / "tables.xlsx"
    for file, message in ((target, "there is no folder"), (tmp_path / "tables.csv", "end the name in")):
        with pytest.raises(InputError, match=message):
            export_results(folder, file)
    target.parent.mkdir()
    target.write_text("earlier")
    with pytest.raises(InputError, match="add --force"):
        export_results(folder, target)
    add_model(project, "zz_last", "SELECT cohort::INTEGER FROM samples")
    with pytest.raises(InputError, match='Nothing was written, because of "zz_last"'):
        export_results(folder, target, force=True)
    assert [path.read_text() for path in target.parent.iterdir()] == ["earlier"]
    add_model(project, "zz_last", "SELECT 1")
    export_results(folder, target, force=True)
    assert "performance" in openpyxl.load_workbook(io.BytesIO(target.read_bytes()), read_only=True).sheetnames


@pytest.mark.slow
def test_exported_findings_name_no_folder_of_this_machine(tmp_path):
    root, share = tmp_path / "project", tmp_path / "j.doe's share"
    root.mkdir()
    write(share, "outer.tsv", log_matrix(30, 4))
    write(root, "data/inner.tsv", log_matrix(30, 4, seed=1))
    tables = f'[cohorts.a]\nexpression = "{share}/outer.tsv"\n[cohorts.b]\nexpression = "{root}/data/inner.tsv"\n'
    write(root, "ov.toml", tables)
    refreshed(root)
    export_results(open_folder(root), tmp_path / "all.xlsx")
    sheets = pd.read_excel(tmp_path / "all.xlsx", None, engine="openpyxl")
    assert {"outer.tsv", "data/inner.tsv"} <= {message.split()[0] for message in sheets["findings"].message}
    assert not [name for name, rows in sheets.items() if tmp_path.name in rows.to_csv()]
