"""The same patient twice, within a cohort or across two."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.profiles import MIN_GENES, same_profiles

_ENOUGH_GENES = 3_000
_PUBLIC_ACCESSION = r"GSM\d+|TCGA-\w\w-\w{4}.*"


def same_patients(first: Cohort, second: Cohort) -> pd.DataFrame:
    """``first_sample``, ``second_sample`` and ``reason`` for each pair of samples from one patient.

    The reason is ``patient_id`` or ``expression profile``. Within one cohort (``first is second``) each pair is given
    once, and samples with different diagnoses are a matched pair, not a repeat. Across cohorts they are one patient.
    """
    within = first is second
    cohorts = [first] if within else [first, second]
    samples = pd.concat([cohort.samples for cohort in cohorts])
    in_second = np.arange(len(samples)) >= len(first.samples)
    patients = pd.factorize(samples["patient_id"].str.casefold())[0]
    # Two labs both have an S1: a patient id that merely repeats the sample id says nothing outside its cohort.
    stated = (samples["patient_id"] != samples.index) | samples["patient_id"].str.fullmatch(_PUBLIC_ACCESSION)
    telling = stated.to_numpy(dtype=bool, na_value=False)
    by_id = (patients[:, None] == patients) & (patients >= 0) & (telling[:, None] | telling)
    diagnoses = pd.factorize(samples["diagnosis"].astype("string").str.casefold())[0]
    by_profile = _by_profile(cohorts, diagnoses, by_id)

    if within:
        differ = (diagnoses[:, None] != diagnoses) & (diagnoses[:, None] >= 0) & (diagnoses >= 0)
        rows, columns = np.nonzero(np.triu((by_id | by_profile) & ~differ, k=1))
    else:
        rows, columns = np.nonzero((by_id | by_profile) & ~in_second[:, None] & in_second)
    pairs = {
        "first_sample": samples.index[rows],
        "second_sample": samples.index[columns],
        "reason": np.where(by_id[rows, columns], "patient_id", "expression profile"),
    }
    return pd.DataFrame(pairs, dtype="str")


def _by_profile(cohorts: list[Cohort], diagnoses: np.ndarray, by_id: np.ndarray) -> np.ndarray:
    same = np.zeros_like(by_id)
    # Sorted, so that the choice of genes does not depend on the files' order of rows.
    genes = cohorts[0].expression.columns.intersection(cohorts[-1].expression.columns).sort_values()
    genes = genes[:: 1 + len(genes) // _ENOUGH_GENES]
    matrices = [cohort.expression[genes].to_numpy(dtype=np.float32) for cohort in cohorts]
    if len(genes) < MIN_GENES or not all(map(len, matrices)):
        return same
    measured = np.all([np.isnan(matrix).mean(axis=0) <= 0.25 for matrix in matrices], axis=0)
    if measured.sum() < MIN_GENES:
        return same
    # Filled-in values would make two half-empty samples alike.
    usable = [np.isnan(matrix[:, measured]).mean(axis=1) <= 0.3 for matrix in matrices]
    kept = np.flatnonzero(np.concatenate(usable))
    if all(map(np.any, usable)):
        filled = [_filled(matrix[:, measured])[rows] for matrix, rows in zip(matrices, usable, strict=True)]
        same[np.ix_(kept, kept)] = same_profiles(filled, diagnoses[kept], by_id[np.ix_(kept, kept)])
    return same


def _filled(matrix: np.ndarray) -> np.ndarray:
    missing = np.isnan(matrix)
    return np.where(missing, np.nanmean(matrix, axis=0), matrix) if missing.any() else matrix
