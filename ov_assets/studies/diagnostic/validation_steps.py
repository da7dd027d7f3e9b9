"""The steps that validate the procedure and its model."""

from functools import partial

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.methods.classifiers.fitted import THRESHOLD
from ov_assets.studies.core import (
    Dataset,
    Folds,
    Predictions,
    Protocol,
    cross_validate,
    evaluate,
    evaluate_external,
    evaluate_predictions,
)
from ov_assets.studies.core.outcomes.binary import binary_calls
from ov_assets.studies.core.rank_models import ranked_cohort
from ov_assets.studies.core.samples import Training
from ov_assets.studies.diagnostic.features import RankedSamples
from ov_assets.studies.diagnostic.model import PanelModel
from ov_assets.studies.diagnostic.panel_steps import Panels
from ov_assets.studies.diagnostic.random_panels import VOTES, compared, panel_votes
from ov_assets.studies.diagnostic.settings import TITLES, DiagnosticSettings
from ov_assets.studies.results import Genes, Results, Trained, combined

COHORT_LEFT_OUT = "cohort_left_out"
"""The name in `performance` of the final procedure, when its folds are whole cohorts."""


def nested_validation(training_set: Training, candidate_genes: Genes, settings: DiagnosticSettings) -> Results:
    """The whole procedure repeated inside each fold, and evaluated on the patients that the fold holds out."""
    from ov_assets.studies.diagnostic.procedure import PanelClassifier

    procedure = PanelClassifier(settings, candidate_genes.genes, in_nested_folds=True)
    return evaluate(procedure, training_set, settings.target, settings.patient_folds, partial(_described, settings))


def cohort_left_out(training_set: Training, candidate_genes: Genes, settings: DiagnosticSettings) -> Results:
    """The whole procedure fitted without one training cohort, and evaluated on that one."""
    from ov_assets.studies.diagnostic.procedure import PanelClassifier

    procedure, folds = PanelClassifier(settings, candidate_genes.genes), Folds(settings.folds, by="cohort")
    return evaluate(procedure, training_set, settings.target, folds, model=COHORT_LEFT_OUT)


def as_published(training_set: Training, panel: Panels, settings: DiagnosticSettings) -> Results:
    """The paper's protocol, which flatters: batches are removed and genes chosen once, on all samples, and only the
    forest is cross-validated."""
    from ov_assets.studies.diagnostic.procedure import grow_forest

    ranked, outcome = RankedSamples.fit(training_set.expression, training_set.samples, settings), settings.target
    samples = training_set.samples[outcome.is_comparable(training_set.samples)]
    filled, labels = {name: ranked.filled(genes) for name, genes in panel.genes.items()}, ranked.labels

    def predict(train: np.ndarray, test: np.ndarray) -> Predictions:
        predictions = {}
        for name, values in filled.items():
            score = grow_forest(values[train], labels[train], settings).scores(values[test])
            predictions[name] = binary_calls(score, settings.class_names, samples.index[test])
        return predictions

    predictions = cross_validate(predict, samples, outcome, settings.patient_folds, python_bound=False)
    return evaluate_predictions(samples, predictions, outcome, "as_published")


def external_validation(
    model: Trained, validation_set: Dataset, validation: list[Cohort], settings: DiagnosticSettings
) -> Results:
    """The model, as registered, on cohorts that chose nothing. Each sample is scored alone, without its label."""
    trained = PanelModel.from_json(model.model)

    def predict(cohort: Cohort, rows: pd.DataFrame) -> Predictions:
        scaled, genes = ranked_cohort(trained, cohort, rows)
        votes = panel_votes(trained, scaled.values, scaled.values.columns.intersection(genes).tolist(), settings)
        return trained.scores(scaled, genes) | {VOTES: votes}

    outcome = settings.target.as_learned(*trained.classes)
    return evaluate_external(predict, model, validation_set.samples, validation, outcome, partial(_described, settings))


def _described(
    settings: DiagnosticSettings, samples: pd.DataFrame, predictions: Predictions, protocol: Protocol
) -> Results:
    """Each panel's ROC curves, the final panel's scores, and its standing among random ones."""
    from ov_assets.reports.figures import score_plot

    titled = {TITLES[name]: rows for name, rows in predictions.items() if name in TITLES}
    results = settings.target.figures(samples, titled, protocol)
    if len(final := samples.join(predictions["final"], how="inner").dropna(subset="score")):
        points = final.assign(group=final.cohort, kind=final.truth)
        thresholds = dict.fromkeys(final.cohort[final.call.notna()], THRESHOLD)
        results.pictures[f"scores_{protocol}"] = score_plot(points, thresholds)
    return combined([results, compared(samples, predictions[VOTES], protocol)])
