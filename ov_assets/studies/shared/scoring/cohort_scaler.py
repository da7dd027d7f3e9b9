"""Which reference cohort scales a new sample. Its statistics are frozen, so no sample depends on its file's others."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from ov_assets.advice import line
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.reference import Reference, fingerprints
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES

_LEAST_VALUES = 15
"""Fewer distinct values have so few orders that strangers could share one by chance."""


@dataclass(frozen=True)
class CohortScaler:
    """The references that a model knows, by cohort.

    Attributes:
        telling_genes: Those whose order in a sample is its fingerprint.
        default: The study's `reference`.
        populations: Each `where` that narrowed a training cohort, and so defines whom the model learned from. While
            it is still learning they are None, and every cohort is its own population.
    """

    telling_genes: list[str]
    references: dict[str, Reference] = field(default_factory=dict)
    default: str = ""
    populations: list[str] | None = None

    @classmethod
    def of(cls, telling_genes: list[str], train: Iterable[Cohort]) -> Self:
        return cls(telling_genes, populations=sorted({_digest(it.unselected.where) for it in train} - {""}))

    def is_population(self, where: str) -> bool:
        return self.populations is None or _digest(where) in self.populations

    @property
    def levels(self) -> list[Iterable[float]]:
        return [(it.statistics.anchors or it.statistics.means).values() for it in self.references.values()]

    def fingerprints(self, values: pd.DataFrame) -> pd.Series:
        """Empty for a sample that has too few of the genes to be told from a stranger."""
        telling = values.reindex(columns=self.telling_genes)
        return pd.Series(fingerprints(telling), values.index).where(telling.nunique(axis=1) >= _LEAST_VALUES, "")

    def cohorts_of(self, prints: pd.Series, origin: Origin) -> pd.Series:
        """The reference of each sample, or an empty string for the file itself.

        That is the cohort that the user names, else the one that the sample is known from, else the study's default.
        """
        if origin.cohort:
            if origin.cohort not in self.references:
                known = suggestion(origin.cohort, self.references)
                raise InputError(f'The model has no statistics of a cohort "{origin.cohort}". {known}')
            return pd.Series(origin.cohort, prints.index)
        known_from = {each: name for name, it in reversed(self.references.items()) for each in it.fingerprints if each}
        cohorts = pd.Series([known_from.get(each, "" if origin.as_cohort else self.default) for each in prints])
        if (strangers := (cohorts == "").sum()) and not origin.as_cohort:
            example = next(reversed(self.references), "COHORT")
            raise InputError(
                f"The model scales each gene against a reference cohort, and has none for {strangers:,} of the "
                f"{len(prints):,} samples. Name a cohort of the project that was measured as they were, with --cohort "
                f"NAME, or once in the study's table of ov.toml, as in {line('reference', example)}. The study's own "
                f"are {listed(self.references, 10)}. If the file is an unselected series of {MIN_SAMPLES} patients or "
                "more, --as-cohort makes it its own reference. Python and MLflow take `cohort` and `as_cohort`."
            )
        if strangers and len(prints) < MIN_SAMPLES:
            raise InputError(
                f"A file that is its own reference takes {MIN_SAMPLES} samples, and there are {len(prints)}. Name a "
                "cohort that was measured as they were, with --cohort."
            )
        return cohorts.set_axis(prints.index)


def _digest(where: str) -> str:
    """A condition may name patients, so a model does not hold it. Case and spaces do not count."""
    return where and hashlib.sha256("".join(where.casefold().split()).encode()).hexdigest()[:12]
