"""The published samples: which are primary tumours or normal tissue, and which are of one patient."""

from dataclasses import dataclass
from math import comb

import duckdb
import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical import specimens
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.orchestration.node import WAREHOUSE, Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.studies.core import Survival
from ov_assets.studies.shared.patients import linked_codes
from ov_assets.studies.shared.survival.patients import each_record
from ov_assets.studies.shared.time_points import untreated_first
from ov_assets.warehouse.manifests import published

TUMOUR, NORMAL = "tumour", "normal"
_COHORTS_OF_LINES = """
    SELECT cohort FROM drug_response UNION SELECT cohort FROM response_groups UNION SELECT cohort FROM cell_lines
    UNION SELECT name FROM provenance WHERE kind = 'cohort'
        AND study IN (SELECT study FROM provenance WHERE (kind, name, value) = ('setting', 'kind', '"cell_lines"'))
"""
_SAMPLES = """
    SELECT *, (cohort, sample_id) IN (
        SELECT (cohort, sample_id) FROM findings
        WHERE kind = 'repeated_patient' AND study IS NULL AND sample_id IS NOT NULL
    ) AS is_repeat
    FROM samples ORDER BY count(*) OVER (PARTITION BY cohort) DESC, cohort, sample_id
"""
_NOT_COMPARED = (
    "Some cohorts are not yet searched for shared patients, who would count twice in pooled figures. Finish `ov run`."
)


@dataclass(frozen=True)
class Choice:
    """``tumour`` and ``normal`` are values of ``diagnosis``, in place of the usual words. ``where`` narrows tumours."""

    tumour: tuple[str, ...] = ()
    normal: tuple[str, ...] = ()
    where: str | None = None


@dataclass(frozen=True)
class _Overlap:
    """The part of the asset ``cohort_overlap`` that has a row for each pair of cohorts."""

    compared: pd.DataFrame


def classified(warehouse: duckdb.DuckDBPyConnection, choice: Choice) -> pd.DataFrame:
    """All samples, the largest cohort first, with their ``tissue`` and a ``patient`` code. `where` is not applied.

    ``is_repeat`` marks one with the profile of another patient id. ``is_line`` and ``is_unclear`` are for `notes_on`.
    """
    samples = warehouse.execute(_SAMPLES).df()
    if samples.empty:
        raise InputError("No cohort is published yet. `ov run` reads those of ov.toml.")
    diagnosis = samples.diagnosis.astype("str").fillna("")
    _check(choice, set(diagnosis) - {""})
    named_normal, named_tumour = (
        diagnosis.str.casefold().isin(map(str.casefold, it)) for it in (choice.normal, choice.tumour)
    )
    is_normal = named_normal if choice.normal else _say(diagnosis, specimens.NORMAL) & ~named_tumour
    words = samples.assign(diagnosis=diagnosis.mask(is_normal, NORMAL))
    # The rule reads each sample by itself, so cohorts with the same diagnoses are decided at once.
    vocabulary = words.groupby("cohort").diagnosis.transform(lambda own: repr(sorted(own.unique())))
    is_primary, is_unclear = pd.Series(False, samples.index), pd.Series(False, samples.index)
    for _, sheet in words.groupby(vocabulary):
        try:
            is_primary[sheet.index] = specimens.why_not_primary(sheet, "", choice.tumour or None).isna()
        except InputError:
            is_unclear[sheet.index] = True
    tissue = pd.Series(TUMOUR, samples.index).where(is_primary).mask(is_normal, NORMAL)
    is_line = _are_lines(warehouse, samples) & ~samples.cohort.isin(samples.cohort[named_tumour])
    samples = samples.assign(
        tissue=tissue.mask(is_line),
        patient=_patients(warehouse, samples),
        is_line=is_line & tissue.notna(),
        is_unclear=is_unclear,
    )
    return untreated_first(samples, _text_columns(warehouse, samples))


