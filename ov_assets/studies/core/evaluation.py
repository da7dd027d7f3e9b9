"""Cross-validation, and the rows of ``predictions`` and ``performance`` under any protocol."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.findings import Finding
from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION, Estimate, Z
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.core.dataset import Dataset
from ov_assets.studies.core.folds import Folds, training_rows
from ov_assets.studies.core.outcomes.base import Outcome, Predictions, Protocol, shown_calls
from ov_assets.studies.core.verdict import REPEATED, against_chance, against_splits, errors_above_chance
from ov_assets.studies.results import METRICS, Results, combined
from ov_assets.studies.shared.patients import cohort_parts

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Describe = Callable[[pd.DataFrame, Predictions, Protocol], Results]
"""Gives further tables and pictures from the samples and their predictions, as `Outcome.figures` does."""

_STEADY, _FEWEST_SPLITS = 0.004, 8
"""The standard error of the mean over splits at which to stop, and the splits that it takes to tell."""
_NEARLY_PERFECT = 0.95


def evaluate(
    estimator: "BaseEstimator",
    data: Dataset,
    outcome: Outcome,
    folds: Folds,
    describe: Describe | None = None,
    model: str = "final",
) -> Results:
    """Nested validation: the whole procedure is fitted again in each fold, and predicts the samples that it holds out.

    Args:
        estimator: A `Procedure`, or any scikit-learn estimator.
        model: Another name marks a comparison, such as a baseline. Only the estimator's ``final`` model is then
            reported, under that name, and it has no part in the verdict.
    """
    predictions, findings = typical_split(estimator, data, outcome, folds)
    if not predictions:
        return Results()
    predictions = predictions if model == "final" else {model: predictions["final"]}
    results = evaluate_predictions(data.samples, predictions, outcome, "nested", describe, folds.by == "cohort")
    if model == "final":
        results.findings.extend([*against_chance(results, outcome), *findings])
    return results


def typical_split(
    estimator: "BaseEstimator", data: Dataset, outcome: Outcome, folds: Folds
) -> tuple[Predictions, list[Finding]]:
    """Of repeated cross-validations, the one whose metric is nearest to their mean; and a finding on their spread.

    A mean of their scores would be that of an ensemble, which does better than the one model that is registered.
    """
    tried: list[Predictions] = []
    estimates: list[Estimate] = []
    for split in folds.splits():
        predictions = held_out_predictions(estimator, data, outcome, split)
        if (estimate := _leading_estimate(predictions, data.samples, outcome)) is None:
            if tried:
                continue
            return predictions, []
        tried.append(predictions)
        estimates.append(estimate)
        if _is_settled(estimates, outcome):
            break
    values = np.array([it.value for it in estimates])
    message = (
        f"Over {len(values)} splits into folds, the nested {METRICS[outcome.metric]} ran from {values.min():.3f} to "
        f"{values.max():.3f}. The results are those of the split nearest to their mean, {values.mean():.3f}."
    )
    # Two splits are equally near, and rounding must not choose between them.
    nearest = np.abs(values - values.mean()).round(12).argmin()
    findings = [Finding(REPEATED, "info", message)] * (len(values) > 1)
    return tried[nearest], findings + against_splits(estimates, estimates[nearest], outcome)


def _leading_estimate(predictions: Predictions, samples: pd.DataFrame, outcome: Outcome) -> Estimate | None:
    if not predictions or (rows := samples.join(predictions["final"][["score", "call"]], how="inner")).empty:
        return None
    estimate = outcome.metrics(rows.dropna(subset="score"), CROSS_VALIDATION_INFLATION).get(outcome.metric)
    return None if estimate is None or np.isnan(estimate.value) else estimate


def _is_settled(estimates: list[Estimate], outcome: Outcome) -> bool:
    """Whether more splits would hardly move the mean, or it is surely below chance, or surely clear of it."""
    values, count = [it.value for it in estimates], len(estimates)
    if min(values) >= _NEARLY_PERFECT or (count >= _FEWEST_SPLITS and np.var(values, ddof=1) <= count * _STEADY**2):
        return True
    # A split moves an estimate by less than its standard error, so the margin is two of the mean's or more.
    lead, margin = np.mean([errors_above_chance(it, outcome) for it in estimates]), 2 / np.sqrt(count)
    return bool(lead - margin > Z or lead + margin < 0)


def held_out_predictions(estimator: "BaseEstimator", data: Dataset, outcome: Outcome, folds: Folds) -> Predictions:
    """Each sample's, by a clone of the estimator that has seen none of its patient's samples."""
    from sklearn.base import clone

    from ov_assets.studies.core.procedure import Plain, Procedure

    procedure = estimator.for_folds(folds) if isinstance(estimator, Procedure) else Plain(estimator, outcome)
    features, samples = data.features, data.samples
    blinded = samples.drop(columns=["truth", *outcome.columns])

    def predict(train: np.ndarray, test: np.ndarray) -> Predictions:
        fitted: Procedure = clone(procedure).fit(features[train], outcome.target(samples[train]), samples[train])
        return fitted.predict(features[test], blinded[test])

    return cross_validate(predict, samples, outcome, folds, procedure.python_bound)


def cross_validate(
    predict: Callable[[np.ndarray, np.ndarray], Predictions],
    samples: pd.DataFrame,
    outcome: Outcome,
    folds: Folds,
    python_bound: bool = True,
) -> Predictions:
    """What ``predict`` gives for each fold's masks of training and of held-out samples, gathered."""

    def fold(held_out: np.ndarray) -> Predictions:
        return predict(training_rows(samples, held_out), held_out)

    return gathered(in_parallel(fold, folds.masks(samples, outcome), "fold", python_bound=python_bound))


