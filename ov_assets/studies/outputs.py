"""What the steps of several kinds of study hand on to later steps."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from ov_assets.cohorts.cohort import Cohort, agreed_probes
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.studies.results import Results


@dataclass(frozen=True, kw_only=True)
class Samples(Results):
    samples: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Merged(Samples):
    """``expression`` has a row for each of ``samples``, in order."""

    expression: pd.DataFrame

    @property
    def values(self) -> pd.DataFrame:
        """``expression`` under the index of ``samples``."""
        return self.expression.set_axis(self.samples.index)


@dataclass(frozen=True, kw_only=True)
class Training(Merged):
    """The training cohorts as one matrix, with the ``probes`` that their maps agree on."""

    probes: pd.DataFrame
    from_counts: bool

    @classmethod
    def of(cls, train: list[Cohort], samples: pd.DataFrame, genes: list[str], findings: list[Finding]) -> Self:
        parts = [cohort.expression.loc[samples.sample_id[samples.cohort == cohort.name], genes] for cohort in train]
        probes = agreed_probes(train)
        return cls(
            samples=samples,
            expression=pd.concat(parts),
            probes=probes[among(probes.gene, genes)],
            from_counts=any(cohort.from_counts for cohort in train),
            findings=findings,
        )


@dataclass(frozen=True, kw_only=True)
class Genes(Results):
    genes: list[str]