def notes_on(folder: Folder, samples: pd.DataFrame) -> list[str]:
    """Why whole cohorts among these samples give no tumour, and whether patients could count twice."""
    sentences = {
        "is_unclear": "In {} no sample is clearly a primary tumour. `--tumour` names the diagnoses that are.",
        "is_line": "The cell lines of {} are no tissue. `--tumour` with their diagnosis counts them.",
    }
    cohorts = {text: samples.cohort[samples[column]].unique() for column, text in sentences.items()}
    notes = [text.format(listed(names, 12)) for text, names in cohorts.items() if len(names)]
    return notes + [_NOT_COMPARED] * (samples.cohort.nunique() > 1 and not _are_compared(folder))


def with_outcome(samples: pd.DataFrame, endpoint: str) -> pd.DataFrame:
    """The primary tumours with this outcome, which is in ``days`` and ``event``."""
    tumours = samples[samples.tissue == TUMOUR]
    return tumours.join(Survival.of(endpoint).read(tumours)[["days", "event"]], how="inner")


def followed(samples: pd.DataFrame, endpoint: str) -> pd.DataFrame:
    """`with_outcome`, but each patient once. As in studies, one profile with two ids and two outcomes is two."""
    rows = with_outcome(samples, endpoint)
    is_twin = rows.is_repeat & rows.sort_values("is_repeat", kind="stable").duplicated(["cohort", "days", "event"])
    return each_record(rows[~is_twin.loc[rows.index]], ["days", "event"])


def in_first_cohort(samples: pd.DataFrame) -> pd.DataFrame:
    """Each patient's samples of each tissue from one cohort only."""
    return samples[samples.cohort == samples.groupby(["patient", "tissue"]).cohort.transform("first")]


def _are_compared(folder: Folder) -> bool:
    """A run publishes its cohorts first, and compares them last."""
    records, key = Records(folder), Key(WAREHOUSE, "cohort_overlap")
    compared = len(records.load(key, _Overlap).compared) if records.success(key) else 0
    return compared >= comb(len(published(folder, "cohorts")), 2)


def _check(choice: Choice, known: set[str]) -> None:
    for given in (*choice.tumour, *choice.normal):
        if given.casefold() not in map(str.casefold, known):
            raise InputError(f'No sample has the diagnosis "{given}". {suggestion(given, sorted(known))}')
    if both := set(map(str.casefold, choice.tumour)) & set(map(str.casefold, choice.normal)):
        raise InputError(f'"{min(both)}" cannot be both tumour and normal.')


def _text_columns(warehouse: duckdb.DuckDBPyConnection, samples: pd.DataFrame) -> list[pd.Series]:
    """The sheets' columns that ov.toml names."""
    cells = warehouse.execute("SELECT cohort, sample_id, name, value FROM sample_columns WHERE number IS NULL").df()
    keys = samples[["cohort", "sample_id"]]
    return [keys.merge(own, how="left").value.set_axis(samples.index) for _, own in cells.groupby("name")]


def _are_lines(warehouse: duckdb.DuckDBPyConnection, samples: pd.DataFrame) -> pd.Series:
    """Those whose sheet says so, and the cohorts that a drug screen or a study takes for cell lines."""
    cohorts = [name for (name,) in warehouse.execute(_COHORTS_OF_LINES).fetchall()]
    is_line = _say(samples.diagnosis, specimens.CELL_LINE) | _say(samples.histology, specimens.CELL_LINE)
    return samples.cohort.isin(cohorts) | is_line


def _say(texts: pd.Series, kind: str) -> pd.Series:
    return texts.isin([text for text in texts.dropna().unique() if specimens.type_of_diagnosis(text) == kind])


def _patients(warehouse: duckdb.DuckDBPyConnection, samples: pd.DataFrame) -> np.ndarray:
    """One code for the samples of a patient, within a cohort and across any chain of ``shared_patients``."""
    declared = samples.groupby(["cohort", samples.patient_id.str.casefold()]).ngroup().to_numpy()
    pairs = warehouse.execute(
        "SELECT (first_cohort, first_sample), (second_cohort, second_sample) FROM shared_patients"
    )
    return linked_codes(samples, declared, pairs.fetchall())
