"""The tables of a cohort's page that say what its assays measured, and in whom."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.reports.page import Block, Table

_MOST_GENES = 15


def assay_tables(assays: Sequence[Cohort], everyone: int) -> list[Block]:
    rows = [
        (
            it.assay,
            it.type,
            f"{len(it.samples):,} ({len(it.samples) / everyone:.0%})",
            it.contents,
            f"{np.isnan(it.expression.to_numpy()).sum() / max(it.expression.size, 1):.1%}",
        )
        for it in assays
    ]
    overview = pd.DataFrame(rows, columns=["Assay", "Type", "Samples", "Values", "Missing"])
    shared = [[it.assay, *(int(it.samples.index.isin(of.samples.index).sum()) for of in assays)] for it in assays]
    return [
        Table(overview, "Missing values are counted among the samples that an assay measured."),
        *[
            Table(
                pd.DataFrame(shared, columns=["Assay", *(it.assay for it in assays)]), "Samples that have both assays."
            )
        ]
        * (len(assays) > 1),
    ]


def mutated_genes(assay: Cohort) -> Table:
    mutated = assay.expression.sum().nlargest(_MOST_GENES)
    known = assay.expression[mutated.index].count()
    rows = {"Gene": mutated.index, "Mutated": mutated.astype(int), "Known": known}
    shares = (mutated / known.clip(lower=1)).map("{:.0%}".format)
    return Table(pd.DataFrame(rows | {"Share": shares}).reset_index(drop=True), "The genes mutated in most samples.")
