"""The steps that learn the model of several assays, and validate it."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.findings import Finding
from ov_assets.studies.core import (
    CannotValidate,
    Folds,
    Predictions,
    Protocol,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.dataset import COVARIATES
from ov_assets.studies.core.gains import CLINICAL, paired_gains, usual_pairs
from ov_assets.studies.prognostic.assays.data_steps import assay_values, scaling_ids
from ov_assets.studies.prognostic.assays.model import AssayRiskModel
from ov_assets.studies.prognostic.assays.predictor import AssayRisks, Values
from ov_assets.studies.prognostic.chances import CohortCheck
from ov_assets.studies.prognostic.clinical import WITH_COVARIATES, recorded
from ov_assets.studies.prognostic.data_steps import Patients, require_events
from ov_assets.studies.prognostic.settings import FEWEST_COHORTS, MOST_COHORT_FOLDS, PrognosticSettings
from ov_assets.studies.results import Results, Trained, combined, panel_rows
from ov_assets.studies.shared.scoring.assays import AssayInput
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients

_LISTED_FEATURES = 25


def _assays(data: Patients, settings: PrognosticSettings) -> Values:
    return {name: data.assays[name] for name in settings.assay_names}


def nested_validation(training_set: Patients, settings: PrognosticSettings) -> Results:
    """The whole procedure repeated inside each fold, and what each model gains over the others on the same patients."""
    from ov_assets.studies.prognostic.assays.procedure import StackedRisks

    samples, assays = training_set.samples, _assays(training_set, settings)
    is_spread = all(samples.cohort[it.notna().any(axis=1)].nunique() > 1 for it in assays.values())
    by_cohort = is_spread and samples.cohort.nunique() >= FEWEST_COHORTS
    folds = Folds(MOST_COHORT_FOLDS, by="cohort") if by_cohort else settings.patient_folds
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
    inputs, panels = {}, []
    for name, ridge in risks.ridges.items():
        used = set(samples.cohort[assays[name].notna().any(axis=1)])
        train = sorted(
            (it for it in train_assays if it.assay == name and it.name in used), key=lambda it: -len(it.samples)
        )
        made = AssayInput.of(list(assays[name].columns), ridge.weights, train)
        for cohort in train:
            made = made.with_training(cohort, scaling_ids(cohort, scaled_by))
        for cohort in (it for it in validation_assays if it.assay == name and made.is_scaled):
            made = made.with_cohorts([cohort], scaled_by[scaled_by.sample_id.isin(cohort.samples.index)])
        for cohort in (it for it in reference_assays or () if it.assay == name and made.is_scaled):
            made = made.against(cohort, settings.diagnoses)
        inputs[name] = replace(made, features=made.features.with_probes(agreed_probes(train)))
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
        own = [it for it in validation_assays if it.name == cohort.name and it.assay in fitted.inputs]
        parts = {it.assay: assay_values(fitted.inputs[it.assay], it, rows, scaled_by, findings) for it in own}
        if not (values := {name: it.reindex(rows.index) for name, it in parts.items() if len(it)}):
            raise CannotValidate("it has no assay that the model can use")
        return fitted.risks.predict(values, recorded(rows, assay_patients.covariates.loc[rows.index]))

    describe, repeats = partial(_described, settings, True), assay_patients.repeats
    results = evaluate_external(predict, model, samples, validation_samples, settings.target, describe, repeats=repeats)
    results.findings.extend(findings)
    return results
