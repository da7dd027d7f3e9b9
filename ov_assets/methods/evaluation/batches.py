"""How a score or a gene is compared with an outcome, so that batch earns nothing and costs little.

A few batches are strata. Many would leave few patients to compare, so their cohort is one stratum, and each batch's
mean is taken off the values unless the batches are alike in both the values and the outcome.
"""

import numpy as np
import pandas as pd

MANY_BATCHES = 10
_ALIKE = 0.1
"""The p-value above which batches are alike. It is lax, since centring harmless batches costs little."""


def has_many_batches(cohorts: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Of each sample's cohort."""
    return np.asarray(pd.Series(batches).groupby(cohorts).transform("nunique") >= MANY_BATCHES)


def comparison_strata(cohorts: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Integer codes. ``batches`` must not share a name between cohorts."""
    codes = np.where(has_many_batches(cohorts, batches), -1 - pd.factorize(cohorts)[0], pd.factorize(batches)[0])
    return np.asarray(pd.factorize(codes)[0])


def batch_adjusted(values: np.ndarray, outcome: np.ndarray, cohorts: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """The values to compare within `comparison_strata`, in their own shape. Missing ones stay so.

    Args:
        values: (samples,) or (samples, columns). Each column is treated by itself.
        outcome: A number for each sample, or a column for each class.
    """
    if not (is_pooled := has_many_batches(cohorts, batches)).any():
        return values
    columns, outcomes = values.reshape(len(values), -1).astype(float), outcome.reshape(len(values), -1).astype(float)
    for cohort in pd.unique(cohorts[is_pooled]):
        rows = cohorts == cohort
        codes = pd.factorize(batches[rows])[0]
        shifts, p_values = _shifts(columns[rows], codes)
        is_alike = (p_values > _ALIKE) & ~(_shifts(outcomes[rows], codes)[1] <= _ALIKE / outcomes.shape[1]).any()
        # Rounding keeps ties, which the subtraction would break by batch.
        columns[rows] = np.where(is_alike, columns[rows], (columns[rows] - shifts).round(10))
    return columns.reshape(values.shape)


@np.errstate(divide="ignore", invalid="ignore")
def _shifts(values: np.ndarray, batches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's batch mean less the overall one, and each column's p-value in a one-way analysis of variance."""
    from scipy.special import fdtrc

    known, members = np.isfinite(values), (batches == np.arange(batches.max() + 1)[:, None]).astype(float)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / known.sum(axis=0), 0)
    counts = members @ known
    means = members @ centred / counts.clip(1)
    between, within = (counts * means**2).sum(axis=0), ((centred - means[batches]) ** 2 * known).sum(axis=0)
    freedom = (counts > 0).sum(axis=0) - 1, known.sum(axis=0) - (counts > 0).sum(axis=0)
    return means[batches], fdtrc(*freedom, between / freedom[0] / (within / freedom[1]))
