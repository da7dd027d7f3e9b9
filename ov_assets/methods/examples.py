"""Small simulated data for the docstrings' examples, and for trying a method out."""

import numpy as np
import pandas as pd


def tumours() -> tuple[pd.DataFrame, np.ndarray]:
    """Simulated log2 values of 20 normal samples and then 20 tumours, in which G0 to G4 are higher by 2.

    Returns:
        The expression (40 samples, 50 genes), and whether each sample is a tumour (40,).

    Example:
        >>> expression, is_tumour = tumours()
        >>> expression.shape, int(is_tumour.sum())
        ((40, 50), 20)
    """
    is_tumour = np.arange(40) >= 20
    values = np.random.RandomState(0).normal(8, 1, (40, 50))
    values[is_tumour, :5] += 2
    return pd.DataFrame(values).add_prefix("S", axis=0).add_prefix("G", axis=1), is_tumour


def patients() -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """The simulated follow-up of 200 patients. A unit of `marker` doubles the hazard, and `noise` does nothing.

    Returns:
        The days (200,), whether they ended in an event (200,), and the covariates (200, 2).

    Example:
        >>> days, events, covariates = patients()
        >>> list(covariates)
        ['marker', 'noise']
    """
    random = np.random.RandomState(0)
    covariates = pd.DataFrame(random.normal(size=(200, 2)), columns=["marker", "noise"])
    days = np.ceil(random.exponential(1000 / 2 ** covariates["marker"].to_numpy()))
    return days.clip(max=1825), days <= 1825, covariates
