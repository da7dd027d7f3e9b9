import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from ov_assets.errors import InputError
from ov_assets.model import load_model
from ov_assets.reports.page import render
from ov_assets.studies.imaging import KIND
from ov_assets.studies.imaging import model as notes
from ov_assets.studies.imaging.nomogram import points
from ov_assets.studies.imaging.procedure import ImagingClassifier
from ov_assets.studies.imaging.risk import SCORE
from ov_assets.studies.imaging.search import GRIDS
from ov_assets.warehouse.schema import TABLES
from ov_assets_tests.studies.imaging.patients import REGIONS, run, settings, simulate

pytestmark = pytest.mark.slow
EVALUATION = ("nested_validation", "scanner_left_out", "as_published")
NESTED_ONLY = ("feature_pca", "model", *EVALUATION[1:])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    sheet, rows = simulate()
    sheet = sheet.astype({"HE4": object})
    sheet.loc[:2, "HE4"] = ">300", "n.d.", None
    is_lost = (rows.sample_id == "lab005") | (rows.sample_id.isin(["lab006", "lab080"]) & (rows.region == "habitat_2"))
    other = simulate("other", 60, scanners=("GE", "Philips"), seed=1)
    return run(tmp_path_factory.mktemp("study"), (sheet, rows[~is_lost]), other, markers=["HE4", "menopause"])


@pytest.fixture(scope="module")
def model(study):
    return load_model(study["model"].model)


def area(results, model="final", protocol="nested"):
    return results.overall(protocol, model).value["auc"]


def test_the_planted_habitat_and_marker_are_found(study):
    whole = study["whole"]
    assert {f"habitat_1:original_glcm_F{number}" for number in range(3)} | {"HE4"} <= set(whole.panel)
    for protocol in ("nested", "external"):
        assert area(whole, "habitat_2", protocol) < 0.65 < 0.85 < area(whole, "habitat_1", protocol)
        assert area(whole, "combined", protocol) > area(whole, "markers", protocol) + 0.1
        test = whole.table("model_comparisons", protocol=protocol, model="combined", other="markers").iloc[0]
        assert test.p_value < 0.05
        assert (test.p_cautious > test.p_value) == (protocol == "nested")
    assert area(whole, "scanner_left_out") > 0.75
    assert whole.overall("as_published").n["auc"] == 27
    assert set(whole.table("scanner_performance", protocol="external").scanner) == {"GE", "Philips"}


def test_the_report_has_every_figure_and_the_tables_fit_the_warehouse(study):
    whole = study["whole"]
    html = render(KIND.page("mri", whole, study["settings"]))
    assert set(re.findall(r'download="(\w+)\.svg"', html)) == {*whole.pictures, "auc", "scanners", "flow"}
    assert len(whole.pictures) == 19
    assert "The images raise the AUC of the markers alone" in html
    assert "Scanners were harmonised by ComBat" in KIND.methods(whole, study["settings"])
    for name, rows in whole.tables.items():
        assert set(rows) <= {column.name for column in TABLES[name].columns}, name


def test_the_papers_split_is_evaluated_on_both_of_its_sets(study):
    whole = study["whole"]
    for protocol, count, fitted in (("as_published", 27, 0), ("as_published_training", 63, 2)):
        assert whole.table("model_comparisons", protocol=protocol).n.max() in (count - 1, count)
        assert {"combined", "markers", "treat_all"} < set(whole.table("decision_curves", protocol=protocol).model)
        groups = whole.table("calibration", protocol=protocol, model="combined")
        test = whole.table("calibration_tests", protocol=protocol, model="combined").iloc[0]
        assert test.df == len(groups) - fitted
        assert test.p_value == pytest.approx(chi2.sf(test.chi_square, test.df))


def test_no_difference_is_not_called_a_gain(study):
    whole = study["whole"]
    equal = whole.table("model_comparisons").assign(difference=0.0)
    opening = KIND.opening(replace(whole, tables=whole.tables | {"model_comparisons": equal}), study["settings"])
    assert opening.summary[0].endswith("The images add nothing to the markers.")


