"""The registered model: an SVM on the z-scores of a panel, or a ridge regression on those of all genes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.ordered_rule import OrderedRule, votes
from ov_assets.studies.response.settings import GROUPS
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.statistics import CohortPredictor, Statistics

MOST_MISSING = 0.2
FAR = 4.0
"""Standard deviations. No sample of a cohort has half of its genes so far out."""


def scored(svm: OrderedRule, values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """``call``, and as ``score`` the decision value of high against low."""
    decisions = svm.decisions(values)
    return pd.DataFrame({"score": decisions[:, 1], "call": np.take(GROUPS, votes(decisions))}, index)


def within_reach(svm: OrderedRule, values: np.ndarray) -> np.ndarray:
    """Z-scores, with a sample that lies further out than any line drawn in to that distance, along its own direction.

    A radial kernel fades out there, and would give the most sensitive tumour the same call as the most resistant.
    """
    reach = np.linalg.norm(svm.vectors, axis=1).max()
    return (
        values * reach / np.linalg.norm(values, axis=1, keepdims=True).clip(min=reach)
        if svm.gamma and reach
        else values
    )


@dataclass(frozen=True)
class ResponsePredictor(CohortPredictor):
    most_missing = MOST_MISSING

    def statistics(self, expression: pd.DataFrame) -> Statistics:
        """A constant gene scores 0. Rounding hides the processor's last digits."""
        panel = expression.reindex(columns=self.panel)
        sds = panel.std().where(lambda sd: sd > 1e-9, 1.0)
        return Statistics(panel.mean().fillna(0).round(6).to_dict(), sds.round(9).to_dict())

    def flags(self, scaled: Scaled) -> pd.Series:
        flags, values = super().flags(scaled), scaled.values
        own = [flags == "sparse", (values.abs() > FAR).mean(axis=1) > 0.5, values.isna().any(axis=1)]
        return pd.Series(np.select(own, ["sparse", "far", "filled"], flags.to_numpy(str)), flags.index)


@dataclass(frozen=True)
class ResponseSvm(ResponsePredictor):
    svm: OrderedRule

    @property
    def contrasts(self) -> pd.DataFrame:
        """From the low to the high group."""
        return pd.DataFrame(self.svm.duals[1] @ self.svm.vectors, self.panel)

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        return scored(self.svm, within_reach(self.svm, scaled.values.fillna(0).to_numpy()), scaled.values.index)


@dataclass(frozen=True)
class ResponseRidge(ResponsePredictor):
    """The score is the sensitivity beyond the reference's average. ``cutoffs`` are the ends of the medium group."""

    weights: list[float]
    cutoffs: list[float]

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame(self.weights, self.panel)

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        scores = np.nan_to_num(scaled.values.reindex(columns=self.panel).to_numpy()).clip(-FAR, FAR) @ self.weights
        calls = np.take(GROUPS, np.searchsorted(self.cutoffs, scores))
        return pd.DataFrame({"score": scores, "call": calls}, scaled.values.index)


@dataclass(frozen=True, kw_only=True)
class ResponseModel(CohortModel):
    kind = "response"

    predictors: Mapping[str, ResponseSvm | ResponseRidge]
