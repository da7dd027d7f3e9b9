"""Registering and validating a model that scales each sample by its own ranks."""

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.studies.core.evaluation import evaluate_predictions
from ov_assets.studies.core.external import CannotValidate
from ov_assets.studies.core.outcomes.base import Outcome, Predictions
from ov_assets.studies.core.samples import Training
from ov_assets.studies.results import Trained
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.rank_model import RankModel


def registered(model: RankModel, training: Training, outcome: Outcome) -> Trained:
    """The output of the step ``model``: the model, and its predictions of the samples that it learned from."""
    model = model.as_registered(training.expression, training.samples, training.probes)
    predictions = {"final": model.score(model.scaled(training.expression))}
    fitted = evaluate_predictions(training.samples, predictions, outcome, "training")
    return Trained(model=model.to_json(), tables=fitted.tables)


def ranked_cohort(model: RankModel, cohort: Cohort, rows: pd.DataFrame) -> tuple[Scaled, pd.Index]:
    """Some samples of a validation cohort as the model scales them, and those of its genes that the cohort measures."""
    values = model.values_of(cohort).loc[rows.sample_id].set_axis(rows.index)
    if reason := model.lacking(values.columns):
        raise CannotValidate(reason)
    return model.scaled(values, same_reference=False, is_relative=cohort.scale == "relative"), values.columns


def predict_by_ranks(model: RankModel, cohort: Cohort, rows: pd.DataFrame) -> Predictions:
    """With the model bound, this is what `evaluate_external` takes."""
    return model.scores(*ranked_cohort(model, cohort, rows))
