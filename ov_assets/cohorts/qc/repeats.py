"""The same patient twice, within a cohort or across two."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.barcodes import barcode
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.profiles import MIN_GENES, same_profiles

BY_ID, BY_PROFILE = "patient_id", "expression profile"

_ENOUGH_GENES = 3_000
_SHORTEST_NAME = 5
_GENERIC = re.compile(r"sample|patient|case|subject|donor|tumou?r|cancer|normal|healthy|control|ctrl")
_SERIAL = re.compile(r"(?:p|pt|pat|patient|case|subject|donor)?[\W_]*(\d{1,3})")


class Repeat(NamedTuple):
    """Two samples of one patient. The ``reason`` is `BY_ID` or `BY_PROFILE`."""

    first_sample: str
    second_sample: str
    reason: str


_found: dict[tuple[str, str, bool], tuple[Repeat, ...]] = {}
"""By the cohorts' digests. Several steps of every study ask about the same pairs, of which 50 cohorts have 1,275."""


class Comparable:
    """What comparing needs of a cohort, made once for all of its pairs.

    It is held in lists and arrays, since pandas would take longer over each pair than the profiles do.

    Attributes:
        serials: Each sample's number if its patient id is just a count, such as P12, and else -1.
        genes: Sorted, so that the choice among them does not depend on the files' order of rows.
        values: Genes by samples.
    """

    def __init__(self, cohort: Cohort) -> None:
        sheet = cohort.samples[["patient_id", "diagnosis"]]
        self.samples: list[str] = sheet.index.tolist()
        self.diagnoses = sheet["diagnosis"].astype("string").str.casefold().to_numpy(object, na_value=None)
        patients = sheet["patient_id"].fillna("").tolist()
        self.serials = [int(found[1]) if (found := _SERIAL.fullmatch(it.casefold())) else -1 for it in patients]
        order = cohort.expression.columns.argsort()
        self.genes = pd.Index(cohort.expression.columns[order], dtype=object)
        self.values = cohort.expression.to_numpy(dtype=np.float32).T[order]
        self.is_measured = np.isnan(self.values).sum(axis=1) <= 0.25 * len(self.samples)
        self.names = list(_names(self.samples, patients))
        content = hashlib.sha256(repr((self.genes.tolist(), sheet.to_csv())).encode())
        content.update(np.ascontiguousarray(self.values).ravel().data)
        self.digest = content.hexdigest()

    def same_patients(self, other: "Comparable") -> tuple[Repeat, ...]:
        if (key := (self.digest, other.digest, self is other)) not in _found:
            _found[key] = _compared(self, other)
        return _found[key]


def same_patients(first: Cohort, second: Cohort) -> pd.DataFrame:
    """``first_sample``, ``second_sample`` and ``reason`` for each pair of samples from one patient.

    The reason is ``patient_id`` or ``expression profile``. Within one cohort (``first is second``) each pair is given
    once, and samples with different diagnoses are a matched pair, not a repeat. Across cohorts they are one patient.
    """
    one = Comparable(first)
    repeats = one.same_patients(one if first is second else Comparable(second))
    return pd.DataFrame(list(repeats), columns=list(Repeat._fields), dtype="str")


def _compared(first: Comparable, second: Comparable) -> tuple[Repeat, ...]:
    within = first is second
    cohorts = [first] if within else [first, second]
    samples = [sample for cohort in cohorts for sample in cohort.samples]
    in_second = np.arange(len(samples)) >= len(first.samples)
    diagnoses = pd.factorize(np.concatenate([cohort.diagnoses for cohort in cohorts]))[0]
    by_id = _by_id(cohorts)
    inside = in_second[by_id[0]] == in_second[by_id[1]]
    by_profile = _by_profile(cohorts, diagnoses, by_id[:, inside])
    if not within and by_profile is not None:
        by_id = _without_namesakes(np.array(first.serials + second.serials), in_second, by_id[:, ~inside], by_profile)
    if not within:
        by_id = np.hstack([by_id, _by_sample_name(samples, len(first.samples), by_profile)])

    found = [by_id] if by_profile is None else [by_id, by_profile]
    (rows, columns), at = np.unique(np.hstack(found), axis=1, return_index=True)
    if within:
        is_repeat = (diagnoses[rows] == diagnoses[columns]) | (diagnoses[rows] < 0) | (diagnoses[columns] < 0)
    else:
        is_repeat = in_second[rows] != in_second[columns]
    return tuple(
        Repeat(samples[row], samples[column], BY_ID if place < by_id.shape[1] else BY_PROFILE)
        for row, column, place in zip(rows[is_repeat], columns[is_repeat], at[is_repeat], strict=True)
    )


