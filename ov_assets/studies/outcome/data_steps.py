"""The samples of an outcome study, and their predictors on one scale for all cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ov_assets.advice import line
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed, number_of
from ov_assets.findings import Finding
from ov_assets.studies.core import Continuous, Dataset, Multiclass
from ov_assets.studies.core.assays import ASSAY_CHECKS, ASSAY_LEFT_OUT, TrainingAssay, of_assay
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.core.outcomes.base import MIN_PATIENTS
from ov_assets.studies.core.outcomes.binary import Cut
from ov_assets.studies.core.samples import TRAINING_CHECKS, labelled_samples, training_samples
from ov_assets.studies.core.samples import validation_samples as new_patients
from ov_assets.studies.outcome import leaks
from ov_assets.studies.outcome.covariates import Coding, are_numbers, subgroups, values_of
from ov_assets.studies.outcome.settings import PredictionSettings
from ov_assets.studies.shared.patients import left_out
from ov_assets.studies.shared.scoring.assays import scaling_ids

COUNTED, FEW_FEATURES, SUBGROUP = "outside_classes", "few_features", "subgroup of "
CHECKS = (
    TRAINING_CHECKS
    | ASSAY_CHECKS
    | {
        FEW_FEATURES: "Every training cohort has some of the predictors.",
        leaks.ALLOWED: "No predictor seems to give the outcome away.",
    }
)


@dataclass(frozen=True, kw_only=True)
class Predictors(Dataset):
    """Its assays have a row of NaN for a sample that lacks them. The covariates' terms are the assay ``clinical``.

    Attributes:
        covariates: As they were read. Their terms among the assays are coded by all samples, which no fold may use.
        sources: By assay, the training cohorts that give it.
    """

    covariates: pd.DataFrame
    sources: dict[str, list[str]]

    @property
    def coding(self) -> Coding:
        return Coding.of(self.covariates)

    def values(self, rows: pd.Index, training: pd.Index) -> dict[str, pd.DataFrame]:
        """The assays of some rows, with the covariates as the ``training`` rows code them."""
        values = {name: it.loc[rows] for name, it in self.assays.items()}
        if CLINICAL in values:
            values[CLINICAL] = Coding.of(self.covariates.loc[training]).terms(self.covariates.loc[rows])
        return values


@dataclass(frozen=True, kw_only=True)
class Validation(Dataset):
    """``covariates`` are as they were read, and ``scaling`` has the samples that give each assay's statistics."""

    covariates: pd.DataFrame
    scaling: pd.DataFrame

    def scaled_by(self, assay: Cohort) -> pd.Index:
        return pd.Index(
            self.scaling.sample_id[(self.scaling.cohort == assay.name) & (self.scaling.assay == assay.assay)]
        )


def training_set(
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_assays: list[Cohort],
    settings: PredictionSettings,
    sheet_columns: SheetColumns | None = None,
) -> Predictors:
    """The training samples that have the outcome and any predictor. One that gives the outcome away stops the study."""
    _require_classes(train_samples, settings, sheet_columns)
    chosen, findings = {}, list[Finding]()
    for name in settings.assay_names:
        if own := of_assay(name, train_assays):
            is_excluded = partial(_is_excluded, settings, name) if settings.exclude_predictors else None
            chosen[name] = TrainingAssay.of(own, of_assay(name, validation_assays), is_excluded)
            findings += chosen[name].findings
    assays = [cohort for it in chosen.values() for cohort in it.cohorts]
    data = training_samples(
        _with_predictors(train_samples, assays, settings, sheet_columns, findings), settings, sheet_columns, assays
    )
    samples, named = (
        data.samples,
        [it for it in settings.covariates if not _is_excluded(settings, CLINICAL, it)],
    )

    covariates = values_of(samples, train_samples, sheet_columns, named)
    coding, targets = Coding.of(covariates), _targets(samples, train_samples, settings, sheet_columns)
    values = {CLINICAL: coding.terms(covariates)} if named else {}
    found = [*leaks.by_name(CLINICAL, covariates, settings.outcome)]
    for leak in leaks.by_value(CLINICAL, values[CLINICAL], targets, False) if named else ():
        found.append(leak._replace(name=coding.sources[leak.name]))
    found += leaks.by_levels(values[CLINICAL], coding.sources, targets) if named else ()
    population = population_of(train_samples, settings)
    for name, assay in chosen.items():
        values[name] = assay.values(samples, partial(scaled_by, samples=samples, where=population))
        are_ready = assay.cohorts[0].type == "features"
        found += leaks.by_name(name, values[name], settings.outcome) if are_ready else ()
        found += leaks.by_value(name, values[name], targets, not are_ready)
    findings += leaks.checked(found, settings) + _without_values(covariates, coding)
    if not values:
        raise InputError("`exclude_predictors` leaves nothing to predict from.")
    for name, each in values.items():
        _require_patients(name, samples[each.notna().any(axis=1)], settings)
    return Predictors(
        samples=samples.join(_subgroups(samples, samples, train_samples, settings, sheet_columns)),
        assays=values,
        y_columns=data.y_columns,
        covariates=covariates,
        sources={name: [it.name for it in assay.cohorts] for name, assay in chosen.items()},
        findings=[*_counted(train_samples, settings, sheet_columns), *findings, *data.findings],
    )


