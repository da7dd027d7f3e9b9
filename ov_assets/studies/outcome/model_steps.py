"""Fitting, validating and registering the model of an outcome study."""

import json
from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.core import (
    CannotValidate,
    Dataset,
    Folds,
    Predictions,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.outcome.data_steps import Predictors, Validation, population_of, scaled_by
from ov_assets.studies.outcome.describing import described, probability_rows
from ov_assets.studies.outcome.model import NO_PREDICTOR, UNLIKE, OutcomeModel
from ov_assets.studies.outcome.own_learners import OwnObjects, own_paths
from ov_assets.studies.outcome.predictor import fitted_predictors
from ov_assets.studies.outcome.settings import FINAL, PredictionSettings
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.scoring.assays import AssayInput

BY_COHORT, ASSAY_LEFT_OUT = "cohort_folds", "assay_left_out"
_FEWEST_COHORTS, _MOST_COHORT_FOLDS = 3, 20


def model(
    training_set: Predictors,
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_assays: list[Cohort],
    settings: PredictionSettings,
    validation_set: Validation | None = None,
    reference_assays: list[Cohort] | None = None,
) -> Trained:
    """The procedure, fitted on all training samples, with each cohort's means and standard deviations."""
    samples, population = training_set.samples, population_of(train_samples, settings)
    predictor = fitted_predictors(training_set.assays, samples, settings)[FINAL]
    inputs = {}
    for name in (it for it in predictor.parts if it != CLINICAL):
        train = [it for it in train_assays if it.assay == name and it.name in training_set.sources[name]]
        made = AssayInput.of(predictor.parts[name].features, predictor.parts[name].rule.weights, train)
        for cohort in train:
            made = made.with_training(cohort, scaled_by(cohort, samples, population))
        if made.is_scaled and validation_set:
            scaling = validation_set.scaling[validation_set.scaling.assay == name]
            made = made.with_cohorts([it for it in validation_assays if it.assay == name], scaling)
        for cohort in (it for it in reference_assays or () if it.assay == name and made.is_scaled):
            made = made.against(cohort)
        inputs[name] = replace(made, features=made.features.with_probes(agreed_probes(train)))
    whole = OutcomeModel(
        inputs=inputs,
        question=_question(settings),
        coding=training_set.coding,
        predictor=predictor,
    )
    predictions = {FINAL: predictor.predict(training_set.assays)[FINAL]}
    tables = evaluate_predictions(samples, predictions, settings.target, "training").tables
    return Trained(model=whole.to_json(), tables=tables | probability_rows(samples, predictions, "training"))


def _question(settings: PredictionSettings) -> str:
    """Further values may be merged into a frozen model's classes, but their names and order stay."""
    classes = [each[0] for each in settings.classes or ()]
    return json.dumps([settings.outcome, classes, settings.cut])


def folds_of(data: Dataset, settings: PredictionSettings) -> Folds:
    """Whole cohorts, if there are enough and each model can still be learned without any one of them."""
    by_cohort, samples = Folds(_MOST_COHORT_FOLDS, settings.seed, by="cohort"), data.samples
    masks = by_cohort.masks(samples, settings.target)
    is_spread = all(samples.cohort[it.notna().any(axis=1)].nunique() > 1 for it in data.assays.values())
    is_enough = len(masks) >= max(_FEWEST_COHORTS, min(samples.cohort.nunique(), _MOST_COHORT_FOLDS))
    return by_cohort if is_spread and is_enough else settings.patient_folds


def without_assays(data: Dataset) -> Dataset:
    """What `StackedAssays` is evaluated on."""
    return Dataset(samples=data.samples, assays={"": data.samples[[]]}, y_columns=data.y_columns)


def nested_validation(
    training_set: Predictors, settings: PredictionSettings, own_objects: OwnObjects | None = None
) -> Results:
    """The whole procedure repeated inside each fold, and what each model gains over the others on the same patients."""
    from ov_assets.studies.outcome.procedure import StackedAssays

    procedure = StackedAssays(training_set, settings, own_paths(own_objects, settings))
    folds = folds_of(training_set, settings)
    describe = partial(described, settings=settings)
    results = evaluate(procedure, without_assays(training_set), settings.target, folds, describe)
    if folds.by == "cohort":
        results.findings.append(Finding(BY_COHORT, "info", "Nested validation left out each training cohort in turn."))
    return results


def external_validation(
    model: Trained,
    validation_set: Validation,
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PredictionSettings,
    training_set: Predictors | None = None,
    own_objects: OwnObjects | None = None,
) -> Results:
    """The model, as registered, on cohorts that chose nothing."""
    fitted, outcome, findings = OutcomeModel.from_json(model.model), settings.target, list[Finding]()
    if fitted.question != _question(settings):
        raise InputError("The frozen model predicts another outcome. Restore `outcome`, `classes` and `cut`.")
    if lost := {*fitted.covariates, *fitted.inputs} - {*settings.covariates, *settings.assay_names}:
        raise InputError(f"The frozen model needs {listed(sorted(lost), 20)}. Restore `assays` and `covariates`.")
    own = {}
    if training_set and (paths := own_paths(own_objects, settings)):
        predictors = fitted_predictors(training_set.assays, training_set.samples, settings, False, paths)
        own = {name: predictors[name] for name in paths}

    def predict(cohort: Cohort, rows: pd.DataFrame) -> Predictions:
        values, reasons, scaling = {}, [], validation_set.scaling
        for assay in (it for it in validation_assays if it.name == cohort.name and it.assay in fitted.inputs):
            ids = scaling.sample_id[(scaling.cohort == cohort.name) & (scaling.assay == assay.assay)]
            if isinstance(scaled := fitted.inputs[assay.assay].of_cohort(assay, pd.Index(ids)), str):
                reasons.append(f"in {assay.assay}, {scaled}")
            else:
                values[assay.assay] = scaled.reindex(rows.sample_id).set_axis(rows.index)
        if fitted.inputs and not values:
            raise CannotValidate("; ".join(reasons) or f"it has no {listed(fitted.inputs, 20)}")
        message = f"{cohort.name} was scored without an assay: {{}}."
        findings.extend(Finding(ASSAY_LEFT_OUT, "warning", message.format(it), cohort.name) for it in reasons)
        if fitted.covariates:
            values[CLINICAL] = fitted.coding.terms(validation_set.covariates.loc[rows.index])
        predictions = fitted.predictor.predict(values) | {name: it.predict(values)[FINAL] for name, it in own.items()}
        final = predictions[FINAL]
        notes = pd.Series(None, final.index, "str").mask(final.is_unlike, UNLIKE).mask(final.score.isna(), NO_PREDICTOR)
        return predictions | {FINAL: final.assign(note=notes)}

    describe = partial(described, settings=settings)
    results = evaluate_external(predict, model, validation_set.samples, validation_samples, outcome, describe)
    results.findings.extend(findings)
    return results
