"""By how much one model's metric exceeds another's on the same samples, with a 95% interval.

An AUC's gain is in `delong`, and a C-index's in `ov_assets.methods.survival.concordance`.
"""

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import Estimate, Z


def balanced_accuracy_gain(is_right: np.ndarray, classes: np.ndarray, patients: np.ndarray) -> Estimate:
    """From whether each of the two calls is right, (samples, 2)."""
    gains = pd.Series(is_right[:, 0].astype(float) - is_right[:, 1])
    by_class = gains.groupby(classes)
    shares = 1 / by_class.transform("size") / by_class.ngroups
    return _with_interval(float(shares @ gains), (shares * (gains - by_class.transform("mean"))).to_numpy(), patients)


def spearman_gain(scores: np.ndarray, values: np.ndarray, strata: np.ndarray, patients: np.ndarray) -> Estimate:
    """From two ``scores`` (samples, 2), which are ranked within strata as in `spearman_estimate`."""
    grouped = pd.DataFrame(np.c_[scores, values]).groupby(strata)
    ranks = ((grouped.rank() - 0.5) / grouped.transform("count") - 0.5).to_numpy()
    with np.errstate(invalid="ignore"):
        ranks = ranks / ranks.std(axis=0)
    predicted, observed = ranks[:, :2], ranks[:, 2:]
    rho = (predicted * observed).mean(axis=0)
    influence = (predicted * observed - rho * (predicted**2 + observed**2) / 2) / len(values)
    return _with_interval(float(rho[0] - rho[1]), influence[:, 0] - influence[:, 1], patients)


def _with_interval(value: float, influence: np.ndarray, patients: np.ndarray) -> Estimate:
    """A patient's samples move together, so their influences are summed."""
    half = Z * float(np.linalg.norm(np.bincount(np.unique(patients, return_inverse=True)[1], influence)))
    return Estimate(value, value - half, value + half, len(influence))
