"""A second look at the groups of a similarity network, on all genes.

Genes that mark a rare group vary little overall, and so are not among those that the network is made from. Rare groups
and lone lines then land together, for all lacking what marks the large groups. Both checks here ask for far more than
significance, since real groups always have some structure within them.
"""

import numpy as np
import pandas as pd

from ov_assets.methods.networks.pearson import correlations

FEWEST = 3
"""Lines in a part, and in what is left."""
_CLEAR = 4.0
_NEARLY_ALL = 0.95
_LOOSE = 0.75


def clear_parts(profiles: pd.DataFrame, parts: pd.Series) -> list[int]:
    """The ``parts`` of one group whose rows correlate more with each other than with its other rows, beyond doubt.

    That is by four standard deviations of the latter correlations, of the rows' differences from their mean.
    """
    weights, found = correlations((profiles - profiles.mean()).to_numpy()), []
    for number, size in parts.value_counts().sort_index().items():
        if FEWEST <= size <= len(parts) - FEWEST:
            inside = (parts[profiles.index] == number).to_numpy()
            within = weights[np.ix_(inside, inside)][np.triu_indices(size, 1)]
            between = weights[np.ix_(inside, ~inside)]
            if within.mean() - between.mean() > _CLEAR * between.std():
                found.append(number)
    return found


def loose_groups(values: pd.DataFrame, groups: pd.Series) -> list[int]:
    """The groups in which even the nearest two rows are about as far apart as rows of different groups.

    Only where the other groups show what a group is: their rows lie nearer than those of different groups do, nearly
    without exception.
    """
    matrix, numbers = values.to_numpy(), groups[values.index].to_numpy()
    products, (first, second) = matrix @ matrix.T, np.triu_indices(len(matrix), 1)
    distances = products[first, first] + products[second, second] - 2 * products[first, second]
    is_within, found = numbers[first] == numbers[second], []
    for number in np.unique(numbers[first[is_within]]):
        is_own = is_within & (numbers[first] == number)
        others, between = distances[is_within & ~is_own], distances[~is_within]
        if len(others) >= FEWEST and np.quantile(others, _NEARLY_ALL) < np.quantile(between, 1 - _NEARLY_ALL):
            near, far = np.median(others), np.median(between)
            if distances[is_own].min() > near + _LOOSE * (far - near):
                found.append(int(number))
    return found
