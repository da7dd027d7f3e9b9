"""What every model for matrices promises of new samples, whatever its kind. All data is simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.demo.tumours import simulate_tumours
from ov_assets.errors import InputError
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.prognostic.model import RiskModel, RiskScore
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.versions import load_model
from ov_assets_tests.advice import pasted
from ov_assets_tests.formats import load
from ov_assets_tests.studies.subtypes.running import BIOLOGY, DISCOVERY, QUICK, local, read, run

WEIGHTS = BIOLOGY.modules[0][lambda loadings: loadings > 0]
BANK, LAB = simulate_tumours(BIOLOGY, "bank", 70, (0.3,)), simulate_tumours(BIOLOGY, "lab", 140, (0.3,))
ARCHIVE, NEW = LAB.matrix.iloc[:, :70], LAB.matrix.iloc[:, 70:].T


def from_matrix(folder, name, matrix, **keys):
    matrix.to_csv(folder / f"{name}.tsv", sep="\t")
    return local(folder, name, expression=f"{name}.tsv", **keys)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return read(tmp_path_factory.mktemp("bank"), BANK)


@pytest.fixture(scope="module")
def risk(bank):
    genes = list(WEIGHTS.index)
    features, score = Features(genes).with_profile([bank.expression]), RiskScore(genes, WEIGHTS.tolist())
    return RiskModel(features=features, scaler=CohortScaler(genes), predictors={"final": score}).against(bank)


@pytest.fixture(scope="module")
def found(bank):
    return run([bank], only=DISCOVERY, **QUICK)


@pytest.fixture(params=["risk", "subtypes"])
def model(request, risk, found):
    return risk.with_default("") if request.param == "risk" else load_model(found["model"].model)


def test_a_file_is_not_its_own_reference_unless_it_is_said_to_be(model):
    with pytest.raises(InputError, match=r'none for 70 of the 70 samples.*--cohort.*reference = "bank".*--as-cohort'):
        model.predict(NEW)
    assert model.predict(NEW, as_cohort=True).note.str.contains("statistics of this file").all()
    with pytest.raises(InputError, match="Give one of them"):
        model.predict(NEW, cohort="bank", as_cohort=True)


def test_against_an_archive_the_worst_patients_score_alone_as_among_all(model, tmp_path):
    model = load_model(model.against(from_matrix(tmp_path, "archive", ARCHIVE)).to_json())
    whole = model.predict(NEW).set_index("sample_id")
    worst = whole.score.nlargest(20).index
    for ids in (worst, worst[:1]):
        pd.testing.assert_frame_equal(model.predict(NEW.loc[ids]).set_index("sample_id"), whole.loc[ids])
    assert whole.call[worst[:15]].nunique() == 1 < whole.call.nunique()


def test_counts_score_alone_as_in_a_file_and_as_in_their_cohort(model, tmp_path):
    rng = np.random.default_rng(0)
    counts = (2**LAB.matrix * rng.uniform(0.02, 0.1, 140)).transform(rng.poisson)
    archive = from_matrix(tmp_path, "archive", counts.iloc[:, :70], scale="counts")
    model = model.against(archive)
    whole = model.predict(counts.T).score
    for row in (3, 100):
        assert model.predict(counts.T[row : row + 1]).score.item() == pytest.approx(whole[row], abs=1e-9)
    np.testing.assert_allclose(whole[:70], model.predict(archive.expression).score, atol=1e-4)


@pytest.mark.parametrize("size", [1, 5, 70])
def test_a_reference_is_refused_if_calls_would_not_hold(model, tmp_path, size):
    model, rng = model.against(from_matrix(tmp_path, "archive", ARCHIVE)), np.random.default_rng(0)
    assert model.predict(NEW[:size] + rng.normal(0, 0.1, NEW.shape[1])).call.notna().all()
    shift = rng.normal(0, 2, NEW.shape[1]) + 4 * NEW.columns.isin(WEIGHTS.index)
    with pytest.raises(InputError, match=r"far from those of archive, and only about \d+% of the calls would hold"):
        model.predict(NEW[:size] + shift)


@pytest.mark.parametrize("level", [15, NEW.mean(axis=None)], ids=["above zero", "around zero"])
def test_unnamed_delta_ct_is_refused_until_its_scale_is_given(model, level):
    with pytest.raises(InputError, match=r"(?s)abundant in training have the low values.*--scale delta_ct"):
        model.predict(level - NEW, as_cohort=True)
    right = model.predict(NEW, as_cohort=True).score
    np.testing.assert_allclose(model.predict(level - NEW, as_cohort=True, scale="delta_ct").score, right, atol=1e-9)
    assert model.predict(level - NEW, as_cohort=True, scale="log2").score.corr(right) < -0.9


def test_log_ratios_and_z_scores_are_not_taken_for_delta_ct(model):
    for matrix in (NEW - NEW.mean(), (NEW - NEW.mean()) / NEW.std(), 2 ** (NEW - NEW.mean())):
        assert model.predict(matrix, as_cohort=True).score.notna().all()


def test_a_validation_cohort_of_unnamed_delta_ct_is_refused_with_lines_that_work(bank, found, tmp_path):
    def calls(declared):
        cohort = assemble_cohort(tmp_path, "lab", declared, read_measurements(tmp_path, "lab", declared))
        outputs = run([bank], [cohort], {"patients", "calls"}, {"model": found["model"]}, **QUICK)
        return outputs["whole"].table("predictions", model="final", cohort="lab").call.to_numpy() == "g1"

    declared = CohortSettings(**replace(LAB, matrix=15 - LAB.matrix).write(tmp_path))
    with pytest.raises(InputError, match='Cohort "lab": the genes that were abundant') as refusal:
        calls(declared)
    is_planted = LAB.sheet.planted_1 == "yes"
    assert (calls(pasted(declared, refusal.value)) == is_planted).mean() > 0.95
    assert (calls(pasted(declared, refusal.value, 1)) == is_planted).mean() < 0.5


@pytest.mark.slow
def test_a_cohort_that_where_narrows_keeps_its_calls(bank, tmp_path):
    lab = read(tmp_path, LAB)
    others = ", ".join(f"'{it}'" for it in LAB.sheet.sample_id[LAB.sheet.planted_1 == "no"])
    whole, narrowed = (
        run([bank], [lab], DISCOVERY | {"calls"}, **QUICK, **keys)["whole"].table("predictions", cohort="lab")
        for keys in ({}, {"where": f"sample_id NOT IN ({others})"})
    )
    assert set(narrowed.call[narrowed.model == "final"]) == {"g1"}
    np.testing.assert_allclose(narrowed.score, whole.score[whole.sample_id.isin(narrowed.sample_id)])


def test_a_cohort_of_one_subtype_is_not_cut_in_two(bank, found, tmp_path):
    matrix = LAB.matrix.loc[:, (LAB.sheet.planted_1 == "no").to_numpy()]
    cohort, model = from_matrix(tmp_path, "one", matrix), load_model(found["model"].model)
    whole = run([bank], [cohort], {"patients", "calls"}, {"model": found["model"]}, **QUICK)["whole"]
    assert whole.table("predictions", model="final", cohort="one").empty
    assert "holds one group only" in " ".join(whole.messages("not_scored"))
    for use in (lambda: model.against(cohort), lambda: model.predict(matrix.T, as_cohort=True)):
        with pytest.raises(InputError, match="holds one group only"):
            use()


NAMES = {
    "approved": ["SEPTIN9", "S1PR1", "TP53"],
    "previous": ["SEPT9", "EDG1", "tp53"],
    "ensembl": ["ENSG00000184640", "ENSG00000170989.7", "ENSG00000141510"],
}


@pytest.mark.parametrize("known", NAMES)
@pytest.mark.parametrize("written", NAMES)
def test_genes_are_found_under_any_of_their_names(known, written):
    genes = [name.partition(".")[0] for name in NAMES[known]]
    values = Features(genes).of(pd.DataFrame([[1.0, 2, 3, 4]], columns=[*NAMES[written], "ACTB"]))
    assert values.iloc[0].to_dict() == dict(zip(genes, [1, 2, 3], strict=True))


def test_a_gene_under_its_own_name_comes_before_its_other_names():
    matrix = pd.DataFrame([[9.0, 1, 5]], columns=["SEPTIN9", "SEPT9", "p1"])
    assert Features(["SEPT9"], {"p1": "SEPT9"}).of(matrix).SEPT9.item() == 1
    assert Features(["SEPT9"], chosen_probes={"SEPT9": "p1"}).of(matrix).SEPT9.item() == 5
    assert Features(["SEPT9", "SEPTIN9"]).of(matrix).iloc[0].to_dict() == {"SEPT9": 1, "SEPTIN9": 9}


def test_a_model_of_a_maps_own_names_reads_a_harmonised_cohort_as_it_was(tmp_path):
    """The ids join the first two genes, and give the third a name that its symbol does not lead to."""
    probes = {"gene": ["LOC1", "TP53", "LOC2", "ACTB"], "entrez_id": [7157, 7157, 672, 60]}
    pd.DataFrame(probes, pd.Index(["a_at", "b_at", "c_at", "d_at"], name="probe")).to_csv(tmp_path / "map.csv")
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (4, 6)), ["a_at", "b_at", "c_at", "d_at"])
    values.add_prefix("S").to_csv(tmp_path / "lab.csv", index_label="probe")
    declared = CohortSettings(expression="lab.csv", probes="map.csv")
    then, now = (
        assemble_cohort(tmp_path, "lab", declared, read_measurements(tmp_path, "lab", declared, names))
        for names in (None, packaged_nomenclature())
    )
    assert list(now.expression.columns) == ["TP53", "BRCA1", "ACTB"]
    for cohort in (then, now):
        features = Features(list(cohort.expression.columns))
        pd.testing.assert_frame_equal(features.of(features.matrix_of(now)[0]), cohort.expression, check_like=True)


def test_a_model_keeps_the_genes_that_a_projects_own_table_renamed(tmp_path):
    """That table approves SEPT9, which the packaged one has replaced, and gives OLD1 the name NEW1."""
    (tmp_path / "genes.csv").write_text("hgnc_id,symbol,prev_symbol\nHGNC:1,SEPT9,\nHGNC:2,NEW1,OLD1\nHGNC:3,TP53,\n")
    values = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (3, 6)), ["SEPT9", "OLD1", "TP53"])
    values.add_prefix("S").to_csv(tmp_path / "lab.csv", index_label="gene")
    cohort = load(tmp_path, "genes.csv", expression="lab.csv")
    assert set(cohort.expression.columns) == {"SEPT9", "NEW1", "TP53"}
    features = Features(list(cohort.expression.columns))
    pd.testing.assert_frame_equal(features.of(features.matrix_of(cohort)[0]), cohort.expression, check_like=True)


def test_a_model_of_old_names_gains_no_genes_from_a_file_that_it_could_read_as_written():
    genes, score = ["SEPT9", "EDG1", "TP53", "CCN2"], RiskScore(["SEPT9", "TP53", "CCN2"], [1.0, 1.0, 1.0])
    model = RiskModel(
        features=Features(genes), scaler=CohortScaler(genes), predictors={"final": score}, min_gene_share=0.6
    )
    values = np.random.default_rng(0).normal(8, 1, (20, 4))

    def scores(*names):
        return model.predict(pd.DataFrame(values, columns=list(names)), as_cohort=True).score.tolist()

    assert scores("SEPT9", "EDG1", "TP53", "CTGF") == scores("SEPT9", "EDG1", "TP53", "OTHER")
    assert scores("SEPTIN9", "S1PR1", "TP53", "CCN2") == scores(*genes) != scores("SEPT9", "EDG1", "TP53", "OTHER")
