"""Fitting, validating and registering the model of an outcome study."""

import json
from functools import partial

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.core import (
    Dataset,
    Folds,
    Predictions,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.assays import assay_input, nested_folds, of_assay, validation_values
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.outcome.data_steps import Predictors, Validation, population_of, scaled_by
from ov_assets.studies.outcome.describing import described, probability_rows
from ov_assets.studies.outcome.model import NO_PREDICTOR, UNLIKE, OutcomeModel
from ov_assets.studies.outcome.own_learners import OwnObjects, own_paths
from ov_assets.studies.outcome.predictor import fitted_predictors
from ov_assets.studies.outcome.settings import FINAL, PredictionSettings
from ov_assets.studies.results import Results, Trained

BY_COHORT = "cohort_folds"
_MOST_COHORT_FOLDS = 20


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

    def ids(assay: Cohort) -> pd.Index:
        if validation_set and assay.name not in training_set.sources[assay.assay]:
            return validation_set.scaled_by(assay)
        return scaled_by(assay, samples, population)

    inputs = {}
    for name in (it for it in predictor.parts if it != CLINICAL):
        part, train = (
            predictor.parts[name],
            [it for it in of_assay(name, train_assays) if it.name in training_set.sources[name]],
        )
        others = of_assay(name, validation_assays), of_assay(name, reference_assays)
        inputs[name] = assay_input(part.features, part.rule.weights, train, *others, ids)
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
    return nested_folds(data.samples, data.assays, settings.target, settings.patient_folds, _MOST_COHORT_FOLDS)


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
        ids = validation_set.scaled_by
        values = validation_values(fitted.inputs, cohort.name, rows, validation_assays, ids, findings)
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
