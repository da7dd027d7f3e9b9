"""The genes that a study may choose from. Their lists of genes are the one say that validation cohorts have."""

from collections.abc import Sequence

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.names import among

ENOUGH_GENES = 200
"""A shorter list, such as a qPCR plate's, may have been chosen on the training data, and would leak its labels."""


def shared_genes(train: Sequence[Cohort], least: int) -> list[str]:
    """The genes that all training cohorts measure, sorted."""
    genes = sorted(set.intersection(*(set(cohort.expression.columns.tolist()) for cohort in train)))
    if len(genes) < least:
        examples = "; ".join(f"{cohort.name} has {listed(cohort.expression.columns, 3) or 'none'}" for cohort in train)
        raise InputError(
            f"The training cohorts share {len(genes)} genes, and the study needs {least}: {examples}. A cohort of "
            "probes or transcripts needs its map, as `probes`."
        )
    return genes


def narrowed(genes: pd.Index, validation: list[Cohort], least: int = 0) -> tuple[pd.Index, list[Finding]]:
    """The genes that each cohort measures too, as long as `ENOUGH_GENES` or half remain, and ``least`` in any case."""
    enough, shared = max(min(ENOUGH_GENES, len(genes) / 2), least), len(genes)
    for cohort in sorted(validation, key=lambda cohort: -among(genes, cohort.expression.columns).sum()):
        if (measured := among(genes, cohort.expression.columns)).sum() >= enough:
            genes = genes[measured]
    message = f"Of the {shared:,} genes in training, the {len(genes):,} that validation measures too are candidates."
    return genes, [Finding("candidate_genes", "info", message)] * (len(genes) < shared)
