import numpy as np
import pandas as pd
import pytest

from ov_assets.demo.simulator import simulate_cohort
from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.studies.diagnostic.data_steps import training_set
from ov_assets.studies.diagnostic.panel_steps import Panels, model
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets_tests.formats import load, write
from ov_assets_tests.projects import BIOLOGY
from ov_assets_tests.studies.cohorts import cohort, settings

PANEL = list(BIOLOGY.markers.index[:8])
NEW = simulate_cohort(BIOLOGY, "new", 10, 10, platform="rnaseq").matrix.T


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohorts")
    training = training_set([cohort(folder, "a"), cohort(folder, "b", platform="probes")], settings())
    return load_model(model(training, Panels(genes={"final": PANEL}), settings()).model)


def test_a_file_of_one_class_is_called_that_class(trained):
    assert set(trained.predict(NEW[:10]).call) == {"tumor"}
    assert set(trained.predict(NEW[10:]).call) == {"healthy"}


@pytest.mark.parametrize(
    "written",
    [np.log2, lambda m: m.rename(columns=str.lower), lambda m: m.iloc[:, ::-1], lambda m: m.assign(UNKNOWN=5.0)],
)
def test_scale_case_order_and_further_genes_change_nothing(trained, written):
    pd.testing.assert_frame_equal(trained.predict(written(NEW)), trained.predict(NEW))


def test_probes_of_a_training_platform_need_no_map(trained):
    scored = trained.predict(simulate_cohort(BIOLOGY, "b", 16, 12, platform="probes").matrix.T)
    assert list(scored.call) == ["tumor"] * 16 + ["healthy"] * 12


def test_absent_panel_genes_are_named(trained):
    with pytest.raises(InputError, match=f"2 of the model's 8 genes .*: {PANEL[0]}, {PANEL[5]}"):
        trained.predict(NEW.drop(columns=[PANEL[0], PANEL[5]]))


def test_calls_are_withheld_where_the_threshold_does_not_carry(trained):
    for matrix, reason in [(np.log2(NEW / NEW.mean()), "log ratios"), (NEW[PANEL], "Too few of the model's genes")]:
        scored = trained.predict(matrix)
        assert scored.call.isna().all()
        assert scored.note.str.contains(reason).all()
        assert scored.score[:10].mean() > scored.score[10:].mean()


def test_a_sample_with_most_panel_values_missing_gets_no_score(trained):
    matrix = NEW.copy()
    matrix.loc[matrix.index[0], PANEL[:5]] = np.nan
    matrix.loc[matrix.index[1], PANEL[:1]] = np.nan
    scored = trained.predict(matrix)
    assert list(scored.score.isna()[:2]) == [True, False]
    assert scored.call[1] == "tumor"


def test_ct_and_delta_ct_are_refused_and_one_reversed_sample_gets_no_score(trained):
    logged = np.log2(NEW + 1)
    with pytest.raises(InputError, match="resemble Ct values"):
        trained.predict(36 - logged, Origin(cohort="a"))
    with pytest.raises(InputError, match="resemble ΔCt"):
        trained.predict((16 - logged[PANEL]).assign(GAPDH=0.0))
    for genes in (NEW.columns, NEW.columns[:30].union(PANEL)):
        with pytest.raises(InputError, match="abundant in training have the low values"):
            trained.predict(16 - logged[genes])
    scored = trained.predict(pd.concat([logged[1:], 16 - logged[:1]]))
    assert list(scored.score.isna()) == [False] * 19 + [True]
    assert "give −ΔCt" in scored.note[19]
    # Abundances in the range of Ct values, as a proteome's are.
    pd.testing.assert_frame_equal(trained.predict(logged + 18, Origin(cohort="a")), trained.predict(NEW))


def test_transcripts_of_a_training_cohort_add_up_to_their_genes(tmp_path):
    def transcripts(genes):
        shares = np.random.default_rng(0).random(genes.shape[1])
        parts = pd.concat([genes * shares, genes * (1 - shares)], axis=1)
        return parts.set_axis([f"ENST{at:011}.2" for at in range(parts.shape[1])], axis=1)

    simulated = simulate_cohort(BIOLOGY, "seq", 16, 12, platform="rnaseq")
    keys, matrix = simulated.write(tmp_path), transcripts(simulated.matrix.T)
    keys["expression"] = write(tmp_path, "transcripts.tsv", matrix.T)
    keys["probes"] = write(tmp_path, "map.tsv", pd.DataFrame({"gene": [*simulated.matrix.index] * 2}, matrix.columns))
    training = training_set([load(tmp_path, **keys)], settings())
    fitted = load_model(model(training, Panels(genes={"final": PANEL}), settings()).model)
    pd.testing.assert_frame_equal(fitted.predict(transcripts(NEW)), fitted.predict(NEW))
