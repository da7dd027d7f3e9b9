"""A cohort's expression: read, put on log2, and reduced to genes."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Scale
from ov_assets.cohorts.genes import single_gene_probes, to_genes
from ov_assets.cohorts.probes import possible_probes, probe_map
from ov_assets.cohorts.scales import to_log2
from ov_assets.cohorts.sheets import possible_ids
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.matrices import read_matrix
from ov_assets.sources.tables import read_table

MEASUREMENT_CHECKS = {
    "scale": "Every sample fits the cohort's scale.",
    "missing_values": "No sample is empty, and at most 5% of the values are missing.",
    "unmapped_probes": "The probe map lists at least half of the matrix's features.",
    "date_symbols": "No gene symbol was turned into a date by a spreadsheet.",
}
"""The kinds of finding that `read_measurements` can give as warnings, each with what holds when it gives none."""


@dataclass(frozen=True)
class Measurements:
    """A cohort before its sample sheet. The fields mean what they do in `Cohort`."""

    expression: pd.DataFrame
    scale: Scale
    probes: pd.DataFrame
    findings: list[Finding]


def read_measurements(root: Path, name: str, settings: CohortSettings) -> Measurements:
    """Read the matrix and its probe map. The sample sheet only helps to tell the matrix's orientation."""
    if settings.expression is None:
        raise InputError(f'Cohort {name} has no matrix. Add expression = "PATH" to [cohorts.{name}] in ov.toml.')
    map_table = read_table(root, settings.probes) if settings.probes else None
    known_samples: set[str] = set()
    if settings.samples:
        with suppress(InputError):  # The sheet's faults are reported when the cohort is assembled.
            known_samples = possible_ids(read_table(root, settings.samples))
    matrix = read_matrix(root, settings.expression, possible_probes(map_table) if map_table else (), known_samples)
    probes = pd.DataFrame(columns=["probe", "gene"], dtype="str")
    if map_table:
        probes = probe_map(map_table, matrix.columns.tolist(), settings.expression)

    try:
        logged, scale, findings = to_log2(matrix, settings.scale)
        expression, about_genes = to_genes(logged, probes)
    except InputError as error:
        raise InputError(f"{settings.expression}: {error}") from None
    findings += about_genes
    if map_table:
        findings = _with_map_coverage(findings, matrix.columns, probes)
    expression, about_gaps = _without_empty(expression, infinite=int(np.isinf(matrix.to_numpy()).sum()))
    if expression.empty:
        raise InputError(f"{settings.expression}: no gene has a value.")
    findings = [replace(finding, cohort=name) for finding in findings + about_gaps]
    return Measurements(expression, scale, single_gene_probes(probes), findings)


def _with_map_coverage(findings: list[Finding], features: pd.Index, probes: pd.DataFrame) -> list[Finding]:
    """Probes without a gene are normal. Most probes being absent from the map is a sign of the wrong platform."""
    covered = features.str.casefold().isin(probes["probe"].str.casefold()).mean()
    doubt = f" The probe map lists only {covered:.0%} of the features: check that it is this platform's."
    return [
        replace(finding, severity="warning", message=finding.message + doubt)
        if finding.kind == "unmapped_probes" and covered < 0.5
        else finding
        for finding in findings
    ]


def _without_empty(expression: pd.DataFrame, infinite: int) -> tuple[pd.DataFrame, list[Finding]]:
    missing = np.isnan(expression.to_numpy())
    empty_samples, empty_genes = missing.all(axis=1), missing.all(axis=0)
    findings = [
        Finding("missing_values", "warning", f"Sample {sample} has no values, and was left out.", sample_id=sample)
        for sample in expression.index[empty_samples]
    ]
    if infinite:
        findings.append(Finding("missing_values", "info", f"{infinite:,} infinite values were taken as missing."))
    if empty_genes.any():
        names = listed(expression.columns[empty_genes])
        message = f"{empty_genes.sum():,} genes have no values, and were left out: {names}."
        findings.append(Finding("missing_values", "info", message))
    if empty_samples.any() or empty_genes.any():
        expression, missing = expression.loc[~empty_samples, ~empty_genes], missing[~empty_samples][:, ~empty_genes]
    if missing.any():
        genes = expression.columns[missing.any(axis=0)]
        message = (
            f"{missing.sum():,} values ({missing.mean():.2%}) are missing, in {len(genes):,} genes: {listed(genes)}."
        )
        findings.append(Finding("missing_values", "warning" if missing.mean() > 0.05 else "info", message))
    return expression, findings
