"""Any scikit-learn classifier or regressor as one of the `learners`. Importing this module imports scikit-learn."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from ov_assets.methods.classifiers.learners import Rule


@dataclass(frozen=True, kw_only=True)
class FittedRule(Rule):
    """It holds code, so it cannot be stored. Its ``weights`` are zero, since nothing is known of them."""

    output: Callable[[np.ndarray], np.ndarray]
    mean: np.ndarray

    def scores(self, standard: np.ndarray) -> np.ndarray:
        return np.asarray(self.output(standard) - self.mean)


def estimator_path(
    estimator: BaseEstimator, values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int
) -> list[Rule]:
    """With its first argument bound, a `Path` of one setting. A ``random_state`` that is not set takes the seed."""
    unset = [name for name, it in estimator.get_params().items() if name.endswith("random_state") and it is None]

    def fitted(rows: np.ndarray, wanted: np.ndarray) -> BaseEstimator:
        fresh = clone(estimator).set_params(**dict.fromkeys(unset, seed))
        weights = {"sample_weight": shares[rows] / shares.max()} if has_fit_parameter(fresh, "sample_weight") else {}
        return fresh.fit(values[rows], wanted[rows], **weights)

    if is_classifier(estimator):
        # Centred targets are positive for a sample's own class, and zero in a batch that holds only one class.
        classes = (targets[:, 0] > 0).astype(int) if targets.shape[1] == 1 else targets.argmax(axis=1)
        output = partial(_class_scores, fitted(np.abs(targets).max(axis=1) > 1e-9, classes), targets.shape[1])
    else:
        output = partial(_predictions, [fitted(np.full(len(values), True), column) for column in targets.T])
    weights = np.zeros((values.shape[1], targets.shape[1]))
    return [FittedRule(weights, output=output, mean=shares @ output(values))]


def _class_scores(classifier: BaseEstimator, columns: int, values: np.ndarray) -> np.ndarray:
    method = next((it for it in ("decision_function", "predict_proba") if hasattr(classifier, it)), None)
    given = (
        getattr(classifier, method)(values) if method else classifier.predict(values)[:, None] == classifier.classes_
    )
    scores = np.zeros((len(values), max(columns, 2)))
    scores[:, classifier.classes_] = given if given.ndim == 2 else np.column_stack([-given, given])
    return scores[:, -columns:]


def _predictions(regressors: list[BaseEstimator], values: np.ndarray) -> np.ndarray:
    return np.column_stack([it.predict(values) for it in regressors])
