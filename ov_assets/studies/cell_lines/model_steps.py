"""The registered model, and the steps that judge it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.model import LineModel, NearestGroup, quantile_scaler
from ov_assets.studies.cell_lines.network_steps import Groups
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.outputs import Genes, Samples
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.evaluation import (
    against_chance,
    fitted_in_folds,
    gathered,
    judged,
    judged_each,
    judges_nothing,
    patient_folds,
    withheld_calls,
    without_auc,
)
from ov_assets.studies.shared.frozen import unseen
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.features import Features


def model(training_set: Lines, panel: Genes, sample_network: Groups, settings: CellLineSettings) -> Trained:
    """The six classifiers on the panel, after SMOTE. Without control lines: each group's profile, to place new ones."""
    from ov_assets.studies.cell_lines.cascade import Prepared

    values, samples = training_set.values, training_set.samples
    if training_set.has_controls:
        trained = Prepared.fit(values, samples).model(panel.genes, settings)
    else:
        samples = samples.assign(truth="group " + sample_network.samples.community.astype("str"))
        trained = _nearest_group(values, samples, sample_network.genes)
    trained = trained.as_registered(values, samples, training_set.probes)
    scored = trained.score(trained.scaled(values))
    return Trained(model=trained.to_json(), tables=judged(samples, scored, "final", "training", False).tables)


def _nearest_group(values: pd.DataFrame, samples: pd.DataFrame, genes: list[str]) -> LineModel:
    scaler = quantile_scaler(values, samples)
    lines = scaler.scaled(values).values[genes].groupby([samples.truth, samples.line]).mean()
    profiles = (lines.groupby(level=0).mean() - lines.mean()).fillna(0).round(6)
    mean = lines.mean().fillna(0).round(6).tolist()
    groups = NearestGroup(genes, list(profiles.index), mean, profiles.to_numpy().tolist())
    return LineModel(features=Features(list(values.columns)), scaler=scaler, predictors={"final": groups})


def nested_validation(training_set: Lines, candidate_genes: Genes, settings: CellLineSettings) -> Results:
    """The whole procedure repeated inside each fold, and judged on the lines that the fold holds out."""
    from ov_assets.studies.cell_lines.cascade import CascadeClassifier

    if not training_set.has_controls:
        return Results()
    values, samples = training_set.values, training_set.samples
    folds = patient_folds(samples, settings.folds, settings.seed)
    fits = fitted_in_folds(CascadeClassifier(settings, candidate_genes.genes), values, samples, folds)
    scored = gathered(fitted.model_.scores(fitted.model_.scaled(values[rows])) for rows, fitted in fits)
    return against_chance(judged_each(samples, scored, "nested"))


def as_published(training_set: Lines, candidate_genes: Genes, settings: CellLineSettings) -> Results:
    """The paper's protocol, which flatters: genes are chosen once, on all samples, and folds part replicates."""
    from ov_assets.studies.cell_lines.cascade import Cascade, Prepared

    if not training_set.has_controls:
        return Results()
    values = training_set.values
    prepared = Prepared.fit(values, training_set.samples.assign(patient=np.arange(len(values))))
    samples = prepared.samples
    panel = Cascade(prepared.values, labels_of(samples), settings).panel(candidate_genes.genes)

    def scored(rows: np.ndarray) -> dict[str, pd.DataFrame]:
        model = replace(prepared, values=prepared.values[~rows], samples=samples[~rows]).model(panel, settings)
        return model.scores(model.scaled(values.loc[samples.index[rows]]))

    folds = patient_folds(samples, settings.folds, settings.seed)
    return judged_each(samples, gathered(in_parallel(scored, folds, "fold", python_bound=True)), "as_published")


def external_validation(
    model: Trained, validation_set: Samples, validation: list[Cohort], settings: CellLineSettings
) -> Results:
    """The model, as registered, on cohorts that chose nothing. Each sample is scored alone, without its label."""
    trained = LineModel.from_json(model.model)
    if not trained.has_classifiers:
        return Results(
            findings=[Finding("not_validated", "warning", "Without control lines, nothing can be validated.")]
        )
    samples = unseen(validation_set.samples, model, trained.classes, settings)
    scored, findings = [], []
    for cohort in validation:
        rows, values = samples[samples.cohort == cohort.name], trained.values_of(cohort)
        if reason := trained.lacking(values.columns) or "all its lines are in training" * rows.empty:
            findings.append(judges_nothing(cohort.name, reason))
            continue
        values = values.loc[rows.sample_id].set_axis(rows.index)
        scored.append(
            trained.scores(trained.scaled(values, same_reference=False, is_relative=cohort.scale == "relative"))
        )
        findings += withheld_calls(cohort.name, scored[-1]["final"]) + without_auc(cohort.name, rows)
    return replace(judged_each(samples, gathered(scored), "external"), findings=findings)
