"""The Kruskal–Wallis test of many genes at once."""

import numpy as np
from scipy.stats import kruskal


@np.errstate(divide="ignore", invalid="ignore")
def kruskal_wallis(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H and its chi-squared p-value for each column of finite ``values`` (samples, genes). A constant has H = 0.

    Args:
        values: (samples, genes).
        groups: (samples,), the name of each one's group.

    Returns:
        H (genes,), and the p-values (genes,).

    Example:
        >>> values = np.column_stack([np.arange(9.0), np.ones(9)])
        >>> statistic, p_value = kruskal_wallis(values, np.repeat(["low", "middle", "high"], 3))
        >>> statistic.round(1), p_value.round(3)
        (array([7.2, 0. ]), array([0.027, 1.   ]))
    """
    statistic, p_value = kruskal(*(values[groups == group] for group in np.unique(groups)))
    varies = np.ptp(values, axis=0) > 0
    return np.where(varies, statistic.clip(0), 0), np.where(varies, np.nan_to_num(p_value, nan=1), 1)
