"""Predicted risks of one of two classes: their fit, whether they come true, and what acting on them gains."""

import numpy as np
import pandas as pd
from scipy import special

from ov_assets.methods.evaluation.folds import Labels
from ov_assets.methods.evaluation.metrics import proportion

_MOST_GROUPS, _FEWEST_GROUPS, _GROUP_SIZE = 10, 3, 15


def logistic_fit(values: np.ndarray, labels: Labels, least: np.ndarray) -> tuple[float, np.ndarray]:
    """The intercept and weights of a ridge logistic regression (C = 1), each weight at or above its ``least``.

    Every stratum is weighted to the class mix of them all, so that risks are of that mix and a stratum says nothing.
    """
    from scipy.optimize import minimize

    positive, share = labels.is_positive, prevalence(labels)
    weights = labels.balanced_weights * 2 * np.where(positive, share, 1 - share)
    design = np.column_stack([np.ones(len(values)), values])

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        margins, penalised = design @ beta, np.r_[0, beta[1:]]
        value = weights @ (np.logaddexp(0, margins) - positive * margins) + penalised @ penalised / 2
        return value, (weights * (special.expit(margins) - positive)) @ design + penalised

    bounds = [(low, np.inf) for low in (-np.inf, *least)]
    beta = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12).x
    return float(beta[0]), beta[1:]


def prevalence(labels: Labels) -> float:
    return float(np.average(labels.is_positive, weights=labels.patient_weights))


def calibration_groups(risks: np.ndarray, labels: Labels) -> pd.DataFrame:
    """``n``, ``predicted``, ``observed`` and its interval, by deciles of risk, or fewer groups for few patients."""
    weights = labels.patient_weights
    count = int(np.clip(weights.sum() // _GROUP_SIZE, _FEWEST_GROUPS, _MOST_GROUPS))
    groups = np.quantile(risks, np.arange(1, count) / count).searchsorted(risks)
    rows = [
        (
            weights[inside].sum(),
            np.average(risks[inside], weights=weights[inside]),
            *proportion(labels.is_positive[inside], weights[inside])[:3],
        )
        for inside in groups == np.unique(groups)[:, None]
    ]
    return pd.DataFrame(rows, columns=["n", "predicted", "observed", "ci_low", "ci_high"])


def hosmer_lemeshow(groups: pd.DataFrame, is_fitted: bool = False) -> tuple[float, int, float]:
    """Chi-square, degrees of freedom and p-value of `calibration_groups`.

    Each group is a degree of freedom. Two are taken off only if the model ``is_fitted`` on these same patients.
    Hosmer and Lemeshow (2000), Applied Logistic Regression, section 5.4.
    """
    variances = (groups.predicted * (1 - groups.predicted)).clip(1e-12) / groups.n
    statistic = float(((groups.observed - groups.predicted) ** 2 / variances).sum())
    degrees = max(len(groups) - 2 * is_fitted, 0)
    return statistic, degrees, float(special.chdtrc(degrees, statistic)) if degrees else np.nan


def net_benefit(risks: np.ndarray, labels: Labels, thresholds: np.ndarray) -> np.ndarray:
    """For each threshold: true positives a patient, less false ones at the threshold's odds.

    Vickers and Elkin (2006), Medical Decision Making 26:565.
    """
    shares, is_treated = labels.patient_weights / labels.patient_weights.sum(), risks >= thresholds[:, None]
    true, false = (is_treated @ (shares * side) for side in (labels.is_positive, ~labels.is_positive))
    return np.asarray(true - false * thresholds / (1 - thresholds))


def precision_recall(risks: np.ndarray, labels: Labels) -> tuple[pd.DataFrame, float]:
    """``recall`` and ``precision`` at each threshold from the highest, and the average precision."""
    level, weights = np.unique(-risks, return_inverse=True)[1], labels.patient_weights
    found, called = (np.bincount(level, each).cumsum() for each in (weights * labels.is_positive, weights))
    recall, precision = np.r_[0, found / found[-1]], found / called
    return pd.DataFrame({"recall": recall, "precision": np.r_[precision[0], precision]}), np.diff(recall) @ precision
