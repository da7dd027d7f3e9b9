"""Who is compared: each sample's group, patient and covariates, and why any other is left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.filters import matching
from ov_assets.cohorts.clinical.other_columns import SheetColumns
from ov_assets.cohorts.clinical.specimens import type_of_diagnosis
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed, number_of
from ov_assets.findings import Finding
from ov_assets.project.matrix_settings import ABUNDANCES
from ov_assets.studies.compare.design import BY, MODIFIER, SUBJECT, Question, covariate, designs
from ov_assets.studies.compare.settings import CompareSettings
from ov_assets.studies.compare.variables import as_text, is_number, keys_of, read_variable
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import each_left_out, joined, left_out, patient_codes

_PAIR = "pair"


@dataclass(frozen=True, kw_only=True)
class Compared(Results):
    """The samples that are tested.

    Attributes:
        samples: A row for each sample and ``assay``, with ``cohort``, ``sample_id``, ``patient``, the standard fields
            and the columns that `designs` takes.
        lost: ``cohort`` and ``assay`` of each further sample that only lacks a covariate, or the like.
    """

    samples: pd.DataFrame
    lost: pd.DataFrame
    question: Question

    def of(self, cohort: Cohort) -> pd.DataFrame:
        """The rows of one cohort and assay."""
        return self.samples[(self.samples.cohort == cohort.name) & (self.samples.assay == cohort.assay)]


def compared_samples(
    train_assays: list[Cohort], settings: CompareSettings, sheet_columns: SheetColumns | None = None
) -> Compared:
    """Each sample's group, patient and covariates. A design that cannot be estimated is refused."""
    if bare := [name for name in settings.train if name not in {cohort.name for cohort in train_assays}]:
        raise InputError(f"{listed(bare)} has no assay {listed(settings.assays)}. Check the study's `assays`.")
    rows, findings = _measured(train_assays, settings)

    def column(name: str) -> pd.Series:
        values = rows[name] if name in SAMPLE_DTYPES or not sheet_columns else sheet_columns.of(rows, name)
        if empty := [cohort for cohort, count in values.groupby(rows.cohort).count().items() if not count]:
            raise InputError(f'No sample of {listed(empty)} has a value of "{name}". Add it, or leave one of them out.')
        return values

    written = column(settings.by)
    by, rows[BY] = read_variable(settings.by, written, settings.groups, "groups")
    reasons = (f'its {settings.by} is "' + as_text(written) + '"').fillna(f"its {settings.by} is not given")
    findings += [left_out(it.cohort, it.sample_id, reasons[it.Index]) for it in rows[rows[BY].isna()].itertuples()]
    question, needed = Question(by, None, settings.paired_by, []), {}
    if name := settings.interaction:
        modifier, rows[MODIFIER] = read_variable(name, column(name), settings.interaction_groups, "interaction_groups")
        question, needed[MODIFIER] = replace(question, modifier=modifier), name
    if name := settings.paired_by:
        rows[_PAIR], needed[_PAIR] = keys_of(column(name)), name
    if "batch" not in settings.columns:
        rows[covariate("batch")] = keys_of(rows.batch).fillna("not given")
        question.covariates.append("batch")
    for name in settings.covariates:
        rows[covariate(name)] = values.astype(float) if is_number(values := column(name)) else keys_of(values)
        needed[covariate(name)] = name
        question.covariates.append(name)

    rows = rows.dropna(subset=BY)
    gaps = rows[list(needed)].isna().rename(columns=needed)
    lost, rows = rows[gaps.any(axis=1)], rows[~gaps.any(axis=1)]
    findings += _losses(lost, gaps)
    parts: list[pd.DataFrame] = []
    for cohort in train_assays:
        earlier = [part for part in parts if part.assay.iloc[0] == cohort.assay]
        own = rows[(rows.cohort == cohort.name) & (rows.assay == cohort.assay)]
        place = f'Cohort "{cohort.name}"' + f", assay {cohort.assay}" * (len(settings.assays) > 1)
        own = _in_large_groups(_with_subjects(_first_seen(own, earlier, place, findings)), question, place, findings)
        findings += _mixed_specimens(own, settings)
        for design in designs(own, question, place):
            findings += [replace(finding, cohort=cohort.name) for finding in design.findings]
        parts.append(own)
    samples = pd.concat(parts, ignore_index=True).drop(columns=_PAIR, errors="ignore")
    lost = lost[["cohort", "assay"]].reset_index(drop=True)
    return Compared(samples=samples, lost=lost, question=question, findings=list(dict.fromkeys(findings)))


