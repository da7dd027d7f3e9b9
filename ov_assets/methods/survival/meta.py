"""Hazard ratios with their intervals, and those of several cohorts combined."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from ov_assets.methods.evaluation.metrics import Z


def ratio_columns(log_hr: np.ndarray, se: np.ndarray) -> dict[str, np.ndarray]:
    """``log_hr, se, hr, ci_low, ci_high`` and Wald's ``p_value``."""
    bounds = {"hr": np.exp(log_hr), "ci_low": np.exp(log_hr - Z * se), "ci_high": np.exp(log_hr + Z * se)}
    return {"log_hr": log_hr, "se": se, **bounds, "p_value": 2 * ndtr(-np.abs(log_hr / se))}


def meta_analysis(log_hr: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """One term's estimates, as the rows ``fixed_effect`` and ``random_effects`` of `meta_analyses`."""
    both = meta_analyses(log_hr[:, None], se[:, None])
    return pd.concat(both.values()).set_axis(list(both))


@np.errstate(divide="ignore", invalid="ignore")
def meta_analyses(log_hr: np.ndarray, se: np.ndarray) -> dict[str, pd.DataFrame]:
    """From cohorts by terms, NaN where there is none: ``fixed_effect``, and DerSimonian and Laird's ``random_effects``.

    Each has a row for each term, with `ratio_columns`, ``tau_squared``, ``i_squared`` as a share, and Cochran's
    ``heterogeneity_p``. Those three need two cohorts.
    """
    known = np.isfinite(se)
    log_hr, variance = np.where(known, log_hr, 0), np.where(known, se**2, np.inf)
    precision, freedom = 1 / variance, np.where(known.sum(axis=0) > 1, known.sum(axis=0) - 1, np.nan)
    total = precision.sum(axis=0)
    q = (precision * (log_hr - (precision * log_hr).sum(axis=0) / total) ** 2).sum(axis=0)
    excess = np.maximum(q - freedom, 0)
    tau_squared = excess / (total - (precision**2).sum(axis=0) / total)
    heterogeneity = {"tau_squared": tau_squared, "i_squared": excess / np.maximum(q, freedom)}
    heterogeneity["heterogeneity_p"] = chdtrc(freedom, q)

    def weighted(weights: np.ndarray) -> pd.DataFrame:
        sums = np.where(known.any(axis=0), weights.sum(axis=0), np.nan)
        return pd.DataFrame(ratio_columns((weights * log_hr).sum(axis=0) / sums, sums**-0.5) | heterogeneity)

    return {
        "fixed_effect": weighted(precision),
        "random_effects": weighted(1 / (variance + np.nan_to_num(tau_squared))),
    }
