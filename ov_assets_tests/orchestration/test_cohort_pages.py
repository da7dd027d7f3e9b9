"""A project of cohorts and no study."""

import pytest

from ov_assets.cohorts.qc.repeats import Comparable
from ov_assets_tests.formats import log_matrix, series_matrix, write
from ov_assets_tests.projects import edit, not_fresh, ov, ov_table, query, refreshed, report

pytestmark = pytest.mark.slow
CONFIG = """
[cohorts.first]
expression = "first_series_matrix.txt"
[cohorts."index 2"]
expression = "second.tsv"
[cohorts.index]
samples = "sheet.csv"
"""


@pytest.fixture
def root(tmp_path):
    first, second = log_matrix(200, [f"GSM{at}" for at in range(12)], 1), log_matrix(200, 12, 2)
    second["S5"] = first["GSM7"] + log_matrix(200, 1, 3)["S0"] / 20
    first["GSM0"] += 4
    facts = [
        ("characteristics_ch1", *["diagnosis: <b>tumor</b>"] * 8, *["diagnosis: healthy"] * 4),
        ("characteristics_ch1", *(f"surname: Private{at}" for at in range(12))),
    ]
    write(tmp_path, "first_series_matrix.txt", series_matrix(first, *facts))
    write(tmp_path, "second.tsv", second)
    write(tmp_path, "sheet.csv", "id,age,stage\nA,50,IIIc\n")
    write(tmp_path, "ov.toml", CONFIG)
    return tmp_path


def test_each_cohort_gets_a_page_even_when_another_fails(root):
    write(root, "ov.toml", CONFIG + '[cohorts.broken]\nexpression = "sheet.csv"\nsamples = "second.tsv"\n')
    assert "broken failed" in ov(root, "run", fails=True).stderr
    index, page = report(root, "index"), report(root, "cohorts/first")
    assert all(f'href="cohorts/{name}.html"' in index for name in ("first", "index%202", "index"))
    assert "Patients in two cohorts" in index
    assert "It has no results yet" in index.partition("<h3>broken</h3>")[2]
    for shown in ("first_series_matrix.txt", "a GEO series matrix", "distributions.svg", "pca.svg", "Sample GSM0 lies"):
        assert shown in page
    assert "&lt;b&gt;tumor" in page
    assert "<b>tumor" not in page + index
    assert "FIGO stage" in report(root, "cohorts/index")
    warnings = ov_table(root, "sql", "SELECT cohort, kind, sample_id FROM findings WHERE severity = 'warning'")
    assert warnings.to_numpy().tolist() == [["first", "outliers", "GSM0"], ["index 2", "shared_patient", "S5"]]
    written = [path for folder in ("reports", ".ov") for path in (root / folder).rglob("*") if path.is_file()]
    assert not [path for path in written if b"Private1" in path.read_bytes()]


def test_pages_and_shared_patients_follow_the_project(root, monkeypatch):
    refreshed(root)
    assert query(root, "FROM shared_patients").to_numpy().tolist() == [
        ["first", "GSM7", "index 2", "S5", "expression profile"]
    ]
    (root / "reports/cohorts/first.html").unlink()
    assert "warehouse/ov_duckdb" in not_fresh(root)

    compared, compare = [], Comparable.same_patients
    monkeypatch.setattr(Comparable, "same_patients", lambda *two: compared.append(two) or compare(*two))
    edit(root / "sheet.csv", "50", "51")
    assert not {step for step in refreshed(root) if step.startswith("first/")}
    edited = [second for first, second in compared if first is not second]
    assert len(edited) == 2
    assert edited[0] is edited[1]
    assert len(query(root, "FROM shared_patients")) == 1

    edit(root / "ov.toml", '[cohorts."index 2"]\nexpression = "second.tsv"\n', "")
    refreshed(root)
    assert sorted(path.name for path in (root / "reports/cohorts").iterdir()) == ["first.html", "index.html"]
    assert query(root, "FROM findings WHERE kind = 'shared_patient'").empty
