"""The keys of a study with ``kind = "subtypes"``."""

import re
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ov_assets.errors import listed
from ov_assets.project.study_settings import Names, RowChoice, Signature
from ov_assets.studies.shared.pathways.settings import PathwaySettings
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.studies.shared.survival.terms import CLINICAL

_OWN_NAMES = r"split_\d+|signature|stage|grade|debulking|age"

_OWN_KEYS = {
    "risis": ("mirna", "signature", "mixture", "splits", "selection_share", "starts", "folds"),
    "consensus": ("groups", "max_groups", "nulls", "min_margin"),
}
_CONSENSUS_DEFAULTS = {"resamples": 50, "min_group": 0.05, "min_stability": 0.9}
"""With more groups, each is smaller and has more borders."""


class SubtypeSettings(PathwaySettings, TumourSettings):
    method: Literal["risis", "consensus"] = Field("risis", description="Two-way splits, or any number of groups.")
    train: Names = Field((), description="Cohorts to discover splits in, or that a signature was learned from.")
    mirna: str | None = Field(None, description="A cohort with a second assay of the training patients.")
    signature: str | None = Field(None, description="A table of genes and weights, in place of discovery.")
    signature_weights: Names | None = Field(None, min_length=1, description="Its column of weights.")
    signature_rows: RowChoice = Field(default_factory=dict, description="Its rows in a file of several, by column.")
    mixture: str | None = Field(None, description="The signature's two Gaussians; else they are fitted on `train`.")
    published_subtypes: Names = Field(
        (), description="Columns of the sheets with calls. Each gets cross-tables and survival."
    )
    endpoint: Literal["os", "rfs", "pfs"] = Field(
        "os", description="Overall, recurrence-free or progression-free survival."
    )
    covariates: Names = Field(CLINICAL[:4], description="Standard fields or other columns, for multivariate models.")
    age_cut: float = Field(60, gt=0, description="Divides ages in the exact test.")
    variable_genes: int = Field(1000, ge=10, le=5000, description="Genes that the search sees.")
    duplicate_noise: float = Field(
        0.25,
        gt=0,
        description="The share of a gene's variance allowed within a patient. The steadier half always stays.",
    )
    split_genes: int = Field(100, ge=2, le=1000, description="Genes that support a split.")
    splits: int = Field(4, ge=1, le=8, description="The most splits to keep.")
    selection_share: float = Field(47 / 129, ge=0.1, le=0.7, description="Patients held out to test stability.")
    min_group: float = Field(0.1, gt=0, le=0.4, description="The least share of patients in a group.")
    min_stability: float = Field(0.95, gt=0.5, lt=1, description="A split is stable above this.")
    starts: int = Field(150, ge=2, le=2000, description="Starting points of each search.")
    resamples: int = Field(30, ge=2, le=1000, description="Repeated searches behind each stability.")
    folds: int = Field(10, ge=2, le=100, description="Of the second assay's nested cross-validation.")
    min_gene_share: float = Field(1 / 3, gt=0, le=1, description="The share of a split's genes that a cohort needs.")
    groups: int | None = Field(None, ge=2, le=10, description="The number of groups, in place of choosing it.")
    max_groups: int = Field(8, ge=2, le=10, description="The largest number of groups to try.")
    nulls: int = Field(99, ge=39, le=9999, description="Data sets without groups, to test consensus against.")
    min_margin: float = Field(0.25, ge=0, lt=1, description="A patient with a lower margin is unclear.")

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_method(cls, keys: Any) -> Any:
        return _CONSENSUS_DEFAULTS | keys if isinstance(keys, dict) and keys.get("method") == "consensus" else keys

    @model_validator(mode="after")
    def _keys_are_of_the_method(self) -> Self:
        for method, keys in _OWN_KEYS.items():
            given = [f"`{key}`" for key in keys if getattr(self, key) != type(self).model_fields[key].default]
            if given and method != self.method:
                raise ValueError(f'only method = "{method}" takes {listed(given, 10)}')
        if self.is_consensus and not self.train:
            raise ValueError("give `train`, the cohorts to cluster")
        return self

    @model_validator(mode="after")
    def _has_a_source_of_splits(self) -> Self:
        if self.mixture and not self.signature:
            raise ValueError("`mixture` belongs to a `signature`, which is not given")
        if not self.train and not (self.mixture and self.validation):
            raise ValueError("give `train`; or else `signature`, `mixture` and `validate`")
        if self.mirna and (not self.train or self.mirna in self.train + self.validation):
            raise ValueError("`mirna` is a further cohort, with a second assay of the patients in `train`")
        if self.least_genes > self.variable_genes:
            raise ValueError("`split_genes` is above `variable_genes`")
        own = _OWN_NAMES + "|consensus" * self.is_consensus
        if taken := [name for name in self.published_subtypes if re.fullmatch(own, name)]:
            raise ValueError(
                f'`published_subtypes`: the study has a "{taken[0]}" of its own. Write "{taken[0].upper()}", which '
                "names the same column"
            )
        return self

    @property
    def is_consensus(self) -> bool:
        return self.method == "consensus"

    @property
    def least_genes(self) -> int:
        """A split takes all of `split_genes`. Centroids take up to so many."""
        return min(self.split_genes, 10) if self.is_consensus else self.split_genes

    @property
    def held_out_share(self) -> float:
        """Consensus clustering leaves out other patients in each resample, so it needs no selection set."""
        return 0 if self.is_consensus else self.selection_share

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        return super().roles | ({"mirna": (self.mirna,)} if self.mirna else {})

    @property
    def files(self) -> dict[str, str]:
        declared = {"signature": self.signature, "mixture": self.mixture}
        return {key: path for key, path in declared.items() if path}

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return (*self.published_subtypes, *(name for name in self.covariates if name.casefold() not in CLINICAL))

    def declared_signatures(self, study: str) -> list[Signature]:
        if not self.signature:
            return []
        name, trained_on = f"signature of {study}", self.train or None
        return [Signature(name, self.signature, self.signature_weights, self.signature_rows, trained_on)]

    @property
    def pooled(self) -> tuple[str, ...]:
        """The cohorts behind pooled figures."""
        return self.validation or self.train
