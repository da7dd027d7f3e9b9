"""A published signature, under the names that a study's cohorts have for its genes."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.cohorts.genes.collapsing import probe_key
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.cohorts.genes.symbols import approved_names, as_measured
from ov_assets.findings import Finding

MIN_GENE_SHARE = 1 / 3
_MOST_DEVIATIONS = 4


def as_terms(z_scores: pd.DataFrame) -> pd.DataFrame:
    """A missing value is the mean, and an outlier cannot outweigh the other genes."""
    terms = z_scores.to_numpy(float, na_value=np.nan).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
    terms[np.isnan(terms)] = 0
    return pd.DataFrame(terms, z_scores.index, z_scores.columns, copy=False)


def signature_weights(
    rows: pd.DataFrame, path: str, cohorts: list[Cohort], gene_names: Nomenclature | None
) -> tuple[pd.Series, list[Finding]]:
    """The rows of `read_weights` by gene, the largest first. A plain list's are NaN."""
    weights = rows.weight.groupby(pd.Series(_genes(rows, cohorts, gene_names)), sort=False).sum(min_count=1)
    message = f"{path} has {len(rows)} rows for {len(weights)} genes. A gene's weights are added up."
    notes = [rows.attrs["reading"], *[message] * (len(weights) < len(rows))]
    findings = [Finding("signature", "info", note) for note in notes]
    return weights.sort_values(key=abs, ascending=False, kind="stable"), findings


def _genes(rows: pd.DataFrame, cohorts: list[Cohort], gene_names: Nomenclature | None) -> list[str]:
    """Of each row's names, the first that a cohort measures, or else the first."""
    measured = {gene.casefold(): gene for cohort in cohorts for gene in cohort.expression.columns}
    probes = {probe_key(row.probe): row.gene for row in agreed_probes(cohorts).itertuples()}
    # Any column may hold probes. But a number is taken for one only if so headed and alone: Entrez ids look the same.
    written = [rows.gene, rows.id, rows.probe]
    sure = [names.mask(names.str.isdigit(), "") for names in written]
    sure[-1] = sure[-1].where(rows.gene + rows.id != "", rows.probe)
    mapped = [[probes.get(probe_key(name), "") for name in names] for names in sure]
    by_id = [it.gene * it.is_known for it in gene_names.match_all(rows.id.tolist())] if gene_names else [""] * len(rows)
    matrices, symbols = [cohort.expression.columns for cohort in cohorts], rows.gene.tolist()
    by_name = as_measured(symbols, matrices, gene_names)
    by_feature = as_measured(rows.probe.mask(rows.probe.str.isdigit(), ""), matrices, gene_names)
    unmeasured = approved_names(symbols, gene_names, distinct=True)
    columns = [by_id, by_name, *mapped, rows.id.tolist(), by_feature, rows.probe.tolist()]
    genes = []
    for approved, *names in zip(unmeasured, *columns, strict=True):
        found = (measured.get(name.casefold()) for name in names)
        genes.append(next(filter(None, [*found, names[0], approved, *names])))
    return genes
