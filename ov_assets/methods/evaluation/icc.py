"""How well two readers' measurements of the same patients agree."""

import numpy as np


def icc(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """ICC(2,1) of Shrout and Fleiss (1979), for each column of two arrays of patients by features.

    That is two-way random effects, absolute agreement and a single reader. A column uses the patients that have both
    values. It is NaN with fewer than two of them, or if all its values are the same.
    """
    readings = np.stack([np.asarray(first, dtype=float), np.asarray(second, dtype=float)])
    both = np.isfinite(readings).all(axis=0)
    patients = both.sum(axis=0)
    # From the lowest value, a constant column is exactly zero and leaves no rounding to take a ratio of.
    readings = np.where(both, readings - readings.min(axis=(0, 1), where=both, initial=np.finfo(float).max), 0.0)

    def mean_and_variance(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = values.sum(axis=0) / patients
        return mean, np.sum((values - mean) ** 2, axis=0, where=both) / (patients - 1)

    with np.errstate(divide="ignore", invalid="ignore"):
        _, of_sums = mean_and_variance(readings[0] + readings[1])
        bias, of_differences = mean_and_variance(readings[0] - readings[1])
        between_patients, between_readers, error = of_sums / 2, patients * bias**2 / 2, of_differences / 2
        agreement = (between_patients - error) / (between_patients + error + 2 * (between_readers - error) / patients)
    return np.where(np.isfinite(agreement), agreement, np.nan)
