"""The Kruskal–Wallis test of many genes at once."""

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata


def kruskal_wallis(values: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """H and its chi-squared p-value for each column of finite ``values`` (samples, genes). A constant has H = 0.

    H is the share of the ranks' variance that lies between the groups, times n - 1, which corrects for ties too.
    """
    ranks = rankdata(values, axis=0) - (len(values) + 1) / 2
    members = [groups == group for group in np.unique(groups)]
    between, total = sum(ranks[rows].sum(axis=0) ** 2 / rows.sum() for rows in members), (ranks**2).sum(axis=0)
    statistic = (len(values) - 1) * np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
    return statistic, chdtrc(len(members) - 1, statistic)
