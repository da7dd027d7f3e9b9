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
    """``n``, ``predicted``, ``observed`` and its interval, by deciles of risk, or fewer groups for few patients.

    Args:
        risks: (samples,), predicted probabilities of the positive class.
        labels: The `Labels` of the samples: their classes, patients and strata.

    Example:
        >>> from ov_assets.methods.evaluation.folds import Labels
        >>> risks = np.linspace(0.05, 0.95, 200)
        >>> labels = Labels.of(np.random.RandomState(0).uniform(size=200) < risks)
        >>> calibration_groups(risks, labels)[["n", "predicted", "observed"]].round(2).head(2)
              n  predicted  observed
        0  20.0       0.09      0.15
        1  20.0       0.18      0.15
    """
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

    Args:
        groups: A row for each group, with `n`, `predicted` and `observed`.
        is_fitted: The model was fitted on these patients.

    Example:
        >>> groups = pd.DataFrame({"n": [50, 50, 50], "predicted": [0.2, 0.5, 0.8], "observed": [0.24, 0.46, 0.8]})
        >>> statistic, degrees, p_value = hosmer_lemeshow(groups)
        >>> round(statistic, 2), degrees, round(p_value, 2)
        (0.82, 3, 0.84)
    """
    variances = (groups.predicted * (1 - groups.predicted)).clip(1e-12) / groups.n
    statistic = float(((groups.observed - groups.predicted) ** 2 / variances).sum())
    degrees = max(len(groups) - 2 * is_fitted, 0)
    return statistic, degrees, float(special.chdtrc(degrees, statistic)) if degrees else np.nan


def net_benefit(risks: np.ndarray, labels: Labels, thresholds: np.ndarray) -> np.ndarray:
    """For each threshold: true positives a patient, less false ones at the threshold's odds.

    Vickers and Elkin (2006), Medical Decision Making 26:565.

    Args:
        risks: (samples,), predicted probabilities of the positive class.
        labels: The `Labels` of the samples: their classes, patients and strata.
        thresholds: (thresholds,), the risks from which a patient would be treated, each below 1.

    Returns:
        (thresholds,).

    Example:
        >>> from ov_assets.methods.evaluation.folds import Labels
        >>> net_benefit(np.array([0.1, 0.3, 0.6, 0.9]), Labels.of([False, False, True, True]), np.array([0.2, 0.5]))
        array([0.4375, 0.5   ])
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