def _measured(cohorts: list[Cohort], settings: CompareSettings) -> tuple[pd.DataFrame, list[Finding]]:
    """The samples that have values and meet `where`, with their patients."""
    parts, findings, profiles = [], [], dict[str, Cohort]()
    for cohort in cohorts:
        rows = cohort.samples[list(SAMPLE_DTYPES)].rename_axis("sample_id").reset_index()
        rows = rows.assign(cohort=cohort.name, assay=cohort.assay)
        meets = np.full(len(rows), True)
        if settings.where and not (meets := matching(cohort.samples, settings.where, "ov.toml, `where`")).any():
            raise InputError(f'No sample of cohort "{cohort.name}" meets the study\'s where = "{settings.where}".')
        has_values = cohort.expression.notna().any(axis=1).to_numpy()
        findings += each_left_out(rows[~meets], "it does not meet the study's `where`")
        findings += each_left_out(rows[meets & ~has_values], f"it has no value in {cohort.assay}")
        parts.append(rows[meets & has_values])
        # Only abundances tell by their profile that two samples are of one patient.
        if cohort.type in ABUNDANCES:
            profiles.setdefault(cohort.name, cohort)
    for cohort in cohorts:
        profiles.setdefault(cohort.name, Cohort.of_samples(cohort.name, cohort.samples))
    rows = pd.concat(parts, ignore_index=True)
    patients = patient_codes(rows.assign(patient=rows.patient_id.str.casefold()), list(profiles.values()))
    return rows.assign(patient=patients), findings


def _losses(lost: pd.DataFrame, gaps: pd.DataFrame) -> Iterator[Finding]:
    for cohort, rows in lost.drop_duplicates(["cohort", "sample_id"]).groupby("cohort", sort=False):
        counts = gaps.loc[rows.index].sum()
        causes = listed((f"{name} ({count:,})" for name, count in counts[counts > 0].items()), 10)
        message = f"{cohort} lost {number_of(len(rows), 'sample')} to a missing value of {causes}."
        yield Finding("missing_covariate", "warning", message, str(cohort))
        for at, sample in rows.sample_id.items():
            yield left_out(str(cohort), sample, f"it lacks {listed(gaps.columns[gaps.loc[at]])}")


def _first_seen(rows: pd.DataFrame, earlier: list[pd.DataFrame], place: str, findings: list[Finding]) -> pd.DataFrame:
    """A meta-analysis takes its cohorts to be independent, so a patient counts in the first that has her."""
    for other in earlier:
        is_repeat, first = rows.patient.isin(other.patient), other.cohort.iloc[0]
        if len(rows) and is_repeat.all():
            raise InputError(f"{place}: its patients are all in {first} too. Compare it in a study of its own.")
        if is_repeat.any():
            cohort = rows.cohort.iloc[0]
            message = (
                f"{cohort} goes without {number_of(is_repeat.sum(), 'sample')} of patients who are in {first} too."
            )
            findings += [Finding("repeated_patient", "warning", message, cohort)]
            findings += each_left_out(rows[is_repeat], f"its patient is in {first} too")
        rows = rows[~is_repeat]
    return rows


def _with_subjects(rows: pd.DataFrame) -> pd.DataFrame:
    """A subject is a patient, together with any others who share her value of `paired_by`."""
    pairs = rows.groupby(_PAIR).groups.values() if _PAIR in rows else ()
    return rows.assign(**{SUBJECT: joined(rows.patient, pairs)})


def _in_large_groups(rows: pd.DataFrame, question: Question, place: str, findings: list[Finding]) -> pd.DataFrame:
    """One patient says nothing of how her group varies."""
    for column, variable in question.variables.items():
        if not variable.levels:
            continue
        sizes = rows.groupby(column)[SUBJECT].nunique().reindex(variable.levels, fill_value=0)
        if (sizes > 1).sum() < 2:
            raise InputError(
                f'{place}: two groups of "{variable.name}" need two patients each, and they have '
                f"{listed((f'{count} ({level})' for level, count in sizes.items()), 12)}. Samples of one patient count "
                "once, and those with a missing covariate not at all."
            )
        if len(small := sizes.index[sizes < 2]):
            message = f"{place} has fewer than two patients whose {variable.name} is {listed(small)}: not compared."
            findings += [Finding("small_group", "warning", message, rows.cohort.iloc[0])]
            findings += each_left_out(rows[rows[column].isin(small)], f"its group of {variable.name} is too small")
        rows = rows[~rows[column].isin(small)]
    return rows


def _mixed_specimens(rows: pd.DataFrame, settings: CompareSettings) -> Iterator[Finding]:
    types = rows.diagnosis.dropna().map(type_of_diagnosis).dropna()
    if "diagnosis" not in settings.columns and (types.groupby(rows[BY]).nunique() > 1).any():
        cohort, counts = rows.cohort.iloc[0], rows.diagnosis.value_counts()
        message = (
            f"In {cohort}, a group holds several types of specimen: "
            f"{listed(f'{name} ({count})' for name, count in counts.items())}. The study's `where` can keep one type."
        )
        yield Finding("mixed_specimens", "warning", message, cohort)