def test_a_patient_is_scored_alone_and_as_in_training(study, model):
    values = study["training_set"].values
    together = model.predict(values)
    assert together.score.tolist() == study["model"].table("predictions").score.tolist()
    for row in (0, 1, 5, 6):
        alone = values.iloc[[row]].drop(columns=values.columns[3:][values.iloc[row, 3:].isna()])
        assert model.predict(alone).iloc[0].equals(together.iloc[row])
    assert together.note[[1, 5]].tolist() == [notes.FEWER_MARKERS, notes.NO_SCAN]
    assert together.note.drop([1, 2, 5, 6, 80]).isna().all()


def test_missing_features_are_never_passed_off_as_a_scan(study, model):
    values, features = study["training_set"].values.iloc[[10]], model.signatures[model.region].features
    assert model.region == "habitats"
    assert model.predict(values.drop(columns=features[0])).note[0] == notes.FEWER_FEATURES
    assert model.predict(values.filter(regex="^(?!habitat)")).note[0] == notes.NO_SCAN


def test_markers_are_read_as_a_laboratory_writes_them(study, model):
    values = study["training_set"].values.iloc[[10] * 4]
    written = values.assign(HE4=["> 300", "<0,5", "35,5", "n.d."], menopause=["POST", "post", "post", None])
    meant = values.assign(HE4=[300, 0.5, 35.5, None], menopause=["post"] * 3 + [None])
    pd.testing.assert_frame_equal(scored := model.predict(written.rename(columns={"HE4": "he4"})), model.predict(meant))
    assert scored.note[3] == notes.NO_MARKERS
    with pytest.raises(InputError, match=r'"HE4" must hold numbers, but has "high"'):
        model.predict(values.assign(HE4="high"))
    with pytest.raises(InputError, match="no column for HE4"):
        model.predict(values.drop(columns="HE4"))


def test_an_unknown_scanner_gets_only_the_calls_that_no_known_one_would_change(study, model):
    values = study["training_set"].values.iloc[10:80]
    unknown, first, second = (model.predict(values.assign(batch=name)) for name in ("Canon", "ge", "Siemens"))
    assert 0 < (first.call != second.call).sum() <= unknown.call.isna().sum() < len(values)
    assert (unknown.call == first.call)[unknown.call.notna()].all()
    assert unknown.score.notna().all()
    assert set(unknown.note) == {notes.OTHER_SCANNER, notes.NO_CALL}
    pd.testing.assert_frame_equal(model.predict(values.drop(columns="batch")), unknown)


def test_the_nomogram_and_its_equation_give_the_models_risk(study, model):
    risk = model.risks["combined"]
    patient = pd.DataFrame({"HE4": [200.0], "menopause": "post", SCORE: 0.6})
    log_odds = np.log(risk.risks(patient)[0] / (1 - risk.risks(patient)[0]))
    scales, totals = points(risk)
    total = sum(scales[name][patient[name][0]] for name in patient)
    assert np.polyval(np.polyfit(totals, np.log(totals.index / (1 - totals.index)), 1), total) == pytest.approx(
        log_odds
    )
    assert max(each.max() for each in scales.values()) == pytest.approx(100)
    terms = study["model"].table("risk_terms").query("form != 'is pre'")
    assert terms.coefficient @ [1, np.log2(200), 1, 0.6] == pytest.approx(log_odds)


def test_the_combined_model_sees_out_of_fold_scores_and_so_gives_noise_no_weight(tmp_path):
    inputs = run(tmp_path, simulate(effect=0, marker=1.5, width=300), without=("feature_pca", "model", *EVALUATION))
    values, samples = inputs["training_set"].values, inputs["training_set"].samples
    fitted = ImagingClassifier(settings()).fit(values, samples.is_positive, samples).model_
    scales = points(fitted.risks["combined"])[0]
    assert scales[SCORE].max() < 50 < scales["HE4"].max()


def test_readers_agreement_is_that_of_a_folds_own_patients(tmp_path):
    sheet, rows = simulate(n=40, effect=3)
    second = rows[rows.sample_id < "lab012"]
    second = second.assign(value=second.value.mask(second.sample_id + second.region == "lab000habitat_1", 1e3))
    outputs = run(tmp_path, (sheet, rows), second=second, without=("feature_pca", *EVALUATION))
    assert set(outputs["model"].table("radiomics_models").region) == {"habitats", "tumour", "habitat_2"}
    patients = outputs["training_set"]
    rest = patients.samples[patients.samples.sample_id != "lab000"]
    fitted = ImagingClassifier(settings(), patients.second).fit(patients.values.loc[rest.index], rest.is_positive, rest)
    assert "habitat_1" in fitted.model_.signatures


