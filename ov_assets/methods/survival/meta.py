"""Hazard ratios with their intervals, and the estimates of several cohorts combined."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, stdtr, stdtrit

from ov_assets.methods.evaluation.metrics import Z

_GRID, _HALVINGS = np.r_[0, np.geomspace(1e-6, 1, 60)], 45


def ratio_columns(log_hr: np.ndarray, se: np.ndarray) -> dict[str, np.ndarray]:
    """``log_hr, se, hr, ci_low, ci_high`` and Wald's ``p_value``."""
    bounds = {"hr": np.exp(log_hr), "ci_low": np.exp(log_hr - Z * se), "ci_high": np.exp(log_hr + Z * se)}
    return {"log_hr": log_hr, "se": se, **bounds, "p_value": 2 * ndtr(-np.abs(log_hr / se))}


def meta_analysis(log_hr: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """One term's estimates, as the rows ``fixed_effect`` and ``random_effects`` of `meta_analyses`.

    Args:
        log_hr: (cohorts,), log hazard ratios.
        se: (cohorts,), their standard errors.

    Example:
        >>> meta_analysis(np.log([1.2, 2.5, 1.8]), np.array([0.2, 0.2, 0.3]))[["hr", "ci_low", "ci_high"]].round(2)
                          hr  ci_low  ci_high
        fixed_effect    1.74    1.36     2.24
        random_effects  1.75    1.09     2.82
    """
    both = meta_analyses(log_hr[:, None], se[:, None])
    return pd.concat(both.values()).set_axis(list(both))


@np.errstate(divide="ignore", invalid="ignore")
def meta_analyses(log_hr: np.ndarray, se: np.ndarray) -> dict[str, pd.DataFrame]:
    """From cohorts by terms, NaN where there is none: ``fixed_effect``, and DerSimonian and Laird's ``random_effects``.

    Each has a row for each term, with `ratio_columns`, ``tau_squared``, ``i_squared`` as a share, and Cochran's
    ``heterogeneity_p``. Those three need two cohorts.

    Args:
        log_hr: (cohorts, terms), log hazard ratios.
        se: (cohorts, terms), their standard errors.

    Example:
        >>> pooled = meta_analyses(np.log([[1.5, 1.0], [2.0, 0.9], [1.8, 1.1]]), np.full((3, 2), 0.2))
        >>> pooled["random_effects"][["hr", "ci_low", "ci_high"]].round(2)
             hr  ci_low  ci_high
        0  1.75    1.40     2.20
        1  1.00    0.79     1.25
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


def hartung_knapp(estimates: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """Random-effects meta-analyses by REML, with Hartung and Knapp's tests, from cohorts by terms (NaN for none).

    Each term has a row, with the count of its ``cohorts``. With two or more it has ``estimate, se, ci_low, ci_high, t,
    p_value, tau_squared, i_squared`` and ``heterogeneity_p``. Equals metafor's ``rma(method = "REML", test = "knha")``.

    Args:
        estimates: (cohorts, terms), such as log hazard ratios or log2 fold changes.
        se: (cohorts, terms), their standard errors.

    Example:
        >>> pooled = hartung_knapp(np.array([[0.4], [0.7], [0.6]]), np.full((3, 1), 0.2))
        >>> pooled[["estimate", "ci_low", "ci_high", "cohorts"]].round(2)
           estimate  ci_low  ci_high  cohorts
        0      0.57    0.19     0.95        3
    """
    known = np.isfinite(estimates) & (se > 0)
    counts = known.sum(axis=0)
    terms = np.flatnonzero(counts > 1)
    values, variance = np.where(known, estimates, 0)[:, terms], np.where(known, se**2, np.inf)[:, terms]
    freedom, tau_squared = counts[terms] - 1, _reml(values, variance)
    weights, mean, squares = _pooled(values, variance + tau_squared)
    precision, _, q = _pooled(values, variance)
    typical = freedom / (precision.sum(axis=0) - (precision**2).sum(axis=0) / precision.sum(axis=0))
    # Estimates that agree to the last digit would have no error at all. They get the model's own.
    error = np.sqrt(np.where(squares > 1e-20, squares / freedom, 1) / weights.sum(axis=0))
    margin = error * stdtrit(np.arange(len(se)), 0.975)[freedom]
    columns = {"estimate": mean, "se": error, "ci_low": mean - margin, "ci_high": mean + margin, "t": mean / error}
    columns |= {"p_value": 2 * stdtr(freedom, -np.abs(mean / error)), "tau_squared": tau_squared}
    columns |= {"i_squared": tau_squared / (tau_squared + typical), "heterogeneity_p": chdtrc(freedom, q)}
    return pd.DataFrame(columns, terms).reindex(range(len(counts))).assign(cohorts=counts)


def pooled_ratio(log_hr: np.ndarray, se: np.ndarray) -> pd.Series:
    """One term's `hartung_knapp`, with ``hr`` and its interval as ratios.

    That interval shrinks to nothing where a few cohorts agree by chance. So the interval is Wald's where that is wider,
    and the p-value is the larger of the two.
    """
    row = hartung_knapp(log_hr[:, None], se[:, None]).iloc[0].rename({"estimate": "hr"})
    if row.cohorts > 1:
        wald = np.sum(1 / (se[np.isfinite(log_hr) & (se > 0)] ** 2 + row.tau_squared)) ** -0.5
        row["p_value"] = max(row.p_value, 2 * ndtr(-abs(row.hr) / wald))
        if row.hr + Z * wald > row.ci_high:
            row[["se", "t", "ci_low", "ci_high"]] = wald, row.hr / wald, row.hr - Z * wald, row.hr + Z * wald
    return row.mask(row.index.isin(["hr", "ci_low", "ci_high"]), np.exp(row.clip(upper=700)))


def _pooled(values: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weights, the weighted mean, and the weighted sum of squares about it."""
    weights = 1 / variance
    mean = (weights * values).sum(axis=0) / weights.sum(axis=0)
    return weights, mean, (weights * (values - mean) ** 2).sum(axis=0)


def _reml(values: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The variance between cohorts. Its likelihood can have two peaks, so a grid comes before the bisection."""

    def deviance(tau_squared: np.ndarray) -> np.ndarray:
        weights, _, squares = _pooled(values, variance + tau_squared)
        return np.asarray(squares + np.log(weights.sum(axis=0)) - np.log(np.where(weights > 0, weights, 1)).sum(axis=0))

    def rises(tau_squared: np.ndarray) -> np.ndarray:
        weights, mean, _ = _pooled(values, variance + tau_squared)
        total = weights.sum(axis=0)
        return np.asarray((weights**2 * ((values - mean) ** 2 + 1 / total)).sum(axis=0) > total)

    most = 2 * np.ptp(values, axis=0) ** 2
    best = np.argmin([deviance(share * most) for share in _GRID], axis=0)
    low, high = (_GRID.take(best + side, mode="clip") * most for side in (-1, 1))
    for _ in range(_HALVINGS):
        is_below = rises(middle := (low + high) / 2)
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return np.asarray(low)


def replication_p(estimates: np.ndarray, p_values: np.ndarray) -> np.ndarray:
    """For an effect of one direction in at least two cohorts, from cohorts by terms with two-sided `p_values`.

    It is Fisher's combination without the best cohort, so that no one cohort can carry a term: the partial conjunction
    of Benjamini and Heller (2008), Biometrics 64:1215.
    """
    others = np.isfinite(p_values).sum(axis=0) - 1
    halves, sides = np.maximum(p_values / 2, np.finfo(float).tiny), []
    for sign in (1, -1):
        evidence = np.nan_to_num(-2 * np.log(np.where(sign * estimates > 0, halves, 1 - halves)))
        sides.append(chdtrc(2 * others, np.sort(evidence, axis=0)[:-1].sum(axis=0)))
    return np.where(others > 0, np.minimum(2 * np.minimum(*sides), 1), np.nan)
