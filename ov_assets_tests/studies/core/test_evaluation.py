"""Folds, `evaluate`, the verdict and the data version, on small frames."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from ov_assets.studies.core import Binary, Continuous, Dataset, Folds, Multiclass, Ordinal, Survival, evaluate
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.core.verdict import verdict

THREE = (("0",), ("1",), ("2",))
BINARY, CONTINUOUS = Binary("third", (("0",), ("1", "2"))), Continuous("amount")


class RiskOfEarlyDays(Ridge):
    def fit(self, X, y):
        return super().fit(X, -np.log(y.days))


ESTIMATORS = {
    BINARY: LogisticRegression(),
    Multiclass("third", THREE): LogisticRegression(),
    Ordinal("third", THREE): LogisticRegression(),
    CONTINUOUS: Ridge(),
    Survival("time", "status"): RiskOfEarlyDays(),
}
each_outcome = pytest.mark.parametrize("outcome", ESTIMATORS, ids=lambda outcome: type(outcome).__name__)


def dataset(outcome, effect=0.0, patients=90, replicates=1, width=8, seed=0):
    """Every outcome follows one amount, as the first feature does by ``effect``."""
    rng, patient = np.random.default_rng(seed), np.arange(patients).repeat(replicates)
    amount, values = rng.normal(size=patients), rng.normal(size=(patients, width))
    values[:, 0] += effect * amount
    sheet = {"amount": amount, "third": pd.qcut(amount, 3, labels=False), "time": 900 * np.exp(-amount), "status": 1}
    samples = outcome.read(pd.DataFrame(sheet).iloc[patient].reset_index(drop=True))
    cohorts = np.array(["a", "b", "c"])[patient % 3]
    samples = samples.assign(cohort=cohorts, stratum=cohorts, batch=None, patient=patient)
    return Dataset(
        samples=samples.assign(sample_id=samples.index.astype(str)),
        assays={"expression": pd.DataFrame(values[patient]).add_prefix("G")},
        y_columns=list(outcome.columns),
    )


@each_outcome
def test_any_estimator_finds_a_signal_in_any_outcome_and_none_in_noise(outcome):
    found = evaluate(ESTIMATORS[outcome], dataset(outcome, effect=3), outcome, Folds(3), outcome.figures)
    assert verdict(found, outcome, "It").startswith(f"It {outcome.task[0]}s {outcome.task[1]} with a nested")
    assert [name.rpartition("_")[2] for name in found.pictures] == ["nested"]
    # At the nominal 2.5%, two or more of eight data sets of noise would pass once in sixty times.
    noise = [evaluate(ESTIMATORS[outcome], dataset(outcome, seed=seed), outcome, Folds(3)) for seed in range(8)]
    assert sum(verdict(results, outcome, "It").startswith(("Nothing was", "Borderline")) for results in noise) >= 7


@each_outcome
def test_folds_hold_each_patient_out_once_and_spread_the_outcome(outcome):
    samples = dataset(outcome, replicates=2).samples
    masks = np.array(Folds(5, seed=1).masks(samples, outcome))
    assert (masks.sum(axis=0) == 1).all()
    assert (masks[:, ::2] == masks[:, 1::2]).all()
    counts = pd.crosstab(masks.argmax(axis=0), outcome.strata(samples)) / 2
    assert (counts.max() - counts.min() <= 1).all()


def test_predictions_equal_scikit_learns_on_the_same_folds():
    data, folds = dataset(CONTINUOUS, effect=1), Folds(4)
    splits = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in folds.masks(data.samples, CONTINUOUS)]
    expected = cross_val_predict(Ridge(), data.expression, data.samples.value, cv=splits)
    np.testing.assert_allclose(evaluate(Ridge(), data, CONTINUOUS, folds).table("predictions").score, expected)


def test_neither_replicates_nor_selection_flatter_noise():
    pipeline = make_pipeline(SelectKBest(k=10), KNeighborsClassifier(1))
    results = evaluate(pipeline, dataset(BINARY, replicates=3, width=1000), BINARY, Folds(5))
    assert results.estimate("auc", "nested").value == pytest.approx(0.5, abs=0.12)


def test_a_pipeline_has_a_branch_for_each_assay():
    data = dataset(CONTINUOUS, effect=3)
    data = replace(data, assays={"rna": data.expression.iloc[:, 1:], "protein": data.expression.iloc[:, :1]})

    for assay, values in data.assays.items():
        branch = ColumnTransformer([(assay, "passthrough", make_column_selector(f"^{assay}:"))])
        branched = evaluate(make_pipeline(branch, Ridge()), data, CONTINUOUS, Folds(3))
        alone = evaluate(Ridge(), replace(data, assays={assay: values}), CONTINUOUS, Folds(3))
        pd.testing.assert_frame_equal(branched.table("predictions"), alone.table("predictions"))


class Witness(Procedure):
    """Its score is how many of the patients that it predicts it has seen, and its call what it is told of them."""

    def fit(self, X, y, samples):
        self.patients_ = set(samples.patient)
        return self

    def predict(self, X, samples):
        rows = {"score": samples.patient.isin(self.patients_).astype(float), "call": " ".join(sorted(samples))}
        return {"final": pd.DataFrame(rows)}


@pytest.mark.parametrize("by", ["patient", "cohort"])
def test_a_procedure_sees_neither_the_held_out_patients_nor_their_outcomes(by):
    data = dataset(BINARY, replicates=2)
    data.samples["cohort"] = np.roll(data.samples.cohort, 1)  # Each patient's samples are then in two cohorts.
    rows = evaluate(Witness(), data, BINARY, Folds(3, by=by), model="witness").table("predictions")
    assert (len(rows), rows.score.sum()) == (180, 0)
    assert set(rows.call) == {"batch cohort patient sample_id stratum"}


def test_the_data_version_follows_a_cohorts_content_and_not_its_order():
    data = dataset(CONTINUOUS)
    before, first = data.digests(), data.samples.index == 0

    def changed(samples=data.samples, expression=data.expression):
        after = replace(data, samples=samples, assays={"expression": expression}).digests()
        return [cohort for cohort in before if before[cohort] != after[cohort]]

    assert (
        changed(data.samples[::-1].assign(patient=lambda rows: rows.patient + 7), data.expression.iloc[::-1, ::-1])
        == []
    )
    assert changed(expression=data.expression.assign(unmeasured=np.nan)) == []
    assert changed(expression=data.expression.assign(G3=data.expression.G3.mask(first))) == ["a"]
    for column, other in {"value": 9.0, "batch": "late", "patient": 3, "sample_id": "renamed"}.items():
        assert changed(data.samples.assign(**{column: data.samples[column].mask(first, other)})) == ["a"]
