"""The same patient twice, within a cohort or across two."""

import re

import numpy as np
import pandas as pd

from ov_assets.cohorts.barcodes import barcode
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.profiles import MIN_GENES, same_profiles

BY_ID, BY_PROFILE = "patient_id", "expression profile"

_ENOUGH_GENES = 3_000
_SHORTEST_NAME = 5
_GENERIC = re.compile(r"sample|patient|case|subject|donor|tumou?r|cancer|normal|healthy|control|ctrl")
_SERIAL = re.compile(r"(?:p|pt|pat|patient|case|subject|donor)?[\W_]*(\d{1,3})")


def same_patients(first: Cohort, second: Cohort) -> pd.DataFrame:
    """``first_sample``, ``second_sample`` and ``reason`` for each pair of samples from one patient.

    The reason is ``patient_id`` or ``expression profile``. Within one cohort (``first is second``) each pair is given
    once, and samples with different diagnoses are a matched pair, not a repeat. Across cohorts they are one patient.
    """
    within = first is second
    cohorts = [first] if within else [first, second]
    samples = pd.concat([cohort.samples for cohort in cohorts])
    in_second = np.arange(len(samples)) >= len(first.samples)
    diagnoses = pd.factorize(samples["diagnosis"].astype("string").str.casefold())[0]
    by_id = _by_id(samples)
    inside = in_second[by_id[0]] == in_second[by_id[1]]
    by_profile = _by_profile(cohorts, diagnoses, by_id[:, inside])
    if not within and by_profile is not None:
        by_id = _without_namesakes(samples, in_second, by_id[:, ~inside], by_profile)
    if not within:
        by_id = np.hstack([by_id, _by_sample_name(samples.index, len(first.samples), by_profile)])

    found = [by_id] if by_profile is None else [by_id, by_profile]
    (rows, columns), at = np.unique(np.hstack(found), axis=1, return_index=True)
    if within:
        kept = (diagnoses[rows] == diagnoses[columns]) | (diagnoses[rows] < 0) | (diagnoses[columns] < 0)
    else:
        kept = in_second[rows] != in_second[columns]
    pairs = {
        "first_sample": samples.index[rows[kept]],
        "second_sample": samples.index[columns[kept]],
        "reason": np.where(at[kept] < by_id.shape[1], BY_ID, BY_PROFILE),
    }
    return pd.DataFrame(pairs, dtype="str")


def _by_id(samples: pd.DataFrame) -> np.ndarray:
    """Two rows of positions, the lower first: samples that share a patient id or a public accession."""
    names = []
    for at, (sample, patient) in enumerate(zip(samples.index, samples["patient_id"].fillna(""), strict=True)):
        # Two labs both have an S1: a patient id that merely repeats the sample id says nothing by itself.
        if patient:
            names.append((at, patient.casefold(), patient != sample))
        for text in {sample, patient}:
            names += [(at, accession, True) for accession in re.findall(r"gsm\d+", text.casefold())]
            names += [(at, code.patient.casefold(), True)] if (code := barcode(text)) else []
    named = pd.DataFrame(names, columns=["at", "name", "is_telling"]).astype({"at": int, "is_telling": bool})
    pairs = named.merge(named, on="name")
    pairs = pairs[(pairs["at_x"] < pairs["at_y"]) & (pairs["is_telling_x"] | pairs["is_telling_y"])]
    return pairs[["at_x", "at_y"]].drop_duplicates().to_numpy().T


def _without_namesakes(
    samples: pd.DataFrame, in_second: np.ndarray, by_id: np.ndarray, by_profile: np.ndarray
) -> np.ndarray:
    """Two labs that both number their patients from 1 share most of those ids, and next to no profiles."""
    serials = (_SERIAL.fullmatch(patient.casefold()) for patient in samples["patient_id"].fillna(""))
    numbers = np.array([int(found[1]) if found else -1 for found in serials])
    sides = [set(numbers[side]) - {-1} for side in (~in_second, in_second)]
    is_serial = numbers[by_id[0]] >= 0
    shared = set(numbers[by_id[0, is_serial]])
    alike = {numbers[one] for one, other in by_profile.T if numbers[one] == numbers[other] and in_second[other]}
    both_count = all(side and min(side) <= 3 for side in sides) and len(shared) > min(map(len, sides)) / 2
    return by_id[:, ~is_serial] if both_count and len(shared & alike) <= len(shared) / 4 else by_id


def _by_sample_name(ids: pd.Index, start_of_second: int, by_profile: np.ndarray | None) -> np.ndarray:
    """Pairs as in `_by_id` that have one sample id in both cohorts, if those ids cannot be alike by chance.

    They cannot where many of the pairs have one profile too, or where they are names, as cell lines and biobanks have,
    and not a count such as S1, S2. Names need one pair of profiles in their favour, if those can be compared.
    """
    names = ids.str.casefold().tolist()
    in_first = {name: at for at, name in enumerate(names[:start_of_second])}
    pairs = {(in_first[name], at) for at, name in enumerate(names) if at >= start_of_second and name in in_first}
    confirmed = 0 if by_profile is None else len(pairs & set(map(tuple, by_profile.T.tolist())))
    known = set(names)
    are_names = sum(_is_name(names[at], known) for at, _ in pairs) > len(pairs) / 2
    is_telling = confirmed > max(1, len(pairs) / 4) or (are_names and (by_profile is None or confirmed))
    return np.array(sorted(pairs) if is_telling else [], dtype=int).reshape(-1, 2).T


def _is_name(sample: str, known: set[str]) -> bool:
    """Whether an id is long, no mere class, and has no neighbour whose number is one higher or lower."""
    neighbours = (
        f"{sample[: found.start()]}{number}{sample[found.end() :]}"
        for found in re.finditer(r"\d{1,9}", sample)
        for step in (-1, 1)
        for number in (int(found[0]) + step, f"{int(found[0]) + step:0{len(found[0])}}")
    )
    return len(sample) >= _SHORTEST_NAME and not _GENERIC.match(sample) and known.isdisjoint(neighbours)


def _by_profile(cohorts: list[Cohort], diagnoses: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    """Pairs as in `_by_id`, or None if the cohorts share too few genes to tell."""
    # Sorted, so that the choice of genes does not depend on the files' order of rows.
    genes = cohorts[0].expression.columns.intersection(cohorts[-1].expression.columns).sort_values()
    if len(genes) < MIN_GENES or not all(len(cohort.samples) for cohort in cohorts):
        return None
    genes = genes[:: 1 + len(genes) // _ENOUGH_GENES]
    matrices = [cohort.expression[genes].to_numpy(dtype=np.float32) for cohort in cohorts]
    measured = np.all([np.isnan(matrix).mean(axis=0) <= 0.25 for matrix in matrices], axis=0)
    if measured.sum() < MIN_GENES:
        return None
    # Filled-in values would make two half-empty samples alike.
    usable = [np.isnan(matrix[:, measured]).mean(axis=1) <= 0.3 for matrix in matrices]
    if not all(map(np.any, usable)):
        return None
    matrices = [_filled(matrix[:, measured])[rows] for matrix, rows in zip(matrices, usable, strict=True)]
    is_kept = np.concatenate(usable)
    known = (np.cumsum(is_kept) - 1)[known[:, is_kept[known].all(axis=0)]]
    return np.flatnonzero(is_kept)[same_profiles(matrices, diagnoses[is_kept], known)]


def _filled(matrix: np.ndarray) -> np.ndarray:
    missing = np.isnan(matrix)
    return np.where(missing, np.nanmean(matrix, axis=0), matrix) if missing.any() else matrix
