"""Concentrations from the droplets of digital PCR."""

import numpy as np
import pandas as pd
from scipy.stats import beta


def concentrations(positives: np.ndarray, droplets: np.ndarray, nanolitres: float | np.ndarray) -> pd.DataFrame:
    """``concentration`` in copies a microlitre, with the exact 95% interval as ``ci_low`` and ``ci_high``.

    Copies fall into droplets by Poisson's law, so a droplet holds −ln(share of empty ones) on average. The interval is
    Clopper and Pearson's for that share. Where no droplet is empty there is only a lower limit.
    """
    negatives = droplets - positives
    empty = {
        "concentration": np.where(negatives > 0, negatives / np.maximum(droplets, 1), np.nan),
        "ci_low": np.where(positives > 0, beta.ppf(0.975, negatives + 1, positives), 1),
        "ci_high": beta.ppf(0.025, negatives, positives + 1),
    }
    return pd.DataFrame({name: np.abs(np.log(share)) * 1000 / nanolitres for name, share in empty.items()})
