"""A whole kind of study: ridge regression on the genes' ranks, for classes or a number in any column of the sheets.

As ``ov_assets/studies/ridge/__init__.py``, it would serve this table of ov.toml:

    [studies.grade]
    kind = "ridge"
    train = ["lab"]
    validate = ["other"]
    outcome = "grade"
    classes = ["1", "2", "3"]
    ordered = true
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.methods.arrays import Array
from ov_assets.methods.preprocessing.normalization import RankReference
from ov_assets.project.study_settings import Names
from ov_assets.reports.page import Section
from ov_assets.studies.core import (
    Analysis,
    Binary,
    Continuous,
    Dataset,
    Multiclass,
    Opening,
    Ordinal,
    Outcome,
    Predictions,
    Step,
    evaluate,
    evaluate_external,
    model_opening,
)
from ov_assets.studies.core.external import EXTERNAL_CHECKS
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.core.rank_models import predict_by_ranks, registered
from ov_assets.studies.core.samples import TRAINING_CHECKS, VALIDATION_SET, Training, training_samples
from ov_assets.studies.core.settings import OutcomeSettings
from ov_assets.studies.core.verdict import NESTED_CHECKS, verdict
from ov_assets.studies.kind import Kind
from ov_assets.studies.results import METRICS, Results, Trained
from ov_assets.studies.shared.candidates import shared_genes
from ov_assets.studies.shared.reporting import sentences
from ov_assets.studies.shared.reporting.estimates import headline_facts
from ov_assets.studies.shared.reporting.sections import figures, performance_table
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.predictor import Predictor
from ov_assets.studies.shared.scoring.rank_model import RankModel
from ov_assets.studies.shared.scoring.rank_scaler import MIN_GENES, RankScaler


def outcome_of(column: str, classes: tuple[str, ...] | None, ordered: bool) -> Outcome:
    if not classes:
        return Continuous(column)
    kind = Binary if len(classes) == 2 else Ordinal if ordered else Multiclass
    return kind(column, tuple((name,) for name in classes))


class RidgeSettings(OutcomeSettings):
    outcome: str = Field(description="A field, or a column of the sheets.")
    classes: Names | None = Field(None, min_length=2, description="Its values. Without them, it is a number.")
    ordered: bool = Field(False, description="Whether the classes go from the lowest to the highest.")
    penalty: float = Field(100, gt=0, description="Of the weights of standardised ranks.")

    @property
    def target(self) -> Outcome:
        return outcome_of(self.outcome, self.classes, self.ordered)


@dataclass(frozen=True)
class Linear(Predictor):
    """``weights`` has a row for the number, or for each class. A missing gene counts as its training mean."""

    means: Array
    weights: Array
    intercepts: Array
    outcome: tuple[str, tuple[str, ...] | None, bool]

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        ranks, outcome = scaled.values[self.panel], outcome_of(*self.outcome)
        sums = np.nan_to_num(ranks.to_numpy() - self.means) @ self.weights.T + self.intercepts
        if isinstance(outcome, Multiclass):
            return outcome.from_probabilities(softmax(sums, axis=1), ranks.index)
        return pd.DataFrame({"score": sums[:, 0], "call": None}, ranks.index)


@dataclass(frozen=True, kw_only=True)
class RidgeModel(RankModel):
    kind = "ridge"

    predictors: Mapping[str, Linear]
    min_gene_share: float = 0.8


class RankRidge(Procedure):
    """Rank the genes within each sample, standardise the ranks, and fit. The result is ``model_``."""

    def __init__(self, settings: RidgeSettings) -> None:
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        abundant, penalty, classes = ~samples.is_relative, self.settings.penalty, self.settings.classes
        strata = pd.factorize(samples.stratum[abundant])[0]
        scaler = RankScaler(RankReference.fit(X[abundant].to_numpy(), np.ones(len(strata)), strata))
        ranks = scaler.scaled(X).values
        means, sds = ranks.mean().fillna(0.5), ranks.std().fillna(1).clip(1e-3)
        learner = LogisticRegression(C=1 / penalty, class_weight="balanced") if classes else Ridge(penalty)
        learner.fit(((ranks - means) / sds).fillna(0), y)
        rows = np.column_stack([np.atleast_2d(learner.coef_) / sds.to_numpy(), np.atleast_1d(learner.intercept_)])
        if classes and len(rows) == 1:  # Of two classes, scikit-learn leaves out the first one's row of zeros.
            rows = np.vstack([0 * rows, rows])
        outcome = self.settings.outcome, classes, self.settings.ordered
        linear = Linear(list(X), means.to_numpy(), rows[:, :-1], rows[:, -1], outcome)
        self.model_ = RidgeModel(features=Features(list(X)), scaler=scaler, predictors={"final": linear})
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        return self.model_.scores(self.model_.scaled(X))


def training_set(train: list[Cohort], settings: RidgeSettings, sheet_columns: SheetColumns | None = None) -> Training:
    """The training cohorts' samples that have the outcome, on the genes that they all measure."""
    return Training.of(train, training_samples(train, settings, sheet_columns), shared_genes(train, MIN_GENES))


