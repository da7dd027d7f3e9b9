import pandas as pd
import pytest

from ov_assets.api import open_project
from ov_assets.demo.tumours import simulate_tumours
from ov_assets_tests.projects import BIOLOGY, QUICK, champion, edit, ov, ov_table, refreshed, write_cohort
from ov_assets_tests.studies.subtypes.running import BIOLOGY as TUMOURS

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


def test_any_cohort_is_a_reference_by_the_command_python_and_mlflow(tmp_path):
    from mlflow.pyfunc import load_model

    bank, lab = (simulate_tumours(TUMOURS, name, 80) for name in ("bank", "lab"))
    lab.matrix.iloc[:, :50].to_csv(tmp_path / "archive.csv")
    lab.matrix.iloc[:, 50:].to_csv(tmp_path / "new.csv")
    (15 - lab.matrix.iloc[:, 50:]).to_csv(tmp_path / "delta.csv")
    TUMOURS.modules[0][lambda it: it > 0].rename_axis("gene").rename("weight").to_csv(tmp_path / "weights.csv")
    study = '[studies.given]\nkind = "subtypes"\ntrain = "bank"\nsignature = "weights.csv"\n'
    (tmp_path / "ov.toml").write_text(f'{bank.declare(tmp_path)}[cohorts.archive]\nexpression = "archive.csv"\n{study}')
    refreshed(tmp_path)
    project, new = open_project(tmp_path), lab.matrix.iloc[:, 50:].T

    def scores(*options, **said):
        """The same by every way in."""
        served = load_model(champion(tmp_path, "given").source)
        found = ov_table(tmp_path, "predict", "given", "new.csv", *options).score.tolist()
        others = project.predict("given", tmp_path / "new.csv", **said), project.model("given").predict(new, **said)
        for scored in (*others, served.predict(new, params=said)):
            assert scored.score.tolist() == pytest.approx(found, abs=1e-5)
        return found

    assert "--as-cohort" in ov(tmp_path, "predict", "given", "new.csv", fails=True).stderr
    own, by_archive = scores("--as-cohort", as_cohort=True), scores("--cohort", "archive", cohort="archive")
    assert own != pytest.approx(by_archive, abs=1e-3)
    assert "--scale delta_ct" in ov(tmp_path, "predict", "given", "delta.csv", "--as-cohort", fails=True).stderr
    turned = ov_table(tmp_path, "predict", "given", "delta.csv", "--as-cohort", "--scale", "delta_ct")
    assert turned.score.tolist() == pytest.approx(own, abs=1e-5)

    # The key serves the stored version at once, and after a run the new version holds the statistics itself.
    edit(tmp_path / "ov.toml", 'train = "bank"', 'train = "bank"\nreference = "archive"')
    assert scores() == pytest.approx(by_archive)
    refreshed(tmp_path)
    assert project.model("given").model.predict(new[:1]).score.item() == pytest.approx(by_archive[0], abs=1e-5)
