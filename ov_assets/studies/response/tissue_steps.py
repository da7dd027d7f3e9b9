"""The steps of ``tissues = "all"``: ridge regression learns from every line, and is evaluated on the ovarian ones."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.studies.core import Continuous, Dataset, evaluate
from ov_assets.studies.core.dataset import EXPRESSION
from ov_assets.studies.response.lines import Lines
from ov_assets.studies.response.model import MOST_MISSING, ResponseRidge
from ov_assets.studies.response.panel_steps import Candidates, registered
from ov_assets.studies.response.patients import Patients
from ov_assets.studies.response.settings import ResponseSettings
from ov_assets.studies.results import Results, Trained

_HEAVIEST = 20


@dataclass(frozen=True, kw_only=True)
class Weights(Candidates):
    """``features`` has each gene's ``weight`` too, the heaviest first. ``cutoffs`` are the ends of the medium group."""

    cutoffs: list[float]


def sensitivity_to(drug: str) -> Continuous:
    return Continuous(f"sensitivity to {drug}")


def ovarian_lines(all_lines: Lines) -> Lines:
    """The ovarian lines, on which every model is evaluated. The paper's method learns from them alone."""
    lines = all_lines[all_lines.samples.is_evaluated]
    return replace(lines, samples=lines.samples.reset_index(drop=True), tables={}, findings=[])


def _by_gene(all_lines: Lines, candidates: Candidates) -> tuple[Dataset, Dataset, pd.DataFrame]:
    """The ovarian lines, the others that are related to none of them, and each gene's most variable feature.

    The others choose the features, since no fold holds them out.
    """
    lines = all_lines.samples
    is_related = lines.patient.isin(lines.patient[lines.is_evaluated])
    sds = all_lines.expression.iloc[:, candidates.features.index][~is_related].std().to_numpy()
    features = candidates.features.iloc[np.argsort(-sds, kind="stable")].drop_duplicates("gene").sort_index()
    values = all_lines.expression.iloc[:, features.index].set_axis(features.gene, axis=1)
    data = Dataset(samples=lines, assays={EXPRESSION: values})
    return data[lines.is_evaluated], data[~is_related], features[["feature", "gene"]]


def ridge_weights(all_lines: Lines, candidate_genes: Candidates, settings: ResponseSettings) -> Weights:
    """Ridge regression of the continuous response on every candidate gene, in the lines of all tissues."""
    from ov_assets.reports.figures import weight_plot
    from ov_assets.studies.response.procedure import AllTissueRidge

    ovarian, others, features = _by_gene(all_lines, candidate_genes)
    ridge = AllTissueRidge(others, settings.seed).fit(ovarian.expression, ovarian.samples.value, ovarian.samples).ridge_
    rows = features.assign(weight=ridge.weights).sort_values("weight", key=abs, ascending=False, kind="stable")
    heaviest = rows.set_index("gene").weight[:_HEAVIEST]
    return Weights(
        features=rows,
        cutoffs=ridge.cutoffs,
        tables={"response_weights": rows},
        pictures={"weights": weight_plot(heaviest, ("Higher if sensitive", "Higher if resistant"), "Ridge")},
    )


def ridge_validation(all_lines: Lines, candidate_genes: Candidates, settings: ResponseSettings) -> Results:
    """Scaling, tuning and ridge regression repeated without each fold of ovarian lines, and evaluated on those."""
    from ov_assets.studies.response.procedure import AllTissueRidge

    ovarian, others, _ = _by_gene(all_lines, candidate_genes)
    outcome = sensitivity_to(all_lines.table("response_groups").drug.iloc[0])
    # The other lines train every fold, so a split matters only as far as the ovarian ones do.
    folds = replace(settings.line_folds, repeats=ceil(settings.repeats * all_lines.samples.is_evaluated.mean()))
    return evaluate(AllTissueRidge(others, settings.seed), ovarian, outcome, folds, outcome.figures)


def ridge_model(
    all_lines: Lines,
    ridge_weights: Weights,
    train: list[Cohort],
    validation: list[Cohort],
    settings: ResponseSettings,
    patients: Patients | None = None,
    reference: list[Cohort] | None = None,
) -> Trained:
    """The ridge regression, with the mean and deviation of each gene in each cohort. No patient's outcome enters."""
    rows = ridge_weights.features
    predictor = ResponseRidge(list(rows.gene), list(rows.weight), ridge_weights.cutoffs)
    return registered(predictor, rows, 1 - MOST_MISSING, all_lines, train, validation, settings, patients, reference)
