"""All the samples of a cohort with several assays, and what each assay calls them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from ov_assets.cohorts.assays.measurements import Measurements
from ov_assets.cohorts.assembly import assemble_cohort, cohort_sheets
from ov_assets.cohorts.clinical.barcodes import by_specimen
from ov_assets.cohorts.clinical.sheets import Sheet, pair_ids
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.outliers import outliers
from ov_assets.cohorts.qc.quality import QUALITY_CHECKS
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.matrix_settings import TRANSCRIPTS
from ov_assets.sources.tables.cells import is_missing


@dataclass(frozen=True)
class Roster:
    """The samples of `Cohort` first, then those that only other assays measured.

    Attributes:
        ids: ``assay``, ``sample_id``, and ``written``, which is the sample's name in that assay's file.
        findings: Of the whole cohort, in place of those of `Cohort`.
    """

    samples: pd.DataFrame
    ids: pd.DataFrame
    findings: list[Finding]


def cohort_roster(
    root: Path,
    name: str,
    assays: Mapping[str, list[str]],
    cohort: Cohort | None,
    settings: CohortSettings,
    matrix: Measurements | None,
    described: str | None = None,
) -> Roster:
    """A sample has its id in `expression`, or in a cohort without one in the sheet, or else in its first assay.

    Args:
        assays: The names of each one's samples, as its file has them.
        cohort: What the settings give without their assays, if they have a matrix or a sheet.
    """
    sheets = cohort_sheets(root, settings, matrix, described)[0]
    own = list(matrix.expression.index if matrix else dict.fromkeys(it for each in sheets for it in each.rows.index))
    known, rows = list(own), []
    for assay, written in assays.items():
        ids = dict(zip(written, written, strict=True))
        if known and not _are_listed(written, known, sheets):
            ids = _by_other_ids(f"ov.toml, cohorts.{name}.assays.{assay}", written, known, sheets)
        specimens = by_specimen(list(ids))
        paired = {sample: specimens[it] for sample, it in pair_ids(list(specimens), known).items()}
        taken = set(paired.values())
        new = [it for it in specimens.values() if it not in taken]
        known += new
        rows += [(assay, sample, ids[it]) for sample, it in [*paired.items(), *zip(new, new, strict=True)]]

    unchecked = settings.model_copy(update={"expect": None})
    whole = assemble_cohort(root, name, unchecked, Measurements.of_samples(known, matrix), described)
    samples, findings = whole.samples, whole.findings
    if cohort:
        samples = pd.concat([cohort.samples, samples.drop(own, errors="ignore")])
        findings = [it for it in findings if it.kind not in QUALITY_CHECKS]
        findings = [
            *(matrix.findings if matrix else ()),
            *findings,
            *(it for it in cohort.findings if it.kind in QUALITY_CHECKS),
        ]
    return Roster(samples, pd.DataFrame(rows, columns=["assay", "sample_id", "written"], dtype="str"), findings)


def _are_listed(written: list[str], known: list[str], sheets: list[Sheet]) -> bool:
    listings = [known, *(sheet.table.text(sheet.id_column) for sheet in sheets[:1])]
    return any(pair_ids(ids, written) for ids in listings)


def _by_other_ids(place: str, written: list[str], known: list[str], sheets: list[Sheet]) -> dict[str, str]:
    """The assay's name for each sample, by a column of a sheet that has most of them, each for one sample.

    That is a column of the assay's own ids, or of patients who have one sample each.
    """
    readings: list[tuple[str, dict[str, str]]] = []
    for sheet in sheets[:1]:
        ids = pd.Series(sheet.table.text(sheet.id_column))
        ids.iloc[sheet.rows.to_numpy()] = sheet.rows.index  # As the matrix spells them.
        for column in range(len(sheet.table.header)):
            cells = pd.DataFrame({"id": ids, "cell": sheet.table.text(column)}).drop_duplicates()
            cells = cells[~cells.map(is_missing).any(axis=1)].drop_duplicates("cell", keep=False)
            samples = dict(zip(cells.cell, cells.id, strict=True))
            found = {samples[cell]: text for text, cell in pair_ids(list(samples), written).items()}
            if len(found) > len(written) / 2 and all(found != other for _, other in readings):
                readings.append((sheet.place(column), found))
    if len(readings) > 1:
        raise InputError(
            f"{place}: its samples fit both {readings[0][0]} and {readings[1][0]}. Name them as the cohort does."
        )
    if not readings:
        raise InputError(
            f"{place} shares no sample with the cohort: it has {listed(written, 3)}, and the cohort "
            f"{listed(known, 3)}. Give the sheet a column with this assay's name for each sample."
        )
    return readings[0][1]


def assay_cohort(name: str, assay: str, measured: Measurements, roster: Roster, where: str | None = None) -> Cohort:
    """One assay as a cohort of the samples that it measured, which a study can take in place of `expression`."""
    ids = roster.ids[roster.ids.assay == assay].set_index("sample_id").written
    samples = roster.samples[roster.samples.index.isin(ids.index)]
    values = measured.expression.loc[ids[samples.index]].set_axis(samples.index)
    sample_of = dict(zip(ids, ids.index, strict=True))
    findings = [replace(it, sample_id=sample_of.get(it.sample_id, it.sample_id)) for it in measured.findings]
    if respelled := [f"{text} = {sample}" for sample, text in ids.items() if text != sample]:
        message = f"{len(respelled):,} samples have another id in the cohort: {listed(respelled)}."
        findings.append(Finding("unmatched_samples", "info", message))
    specimens = set(by_specimen(measured.expression.index.tolist()).values())
    for text in measured.expression.index.difference(list(sample_of), sort=False):
        reason = "no row of the sheet names it" if text in specimens else "another aliquot of it was preferred"
        severity: Literal["info", "warning"] = "warning" if text in specimens else "info"
        findings.append(Finding("unmatched_samples", severity, f"{text} was left out: {reason}.", sample_id=text))
    if measured.type in TRANSCRIPTS:
        findings += outliers(values, samples["diagnosis"], where)
    findings = [replace(it, cohort=name).about(f"Assay {assay}") for it in findings]
    cohort = Cohort(name, values, samples, measured.scale, measured.probes, findings, measured.from_counts)
    by_probe = measured.by_probe
    if by_probe.expression.size:
        by_probe = replace(by_probe, expression=by_probe.expression.loc[ids[samples.index]].set_axis(samples.index))
    cohort = replace(cohort, by_probe=by_probe)
    counts = measured.counts and measured.counts.of(pd.Index(ids[samples.index]), samples.index)
    return replace(cohort, assay=assay, type=measured.type, unit=measured.unit, prior=measured.prior, counts=counts)
