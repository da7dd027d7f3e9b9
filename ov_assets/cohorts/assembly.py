"""A cohort from its measurements, its sample sheet and its `where`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.fields import read_fields, standard_samples
from ov_assets.cohorts.filters import matching
from ov_assets.cohorts.measurements import Measurements
from ov_assets.cohorts.sheets import match_sheet
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.tables import read_table

SAMPLE_CHECKS = {
    "unmatched_samples": "Every sample of the matrix has a row in the sample sheet.",
    "clinical_values": "Every outcome, and nine in ten values of each other field, could be read.",
}
"""The kinds of finding that `assemble_cohort` adds as warnings, each with what holds when it adds none."""


def assemble_cohort(root: Path, name: str, settings: CohortSettings, measurements: Measurements | None) -> Cohort:
    """The samples in the matrix's order, or else the sheet's. The findings start with those of the measurements."""
    fields = pd.DataFrame()
    findings: list[Finding] = []
    if settings.samples is not None:
        measured = measurements.expression.index.tolist() if measurements else None
        sheet, findings = match_sheet(read_table(root, settings.samples), settings.fields.get("sample_id"), measured)
        fields, about_values = read_fields(sheet, settings)
        findings += about_values
    if measurements is None:
        no_probes = pd.DataFrame(columns=["probe", "gene"], dtype="str")
        measurements = Measurements(
            pd.DataFrame(index=fields.index, columns=pd.Index([], dtype="str")), "log2", no_probes, []
        )
    samples = standard_samples(measurements.expression.index, fields)
    expression = measurements.expression.set_axis(samples.index)

    if settings.where is not None:
        place = f"ov.toml, cohorts.{name}.where"
        kept = matching(samples, settings.where, place)
        if not kept.any():
            raise InputError(
                f'{place}: none of the {len(kept):,} samples meets "{settings.where}".{_seen(samples, settings.where)}'
            )
        if not kept.all():
            message = (
                f'{(~kept).sum():,} of {len(kept):,} samples do not meet "{settings.where}", and were left out: '
                f"{listed(samples.index[~kept])}."
            )
            findings.append(Finding("filtered", "info", message))
            samples, expression = samples[kept], expression[kept]

    findings = measurements.findings + [replace(finding, cohort=name) for finding in findings]
    return Cohort(name, expression, samples, measurements.scale, measurements.probes, findings)


def _seen(samples: pd.DataFrame, where: str) -> str:
    """The values of the fields that a condition names, to show why nothing meets it."""
    named = [field for field in samples if field in where.casefold()]
    return "".join(
        f" The values of {field}: {listed(samples[field].dropna().unique(), 8) or 'none'}." for field in named
    )
