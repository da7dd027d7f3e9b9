"""The patients who have any of the study's assays, and those assays on one scale for all cohorts."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.studies.core.assays import ASSAY_CHECKS, TrainingAssay, of_assay
from ov_assets.studies.core.samples import compared_profiles
from ov_assets.studies.prognostic.data_steps import CHECKS as PATIENT_CHECKS
from ov_assets.studies.prognostic.data_steps import MIN_EVENTS, Patients, with_outcomes
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.shared.scoring.cohort_model import scaling_patients
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES
from ov_assets.studies.shared.survival.patients import primary_tumours, without_repeats_of_training

CHECKS = PATIENT_CHECKS | ASSAY_CHECKS


def training_set(
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_assays: list[Cohort],
    settings: PrognosticSettings,
    sheet_columns: SheetColumns | None = None,
) -> Patients:
    """Each training patient's primary tumour, outcome, covariates and assays. She may lack some of those."""
    data = _patients(train_samples, train_assays, [], [], settings, sheet_columns)
    samples, values = data.samples, {}
    scaled_by = scaling_patients(train_samples, samples, train_samples, settings)
    for name in settings.assay_names:
        assay = TrainingAssay.of(of_assay(name, train_assays), of_assay(name, validation_assays), None, MIN_SAMPLES)
        values[name] = assay.values(samples, partial(scaling_ids, scaled_by=scaled_by))
        data.findings.extend(assay.findings)
        has_it = values[name].notna().any(axis=1)
        if has_it.sum() < MIN_SAMPLES or samples.event[has_it].sum() < MIN_EVENTS:
            raise InputError(
                f"The assay {name} can be used in {has_it.sum()} training patients with an outcome, who have "
                f"{samples.event[has_it].sum()} events. It needs {MIN_SAMPLES} and {MIN_EVENTS}. Check that the sample "
                "ids agree, or take it out of `assays`."
            )
    return replace(data, assays=data.assays | values)


def assay_patients(
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PrognosticSettings,
    sheet_columns: SheetColumns | None = None,
) -> Patients:
    """The outcome and covariates of all cohorts' patients. A training patient is left out of validation."""
    found = _patients(train_samples, train_assays, validation_samples, validation_assays, settings, sheet_columns)
    # The training set has reported on its own cohorts.
    return replace(found, findings=[it for it in found.findings if it.cohort not in settings.train])


def _patients(
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PrognosticSettings,
    sheet_columns: SheetColumns | None,
) -> Patients:
    cohorts, assays = [*train_samples, *validation_samples], [*train_assays, *validation_assays]
    tumours, findings = primary_tumours(cohorts, settings, compared_profiles(cohorts, assays))
    distinct, overlaps = without_repeats_of_training(tumours, train_samples)
    counts = sum(((distinct.cohort == it.name) & distinct.sample_id.isin(it.samples.index) for it in assays), 0)
    # Of a patient's samples, the one with the most assays comes first, and so counts.
    ordered = distinct.assign(position=pd.factorize(distinct.cohort)[0], lacking=-counts).query("lacking < 0")
    measured = ordered.sort_values(["position", "lacking"], kind="stable")
    return with_outcomes(distinct, measured, tumours, cohorts, findings + overlaps, settings, sheet_columns)


def scaling_ids(assay: Cohort, scaled_by: pd.DataFrame) -> pd.Index:
    return assay.samples.index.intersection(scaled_by.sample_id[scaled_by.cohort == assay.name])
