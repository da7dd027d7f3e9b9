"""Names with quotes, markup, formulas and path parts stay text, from a cohort's files to everything that is written."""

import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import openpyxl
import pandas as pd

from ov_assets.api import open_project
from ov_assets.cli.gene import report_gene
from ov_assets.cli.predicting import predict_file
from ov_assets.demo.simulator import simulate_cohort
from ov_assets.exports.export import export_results
from ov_assets.lookup.samples import Choice
from ov_assets.studies.kind import Origin
from ov_assets_tests.projects import BIOLOGY, QUICK, mlflow_client, refreshed

ODD = "=1+'\"<u>&$^${0}%s/../../"
NAME = "é 1.a+b-c"


def formulas_in(text):
    return [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith("=")]


def test_odd_names_stay_text_everywhere(project, tmp_path, capsys):
    plain = simulate_cohort(BIOLOGY, "odd", 10, 10, n_batches=2)
    matrix = plain.matrix.add_prefix(ODD).add_prefix(ODD, axis=0).rename_axis("gene")
    sheet = ODD + plain.sheet[["sample_id", "diagnosis", "batch"]].astype(str)
    matrix.to_csv(project / "odd.csv")
    sheet.rename(columns={"diagnosis": ODD}).to_csv(project / "sheet.csv", index=False)
    tumour, normal, column = map(json.dumps, (f"{ODD}tumor", f"{ODD}healthy", ODD))
    (project / "ov.toml").write_text(
        f'title = {column}\n[cohorts."{NAME}"]\nexpression = "odd.csv"\nsamples = "sheet.csv"\n'
        f'fields = {{ diagnosis = {column} }}\n[studies."{NAME}"]\nkind = "diagnostic"\ntrain = "{NAME}"\n'
        f"positive = {tumour}\nnegative = {normal}\n{QUICK}"
    )
    refreshed(project)
    results = open_project(project)
    pd.testing.assert_frame_equal(results.expression(NAME), matrix.T, check_names=False, check_like=True)
    assert set(results.table("predictions", sample_id=sheet.sample_id[0]).truth) == {f"{ODD}tumor"}

    gene = results.table("panels", method="final").feature[0]
    report_gene(results.folder, gene, Choice(), has_page=True)
    predict_file(results.folder, NAME, str(project / "odd.csv"), None, None, Origin())
    assert f"'{sheet.sample_id[0]}".replace('"', '""') in (printed := capsys.readouterr().out)
    assert not formulas_in(printed)

    pages = [page.read_text() for page in project.glob("reports/**/*.html")]
    assert len(pages) == 4
    assert all("&lt;u&gt;" in page and "<u>" not in page for page in pages)

    export_results(results.folder, tmp_path / "figures.zip")
    with zipfile.ZipFile(tmp_path / "figures.zip") as archive:
        assert not [name for name in archive.namelist() if ".." in name or name.count("/") != 2]
        drawn = [ElementTree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".svg")]
    assert any("<u>&" in text for svg in drawn for text in svg.itertext())

    export_results(results.folder, tmp_path / "tables.xlsx")
    cells = [cell for table in openpyxl.load_workbook(tmp_path / "tables.xlsx") for row in table for cell in row]
    assert {cell.data_type for cell in cells if cell.value == gene} == {"s"}

    version = mlflow_client(project).get_model_version_by_alias(NAME, "champion")
    assert gene in mlflow_client(project).get_run(version.run_id).data.tags["ov.panel"]
    (panels,) = project.glob(f".ov/artifacts/*/{version.run_id}/artifacts/panels.csv")
    assert not formulas_in(panels.read_text())
    assert {path.name for path in tmp_path.iterdir()} == {project.name, "figures.zip", "tables.xlsx"}
