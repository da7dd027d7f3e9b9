"""From cohorts to the samples of a `Dataset`: who has an outcome, who may train, and who may validate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.project.matrix_settings import NOT_ABUNDANCES
from ov_assets.studies.core.analysis import Step
from ov_assets.studies.core.dataset import EXPRESSION, Dataset, expression_of
from ov_assets.studies.core.settings import OutcomeSettings
from ov_assets.studies.shared.patients import left_out, patient_codes, strata_of, without_training_patients

TRAINING_CHECKS = {
    "repeated_patient": "No patient is in two training cohorts.",
    "one_class_batch": "Every cohort and batch holds more than one class.",
}
OVERLAP_CHECKS = {"training_patient": "No validation patient is in training too."}


@dataclass(frozen=True, kw_only=True)
class Training(Dataset):
    """The training cohorts on the genes that they share, with the ``probes`` that their maps agree on."""

    probes: pd.DataFrame
    from_counts: bool

    @classmethod
    def of(cls, train: list[Cohort], data: Dataset, genes: list[str], findings: Sequence[Finding] = ()) -> Self:
        probes = agreed_probes(train)
        return cls(
            samples=data.samples,
            assays={EXPRESSION: expression_of(train, data.samples, genes)},
            y_columns=data.y_columns,
            probes=probes[among(probes.gene, genes)],
            from_counts=any(cohort.from_counts for cohort in train),
            findings=[*findings, *data.findings],
        )


def labelled_samples(
    cohorts: Sequence[Cohort],
    settings: OutcomeSettings,
    columns: SheetColumns | None = None,
    assays: Sequence[Cohort] | None = None,
) -> Dataset:
    """The samples that meet `where` and have the outcome, as yet without assays, and a finding for each other one.

    They also have ``is_relative``, which says that their cohort holds log ratios.

    Args:
        assays: Those of the ``cohorts``, if these have no matrix. Their profiles show who is there twice.
    """
    outcome, parts, findings = settings.target, [], []
    for cohort in cohorts:
        sheet, meets = _sheet(cohort, settings, columns), np.full(len(cohort.samples), True)
        if settings.where:
            meets = matching(cohort.samples, settings.where, "ov.toml, the study's where")
        if (y := outcome.read(sheet[meets])).empty:
            unmet = f'None meets the study\'s where = "{settings.where}".'
            reason = outcome.why_none_known(sheet[meets]) if meets.any() else unmet
            raise InputError(f'Cohort "{cohort.name}" has no sample to use. {reason}')
        reasons = outcome.why_unknown(sheet).where(meets, "it does not meet the study's `where`").drop(y.index)
        findings += [left_out(cohort.name, sample, reason) for sample, reason in reasons.items()]
        identities = {
            "cohort": cohort.name,
            "sample_id": sheet.index,
            "patient": sheet.patient_id.str.casefold(),
            "batch": sheet.batch,
            "stratum": strata_of(cohort.name, sheet.batch),
            "is_relative": cohort.scale == "relative",
        }
        parts.append(pd.DataFrame(identities).join(y, how="inner"))
    samples = pd.concat(parts, ignore_index=True)
    samples = samples.assign(
        patient=patient_codes(samples, cohorts if assays is None else compared_profiles(cohorts, assays))
    )
    return Dataset(samples=samples, y_columns=list(outcome.columns), findings=findings)


def compared_profiles(cohorts: Sequence[Cohort], assays: Sequence[Cohort]) -> list[Cohort]:
    """The abundances; and the cohorts' ids alone, unless one assay has every sample and can tell namesakes apart."""
    profiles = [it for it in assays if it.type not in NOT_ABUNDANCES]
    everyone = {(it.name, sample) for it in cohorts for sample in it.samples.index}
    for name in {it.assay for it in profiles}:
        if everyone <= {(it.name, sample) for it in profiles if it.assay == name for sample in it.samples.index}:
            return profiles
    return [*profiles, *(replace(it, assay="") for it in cohorts)]


def _sheet(cohort: Cohort, settings: OutcomeSettings, columns: SheetColumns | None) -> pd.DataFrame:
    """Its fields, and the other columns that the outcome is read from."""
    rows, outcome = cohort.samples.assign(cohort=cohort.name, sample_id=cohort.samples.index), settings.target
    others = [name for name in outcome.sources if name in settings.sheet_columns]
    return cohort.samples.assign(**{name: columns.of(rows, name, outcome.reads_text) for name in others if columns})


def training_samples(
    train: Sequence[Cohort],
    settings: OutcomeSettings,
    columns: SheetColumns | None = None,
    assays: Sequence[Cohort] | None = None,
) -> Dataset:
    """`labelled_samples` that a model can learn from. A patient who is in several cohorts counts in the first."""
    data = labelled_samples(train, settings, columns, assays)
    samples, findings = data.samples, data.findings
    # A patient's tumour and normal are not repeats of each other.
    first_cohort = samples.groupby(["patient", "truth"], dropna=False).cohort.transform("first")
    is_repeat = samples.cohort != first_cohort
    for row, first in zip(samples[is_repeat].itertuples(), first_cohort[is_repeat], strict=True):
        message = f"{row.sample_id} was left out: its patient is in {first} too."
        findings.append(Finding("repeated_patient", "warning", message, row.cohort, row.sample_id))
    samples = samples[~is_repeat].reset_index(drop=True)
    replicates = samples[samples.duplicated(["patient", "truth"], keep=False)]
    for _, rows in replicates.groupby(["patient", "truth"], sort=False, dropna=False):
        message = f"{listed(rows.sample_id)} are of one patient, by id or by expression profile, and count once."
        findings.append(Finding("replicates", "info", message, rows.cohort.iloc[0], rows.sample_id.iloc[0]))
    sheet = pd.concat(_sheet(cohort, settings, columns) for cohort in train)
    return replace(
        data, samples=samples, findings=findings + settings.target.check_training(samples, sheet, settings.where)
    )


def validation_samples(data: Dataset, train: Sequence[Cohort]) -> Dataset:
    """Of samples from all of a study's cohorts, those of the others, less the patients that are in ``train`` too."""
    names = [cohort.name for cohort in train]
    samples, overlaps = without_training_patients(data.samples, names)
    findings = [finding for finding in data.findings if finding.cohort not in names] + overlaps
    return Dataset(samples=samples.reset_index(drop=True), y_columns=data.y_columns, findings=findings)


def validation_set(
    train: list[Cohort], validation: list[Cohort], settings: OutcomeSettings, sheet_columns: SheetColumns | None = None
) -> Dataset:
    """The validation cohorts' samples that have the outcome, less the patients that are in training too."""
    return validation_samples(labelled_samples([*train, *validation], settings, sheet_columns), train)


VALIDATION_SET = Step(validation_set, OVERLAP_CHECKS, validates=True, is_quick=True)
