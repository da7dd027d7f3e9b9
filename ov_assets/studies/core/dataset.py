"""The data of a study, and its version."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.studies.results import Results

EXPRESSION, COVARIATES = "expression", "covariates"
"""The usual names of assays."""
_ROWS_AT_ONCE = 128


@dataclass(frozen=True, kw_only=True)
class Dataset(Results):
    """Samples, their outcomes, and what was measured of them. Its findings say who was left out, and why.

    Attributes:
        samples: A row for each, with ``cohort``, ``sample_id``, ``batch``, ``patient`` (a code that holds across
            cohorts), ``stratum`` (within which samples are compared), and the columns that an `Outcome` reads.
        assays: Each is samples by features, in the order of ``samples``, whose index it is given. Clinical covariates
            and serum markers are an assay like any other.
        y_columns: The columns of ``samples`` that hold the outcome.
    """

    samples: pd.DataFrame
    assays: dict[str, pd.DataFrame] = field(default_factory=dict)
    y_columns: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # An assay without features comes back from the store without rows.
        index = self.samples.index
        aligned = {name: it.set_axis(index) if it.size else it.reindex(index) for name, it in self.assays.items()}
        object.__setattr__(self, "assays", aligned)

    @classmethod
    def of_cohort(cls, cohort: Cohort) -> Self:
        """All of a cohort, with every field as an outcome."""
        samples = cohort.samples.reset_index().assign(cohort=cohort.name, patient=lambda rows: rows.patient_id)
        return cls(samples=samples, assays={EXPRESSION: cohort.expression}, y_columns=list(cohort.samples))

    @property
    def y(self) -> pd.DataFrame:
        return self.samples[self.y_columns]

    @property
    def expression(self) -> pd.DataFrame:
        return self.assays[EXPRESSION]

    @property
    def features(self) -> pd.DataFrame:
        """What an estimator gets as ``X``: the one assay, or all of them side by side as ``ASSAY:FEATURE``."""
        if len(self.assays) == 1:
            return next(iter(self.assays.values()))
        return pd.concat([values.add_prefix(f"{name}:") for name, values in self.assays.items()], axis=1)

    def __getitem__(self, rows: np.ndarray | pd.Series) -> Self:
        """The samples of a mask."""
        return replace(self, samples=self.samples[rows], assays={name: it[rows] for name, it in self.assays.items()})

    def digests(self) -> dict[str, str]:
        """The data version of each cohort: its samples' ids, patients, batches, outcomes and measurements.

        The order of samples and features does not count. Model versions are stored with these, so a release that
        changes what they cover needs a migration.
        """
        digests = {}
        for cohort, rows in self.samples.groupby("cohort", sort=False):
            rows = rows.sort_values("sample_id", kind="stable")
            identities = rows[["sample_id", "batch"]].assign(patient=pd.factorize(rows.patient)[0])
            assays = [self.assays[name].loc[rows.index] for name in sorted(self.assays)]
            content = b"".join(map(_digest, [identities, rows[self.y_columns], *assays]))
            digests[str(cohort)] = hashlib.sha256(content).hexdigest()[:16]
        return digests


def _digest(values: pd.DataFrame) -> bytes:
    """Of the columns that hold anything. Single precision hides the last digits, in which processors differ."""
    kinds = values.iloc[:0].loc[:, values.notna().any()].sort_index(axis=1)
    numbers, texts = kinds.select_dtypes(["number", "bool"]), kinds.select_dtypes(exclude=["number", "bool"])
    content = hashlib.sha256("\n".join(numbers.columns).encode())
    for start in range(0, len(values), _ROWS_AT_ONCE):
        block = values.iloc[start : start + _ROWS_AT_ONCE][numbers.columns]
        content.update(np.nan_to_num(block.astype(float).round(6).to_numpy("<f4") + 0, nan=np.inf).tobytes())
    content.update(values[texts.columns].to_csv(index=False, lineterminator="\n").encode())
    return content.digest()


def expression_of(cohorts: Sequence[Cohort], samples: pd.DataFrame, genes: list[str] | None = None) -> pd.DataFrame:
    """The samples' values of ``genes``, or by default of every gene that one of their cohorts measures."""
    return rows_of({cohort.name: cohort.expression for cohort in cohorts}, samples, genes)


def rows_of(
    by_cohort: dict[str, pd.DataFrame], samples: pd.DataFrame, columns: list[str] | None = None
) -> pd.DataFrame:
    """The samples' rows, under the index of ``samples``, of frames that are indexed by sample id."""
    by_name = samples.sample_id.groupby(samples.cohort, sort=False)
    parts = (by_cohort[name].reindex(ids, columns=columns).set_axis(ids.index) for name, ids in by_name)
    return pd.concat(parts).reindex(samples.index)
