"""The response study in a project: stored between steps, registered, frozen, and asked by `ov predict`."""

import numpy as np
import pytest

from ov_assets.demo.screen import DRUG, Screen, write_plates
from ov_assets_tests.projects import edit, ov_table, query, refreshed, report, value

pytestmark = pytest.mark.slow
STUDY = f"""
[reference]
interactions = "edges.csv"

[studies.drug]
kind = "response"
repeats = 2
train = "lines"
validate = ["arrays"]
drug_response = "screen.csv"
drug = "{DRUG}"
population = 8
generations = 2
permutations = 19
resamples = 2
random_panels = 50
"""


def test_a_frozen_panel_is_confirmed_on_plates(tmp_path):
    screen = Screen.of(n_genes=250)
    lines, responses = screen.lines("lines", 18)
    responses.to_csv(tmp_path / "screen.csv", index=False)
    screen.interactions().to_csv(tmp_path / "edges.csv", index=False)
    config = tmp_path / "ov.toml"
    config.write_text(lines.declare(tmp_path) + screen.patients("arrays", 60).declare(tmp_path) + STUDY)
    refreshed(tmp_path)
    first = query(tmp_path, "FROM study_summary").iloc[0]
    assert (first.protocol, first.metric) == ("nested", "accuracy")

    patients = screen.patients("qpcr", 40)
    write_plates(patients.matrix.loc[first.panel.split(", ")], tmp_path / "plates")
    patients.sheet.to_csv(tmp_path / "qpcr.csv", index=False)
    cohort = '[cohorts.qpcr]\nexpression = "plates"\nsamples = "qpcr.csv"\n'
    edit(config, "[reference]", f"{cohort}[reference]")
    edit(config, '["arrays"]', '["arrays", "qpcr"]\nfreeze = 1')
    assert "drug/nested_validation" not in refreshed(tmp_path)
    assert query(tmp_path, "FROM study_summary").iloc[0].equals(first)
    assert value(tmp_path, "SELECT count(*) FROM network_edges") > 0
    assert "called high against low (arrays, qpcr)" in report(tmp_path, "drug")
    assert "with another class or role" not in report(tmp_path, "drug")

    stored = query(tmp_path, "SELECT sample_id, score FROM predictions WHERE cohort = 'qpcr'").set_index("sample_id")
    scored = ov_table(tmp_path, "predict", "drug", "plates", "--cohort", "qpcr", own_process=True).set_index(
        "sample_id"
    )
    assert len(stored) > 30
    assert scored.score[stored.index].tolist() == pytest.approx(stored.score.tolist(), abs=1e-5)


def test_a_file_is_normalised_as_the_cohort_that_it_is_said_to_be_of(tmp_path):
    screen = Screen.of(n_genes=250)
    lines, responses = screen.lines("lines", 18)
    responses.to_csv(tmp_path / "screen.csv", index=False)
    patients, genes = screen.patients("qpcr", 24), list(screen.biology.markers.index[:4])
    cycles = (34 - patients.matrix.loc[genes].T).assign(YWHAZ=np.linspace(18, 21, 24), GAPDH=17.5)
    cycles.rename_axis("sample").to_csv(tmp_path / "ct.csv")
    cycles[:3].rename_axis("sample").to_csv(tmp_path / "few.csv")
    cohort = f'[cohorts.qpcr]\nexpression = "ct.csv"\nreference_genes = "YWHAZ"\ncalibrator = "{cycles.index[0]}"\n'
    study = STUDY[STUDY.index("[studies") :].replace("arrays", "qpcr") + f"panel = {genes}\n"
    (tmp_path / "ov.toml").write_text(lines.declare(tmp_path) + cohort + study)
    refreshed(tmp_path)
    stored = query(tmp_path, "SELECT sample_id, score FROM predictions WHERE cohort = 'qpcr'").set_index("sample_id")
    scored = ov_table(tmp_path, "predict", "drug", "few.csv", "--cohort", "qpcr")
    assert scored.score.tolist() == pytest.approx(stored.score[cycles.index[:3]].tolist(), abs=1e-5)
