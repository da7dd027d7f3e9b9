"""Who is who among the samples of any study: which are one patient, which share a batch, and which are left out."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.qc.repeats import Comparable
from ov_assets.findings import Finding
from ov_assets.methods.evaluation.batches import batch_adjusted, comparison_strata

Sample = tuple[str, str]
"""A cohort, and a sample's id in it."""


def patient_codes(samples: pd.DataFrame, cohorts: Sequence[Cohort]) -> np.ndarray:
    """One code for samples that share a ``patient`` id or an expression profile, directly or through others."""
    comparables = [(cohort, Comparable(cohort)) for cohort in cohorts]
    pairs = (
        ((first.name, first_sample), (second.name, second_sample))
        for (first, one), (second, other) in combinations_with_replacement(comparables, 2)
        if first.assay == second.assay
        for first_sample, second_sample, _ in one.same_patients(other)
    )
    return linked_codes(samples, samples.groupby(["cohort", "patient"], sort=False).ngroup().to_numpy(), pairs)


def linked_codes(samples: pd.DataFrame, declared: np.ndarray, pairs: Iterable[tuple[Sample, Sample]]) -> np.ndarray:
    """One code for samples that have one ``declared`` code, or that a chain of pairs links."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    code = dict(zip(zip(samples.cohort.tolist(), samples.sample_id.tolist(), strict=True), declared, strict=True))
    links = [(0, 0), *((code[one], code[other]) for one, other in pairs if one in code and other in code)]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(declared.max() + 1,) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])[declared]


def joined(codes: pd.Series, sets: Iterable[pd.Index]) -> pd.Series:
    """The codes, with the least of each set of rows in place of the set's others."""
    for rows in sets:
        if len(rows) > 1:
            codes = codes.mask(codes.isin(codes[rows]), codes[rows].min())
    return codes


def strata_of(cohort: str | pd.Series, batches: pd.Series) -> pd.Series:
    """The name of each sample's cohort and batch."""
    return (cohort + ", batch " + batches.astype("str")).fillna(cohort)


def across_batches(samples: pd.DataFrame, values: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples' values as they are compared with their outcome, and the strata within which they are."""
    groups = pd.factorize(samples.cohort)[0], pd.factorize(samples.stratum)[0]
    return batch_adjusted(values, outcome, *groups), comparison_strata(*groups)


def left_out(cohort: str, sample: str, reason: str) -> Finding:
    return Finding("left_out", "info", f"{sample} was left out: {reason}.", cohort, sample)


def each_left_out(samples: pd.DataFrame, reason: str) -> list[Finding]:
    return [left_out(row.cohort, row.sample_id, reason) for row in samples.itertuples()]


def once(samples: pd.DataFrame) -> pd.DataFrame:
    """Each patient's first sample."""
    return samples.drop_duplicates("patient")


def without_training_patients(samples: pd.DataFrame, train: Collection[str]) -> tuple[pd.DataFrame, list[Finding]]:
    """The samples of the other cohorts, but for the patients that are in ``train`` too."""
    is_training = samples.cohort.isin(train)
    twins, others = once(samples[is_training]).set_index("patient").sample_id, samples[~is_training]
    message = "{} was left out of validation: its patient is in training, as {}."
    findings = [
        Finding("training_patient", "warning", message.format(it.sample_id, twins[it.patient]), it.cohort, it.sample_id)
        for it in others[others.patient.isin(twins.index)].itertuples()
    ]
    return others[~others.patient.isin(twins.index)], findings


def with_pooled(patients: pd.DataFrame, pool: Collection[str]) -> dict[str, pd.DataFrame]:
    """Each cohort's patients and then, if several cohorts of ``pool`` have any, all of theirs as ``pooled``."""
    parts = {str(name): rows for name, rows in patients.groupby("cohort", sort=False)}
    pooled = patients[patients.cohort.isin(list(pool))]
    return parts | ({"pooled": pooled} if pooled.cohort.nunique() > 1 else {})


def cohort_parts(samples: pd.DataFrame, by_cohort: bool) -> dict[str, pd.DataFrame]:
    """What metrics are given for: all samples, as ``pooled`` if of several cohorts, and perhaps each cohort."""
    parts = {str(name): rows for name, rows in samples.groupby("cohort", sort=False)}
    return parts if len(parts) < 2 else {"pooled": samples, **(parts if by_cohort else {})}
