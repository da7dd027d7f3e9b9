"""Groups of gene sets that tell one story, as a term of the Gene Ontology and its parents do."""

from collections.abc import Sequence

import numpy as np

from ov_assets.methods.enrichment.gene_sets import SEPARATOR, GeneSets


def representatives(genes: Sequence[str], similarity: float = 0.5) -> np.ndarray:
    """For each result, the position of the one that stands for its group.

    A result joins the first representative with which it shares at least `similarity` of their genes (Jaccard's
    index), or else becomes one.

    Args:
        genes: (results,), the `genes` column of some results, the best first.
        similarity: The least Jaccard index at which two results are one group.

    Returns:
        (results,).

    Example:
        >>> representatives(["BRCA1, BRCA2, RAD51", "MUC16, WFDC2", "BRCA1, BRCA2"])
        array([0, 1, 0])
    """
    sets = GeneSets.of({str(position): text.split(SEPARATOR) for position, text in enumerate(genes)})
    by_gene, sizes = sets.members.tocsc(), sets.sizes
    holders = np.split(by_gene.indices, by_gene.indptr[1:-1])
    leaders = np.full(len(sets), -1)
    for position, members in enumerate(np.split(sets.members.indices, sets.members.indptr[1:-1])[: len(sets)]):
        if leaders[position] < 0:
            shared = np.bincount(np.concatenate([holders[gene] for gene in members]), minlength=len(sets))
            leaders[(leaders < 0) & (shared >= similarity * (sizes + sizes[position] - shared))] = position
    return leaders
