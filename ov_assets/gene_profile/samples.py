"""Which samples speak for a gene: primary tumours and normal tissue, with a code for each patient."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical import specimens
from ov_assets.cohorts.clinical.filters import OF_SHEET, matching, other_names
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.studies.shared.patients import linked_codes

TUMOUR, NORMAL = "tumour", "normal"
_COHORTS_OF_LINES = """
    SELECT cohort FROM drug_response UNION SELECT cohort FROM response_groups UNION SELECT cohort FROM cell_lines
    UNION SELECT name FROM provenance WHERE kind = 'cohort'
        AND study IN (SELECT study FROM provenance WHERE (kind, name, value) = ('setting', 'kind', '"cell_lines"'))
"""


@dataclass(frozen=True)
class Choice:
    """``tumour`` and ``normal`` are values of ``diagnosis``, in place of the usual words. ``where`` narrows tumours."""

    tumour: tuple[str, ...] = ()
    normal: tuple[str, ...] = ()
    where: str | None = None


def classified(
    warehouse: duckdb.DuckDBPyConnection, values: pd.DataFrame, choice: Choice
) -> tuple[pd.DataFrame, list[str]]:
    """The samples with a value, the largest cohort first, with ``tissue`` and ``patient``; and notes on cohorts."""
    samples = warehouse.execute(
        "FROM samples ORDER BY count(*) OVER (PARTITION BY cohort) DESC, cohort, sample_id"
    ).df()
    diagnosis = samples.diagnosis.astype("str").fillna("")
    _check(choice, set(diagnosis) - {""})
    named_normal, named_tumour = (
        diagnosis.str.casefold().isin(map(str.casefold, it)) for it in (choice.normal, choice.tumour)
    )
    is_normal = named_normal if choice.normal else _say(diagnosis, specimens.NORMAL) & ~named_tumour
    samples["tissue"] = pd.Series(NORMAL, samples.index).where(is_normal)
    samples["patient"] = _patients(warehouse, samples)
    is_wanted = (
        matching(_with_columns(warehouse, samples, choice.where), choice.where, "where") if choice.where else True
    )

    words = samples.assign(diagnosis=diagnosis.mask(is_normal, NORMAL))[samples.cohort.isin(values.cohort.unique())]
    # The rule reads each sample by itself, so cohorts with the same diagnoses are decided at once.
    vocabulary, notes = words.groupby("cohort").diagnosis.transform(lambda own: repr(sorted(own.unique()))), []
    is_primary = pd.Series(False, samples.index)
    for _, sheet in words.groupby(vocabulary):
        try:
            is_primary[sheet.index] = specimens.why_not_primary(sheet, "", choice.tumour or None).isna()
        except InputError:
            cohorts = listed(sheet.cohort.unique())
            notes.append(
                f"In {cohorts} no sample is clearly a primary tumour. `--tumour` names the diagnoses that are."
            )
    samples.loc[is_primary & is_wanted & ~is_normal, "tissue"] = TUMOUR

    is_line = _are_lines(warehouse, samples) & ~samples.cohort.isin(samples.cohort[named_tumour])
    if len(of_lines := samples.cohort[is_line & samples.tissue.notna() & samples.cohort.isin(values.cohort)].unique()):
        notes.append(
            f"The cell lines of {listed(of_lines, 12)} are no tissue. `--tumour` with their diagnosis counts them."
        )
    samples["tissue"] = samples.tissue.mask(is_line)

    repeats = (
        warehouse.execute(
            "SELECT DISTINCT cohort, sample_id, true AS is_repeat FROM findings "
            "WHERE kind = 'repeated_patient' AND study IS NULL AND sample_id IS NOT NULL"
        )
        .df()
        .astype({"cohort": "str", "sample_id": "str"})
    )
    samples = samples.merge(values).merge(repeats, how="left")
    return samples.assign(tissue=samples.tissue.where(samples.is_repeat.isna())).drop(columns="is_repeat"), notes


def in_first_cohort(samples: pd.DataFrame) -> pd.DataFrame:
    """Each patient's samples of each tissue from one cohort only."""
    return samples[samples.cohort == samples.groupby(["patient", "tissue"]).cohort.transform("first")]


def _check(choice: Choice, known: set[str]) -> None:
    for given in (*choice.tumour, *choice.normal):
        if given.casefold() not in map(str.casefold, known):
            raise InputError(f'No sample has the diagnosis "{given}". {suggestion(given, sorted(known))}')
    if both := set(map(str.casefold, choice.tumour)) & set(map(str.casefold, choice.normal)):
        raise InputError(f'"{min(both)}" cannot be both tumour and normal.')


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


def _with_columns(warehouse: duckdb.DuckDBPyConnection, samples: pd.DataFrame, where: str) -> pd.DataFrame:
    """With those of ``sample_columns`` that a condition names."""
    for name in [it for it in other_names(where) if it.casefold() not in samples]:
        cells = warehouse.execute("FROM sample_columns WHERE lower(name) = lower(?)", [name]).df()
        if len(cells):
            values = cells.set_index(["cohort", "sample_id"])["number" if cells.number.notna().all() else "value"]
            samples = samples.join(values.rename(OF_SHEET + name), on=["cohort", "sample_id"])
    return samples
