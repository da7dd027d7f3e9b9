"""A model's genes, and how they are found in a matrix under any of their names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import ne
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scale_evidence import written_scale
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.collapsing import probe_key, to_genes
from ov_assets.cohorts.genes.identifiers import are_transcript_ids
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.methods.preprocessing.levels import drawn_genes
from ov_assets.methods.preprocessing.moments import moments

_PROFILE_GENES = 300
_MOST_OUTDATED = 0.02
_DISTINCT = 0.7
"""A profile is of use if its genes lie so many of their own standard deviations apart."""


@dataclass(frozen=True)
class Features:
    """What a model reads.

    Attributes:
        genes: Under the names that the training cohorts gave them, which may be old symbols or ids.
        probes: The gene of each probe or transcript in the maps of the study's cohorts.
        chosen_probes: The one probe that stands for a gene, where a file has it.
        profile: The mean of some genes in training, by which to tell in which direction new values run.
        harmonises: A gene is also found under any other name that HGNC lists for it.
    """

    genes: list[str]
    probes: dict[str, str] = field(default_factory=dict)
    chosen_probes: dict[str, str] = field(default_factory=dict)
    profile: dict[str, float] = field(default_factory=dict)
    harmonises: bool = True

    def with_profile(self, training: Iterable[pd.DataFrame]) -> Self:
        """From the training cohort (samples by genes) whose genes differ most clearly in abundance, if any does."""
        best, profile = _DISTINCT, pd.Series(dtype=float)
        for expression in training:
            own = expression.columns.intersection(self.genes)
            genes = moments(expression).loc[own.union(drawn_genes(expression.columns.tolist(), _PROFILE_GENES))]
            if (distinctness := genes["mean"].std() / max(genes.sd.median(), 1e-9)) > best:
                best, profile = distinctness, genes["mean"].dropna().round(3)
        return replace(self, profile=profile.to_dict())

    def with_genes(self, genes: Iterable[str]) -> Self:
        return replace(self, genes=list(dict.fromkeys([*self.genes, *genes])))

    def with_probes(self, probes: pd.DataFrame) -> Self:
        """With what a map of ``probe`` and ``gene`` adds for its genes."""
        added = probes[probes.gene.astype(object).isin({*self.genes, *self.profile})]
        return replace(self, probes=dict(sorted(zip(added.probe, added.gene, strict=True))) | self.probes)

    def with_transcripts_summed(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Unlogged transcripts add up to their genes, as in a cohort. Others stay: they count in a library's size."""
        names = pd.Index([str(name).strip() for name in matrix.columns], dtype="str")
        if not (self.probes and are_transcript_ids(names) and written_scale(matrix) in ("linear", "counts")):
            return matrix
        gene_of = {probe_key(probe): gene for probe, gene in self.probes.items()}
        genes = pd.DataFrame({"probe": names, "gene": [gene_of.get(probe_key(name), name) for name in names]})
        return to_genes(matrix, genes.drop_duplicates(), summed=True)[0]

    def matrix_of(self, cohort: Cohort) -> tuple[pd.DataFrame, bool]:
        """A cohort's matrix, and whether it has its names as written: it does for a model that has its own so."""
        matrix, written, genes = cohort.expression, cohort.by_probe.as_written, {*self.genes, *self.profile}
        # A project's own table of names may approve symbols that the packaged one has replaced.
        is_as_written = written.empty or (
            are_outdated(self.genes) and not genes.intersection(written.gene).issubset(matrix.columns)
        )
        if is_as_written or len(genes.intersection(written.gene)) > len(genes.intersection(matrix.columns)):
            matrix, is_as_written = cohort.as_written(), True
        if self.chosen_probes:
            matrix = pd.concat([matrix, cohort.by_probe.expression.reindex(matrix.index)], axis=1)
        return matrix, is_as_written

    def of(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Samples by those of the model's genes and its profile's that the matrix has. The scale stays."""
        return _as_genes(matrix, self.genes_of(matrix.columns))

    def renamed(self, expression: pd.DataFrame) -> pd.DataFrame:
        """A cohort's whole matrix, with the model's names for the model's genes."""
        values = _as_genes(expression, found := self.genes_of(expression.columns))
        is_other = (found == "") & ~expression.columns.astype(object).isin(values.columns.tolist())
        return pd.concat([values, expression.loc[:, is_other]], axis=1)

    def genes_of(self, columns: pd.Index) -> np.ndarray:
        """The gene of each column, or an empty string. A gene is read from its best kind of name only."""
        names = [str(name).strip() for name in columns.tolist()]
        found, absent = np.full(len(names), "", dtype=object), {*self.genes, *self.profile}
        for genes in self._readings(names):
            is_new = (found == "") & np.array([gene in absent for gene in genes], dtype=bool)
            found[is_new] = np.array(genes, dtype=object)[is_new]
            absent -= set(found)
            if not absent or all(found):
                break
        return found

    def _readings(self, names: list[str]) -> Iterator[Sequence[str]]:
        """The names as genes: by chosen probes, as written, in another case, by probes, and by approved symbols."""
        keys, genes = [probe_key(name) for name in names], list(dict.fromkeys([*self.genes, *self.profile]))

        def through(known: Iterable[tuple[str, str]]) -> list[str]:
            by_key = {probe_key(name): gene for name, gene in known}
            return [by_key.get(key, "") for key in keys]

        yield through((probe, gene) for gene, probe in self.chosen_probes.items())
        yield names
        yield through(zip(genes, genes, strict=True))
        yield through(self.probes.items())
        if self.harmonises:
            by_symbol = dict(zip(_approved(tuple(genes)), genes, strict=True))
            yield [by_symbol.get(symbol, "") for symbol in _approved(tuple(names))]


def _as_genes(matrix: pd.DataFrame, found: np.ndarray) -> pd.DataFrame:
    if not (is_found := found != "").any():
        return matrix.iloc[:, :0]
    return to_genes(matrix.loc[:, is_found].set_axis(found[is_found], axis=1), None)[0]


def are_outdated(names: Iterable[object]) -> bool:
    """Whether these are old symbols or ids as a file wrote them. Harmonising leaves only a few such."""
    written = tuple(str(name).strip() for name in names)
    return sum(map(ne, written, _approved(written))) > _MOST_OUTDATED * len(written)


@lru_cache(maxsize=16)
def _approved(names: tuple[str, ...]) -> list[str]:
    return [match.gene for match in packaged_nomenclature().match_all(list(names))]