def validation_set(
    train_samples: list[Cohort],
    train_assays: list[Cohort],
    validation_samples: list[Cohort],
    validation_assays: list[Cohort],
    settings: PredictionSettings,
    sheet_columns: SheetColumns | None = None,
) -> Validation:
    """The validation cohorts' samples that have the outcome, less the patients that are in training too."""
    cohorts = [*train_samples, *validation_samples]
    everyone = labelled_samples(cohorts, settings, sheet_columns, [*train_assays, *validation_assays])
    data, population = new_patients(everyone, train_samples), population_of(train_samples, settings)
    training = everyone.samples[everyone.samples.cohort.isin(settings.train)]
    scaling = [
        (it.name, it.assay, sample)
        for it in validation_assays
        for sample in scaled_by(it, everyone.samples, population)
    ]
    if data.samples.empty:
        covariates, groups = pd.DataFrame(columns=list(settings.covariates)), pd.DataFrame()
    else:
        covariates = values_of(data.samples, cohorts, sheet_columns, settings.covariates)
        groups = _subgroups(data.samples, training, cohorts, settings, sheet_columns)
    return Validation(
        samples=data.samples.join(groups),
        y_columns=data.y_columns,
        covariates=covariates,
        scaling=pd.DataFrame(scaling, columns=["cohort", "assay", "sample_id"], dtype="str"),
        findings=[*_counted(validation_samples, settings, sheet_columns), *data.findings],
    )


def scaled_by(cohort: Cohort, samples: pd.DataFrame, where: str | None) -> pd.Index:
    """The samples whose statistics scale an assay, whether or not their outcome is known.

    Args:
        samples: The study's, whose diagnoses say which are of its kind.
        where: The study's, if it defines the population.
    """
    studied = cohort.samples.index.isin(samples.sample_id[samples.cohort == cohort.name])
    ids = scaling_ids(cohort, cohort.samples.diagnosis[studied].unique())
    return ids[matching(cohort.samples.loc[ids], where, "ov.toml, the study's where")] if where else ids


def population_of(train: Sequence[Cohort], settings: PredictionSettings) -> str | None:
    """The study's `where`, if it narrows training. Otherwise it selects, and a selection must not scale itself."""
    where = settings.where
    return (
        where
        if where and not all(matching(it.samples, where, "ov.toml, the study's where").all() for it in train)
        else None
    )


def _is_excluded(settings: PredictionSettings, model: str, predictor: str) -> bool:
    return leaks.is_listed(model, predictor, settings.exclude_predictors)


def _rows(cohort: Cohort) -> pd.DataFrame:
    return pd.DataFrame({"cohort": cohort.name, "sample_id": cohort.samples.index}, cohort.samples.index)


def _with_predictors(
    cohorts: list[Cohort],
    assays: list[Cohort],
    settings: PredictionSettings,
    columns: SheetColumns | None,
    findings: list[Finding],
) -> list[Cohort]:
    """The cohorts without the samples that have none, and so perhaps fewer cohorts."""
    usable = []
    for cohort in cohorts:
        has_any = values_of(_rows(cohort), [cohort], columns, settings.covariates).notna().any(axis=1)
        for assay in (it for it in assays if it.name == cohort.name):
            has_any |= cohort.samples.index.isin(assay.samples.index)
        findings += [left_out(cohort.name, it, "it has none of the predictors") for it in has_any.index[~has_any]]
        if has_any.any():
            usable.append(Cohort.of_samples(cohort.name, cohort.samples[has_any]))
        elif not any(it.kind == ASSAY_LEFT_OUT and it.cohort == cohort.name for it in findings):
            message = f"{cohort.name} was left out of training: it has none of the predictors."
            findings.append(Finding(FEW_FEATURES, "warning", message, cohort.name))
    if not usable:
        raise InputError(f"No training sample has a value of {listed(settings.covariates, 20)}.")
    return usable


def _written(cohort: Cohort, settings: PredictionSettings, columns: SheetColumns | None) -> pd.Series:
    """The outcome of the samples that meet `where`."""
    values = values_of(_rows(cohort), [cohort], columns, [settings.outcome])[settings.outcome]
    return values[matching(cohort.samples, settings.where, "ov.toml, the study's where")] if settings.where else values


