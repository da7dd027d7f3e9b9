"""The z-scores of a complete matrix."""

import numpy as np


def z_scores(values: np.ndarray, least_sd: float = 0.0) -> np.ndarray:
    """Columns of (samples, features) with mean 0 and variance 1, or all 0 if their SD is `least_sd` or less."""
    centred = values - values.mean(axis=0)
    sd = np.sqrt(np.einsum("sf,sf->f", centred, centred) / len(values))
    centred /= np.where(sd > least_sd, sd, np.inf)
    return centred
