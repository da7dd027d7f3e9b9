"""Which features an outcome study's models rest on, and whether more patients would help."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.folds import assign_folds
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.core import Predictions, cross_validate
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.outcome.data_steps import Predictors
from ov_assets.studies.outcome.model_steps import folds_of
from ov_assets.studies.outcome.predictor import Part, Predictor, fitted_predictors
from ov_assets.studies.outcome.settings import FINAL, PredictionSettings
from ov_assets.studies.results import METRICS, Results, panel_rows

LEADING, HALVES = 20, 10
_QUARTERS, _CURVE_SPLITS = 4, 3


def stable_features(training_set: Predictors, settings: PredictionSettings) -> Results:
    """Each model's leading features, and how often a random half of the patients puts them in the lead too."""
    samples = training_set.samples
    seeds = np.random.SeedSequence([settings.seed, 1]).generate_state(HALVES // 2)
    halves = [_dealt(samples, settings, 2, int(seed)) == half for seed in seeds for half in range(2)]

    def leaders(rows: np.ndarray) -> dict[str, pd.Series]:
        predictor = _fitted(training_set, rows, settings)
        return {name: _leading(part, settings) for name, part in predictor.parts.items()} if predictor else {}

    whole, *others = in_parallel(leaders, [np.full(len(samples), True), *halves], "resample", python_bound=True)
    tables = []
    for name, weights in whole.items():
        stability = np.mean([weights.index.isin(other.get(name, pd.Series()).index) for other in others], axis=0)
        tables.append(panel_rows(name, weights.index, stability=stability, weight=weights.to_numpy()))
    rows = pd.concat(tables, ignore_index=True)
    if settings.max_features and len(panel := rows[rows.method != CLINICAL]):
        names = panel.feature if panel.method.nunique() == 1 else panel.method + ":" + panel.feature
        final = panel_rows(FINAL, names, stability=panel.stability.to_numpy(), weight=panel.weight.to_numpy())
        rows = pd.concat([rows, final], ignore_index=True)
    return Results(tables={"panels": rows})


def _leading(part: Part, settings: PredictionSettings) -> pd.Series:
    """A panel, or the features with the largest weights: at most a tenth of them, or being among them says little.

    Weights are relative to the largest. With several classes, one is for the class where it is largest.
    """
    weights = part.rule.weights
    largest = pd.Series(weights[np.arange(len(weights)), np.abs(weights).argmax(axis=1)], part.features)
    order = np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")
    largest = largest.iloc[order] / max(largest.abs().max(), 1e-300)
    if settings.max_features and len(order) <= settings.max_features:
        return largest
    return largest[largest != 0][: np.clip(len(order) // 10, 3, LEADING)]


def learning_curve(training_set: Predictors, settings: PredictionSettings) -> Results:
    """The nested estimate of ridge models that learn from a quarter, a half, three quarters and all of each fold."""
    from ov_assets.reports.figures.performance.learning import learning_plot

    samples, outcome, rows = training_set.samples, settings.target, []
    plain = settings.model_copy(update={"learners": (), "max_features": None})
    for folds in replace(folds_of(training_set, settings), repeats=min(settings.repeats, _CURVE_SPLITS)).splits():

        def predict(train: np.ndarray, test: np.ndarray, seed: int = folds.seed) -> Predictions:
            quarter, predictions = np.full(len(samples), _QUARTERS), {}
            quarter[train] = _dealt(samples[train], settings, _QUARTERS, seed)
            for count in range(1, _QUARTERS + 1):
                if predictor := _fitted(training_set, quarter < count, plain):
                    patients = samples.patient[quarter < count].nunique()
                    held_out = training_set.values(samples.index[test], samples.index[quarter < count])
                    predictions[str(count)] = predictor.predict(held_out)[FINAL].assign(patients=patients)
            return predictions

        for count, scored in cross_validate(predict, samples, outcome, folds).items():
            known = samples.join(scored[["score", "call"]].dropna(subset="score"), how="inner")
            if len(known) > len(samples) / 2 and (estimate := outcome.metrics(known, 1).get(outcome.metric)):
                rows.append((int(count) / _QUARTERS, scored.patients.mean(), estimate.value))
    by_share = pd.DataFrame(rows, columns=["share", "patients", "value"]).dropna().groupby("share")
    curve = by_share.agg(
        patients=("patients", "mean"), value=("value", "mean"), low=("value", "min"), high=("value", "max")
    )
    if len(curve) < 2:
        return Results()
    curve = curve.reset_index().assign(patients=lambda it: it.patients.round().astype(int), metric=outcome.metric)
    picture = learning_plot(curve, METRICS[outcome.metric], outcome.chance)
    return Results(tables={"learning_curve": curve}, pictures={"learning_curve": picture})


def _dealt(samples: pd.DataFrame, settings: PredictionSettings, count: int, seed: int) -> np.ndarray:
    strata = pd.factorize(samples.stratum, sort=True)[0]
    return assign_folds(samples.patient.to_numpy(), settings.target.strata(samples), strata, count, seed)


def _fitted(data: Predictors, rows: np.ndarray, settings: PredictionSettings) -> Predictor | None:
    if not settings.target.can_train(samples := data.samples[rows]):
        return None
    values = data.values(samples.index, samples.index)
    return fitted_predictors(values, samples, settings, compares=False).get(FINAL)
