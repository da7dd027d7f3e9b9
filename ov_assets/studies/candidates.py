"""The one say that validation cohorts have in training: their lists of genes may narrow the candidates."""

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.findings import Finding

ENOUGH_GENES = 200
"""A shorter list, such as a qPCR plate's, may have been chosen on the training data, and would leak its labels."""


def narrowed(genes: pd.Index, validation: list[Cohort], least: int = 0) -> tuple[pd.Index, list[Finding]]:
    """The genes that each cohort measures too, as long as `ENOUGH_GENES` or half remain, and ``least`` in any case."""
    enough, shared = max(min(ENOUGH_GENES, len(genes) / 2), least), len(genes)
    for cohort in sorted(validation, key=lambda cohort: -genes.isin(cohort.expression.columns).sum()):
        if (measured := genes.isin(cohort.expression.columns)).sum() >= enough:
            genes = genes[measured]
    message = f"Of the {shared:,} genes in training, the {len(genes):,} that validation measures too are candidates."
    return genes, [Finding("candidate_genes", "info", message)] * (len(genes) < shared)
