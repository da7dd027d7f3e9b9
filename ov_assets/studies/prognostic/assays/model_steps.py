"""The steps that learn the model of several assays, and validate it."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.studies.core import (
    Predictions,
    Protocol,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.assays import Values, assay_input, nested_folds, of_assay, validation_values
from ov_assets.studies.core.dataset import COVARIATES
from ov_assets.studies.core.gains import CLINICAL, paired_gains, usual_pairs
from ov_assets.studies.prognostic.assays.data_steps import scaling_ids
from ov_assets.studies.prognostic.assays.model import AssayRiskModel
from ov_assets.studies.prognostic.assays.predictor import AssayRisks
from ov_assets.studies.prognostic.chances import CohortCheck
from ov_assets.studies.prognostic.clinical import WITH_COVARIATES, recorded
from ov_assets.studies.prognostic.data_steps import Patients, require_events
from ov_assets.studies.prognostic.settings import MOST_COHORT_FOLDS, PrognosticSettings
from ov_assets.studies.results import Results, Trained, combined, panel_rows
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients

_LISTED_FEATURES = 25


def _assays(data: Patients, settings: PrognosticSettings) -> Values:
    return {name: data.assays[name] for name in settings.assay_names}


def nested_validation(training_set: Patients, settings: PrognosticSettings) -> Results:
    """The whole procedure repeated inside each fold, and what each model gains over the others on the same patients."""
    from ov_assets.studies.prognostic.assays.procedure import StackedRisks

    samples, assays = training_set.samples, _assays(training_set, settings)
    folds = nested_folds(samples, assays, settings.target, settings.patient_folds, MOST_COHORT_FOLDS)
    by_cohort = folds.by == "cohort"
    data = replace(training_set, assays={COVARIATES: recorded(samples, training_set.covariates).reindex(samples.index)})
    describe = partial(_described, settings, by_cohort)
    results = evaluate(StackedRisks(assays, settings), data, settings.target, folds, describe)
    left_out = "each cohort" if by_cohort else f"each of {settings.folds} folds of patients"
    results.findings.append(Finding("risk_model", "info", f"Nested validation left out {left_out} in turn."))
    return results


def _described(
    settings: PrognosticSettings, by_cohort: bool, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol
) -> Results:
    from ov_assets.studies.prognostic.comparisons import cohort_calibration, risk_groups

    pairs = usual_pairs(name for name in (CLINICAL, *settings.assay_names) if name in predictions)
    parts = [
        risk_groups(samples, predictions["final"].score, protocol, settings),
        paired_gains(samples, predictions, settings.target, protocol, pairs),
    ]
    if by_cohort and WITH_COVARIATES in predictions:
        parts.append(cohort_calibration(samples, predictions[WITH_COVARIATES], protocol))
    return combined(parts)


def model(
    training_set: Patients,
    assay_patients: Patients,
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PrognosticSettings,
    reference_assays: list[Cohort] | None = None,
    nested_validation: Results | None = None,
) -> Trained:
    """The procedure, fitted on all training patients, with each cohort's means and standard deviations."""
    samples, assays = training_set.samples, _assays(training_set, settings)
    covariates = recorded(samples, training_set.covariates)
    risks = AssayRisks.fit(assays, samples, covariates, settings)
    assert risks, "the training set has enough patients for each assay"
    scaled_by = scaling_patients([*train_samples, *validation_samples], assay_patients.samples, train_samples, settings)
    ids, inputs, panels = partial(scaling_ids, scaled_by=scaled_by), {}, []
    for name, ridge in risks.ridges.items():
        used = set(samples.cohort[assays[name].notna().any(axis=1)])
        train = [it for it in of_assay(name, train_assays) if it.name in used]
        others = of_assay(name, validation_assays), of_assay(name, reference_assays)
        inputs[name] = assay_input(list(assays[name].columns), ridge.weights, train, *others, ids, settings.diagnoses)
        weights = pd.Series(ridge.weights[:, 0], assays[name].columns)
        top = weights[weights.abs().nlargest(_LISTED_FEATURES).index]
        panels.append(panel_rows(name, top.index, weight=top.to_numpy()))
    whole = AssayRiskModel(
        inputs=inputs,
        risks=risks,
        checks=CohortCheck.all_of((nested_validation or Results()).table("cohort_calibration")),
        endpoint=settings.endpoint,
    )
    fitted = {"final": risks.predict(assays, covariates)["final"]}
    tables = evaluate_predictions(samples, fitted, settings.target, "training").tables
    return Trained(model=whole.to_json(), tables=tables | {"panels": pd.concat(panels)})


def external_validation(
    model: Trained,
    assay_patients: Patients,
    train_samples: list[Cohort],
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PrognosticSettings,
    frozen_endpoint: Results | None = None,
) -> Results:
    """The registered model and its parts in the validation cohorts, by the assays that each has."""
    fitted, samples, findings = AssayRiskModel.from_json(model.model), assay_patients.samples, list[Finding]()
    scaled_by = scaling_patients([*train_samples, *validation_samples], samples, train_samples, settings)

    def predict(cohort: Cohort, rows: pd.DataFrame) -> Predictions:
        require_events(samples.loc[rows.index])
        ids = partial(scaling_ids, scaled_by=scaled_by)
        values = validation_values(fitted.inputs, cohort.name, rows, validation_assays, ids, findings)
        return fitted.risks.predict(values, recorded(rows, assay_patients.covariates.loc[rows.index]))

    describe, repeats = partial(_described, settings, True), assay_patients.repeats
    results = evaluate_external(predict, model, samples, validation_samples, settings.target, describe, repeats=repeats)
    results.findings.extend(findings)
    return results
