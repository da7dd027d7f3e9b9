"""A score for each sample and gene set."""

import numpy as np
import pandas as pd

from ov_assets.methods.enrichment.gene_sets import MAX_SIZE, MIN_SIZE, AnyGeneSets, testable

_EXPONENT = 0.25


def single_sample_scores(
    expression: pd.DataFrame, gene_sets: AnyGeneSets, *, min_size: int = MIN_SIZE, max_size: int = MAX_SIZE
) -> pd.DataFrame:
    """The ssGSEA scores of `expression` (samples, genes): samples by sets, named by collection and set.

    A score is the mean of the running sum over the genes that a sample measures, so it lies between -1 and 1, and
    depends on no other sample. It is NaN where a sample measures fewer than `min_size` genes of the set.

    Barbie et al. (2009), Nature 462:108. Equals gseapy's `ssgsea` score, divided by the number of genes.
    """
    sets = testable(gene_sets, expression.columns, min_size, max_size)
    members = sets.members.astype(float)
    ranks = expression.T.rank().to_numpy(dtype=float, na_value=0.0)
    weights, genes, sizes = ranks**_EXPONENT, (ranks > 0).sum(axis=0), members @ (ranks > 0)
    # A step taken at the gene ranked r from the bottom stays in the running sum for r genes, so no walk is needed.
    with np.errstate(invalid="ignore", divide="ignore"):
        rises = (members @ (weights * ranks)) / (members @ weights)
        falls = (genes * (genes + 1) / 2 - members @ ranks) / (genes - sizes)
        scores = np.where((sizes >= min_size) & (sizes < genes), (rises - falls) / genes, np.nan)
    return pd.DataFrame(scores.T, index=expression.index, columns=pd.MultiIndex.from_frame(sets.names))
