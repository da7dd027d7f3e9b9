"""The samples of a study of tumours: primary and malignant ones, each with its patient."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.clinical.specimens import why_not_primary
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.studies.shared.patients import left_out, patient_codes, without_training_patients
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.studies.shared.time_points import untreated_first

LATE_SEROUS = "late-stage high-grade serous"


def primary_tumours(
    cohorts: Sequence[Cohort], settings: TumourSettings, profiles: Sequence[Cohort] = ()
) -> tuple[pd.DataFrame, list[Finding]]:
    """The samples that take part, in the order of the cohorts and then of their ids, and findings on the others.

    The columns are the standard fields, ``cohort``, and ``patient``, a code that holds across cohorts. Replicates are
    still there: `once` leaves one sample of each patient, the first by `untreated_first`. ``profiles`` show who is
    there twice, for cohorts without a matrix.
    """
    parts, findings = [], []
    diagnoses = [text for cohort in cohorts for text in cohort.samples["diagnosis"].dropna().unique()]
    for cohort in cohorts:
        sheet, reasons = cohort.samples, _reasons(cohort, settings, diagnoses)
        if reasons.notna().all():
            counts = listed(f"{count} since {reason}" for reason, count in reasons.value_counts().items())
            raise InputError(
                f'Cohort "{cohort.name}" has no sample to use: left out are {counts}. Check the study\'s `where` and '
                "`diagnoses`."
            )
        findings += [left_out(cohort.name, sample, reason) for sample, reason in reasons.dropna().items()]
        parts.append(sheet[reasons.isna()].sort_index().reset_index().assign(cohort=cohort.name))
    samples = pd.concat(parts, ignore_index=True)
    patients = patient_codes(samples.assign(patient=samples.patient_id.str.casefold()), profiles or cohorts)
    samples = untreated_first(samples.assign(patient=patients))
    records = each_record(samples.dropna(subset="os_days"), ["os_days", "os_event"])
    for _, rows in records[records.patient.duplicated(keep=False)].groupby("patient"):
        message = (
            f"{listed(rows.sample_id)} have one expression profile, but other patient ids and outcomes. Each counts "
            "in survival, though an array is probably mislabelled. The cohort's `where` can leave them out."
        )
        findings.append(Finding("mislabelled", "warning", message, rows.cohort.iloc[0], rows.sample_id.iloc[0]))
    return samples, findings


def _reasons(cohort: Cohort, settings: TumourSettings, diagnoses: list[str]) -> pd.Series:
    """Why each sample is left out, if it is."""
    sheet = cohort.samples
    reasons = why_not_primary(sheet, cohort.name, settings.diagnoses, diagnoses)
    if settings.where:
        meets = matching(sheet, settings.where, "ov.toml, the study's where")
        reasons = reasons.where(meets, "it does not meet the study's `where`")
    return reasons


def _says(texts: pd.Series, pattern: str) -> pd.Series:
    found = {text: bool(re.search(pattern, re.sub(r"[\W_]+", " ", text.casefold()))) for text in texts.unique()}
    return texts.map(found).astype(bool)


def each_record(samples: pd.DataFrame, outcome: list[str]) -> pd.DataFrame:
    """As `once`, but where one cohort gives one profile two patient ids and two outcomes, those are two patients."""
    in_first = samples[samples.cohort == samples.groupby("patient").cohort.transform("first")]
    return in_first.drop_duplicates(["patient", "patient_id"]).drop_duplicates(["patient", *outcome])


def is_late_serous(samples: pd.DataFrame) -> np.ndarray:
    """Known to be of stage 3 or 4, grade 3 or more, and serous."""
    return _late_serous(samples).to_numpy(bool, na_value=False)


def late_serous_count(samples: pd.DataFrame) -> int | None:
    """How many are known to be; unknown if none is, and some could be."""
    found = _late_serous(samples)
    return int(found.sum()) or (None if found.hasnans else 0)


def _late_serous(samples: pd.DataFrame) -> pd.Series:
    """Missing where the sheet leaves it open. The histology may name a stage or grade that is not given."""
    histology = samples.histology.fillna("").astype(str)

    def from_3(levels: pd.Series, words: str) -> pd.Series:
        return (levels.astype("Float64") >= 3).mask(levels.isna() & _says(histology, words), True)

    is_serous = _says(histology, r"(?<!non )\b(pap)?ser(ous)?\b|\bhgs").astype("boolean").mask(histology == "")
    return from_3(samples.stage, r"\b(late|advanced) stage") & from_3(samples.grade, r"high grade|\bhgs") & is_serous


def without_repeats_of_training(tumours: pd.DataFrame, train: Sequence[Cohort]) -> tuple[pd.DataFrame, list[Finding]]:
    """`primary_tumours` of all of a study's cohorts, less those that would validate a training patient."""
    names = [cohort.name for cohort in train]
    others, findings = without_training_patients(tumours, names)
    return pd.concat([tumours[tumours.cohort.isin(names)], others]), findings
