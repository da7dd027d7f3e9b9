"""Each gene's mean and standard deviation. pandas makes three copies of a matrix to find them."""

import numpy as np
import pandas as pd

from ov_assets.methods.differential.least_squares import gene_blocks


def moments(values: pd.DataFrame) -> pd.DataFrame:
    """For each column, ``n``, ``mean`` and ``sd`` of the values that are not missing."""
    matrix, found = values.to_numpy(float), np.full((3, values.shape[1]), np.nan)
    for genes in gene_blocks(matrix) if len(matrix) else ():
        is_known = ~np.isnan(block := matrix[:, genes])
        count, block = is_known.sum(axis=0), np.where(is_known, block, 0)
        mean = block.sum(axis=0) / np.where(count > 0, count, np.nan)
        block = (block - mean) * is_known
        found[:, genes] = count, mean, np.sqrt(np.vecdot(block.T, block.T) / np.where(count > 1, count - 1, np.nan))
    return pd.DataFrame(found.T, values.columns, ["n", "mean", "sd"])


def varying(values: pd.DataFrame) -> pd.Series:
    """Whether each column has more than one value, apart from rounding."""
    return moments(values).sd > 1e-9
