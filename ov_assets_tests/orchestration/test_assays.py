import duckdb
import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets_tests.formats import log_matrix, write
from ov_assets_tests.projects import champion, edit, ov, query, refresh, refreshed, value

PROTEINS = 'assays.rppa = { path = "rppa.tsv", assay = "protein" }'
TRAINING = "FROM predictions WHERE cohort = 'lab' AND protocol = 'nested' AND model = 'final'"


def of_study(steps):
    return {step for step in steps if step.startswith("markers/")}


def with_columns(project):
    path = project / "data/lab_samples.csv"
    sheet = pd.read_csv(path, dtype=str)
    sites = ["omentum" if at % 7 == 0 else "ovary" for at in range(len(sheet))]
    sheet = sheet.assign(group=sites, purity=[at / 50 for at in range(len(sheet))], remark="unspeakable")
    sheet.to_csv(path, index=False)
    return sheet


def test_an_assay_comes_and_changes_without_touching_a_study_of_expression(project, tmp_path):
    samples = open_project(project).samples("lab").index.tolist()
    proteins = log_matrix(["p53", "HER2", "AR"], [*samples[:5], "extra"]).rename_axis("antibody")
    write(project, "rppa.tsv", proteins)
    edit(project / "ov.toml", "[cohorts.lab]", f"[cohorts.lab]\n{PROTEINS}")
    assert not of_study(refreshed(project))
    write(project, "rppa.tsv", proteins + 1)
    steps = refreshed(project)
    assert "lab/assay_rppa" in steps
    assert not of_study(steps) | {"lab/cohort"} & steps

    opened = open_project(project)
    assert opened.assays("lab") == ["expression", "rppa"]
    assert opened.samples("lab").index.tolist() == [*samples, "extra"]
    assert opened.measurements("lab", "rppa", "HER2").HER2.to_dict() == pytest.approx((proteins + 1).T.HER2.to_dict())
    rows = query(project, "SELECT assay, count(*) AS n FROM measurements WHERE cohort = 'lab' GROUP BY 1")
    expression = value(project, "SELECT count(*) FROM expression WHERE cohort = 'lab'")
    assert dict(rows.to_numpy()) == {"expression": expression, "rppa": 18}
    assert "3 features as log2 abundances" in (project / "reports/cohorts/lab.html").read_text()
    ov(project, "export", str(tmp_path / "all.duckdb"))
    with duckdb.connect(tmp_path / "all.duckdb", read_only=True) as export:
        assert export.sql("SELECT count(*) FROM measurements WHERE assay = 'rppa'").fetchall() == [(18,)]


def test_a_cohort_may_be_assays_alone(tmp_path):
    write(tmp_path, "rppa.tsv", log_matrix(["p53", "HER2", "AR"], 4).rename_axis("antibody"))
    write(tmp_path, "ov.toml", f"[cohorts.lab]\n{PROTEINS}\n")
    assert "rppa (protein): 4 samples, 3 features" in ov(tmp_path, "check").stdout
    refreshed(tmp_path)
    assert value(tmp_path, "SELECT count(*) FROM measurements JOIN samples USING (cohort, sample_id)") == 12


def test_only_named_columns_leave_the_sheet_and_naming_one_refits_nothing(project):
    sheet = with_columns(project)
    refreshed(project)
    edit(project / "ov.toml", "[cohorts.lab]", '[cohorts.lab]\ncolumns = ["purity"]')
    assert not of_study(refreshed(project))
    cells = query(project, "FROM sample_columns").set_index("sample_id")
    assert set(cells.name) == {"purity"}
    assert cells.number.to_dict() == sheet.set_index("sample_id").purity.to_dict()
    assert not any(b"unspeakable" in it.read_bytes() for it in (project / "reports").rglob("*.html"))
    opened = open_project(project)
    gene = opened.expression("lab").columns[0]
    chosen = opened.gene(gene, where="purity < 0.2").samples.query("tissue == 'tumour'")
    assert set(chosen.sample_id) == set(sheet.sample_id[(sheet.purity < 0.2) & (sheet.diagnosis == "tumor")])

    edit(project / "ov.toml", '["purity"]', '["purty"]')
    assert "lab/sample_columns" in map(str, refresh(project).failed)


def test_a_study_selects_by_a_column(project):
    sheet = with_columns(project)
    edit(project / "ov.toml", 'validate = ["other"]', """where = '''"group" = 'ovary' '''""")
    refreshed(project)
    assert set(query(project, TRAINING).sample_id) == set(sheet.sample_id[sheet.group == "ovary"])
    assert value(project, "SELECT count(*) FROM sample_columns WHERE name = 'group'") == len(sheet)
    assert int(champion(project).version) == 2
