"""The steps that judge the procedure and its model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.diagnostic.features import RankedSamples
from ov_assets.studies.diagnostic.model import THRESHOLD, PanelModel
from ov_assets.studies.diagnostic.panel_steps import Panels
from ov_assets.studies.diagnostic.random_panels import compared, panel_votes
from ov_assets.studies.diagnostic.settings import TITLES, DiagnosticSettings
from ov_assets.studies.outputs import Genes, Samples, Training
from ov_assets.studies.results import Results, Trained, combined
from ov_assets.studies.shared.evaluation import (
    Protocol,
    Scored,
    against_chance,
    cohort_folds,
    cohort_parts,
    fitted_in_folds,
    gathered,
    judged,
    judged_each,
    judges_nothing,
    patient_folds,
    roc_curves,
    withheld_calls,
    without_auc,
)
from ov_assets.studies.shared.frozen import unseen
from ov_assets.studies.shared.samples import labels_of

COHORT_LEFT_OUT = "cohort_left_out"
"""The name in `performance` of the final procedure, when its folds are whole cohorts."""


def nested_validation(training_set: Training, candidate_genes: Genes, settings: DiagnosticSettings) -> Results:
    """The whole procedure repeated inside each fold, and judged on the patients that the fold holds out."""
    from ov_assets.studies.diagnostic.procedure import PanelClassifier

    values, samples, candidates = training_set.values, training_set.samples, candidate_genes.genes
    procedure = PanelClassifier(settings, candidates, selectors_too=True)
    pool = list(values.columns) if settings.panel else candidates
    scored, votes = [], []
    for rows, fitted in fitted_in_folds(
        procedure, values, samples, patient_folds(samples, settings.folds, settings.seed)
    ):
        ranked = fitted.model_.scaled(values[rows])
        scored.append(fitted.model_.scores(ranked))
        votes.append(panel_votes(fitted.model_, ranked.values, pool, settings))
    parts = [_judged(samples, gathered(scored), "nested"), compared(samples, pd.concat(votes), "nested")]
    return against_chance(combined(parts))


def cohort_left_out(training_set: Training, candidate_genes: Genes, settings: DiagnosticSettings) -> Results:
    """The whole procedure fitted without one training cohort, and judged on that one."""
    from ov_assets.studies.diagnostic.procedure import PanelClassifier

    values, samples = training_set.values, training_set.samples
    procedure, folds = PanelClassifier(settings, candidate_genes.genes), cohort_folds(samples, settings.folds)
    scored = [
        fitted.model_.score(fitted.model_.scaled(values[rows], same_reference=False))
        for rows, fitted in fitted_in_folds(procedure, values, samples, folds)
    ]
    return judged(samples, pd.concat(scored), COHORT_LEFT_OUT, "nested", by_cohort=True) if scored else Results()


def as_published(training_set: Training, panel: Panels, settings: DiagnosticSettings) -> Results:
    """The paper's protocol, which flatters: batches are removed and genes chosen once, on all samples, and only the
    forest is cross-validated."""
    from ov_assets.studies.diagnostic.procedure import grow_forest

    ranked = RankedSamples.fit(training_set.values, training_set.samples, settings)
    samples = training_set.samples[labels_of(training_set.samples).is_comparable]
    filled, labels = {name: ranked.filled(genes) for name, genes in panel.genes.items()}, ranked.labels

    def scored(rows: np.ndarray) -> dict[str, pd.DataFrame]:
        by_panel = {}
        for name, values in filled.items():
            score = grow_forest(values[~rows], labels[~rows], settings).scores(values[rows])
            fold = pd.DataFrame({"score": score, "call": np.where(score > THRESHOLD, *settings.class_names)})
            by_panel[name] = fold.set_axis(samples.index[rows])
        return by_panel

    folds = patient_folds(samples, settings.folds, settings.seed)
    return judged_each(samples, gathered(in_parallel(scored, folds, "fold", python_bound=True)), "as_published")


def external_validation(
    model: Trained, validation_set: Samples, validation: list[Cohort], settings: DiagnosticSettings
) -> Results:
    """The model, as registered, on cohorts that chose nothing. Each sample is scored alone, without its label."""
    trained, findings = PanelModel.from_json(model.model), []
    samples = unseen(validation_set.samples, model, trained.classes, settings)
    scored, votes = [], []
    for cohort in validation:
        rows, values = samples[samples.cohort == cohort.name], trained.values_of(cohort)
        if reason := trained.lacking(genes := values.columns) or "all its patients are in training" * rows.empty:
            findings.append(judges_nothing(cohort.name, reason))
            continue
        ranked = trained.scaled(values.loc[rows.sample_id].set_axis(rows.index), False, cohort.scale == "relative")
        scored.append(trained.scores(ranked, genes))
        findings += withheld_calls(cohort.name, scored[-1]["final"]) + without_auc(cohort.name, rows)
        votes.append(panel_votes(trained, ranked.values, ranked.values.columns.intersection(genes).tolist(), settings))
    if not scored:
        return Results(findings=findings)
    parts = [_judged(samples, gathered(scored), "external"), compared(samples, pd.concat(votes), "external")]
    return replace(combined(parts), findings=findings)


def _judged(samples: pd.DataFrame, scored: Scored, protocol: Protocol) -> Results:
    """Each panel's predictions and figures, with ROC curves and the final panel's scores as pictures."""
    from ov_assets.reports.figures import roc_plot, score_plot

    by_cohort, results = protocol == "external", judged_each(samples, scored, protocol)
    final = samples.join(scored["final"], how="inner").dropna(subset="score")
    curves = {
        f"{cohort} (n = {len(rows)})": roc_curves(rows, {TITLES[name]: scores for name, scores in scored.items()})
        for cohort, rows in cohort_parts(samples.loc[final.index], by_cohort).items()
    }
    if curves := {title: panel for title, panel in curves.items() if panel}:
        results.pictures[f"roc_{protocol}"] = roc_plot(curves)
    if len(final):
        thresholds = dict.fromkeys(final.cohort[final.call.notna()], THRESHOLD)
        results.pictures[f"scores_{protocol}"] = score_plot(
            final.assign(group=final.cohort, kind=final.truth), thresholds
        )
    return results
