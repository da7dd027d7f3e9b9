"""Cell fractions of a study's samples, cohort by cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.references import OTHER_IDENTIFIERS, CellSignature, spelled_as
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.immune.settings import ImmuneSettings

CHECKS = {
    "not_deconvolved": "Every cohort holds abundances of enough signature genes.",
    "weak_fit": "The signature fits more samples than chance would, and not through one gene.",
}


def cell_fractions(
    cohorts: Sequence[Cohort], samples: pd.DataFrame, signature: CellSignature, settings: ImmuneSettings
) -> Results:
    """Rows of ``cell_fractions`` for ``samples`` (``cohort`` and ``sample_id``), and why any has none.

    Each cohort is fitted on all the signature genes that it measures, uncorrected, against a null of its own values.
    """
    ids = {cohort.name: samples.sample_id[samples.cohort == cohort.name] for cohort in cohorts}
    return combined(_of_cohort(each, ids[each.name], signature, settings) for each in cohorts if len(ids[each.name]))


def _of_cohort(cohort: Cohort, ids: pd.Series, signature: CellSignature, settings: ImmuneSettings) -> Results:
    from ov_assets.methods.enrichment.deconvolution import deconvolve, gene_contributions
    from ov_assets.studies.shared.immune.qc import qc_flags

    def left_out(reason: str) -> Results:
        message = f"{cohort.name} was not deconvolved. {reason}"
        return Results(findings=[Finding("not_deconvolved", "warning", message, cohort.name)])

    if cohort.scale == "relative":
        return left_out(
            "Its values are log ratios or z-scores. They do not say how abundant one gene is beside another, which "
            "is what tells cell types apart."
        )
    matrix = signature.matrix.set_axis(spelled_as(signature.matrix.index, cohort.expression.columns))
    # The 1 of log2(x + 1) needs no undoing, since every mixture is centred.
    abundances = np.exp2(cohort.expression.loc[ids])
    try:
        fractions, fits = deconvolve(abundances, matrix, permutations=settings.cell_permutations, seed=settings.seed)
    except InputError as error:
        return left_out(f"{error} {OTHER_IDENTIFIERS}")

    rows = fractions.melt(var_name="cell_type", value_name="fraction", ignore_index=False).dropna()
    rows = rows.join(fits[["p_value", "correlation", "rmse"]]).rename_axis("sample_id").reset_index()
    message = (
        f"{cohort.name} measures {fits.genes.max():,} of the signature's {len(matrix):,} genes, and "
        f"{(fits.p_value < settings.cell_p).sum():,} of its {len(fits):,} samples fit with p < {settings.cell_p:g}."
    )
    if len(rows):
        message += f" The median correlation of a sample with its fit is {fits.correlation.median():.2f}."
    if len(unfitted := fits.index[fits.correlation.isna()]):
        message += f" {listed(unfitted)} got no fractions: too many values are missing, or no cell type fits at all."
    warnings = qc_flags(cohort.name, fits, gene_contributions(abundances, matrix, fractions), settings.cell_p)
    return Results(
        tables={"cell_fractions": rows.assign(cohort=cohort.name)},
        findings=[Finding("deconvolution", "info", message, cohort.name), *warnings],
    )
