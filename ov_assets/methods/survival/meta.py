"""Hazard ratios of several cohorts, combined."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ov_assets.methods.survival.cox import ratio_columns


def meta_analysis(log_hr: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """From two or more estimates, the rows ``fixed_effect`` and ``random_effects`` (DerSimonian and Laird's).

    Both have `ratio_columns`, ``tau_squared``, ``i_squared`` as a share, and Cochran's ``heterogeneity_p``.
    """
    precision, freedom = se**-2.0, len(se) - 1
    q = precision @ (log_hr - np.average(log_hr, weights=precision)) ** 2
    excess = max(q - freedom, 0)
    tau_squared = excess / (precision.sum() - precision @ precision / precision.sum())
    weights = np.array([precision, 1 / (se**2 + tau_squared)])
    combined = ratio_columns(weights @ log_hr / weights.sum(axis=1), weights.sum(axis=1) ** -0.5)
    spread = {"tau_squared": tau_squared, "i_squared": excess and excess / q, "heterogeneity_p": chdtrc(freedom, q)}
    return pd.DataFrame(combined | spread, ["fixed_effect", "random_effects"])
