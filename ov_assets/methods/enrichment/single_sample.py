"""A score for each sample and gene set."""

import numpy as np
import pandas as pd

from ov_assets.methods.enrichment.gene_sets import MAX_SIZE, MIN_SIZE, AnyGeneSets, testable

EXPONENT = 0.25


def single_sample_scores(
    expression: pd.DataFrame,
    gene_sets: AnyGeneSets,
    *,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
    exponent: float = EXPONENT,
) -> pd.DataFrame:
    """The ssGSEA scores of `expression` (samples, genes): samples by sets, named by collection and set.

    A score is the mean of the running sum over the genes that a sample measures, so it lies between -1 and 1, and
    depends on no other sample. It is NaN where a sample measures fewer than `min_size` genes of the set. A gene's
    step is its rank to the power of `exponent`.

    Barbie et al. (2009), Nature 462:108. Equals gseapy's `ssgsea` score, divided by the number of genes.

    Args:
        expression: (samples, genes), log2 values.
        gene_sets: The genes of each set, by its name; or `GeneSets`.
        min_size: A set with fewer measured genes is left out.
        max_size: A set with more measured genes is left out.
        exponent: Of the ranks. At 0, all genes of a set weigh the same.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> scores = single_sample_scores(expression, {"planted": ["G0", "G1", "G2", "G3", "G4"]})
        >>> scores.iloc[:, 0].groupby(is_tumour).mean().round(1).to_dict()
        {False: 0.0, True: 0.4}
    """
    sets = testable(gene_sets, expression.columns, min_size, max_size)
    used, genes = np.unique(sets.members.indices), (~np.isnan(expression.to_numpy(dtype=float))).sum(axis=1)
    own = np.ascontiguousarray(ranks_within(expression, used).to_numpy().T)
    members, weights = sets.members[:, used].astype(float), own**exponent
    sizes = members @ (own > 0)
    # A step taken at the gene ranked r from the bottom stays in the running sum for r genes, so no walk is needed.
    with np.errstate(invalid="ignore", divide="ignore"):
        rises = (members @ (weights * own)) / (members @ weights)
        falls = (genes * (genes + 1) / 2 - members @ own) / (genes - sizes)
        scores = np.where((sizes >= min_size) & (sizes < genes), (rises - falls) / genes, np.nan)
    return pd.DataFrame(scores.T, index=expression.index, columns=pd.MultiIndex.from_frame(sets.names))


def ranks_within(expression: pd.DataFrame, wanted: np.ndarray | slice = slice(None)) -> pd.DataFrame:
    """Each sample's ranks from 1 among all its genes, with their mean for ties and 0 where missing.

    They are given for the columns at ``wanted``. Sorting values is several times faster than ordering their positions.
    """
    genes = expression.columns[wanted]
    ranks = np.zeros((len(expression), len(genes)))
    for values, ranked in zip(np.ascontiguousarray(expression.to_numpy(dtype=float)), ranks, strict=True):
        own, rising = values[wanted], np.sort(values)
        # NumPy's vectorised argsort gives way to a slow one if it meets NaN. Keys in order are found faster.
        known = np.flatnonzero(~np.isnan(own))
        keys = own[order := known[np.argsort(own[known])]]
        ranked[order] = (rising.searchsorted(keys) + rising.searchsorted(keys, "right") + 1) / 2
    return pd.DataFrame(ranks, expression.index, genes, copy=False)
