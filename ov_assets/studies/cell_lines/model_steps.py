"""The registered model, and the steps that validate it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.model import LineModel, NearestGroup, quantile_scaler
from ov_assets.studies.cell_lines.network_steps import Groups
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.core import (
    Dataset,
    Predictions,
    cross_validate,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.rank_models import predict_by_ranks, registered
from ov_assets.studies.results import Genes, Results, Trained
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.features import Features


def model(training_set: Lines, panel: Genes, sample_network: Groups, settings: CellLineSettings) -> Trained:
    """The six classifiers on the panel, after SMOTE. Without control lines: each group's profile, to place new ones."""
    from ov_assets.studies.cell_lines.cascade import Prepared

    values, samples = training_set.expression, training_set.samples
    if training_set.has_controls:
        trained = Prepared.fit(values, samples).model(panel.genes, settings)
    else:
        samples = samples.assign(truth="group " + sample_network.samples.community.astype("str"))
        trained = _nearest_group(values, samples, sample_network.genes)
    return registered(trained, replace(training_set, samples=samples), settings.target)


def _nearest_group(values: pd.DataFrame, samples: pd.DataFrame, genes: list[str]) -> LineModel:
    scaler = quantile_scaler(values, samples)
    lines = scaler.scaled(values).values[genes].groupby([samples.truth, samples.line]).mean()
    profiles = (lines.groupby(level=0).mean() - lines.mean()).fillna(0).round(6)
    mean = lines.mean().fillna(0).round(6).tolist()
    groups = NearestGroup(genes, list(profiles.index), mean, profiles.to_numpy().tolist())
    return LineModel(features=Features(list(values.columns)), scaler=scaler, predictors={"final": groups})


def nested_validation(training_set: Lines, candidate_genes: Genes, settings: CellLineSettings) -> Results:
    """The whole procedure repeated inside each fold, and evaluated on the lines that the fold holds out."""
    from ov_assets.studies.cell_lines.cascade import CascadeClassifier

    if not training_set.has_controls:
        return Results()
    procedure = CascadeClassifier(settings, candidate_genes.genes)
    return evaluate(procedure, training_set, settings.target, settings.patient_folds)


def as_published(training_set: Lines, candidate_genes: Genes, settings: CellLineSettings) -> Results:
    """The paper's protocol, which flatters: genes are chosen once, on all samples, and folds part replicates."""
    from ov_assets.studies.cell_lines.cascade import Cascade, Prepared

    if not training_set.has_controls:
        return Results()
    values = training_set.expression
    prepared = Prepared.fit(values, training_set.samples.assign(patient=np.arange(len(values))))
    samples = prepared.samples
    panel = Cascade(prepared.values, labels_of(samples), settings).panel(candidate_genes.genes)

    def predict(train: np.ndarray, test: np.ndarray) -> Predictions:
        model = prepared.model(panel, settings, train)
        return model.scores(model.scaled(values.loc[samples.index[test]]))

    predictions = cross_validate(predict, samples, settings.target, settings.patient_folds)
    return evaluate_predictions(samples, predictions, settings.target, "as_published")


def external_validation(
    model: Trained, validation_set: Dataset, validation: list[Cohort], settings: CellLineSettings
) -> Results:
    """The model, as registered, on cohorts that chose nothing. Each sample is scored alone, without its label."""
    trained = LineModel.from_json(model.model)
    if not trained.has_classifiers:
        return Results(
            findings=[Finding("not_validated", "warning", "Without control lines, nothing can be validated.")]
        )
    outcome = settings.target.as_learned(*trained.classes)
    return evaluate_external(partial(predict_by_ranks, trained), model, validation_set.samples, validation, outcome)
