"""The checks of an assembled cohort. They change nothing: each study decides what it can use."""

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.outliers import outliers
from ov_assets.cohorts.qc.repeats import BY_PROFILE, same_patients
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import NOT_ABUNDANCES

QUALITY_CHECKS = {
    "outliers": "No array lies far from all the others of its class.",
    "batch_confounded": "Batches link every diagnosis with every other.",
    "repeated_patient": "No two samples have one expression profile, unless the sheet gives them one patient.",
}
"""The kinds of finding that `check_cohort` gives as warnings, each with what holds when it gives none."""


def check_cohort(cohort: Cohort, where: str | None = None) -> list[Finding]:
    if cohort.type in NOT_ABUNDANCES:
        return _confounding(cohort.samples)
    return [
        *outliers(cohort.expression, cohort.samples["diagnosis"], where),
        *_confounding(cohort.samples),
        *_repeats(cohort),
    ]


def _confounding(samples: pd.DataFrame) -> list[Finding]:
    """Two diagnoses can be compared only if a chain of shared batches joins them."""
    known = samples.dropna(subset="diagnosis")
    if known["diagnosis"].nunique() < 2 or known["batch"].nunique() < 1:
        return []
    counts = pd.crosstab(known["batch"].fillna("unknown"), known["diagnosis"])
    present = counts > 0
    linked = present.columns == counts.sum().idxmax()
    while (reached := present[present.loc[:, linked].any(axis=1)].any().to_numpy()).sum() > linked.sum():
        linked = reached
    if linked.all():
        return []
    table = (f"{batch} = {' / '.join(f'{n} {name}' for name, n in row.items())}" for batch, row in counts.iterrows())
    message = (
        f"Batch is confounded with class: {listed(table, 12)}. No batch links {listed(counts.columns[~linked])} with "
        f"{listed(counts.columns[linked])}, so a difference between them cannot be told from one between batches."
    )
    return [Finding("batch_confounded", "warning", message)]


def _repeats(cohort: Cohort) -> list[Finding]:
    pairs = same_patients(cohort, cohort)
    findings = [
        Finding(
            "repeated_patient",
            "warning",
            f"Samples {first} and {second} have one expression profile, though the sheet gives two patients. "
            "Studies count them as one.",
            sample_id=second,
        )
        for first, second, _ in pairs[pairs["reason"] == BY_PROFILE].drop_duplicates("second_sample").to_numpy()
    ]
    if len(replicates := pairs.loc[pairs["reason"] != BY_PROFILE, "second_sample"].unique()):
        message = (
            "Samples that share a patient and diagnosis with an earlier one, as replicates, sites or time points do "
            f"({len(replicates):,}): {listed(replicates)}."
        )
        findings.append(Finding("repeated_patient", "info", message))
    return findings