def model(training_set: Training, settings: RidgeSettings) -> Trained:
    """The procedure, fitted on all training samples."""
    samples, outcome = training_set.samples, settings.target
    fitted = RankRidge(settings).fit(training_set.features, outcome.target(samples), samples)
    return registered(fitted.model_, training_set, outcome)


def nested_validation(training_set: Training, settings: RidgeSettings) -> Results:
    """The whole procedure repeated inside each fold."""
    outcome = settings.target
    return evaluate(RankRidge(settings), training_set, outcome, settings.patient_folds, outcome.figures)


def external_validation(
    model: Trained, validation_set: Dataset, validation: list[Cohort], settings: RidgeSettings
) -> Results:
    """The model, as registered, on cohorts that chose nothing."""
    fitted, outcome = RidgeModel.from_json(model.model), settings.target
    if outcome_of(*fitted.predictors["final"].outcome) != outcome:
        raise InputError("The frozen model predicts another outcome. Restore `outcome` and `classes`.")
    predict = partial(predict_by_ranks, fitted)
    return evaluate_external(predict, model, validation_set.samples, validation, outcome, outcome.figures)


def sections(results: Results, settings: RidgeSettings) -> list[Section]:
    metrics = {name: title for name, title in METRICS.items() if len(results.table("performance", metric=name))}
    captions = {name: f"The {name.rpartition('_')[2]} predictions against the truth." for name in results.pictures}
    table = performance_table(results, {"final": "Ridge"}, metrics)
    return [Section("How well it does", [table, *figures(results, captions)])]


def methods(results: Results, settings: RidgeSettings) -> str:
    return paragraph(
        f"A ridge model with a penalty of {settings.penalty:g} was fitted to the genes' ranks within each sample.",
        sentences.samples_used(results),
        sentences.validation(results, settings.folds, settings.target.intervals),
    )


def opening(results: Results, settings: RidgeSettings) -> Opening:
    outcome = settings.target
    summary, facts = [verdict(results, outcome, "A ridge model")], headline_facts(results, outcome.metric)
    return model_opening(results, outcome, f"Ridge study: {settings.outcome}", summary, facts)


def analyses(settings: RidgeSettings) -> list[Analysis]:
    steps = [Step(training_set, TRAINING_CHECKS, is_quick=True), Step(model), Step(nested_validation, NESTED_CHECKS)]
    if settings.validation:
        steps += [VALIDATION_SET, Step(external_validation, EXTERNAL_CHECKS, validates=True)]
    return [Analysis(steps, sections, methods)]


KIND = Kind(RidgeSettings, analyses, opening, RidgeModel, headline=lambda settings: settings.target.metric)
