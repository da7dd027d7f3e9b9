"""Pearson's correlation of many rows at once."""

import numpy as np


def correlations(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """Of each row of ``first`` with each row of ``second``, by default itself. Those of a constant row are zero."""
    ours = unit_rows(first)
    return np.asarray((ours @ (ours if second is None else unit_rows(second)).T).round(9))


def unit_rows(values: np.ndarray) -> np.ndarray:
    """Rows with mean 0 and length 1, or else all zero."""
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return np.asarray(centred / np.where(lengths > 1e-9, lengths, np.inf))