def _names(samples: list[str], patients: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each sample's position with its patient id and public accessions, and whether that name tells by itself."""
    for at, (sample, patient) in enumerate(zip(samples, patients, strict=True)):
        # Two labs both have an S1: a patient id that merely repeats the sample id says nothing by itself.
        if patient:
            yield at, patient.casefold(), patient != sample
        for text in {sample, patient}:
            yield from ((at, accession, True) for accession in re.findall(r"gsm\d+", text.casefold()))
            if code := barcode(text):
                yield at, code.patient.casefold(), True


def _by_id(cohorts: list[Comparable]) -> np.ndarray:
    """Two rows of positions, the lower first: samples that share a patient id or a public accession."""
    bearers = defaultdict(list)
    for cohort, start in zip(cohorts, (0, len(cohorts[0].samples)), strict=False):
        for at, name, is_telling in cohort.names:
            bearers[name].append((start + at, is_telling))
    pairs = {
        (one, other)
        for named in bearers.values()
        for (one, one_tells), (other, other_tells) in combinations(named, 2)
        if one < other and (one_tells or other_tells)
    }
    return np.array(sorted(pairs), dtype=int).reshape(-1, 2).T


def _without_namesakes(
    numbers: np.ndarray, in_second: np.ndarray, by_id: np.ndarray, by_profile: np.ndarray
) -> np.ndarray:
    """Two labs that both number their patients from 1 share most of those ids, and next to no profiles."""
    sides = [set(numbers[side]) - {-1} for side in (~in_second, in_second)]
    is_serial = numbers[by_id[0]] >= 0
    shared = set(numbers[by_id[0, is_serial]])
    alike = {numbers[one] for one, other in by_profile.T if numbers[one] == numbers[other] and in_second[other]}
    both_count = all(side and min(side) <= 3 for side in sides) and len(shared) > min(map(len, sides)) / 2
    return by_id[:, ~is_serial] if both_count and len(shared & alike) <= len(shared) / 4 else by_id


def _by_sample_name(ids: list[str], start_of_second: int, by_profile: np.ndarray | None) -> np.ndarray:
    """Pairs as in `_by_id` that have one sample id in both cohorts, if those ids cannot be alike by chance.

    They cannot where many of the pairs have one profile too, or where they are names, as cell lines and biobanks have,
    and not a count such as S1, S2. Names need one pair of profiles in their favour, if those can be compared.
    """
    names = list(map(str.casefold, ids))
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


def _by_profile(cohorts: list[Comparable], diagnoses: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    """Pairs as in `_by_id`, or None if the cohorts share too few genes to tell."""
    first, last = cohorts[0], cohorts[-1]
    places = last.genes.get_indexer(first.genes)
    shared = np.flatnonzero(places >= 0)
    shared = shared[:: 1 + len(shared) // _ENOUGH_GENES]
    shared = shared[first.is_measured[shared] & last.is_measured[places[shared]]]
    if len(shared) < MIN_GENES or not all(len(cohort.samples) for cohort in cohorts):
        return None
    matrices = [cohort.values[rows].T for cohort, rows in zip(cohorts, (shared, places[shared]), strict=False)]
    # Filled-in values would make two half-empty samples alike.
    usable = [np.isnan(matrix).mean(axis=1) <= 0.3 for matrix in matrices]
    if not all(map(np.any, usable)):
        return None
    matrices = [_filled(matrix)[rows] for matrix, rows in zip(matrices, usable, strict=True)]
    is_usable = np.concatenate(usable)
    known = (np.cumsum(is_usable) - 1)[known[:, is_usable[known].all(axis=0)]]
    return np.flatnonzero(is_usable)[same_profiles(matrices, diagnoses[is_usable], known)]


def _filled(matrix: np.ndarray) -> np.ndarray:
    missing = np.isnan(matrix)
    return np.where(missing, np.nanmean(matrix, axis=0), matrix) if missing.any() else matrix