def test_a_scanner_that_gives_the_class_away_earns_nothing(tmp_path):
    whole = run(tmp_path, simulate(n=150, effect=0, marker=0, mix=0.8), without=NESTED_ONLY)["whole"]
    assert all(0.33 < area(whole, name) < 0.65 for name in ("final", "habitats", *REGIONS))
    assert "nothing_found" in {finding.kind for finding in whole.findings}
    scores = whole.table("predictions", model="final").score
    assert abs(scores[::2].mean() - scores[1::2].mean()) < 0.05


def test_all_classifiers_are_tuned_and_the_result_is_repeatable(tmp_path):
    keys = {"classifiers": list(GRIDS), "trees": 10, "tuning_folds": 2, "markers": [], "without": EVALUATION}
    sheet, rows = simulate(n=60, effect=2.5)
    first, second = (
        run(tmp_path, (sheet, each), **keys)["model"] for each in (rows, rows.sample(frac=1, random_state=0))
    )
    assert first.model == second.model
    tuned = first.table("radiomics_models", region="habitats")
    assert tuned.classifier.tolist() == list(GRIDS)
    assert tuned.tuning_auc.min() > 0.75
    assert tuned.tuning_auc[tuned.is_chosen].item() == pytest.approx(tuned.tuning_auc.max())
    assert set(json.loads(first.model)["risks"]) == {"habitats", *REGIONS}


def test_ridge_wins_where_the_signal_is_spread_thin_and_is_stored_whole(tmp_path):
    sheet, rows = simulate(effect=0, width=300)
    rows = rows[rows.region == "tumour"]
    is_case = rows.sample_id.isin(sheet.sample_id[sheet.diagnosis == "malignant"])
    rows = rows.assign(value=rows.value * np.exp(0.12 * is_case))
    keys = {"classifiers": ["logistic_regression", "ridge"], "markers": [], "without": EVALUATION[1:]}
    study = run(tmp_path, (sheet, rows), **keys)
    whole, model, values = study["whole"], load_model(study["model"].model), study["training_set"].values
    assert area(whole) > area(whole, "logistic_regression") + 0.1
    assert whole.table("radiomics_models", is_registered=True)[["classifier", "kept"]].values.tolist() == [
        ["ridge", 300]
    ]
    assert (whole.table("panels", method="final").weight > 0).mean() > 0.75
    expected = whole.table("predictions", protocol="training").score
    np.testing.assert_allclose(model.predict(values).score, expected)
    np.testing.assert_allclose(model.predict(values[7:8]).score, expected[7:8])
    assert "ridge_weights.svg" in render(KIND.page("mri", whole, study["settings"]))
    assert "Ridge regression on the normal scores" in KIND.methods(whole, study["settings"])


def test_five_patients_a_class_are_enough_and_four_are_not(tmp_path):
    sheet, rows = simulate(n=10, scanners=["GE"])
    small = run(tmp_path, (sheet, rows), folds=5, tuning_folds=5)
    assert "Nothing was found" in KIND.page("mri", small["whole"], small["settings"]).summary[0]
    with pytest.raises(InputError, match=r"needs 5 of each class with image features.*5 borderline, 4 malignant"):
        run(tmp_path, (sheet, rows[rows.sample_id != "lab000"]))


def test_a_validation_cohort_without_scans_is_evaluated_by_its_markers_and_says_so(tmp_path):
    sheet, rows = simulate("other", 30, seed=2)
    whole = run(tmp_path, simulate(n=40), (sheet, rows[:0]), without=EVALUATION)["whole"]
    assert area(whole, protocol="external") == area(whole, "markers", "external")
    assert f"other, 30 of 30 samples. {notes.NO_SCAN}" in {finding.message for finding in whole.findings}


def test_a_scan_that_is_listed_twice_is_one_patient_and_validates_nothing(tmp_path):
    lab, other = simulate(n=30), simulate("other", 20, seed=3)
    fingerprints = {"lab000": "a", "lab001": "a", "lab002": "b", "other000": "b"}
    outputs = run(tmp_path, lab, other, without=EVALUATION, fingerprints=fingerprints)
    assert outputs["training_set"].samples.patient.nunique() == 29
    assert set(outputs["whole"].table("predictions", protocol="external").sample_id) == set(other[0].sample_id[1:])