def _require_classes(train: list[Cohort], settings: PredictionSettings, columns: SheetColumns | None) -> None:
    """Which of two classes is the positive one, and which values are no class at all, is not to be guessed."""
    values = pd.concat(_written(cohort, settings, columns) for cohort in train).dropna()
    if settings.classes or settings.cut is not None or values.empty or (are_numbers(values) and values.nunique() > 2):
        return
    if values.nunique() > 12:
        raise InputError(f'The outcome "{settings.outcome}" must hold numbers, or the study needs its `classes`.')
    names = list(values.convert_dtypes().astype("str").value_counts().sort_index().index)
    raise InputError(
        f'The outcome "{settings.outcome}" has the values {listed(names, 12)}. Name those to tell apart in the '
        f"study's table of ov.toml. Of two, the last is the positive one:\n    {line('classes', names)}"
    )


def _counted(cohorts: list[Cohort], settings: PredictionSettings, columns: SheetColumns | None) -> list[Finding]:
    """For each cohort, how many samples are outside the classes, and with which values."""
    findings, outcome = [], settings.target
    for cohort in cohorts:
        values = _written(cohort, settings, columns)
        if len(rest := values.drop(outcome.read(values.to_frame()).index)):
            counts = rest.dropna().convert_dtypes().astype("str").value_counts()
            parts = [f'{count:,} "{name[:30]}"' for name, count in counts.items()]
            parts = [f"{rest.isna().sum():,} without a value"] * bool(rest.isna().any()) + parts
            what = f"outside the classes of {settings.outcome}" if settings.classes else f"without {settings.outcome}"
            message = f"{cohort.name} has {number_of(len(rest), 'sample')} {what}, which took no part"
            findings.append(
                Finding(COUNTED, "info", f"{message}{f': {listed(parts, 6)}' * bool(len(counts))}.", cohort.name)
            )
    return findings


def _targets(
    samples: pd.DataFrame, cohorts: list[Cohort], settings: PredictionSettings, columns: SheetColumns | None
) -> pd.DataFrame:
    """What `leaks.by_value` takes."""
    outcome = settings.target
    targets = pd.DataFrame(index=samples.index)
    if isinstance(outcome, Multiclass):
        targets = pd.DataFrame(np.eye(len(outcome.classes))[samples.group], samples.index).add_prefix("class ")
    if isinstance(outcome, Continuous | Cut):
        targets["number"] = values_of(samples, cohorts, columns, [settings.outcome])[settings.outcome].astype(float)
    return targets


def _without_values(covariates: pd.DataFrame, coding: Coding) -> list[Finding]:
    """An error for a covariate that says nothing, and a finding for each that some samples lack."""
    findings, is_known = [], coding.terms(covariates).notna().T.groupby(coding.sources).any().T
    for name, column in covariates.items():
        if column.isna().all():
            raise InputError(
                f'No training sample with the outcome has the covariate "{name}". Take it out of `covariates`.'
            )
        if lacking := int((~is_known[name]).sum() if name in is_known else len(column)):
            message = (
                f"{name} is missing or has a rare value in {lacking:,} of {len(column):,} training samples, where it "
                "counts as average."
            )
            findings.append(Finding("missing_covariate", "info", message))
    return findings


def _require_patients(model: str, samples: pd.DataFrame, settings: PredictionSettings) -> None:
    outcome = settings.target
    if isinstance(outcome, Continuous) and samples.value.nunique() == 1:
        raise InputError(f"All samples with {model} have the same {settings.outcome}, so there is nothing to predict.")
    if samples.patient.nunique() < MIN_PATIENTS or not outcome.can_train(samples):
        classes = listed(f"{count} {name}" for name, count in samples.truth.value_counts().items())
        what = "the covariates" if model == CLINICAL else f"the assay {model}"
        raise InputError(
            f"Only {number_of(samples.patient.nunique(), 'training patient')} have both {settings.outcome} and {what}"
            f"{f' ({classes})' * bool(classes)}. A model needs {MIN_PATIENTS}, and 3 of each class. Check that the "
            "sample ids agree, or leave it out of the study."
        )


def _subgroups(
    samples: pd.DataFrame,
    training: pd.DataFrame,
    cohorts: list[Cohort],
    settings: PredictionSettings,
    columns: SheetColumns | None,
) -> pd.DataFrame:
    names = list(dict.fromkeys([*settings.subgroups, *settings.covariates]))
    own, known = (values_of(rows, cohorts, columns, names) for rows in (samples, training))
    return pd.DataFrame({SUBGROUP + name: subgroups(own[name], known[name]) for name in names}, samples.index)
