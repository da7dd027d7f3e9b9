"""The outcome study's default model on scikit-learn: a tuned ridge for each assay, and their stack."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler


class CentredRidge(RegressorMixin, BaseEstimator):
    """Its penalty is for each sample and feature, and its ``decision_function`` is about the mean."""

    def __init__(self, penalty: float = 1.0) -> None:
        self.penalty = penalty

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.ridge_, self.mean_ = Ridge(self.penalty * X.size).fit(X, y), y.mean()
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.ridge_.predict(X))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.predict(X) - self.mean_)[:, None]


def fitted_stack(
    train: list[np.ndarray], test: list[np.ndarray], classes: np.ndarray, inner: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The probabilities of the ``test`` samples, and each assay's weights."""
    held_out, scores, weights, folds = [], [], [], PredefinedSplit(inner)
    for known, new in zip(train, test, strict=True):
        scaler = make_pipeline(StandardScaler(), FunctionTransformer(lambda values: values.clip(-4, 4)))
        standard = scaler.fit_transform(known)
        search = GridSearchCV(CentredRidge(), {"penalty": penalties}, scoring="neg_mean_squared_error", cv=folds)
        best = search.fit(standard, classes).best_estimator_
        held_out.append(np.empty((len(classes), 1)))
        for rows, others in folds.split():
            held_out[-1][others] = clone(best).fit(standard[rows], classes[rows]).decision_function(standard[others])
        scores.append(best.decision_function(scaler.transform(new)))
        weights.append(best.ridge_.coef_)
    return stacked(np.hstack(held_out), classes, np.hstack(scores)), weights


def stacked(held_out: np.ndarray, classes: np.ndarray, new: np.ndarray) -> np.ndarray:
    """By a penalised logistic regression with positive weights, which scikit-learn's cannot be held to."""
    scaler, assays = StandardScaler().fit(held_out), held_out.shape[1]
    known, new = (np.c_[scaler.transform(each), np.ones(len(each))] for each in (held_out, new))
    penalties = np.r_[np.full(assays, 2.5**-2), 0]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = known @ weights
        value = np.sum(np.logaddexp(0, margins) - classes * margins) + penalties @ weights**2 / 2
        return value, (expit(margins) - classes) @ known + penalties * weights

    bounds = [(0.05 / np.sqrt(assays), None)] * assays + [(None, None)]
    return expit(new @ minimize(loss, np.zeros(assays + 1), jac=True, bounds=bounds, tol=1e-12).x)
