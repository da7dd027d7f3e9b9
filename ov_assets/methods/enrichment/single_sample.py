"""A score for each sample and gene set."""

import numpy as np
import pandas as pd

from ov_assets.methods.enrichment.gene_sets import MAX_SIZE, MIN_SIZE, AnyGeneSets, testable

EXPONENT = 0.25


def single_sample_scores(
    expression: pd.DataFrame, gene_sets: AnyGeneSets, *, min_size: int = MIN_SIZE, max_size: int = MAX_SIZE
) -> pd.DataFrame:
    """The ssGSEA scores of `expression` (samples, genes): samples by sets, named by collection and set.

    A score is the mean of the running sum over the genes that a sample measures, so it lies between -1 and 1, and
    depends on no other sample. It is NaN where a sample measures fewer than `min_size` genes of the set.

    Barbie et al. (2009), Nature 462:108. Equals gseapy's `ssgsea` score, divided by the number of genes.
    """
    return scores_of_ranks(ranks_within(expression), gene_sets, min_size, max_size)


def ranks_within(expression: pd.DataFrame) -> pd.DataFrame:
    """Each sample's ranks from 1, with their mean for ties and 0 where missing. It is several times pandas's speed."""
    ranks = np.zeros(expression.shape)
    for values, ranked in zip(expression.to_numpy(dtype=float), ranks, strict=True):
        # NumPy's vectorised sort gives way to a slow one if it meets NaN.
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(values[known])]
        rising = values[order]
        ends = np.append(np.flatnonzero(rising[1:] != rising[:-1]) + 1, len(order))
        ties = np.diff(ends, prepend=0)
        ranked[order] = np.repeat(ends - (ties - 1) / 2, ties)
    return pd.DataFrame(ranks, expression.index, expression.columns, copy=False)


def scores_of_ranks(
    ranks: pd.DataFrame,
    gene_sets: AnyGeneSets,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    exponent: float = EXPONENT,
) -> pd.DataFrame:
    """`single_sample_scores` from `ranks_within`. A gene's step is its rank to the power of `exponent`."""
    sets, values = testable(gene_sets, ranks.columns, min_size, max_size), ranks.to_numpy()
    used = np.unique(sets.members.indices)
    members, own = sets.members[:, used].astype(float), np.ascontiguousarray(values[:, used].T)
    weights, genes, sizes = own**exponent, np.count_nonzero(values, axis=1), members @ (own > 0)
    # A step taken at the gene ranked r from the bottom stays in the running sum for r genes, so no walk is needed.
    with np.errstate(invalid="ignore", divide="ignore"):
        rises = (members @ (weights * own)) / (members @ weights)
        falls = (genes * (genes + 1) / 2 - members @ own) / (genes - sizes)
        scores = np.where((sizes >= min_size) & (sizes < genes), (rises - falls) / genes, np.nan)
    return pd.DataFrame(scores.T, index=ranks.index, columns=pd.MultiIndex.from_frame(sets.names))
