"""Gene-set tests and scores. Each takes a mapping of set names to genes, or ``GeneSets`` for several collections."""

from ov_assets.methods.enrichment.gene_sets import GeneSets
from ov_assets.methods.enrichment.gsea import phenotype_gsea, preranked_gsea, running_sum
from ov_assets.methods.enrichment.hypergeometric import over_representation
from ov_assets.methods.enrichment.redundancy import representatives
from ov_assets.methods.enrichment.single_sample import single_sample_scores

__all__ = [
    "GeneSets",
    "over_representation",
    "phenotype_gsea",
    "preranked_gsea",
    "representatives",
    "running_sum",
    "single_sample_scores",
]