def gathered(parts: Iterable[Predictions]) -> Predictions:
    """Of all folds or cohorts together. A model may be missing from some."""
    frames: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        for name, rows in part.items():
            frames.setdefault(name, []).append(rows)
    return {name: pd.concat(each) for name, each in frames.items()}


def evaluate_predictions(
    samples: pd.DataFrame,
    predictions: Predictions,
    outcome: Outcome,
    protocol: Protocol,
    describe: Describe | None = None,
    by_cohort: bool = False,
    one_split: bool = False,
) -> Results:
    """Each model's predictions and, unless it was trained on these samples, its metrics with their intervals.

    Args:
        by_cohort: Give metrics for each cohort besides the pooled ones, as external validation always does.
        one_split: The samples are one test set, so their intervals are not those of cross-validation.
    """
    by_cohort = by_cohort or outcome.by_cohort or protocol == "external"
    inflation, parts = 1.0 if one_split else inflation_of(protocol), []
    for model, scored in predictions.items():
        if "score" not in scored:
            continue
        rows = samples.join(scored[["score", "call"]], how="inner")
        tables = {"predictions": prediction_rows(rows.assign(call=shown_calls(scored)[rows.index]), model, protocol)}
        if protocol != "training":
            cohorts = cohort_parts(rows.dropna(subset="score"), by_cohort)
            estimates = {cohort: outcome.metrics(part, inflation) for cohort, part in cohorts.items()}
            tables["performance"] = performance_rows(estimates, model, protocol)
        parts.append(Results(tables=tables))
    return combined([*parts, describe(samples, predictions, protocol)] if describe and parts else parts)


def inflation_of(protocol: Protocol) -> float:
    """How many times the variance of a test set's metric that of the protocol's is."""
    return 1.0 if protocol == "external" else CROSS_VALIDATION_INFLATION


def prediction_rows(scored: pd.DataFrame, model: str, protocol: Protocol) -> pd.DataFrame:
    """From samples with a ``score`` and a ``call``, and perhaps their ``truth``."""
    rows = scored.reindex(columns=["cohort", "sample_id", "score", "call", "truth"])
    return rows.astype({"call": "str", "truth": "str"}).assign(model=model, protocol=protocol)


def performance_rows(estimates: dict[str, dict[str, Estimate]], model: str, protocol: Protocol) -> pd.DataFrame:
    """From estimates by cohort and metric. Those that the samples cannot give have no row."""
    rows = [
        (model, protocol, cohort, metric, *estimate)
        for cohort, by_metric in estimates.items()
        for metric, estimate in by_metric.items()
        if not np.isnan(estimate.value)
    ]
    return pd.DataFrame(rows, columns=["model", "protocol", "cohort", "metric", *Estimate._fields])
