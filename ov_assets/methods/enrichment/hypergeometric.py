"""Over-representation of chosen genes in gene sets."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.methods.differential.linear_models import benjamini_hochberg
from ov_assets.methods.enrichment.gene_sets import MAX_SIZE, MIN_SIZE, AnyGeneSets, testable


def over_representation(
    chosen: Collection[str],
    background: Collection[str],
    gene_sets: AnyGeneSets,
    *,
    min_size: int = MIN_SIZE,
    max_size: int = MAX_SIZE,
) -> pd.DataFrame:
    """The hypergeometric test of `chosen` genes in each set, against the `background` of all that were measured.

    Returns `collection`, `gene_set`, `size`, `hits`, `score` (hits over the number expected), `p_value`, `fdr` and
    `genes` (the hits, in the background's order). Sets without a hit count as tests. Equals R's `phyper`.

    Args:
        chosen: The names of the genes of interest.
        background: The names of all measured genes.
        gene_sets: The genes of each set, by its name; or `GeneSets`.
        min_size: A set with fewer measured genes is left out.
        max_size: A set with more measured genes is left out.

    Raises:
        InputError: a chosen gene is not in the background, or no set can be tested.

    Example:
        >>> measured = [f"G{number}" for number in range(100)]
        >>> tests = over_representation(measured[:5], measured, {"first ten": measured[:10]})
        >>> tests[["gene_set", "size", "hits", "score"]]
            gene_set  size  hits  score
        0  first ten    10     5   10.0
    """
    from scipy.stats import hypergeom

    genes, wanted = pd.Index(list(background)).unique(), pd.Index(list(chosen))
    if len(strangers := wanted.difference(genes)):
        raise InputError(f"The background lacks the chosen genes {listed(strangers)}. Give all the measured genes.")
    sets, is_chosen = testable(gene_sets, genes, min_size, max_size), genes.isin(wanted)
    hits, drawn = sets.members @ is_chosen.astype(int), is_chosen.sum()
    cases, case = np.unique(np.column_stack([hits, sets.sizes]), axis=0, return_inverse=True)
    p_value = hypergeom.sf(cases[:, 0] - 1, len(genes), cases[:, 1], drawn)[case]
    fdr = np.empty(len(sets))
    for rows in sets.collections:
        fdr[rows] = benjamini_hochberg(p_value[rows])
    return sets.names.assign(
        size=sets.sizes,
        hits=hits,
        score=hits * len(genes) / (sets.sizes * float(max(drawn, 1))),
        p_value=p_value,
        fdr=fdr,
        genes=sets.joined(is_chosen[sets.members.indices]),
    )
