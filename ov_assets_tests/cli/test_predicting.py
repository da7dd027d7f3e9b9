import pandas as pd
import pytest

from ov_assets_tests.projects import BIOLOGY, QUICK, ov_table, refreshed, write_cohort

pytestmark = pytest.mark.slow


def test_a_study_of_logs_that_resemble_cycles_scores_such_logs(tmp_path):
    cohort = write_cohort(tmp_path, "lab")
    path = next((tmp_path / "data").glob("lab_expression*"))
    (pd.read_csv(path, sep="\t", index_col=0) + 18).to_csv(path, sep="\t")
    panel = list(BIOLOGY.markers.index[:4])
    study = f'[studies.markers]\nkind = "diagnostic"\ntrain = "lab"\npanel = {panel}\n{QUICK}'
    (tmp_path / "ov.toml").write_text(f'{cohort}scale = "log2"\n{study}')
    refreshed(tmp_path)
    calls = ov_table(tmp_path, "predict", "markers", path).set_index("sample_id").call
    truth = pd.read_csv(tmp_path / "data/lab_samples.csv", index_col="sample_id").diagnosis
    assert (calls == truth[calls.index]).mean() > 0.9
