"""A cohort from its measurements, its sample sheet and its `where`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.assays.measurements import Measurements
from ov_assets.cohorts.assays.ready_features import feature_sheet
from ov_assets.cohorts.assays.scans import require_own_ids
from ov_assets.cohorts.clinical.barcodes import surplus_samples
from ov_assets.cohorts.clinical.cell_line_names import from_ovary, line_aliases
from ov_assets.cohorts.clinical.fields import read_fields, standard_samples
from ov_assets.cohorts.clinical.filters import matching, other_names, where_columns
from ov_assets.cohorts.clinical.joining import joined_sheets
from ov_assets.cohorts.clinical.other_columns import OF_SHEET
from ov_assets.cohorts.clinical.outcomes import about_deaths, with_deaths_as_events
from ov_assets.cohorts.clinical.score_columns import model_in
from ov_assets.cohorts.clinical.sheet_summary import how_read
from ov_assets.cohorts.clinical.sheets import Sheet, lost_rows, match_sheet
from ov_assets.cohorts.cohort import Cohort, Unselected
from ov_assets.cohorts.qc.expectations import require_expected
from ov_assets.cohorts.qc.quality import QUALITY_CHECKS, check_cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.matrices import read_sheets

SAMPLE_CHECKS = {
    "unmatched_samples": "Every sample of the matrix has a row in the sample sheet, and every row with data has an id.",
    "clinical_values": "Every outcome, and nine in ten values of each other field, could be read; none was overlooked.",
    **QUALITY_CHECKS,
}
"""The kinds of finding that `assemble_cohort` adds as warnings, each with what holds when it adds none."""


def assemble_cohort(
    root: Path, name: str, settings: CohortSettings, measurements: Measurements | None, described: str | None = None
) -> Cohort:
    """The samples in the matrix's order, or else the sheet's. The findings start with those of the measurements.

    Args:
        described: A source's sheet, which gives the fields that the declared one lacks.
    """
    sheets, findings = cohort_sheets(root, settings, measurements, described)
    if any(mapping.use for mapping in settings.fields.values()) and not sheets:
        raise InputError(
            f"ov.toml, cohorts.{name}.fields names columns, but there is no sheet. Add it to [cohorts.{name}]:"
            + choices({"with the path of your sheet": line("samples", "data/samples.csv")})
        )
    fields = read_fields(sheets, settings)
    if measurements is None:
        require_own_ids(sheets[0], settings)
        measurements = Measurements.of_samples(fields.values.index)
    recorded = standard_samples(measurements.expression.index, fields.values)
    samples = with_deaths_as_events(recorded)
    expression = measurements.expression.set_axis(samples.index)
    findings += fields.findings
    if surplus := surplus_samples(samples["diagnosis"]):
        left_out = {finding.sample_id for finding in surplus}
        findings = [finding for finding in findings if finding.sample_id not in left_out] + surplus
        samples, expression = samples[~samples.index.isin(left_out)], expression[~samples.index.isin(left_out)]

    unselected = Unselected()
    if settings.where is not None:
        place = f"ov.toml, cohorts.{name}.where"
        rows = samples.join(where_columns({name: sheets}, settings.where)[name])
        models = [entry.name for entry in settings.score_entries]
        if scored := [it for it in other_names(settings.where) if model_in(it, models) and OF_SHEET + it not in rows]:
            raise InputError(
                f'{place}: "{scored[0]}" comes from the cohort\'s own samples, which this selects. Put that condition '
                "in a study's `where`, or in the --where of a command."
            )
        is_met = matching(rows, settings.where, place, [it for each in sheets for it in each.table.header])
        if not is_met.any():
            raise InputError(
                f'{place}: none of the {len(is_met):,} samples meets "{settings.where}".{_seen(rows, settings.where)}'
            )
        if not is_met.all():
            message = (
                f'{(~is_met).sum():,} of {len(is_met):,} samples do not meet "{settings.where}", and were left out.'
            )
            findings.append(Finding("filtered", "info", message))
            for sample in samples.index[~is_met]:
                message = f"Sample {sample} does not meet the cohort's where, and was left out."
                findings.append(Finding("filtered", "info", message, sample_id=sample))
            unselected = Unselected(settings.where, expression[~is_met], samples[~is_met])
            samples, expression = samples[is_met], expression[is_met]

    recorded = recorded.loc[samples.index]
    require_expected(name, recorded, settings.expect)
    findings = [*how_read(fields.readings, recorded), *about_deaths(recorded, samples), *findings]
    cohort = Cohort(name, expression, samples, measurements.scale, measurements.probes, [], measurements.from_counts)
    cohort = replace(cohort, type=measurements.type, unit=measurements.unit)
    findings = [replace(finding, cohort=name) for finding in findings + check_cohort(cohort, settings.where)]
    cohort = replace(cohort, line_aliases=line_aliases(sheets), has_declared_scale=bool(settings.scale))
    cohort = replace(cohort, counts=measurements.counts and measurements.counts.of(samples.index))
    cohort = replace(cohort, unselected=unselected, from_ovary=from_ovary(samples.index, sheets))
    return replace(
        cohort, findings=measurements.findings + findings, by_probe=measurements.by_probe, prior=measurements.prior
    )


def cohort_sheets(
    root: Path, settings: CohortSettings, matrix: Measurements | None, described: str | None
) -> tuple[list[Sheet], list[Finding]]:
    """The sheets that ov.toml declares, the one that the matrix's file brings along, and the ``radiomics`` table."""
    samples = matrix.expression.index.tolist() if matrix else None
    if settings.radiomics:
        sheets, findings = cohort_sheets(root, settings.model_copy(update={"radiomics": None}), matrix, described)
        known = samples or (sheets[0].rows.index.unique().tolist() if sheets else None)
        ready, about_ready = feature_sheet(root, settings, known)
        return [*sheets, ready], findings + about_ready
    has_own = matrix and matrix.has_sheet and settings.expression not in settings.samples
    own_path = described or (settings.expression if has_own else None)
    own = read_sheets(root, own_path, settings.object)[0] if own_path else None
    sheets, lost = [], []
    if own:
        sheet, findings = match_sheet(own, None, samples)
        sheets, lost = [sheet], lost_rows(findings)
    ids = settings.fields.get("sample_id")
    declared, findings = joined_sheets(root, settings.samples, ids, samples, next(iter(sheets), None))
    return declared + sheets, lost + findings


def _seen(samples: pd.DataFrame, where: str) -> str:
    """The values of the fields that a condition names, to show why nothing meets it."""
    named = [field for field in samples if field.removeprefix(OF_SHEET).casefold() in where.casefold()]
    named += ["histotype"] * ("histology" in named and "histotype" not in named)
    return "".join(
        f" The values of {field.removeprefix(OF_SHEET)}: {listed(samples[field].dropna().unique(), 8) or 'none'}."
        for field in named
    )
