"""A learning procedure, as `evaluate` fits it. Importing this module imports scikit-learn."""

from typing import Any, ClassVar, Self

import pandas as pd
from sklearn.base import BaseEstimator, clone

from ov_assets.studies.core.folds import Folds
from ov_assets.studies.core.outcomes.base import Outcome, Predictions


class Procedure(BaseEstimator):
    """A scikit-learn estimator that is also told who the samples are, and may predict by several models.

    Whatever it learns, it learns in ``fit``: scaling, batch estimates, selection, tuning and thresholds too.

    Attributes:
        python_bound: As `in_parallel` takes it.
    """

    python_bound: ClassVar[bool] = True

    def fit(self, X: pd.DataFrame, y: Any, samples: pd.DataFrame) -> Self:
        """From a `Dataset`'s ``features``, the outcome's ``target``, and the same rows of its ``samples``."""
        raise NotImplementedError

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        """For ``samples`` that come without their outcome."""
        raise NotImplementedError

    def for_folds(self, folds: Folds) -> Self:
        """The one to use in these folds, for a procedure that shares work between them."""
        return self

    def __sklearn_clone__(self) -> Self:
        """Clones share their parameters, which may be large and are never changed."""
        return type(self)(**self.get_params(deep=False))


class Plain(Procedure):
    """Any other estimator, such as a ``Pipeline``, with ``fit(X, y)`` and ``predict`` or ``predict_proba``."""

    def __init__(self, estimator: BaseEstimator, outcome: Outcome) -> None:
        self.estimator = estimator
        self.outcome = outcome

    def fit(self, X: pd.DataFrame, y: Any, samples: pd.DataFrame) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        return {"final": self.outcome.predict(self.estimator_, X)}
