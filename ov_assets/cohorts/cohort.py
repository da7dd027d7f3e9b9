"""A harmonised cohort, as every study receives it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import pandas as pd

from ov_assets.cohorts.genes.collapsing import to_genes
from ov_assets.errors import number_of
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.matrix_settings import NOT_GENES, AssayType

Scale = Literal["log2", "relative"]
"""``log2`` values are abundances. ``relative`` ones are log ratios or z-scores, whose zero differs by cohort."""


@dataclass(frozen=True)
class ProbeValues:
    """Samples by the probes of the genes that have several. A matrix is stored compactly under this field's name.

    Attributes:
        as_written: Each feature, as ``probe``, and the ``gene`` that the file or its map gives, before harmonising.
    """

    expression: pd.DataFrame = field(default_factory=pd.DataFrame)
    as_written: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Counts:
    """The reads behind a matrix, as its file has them. They are estimates, with fractions, from Salmon and its like.

    Attributes:
        reads: Samples by genes, labelled as `expression` is.
    """

    reads: pd.DataFrame

    def of(self, samples: pd.Index, ids: pd.Index | None = None) -> "Counts":
        """Some samples, perhaps under other ``ids``."""
        ids = samples if ids is None else ids
        return Counts(self.reads.loc[samples].set_axis(ids))


@dataclass(frozen=True)
class Unselected:
    """The samples that do not meet a cohort's `where`. They take part in no study, but may give its genes' scale."""

    where: str = ""
    expression: pd.DataFrame = field(default_factory=pd.DataFrame)
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True)
class Cohort:
    """Samples and their expression, in the same order.

    Attributes:
        expression: Samples by genes, float64, NaN where missing. It has no columns for a sample sheet alone.
        samples: Indexed by ``sample_id``, with every column of the warehouse's ``samples`` table but ``cohort``.
        probes: ``probe`` and ``gene`` for each probe, transcript, id or old symbol that stands for one gene.
        from_counts: The values come from sequencing, so their variance falls as their mean rises.
        line_aliases: By ``sample_id``, what a sheet of cell lines says that other catalogues call them.
        from_ovary: The samples that their names or a sheet of cell lines give as ovarian.
        prior: If ``from_counts``, what was added to each CPM or TPM before the logarithm.
        has_declared_scale: ov.toml gives its `scale`, and so says that a higher value means more.
        assay: The name of the one that `expression` holds. A cohort's other `assays` are each a `Cohort` too.
        type: Of that assay.
        unit: What its values are, where `scale` does not say it.
        counts: If the file held counts.
    """

    name: str
    expression: pd.DataFrame
    samples: pd.DataFrame
    scale: Scale
    probes: pd.DataFrame
    findings: list[Finding]
    from_counts: bool = False
    by_probe: ProbeValues = field(default_factory=ProbeValues)
    line_aliases: pd.DataFrame = field(default_factory=pd.DataFrame)
    has_declared_scale: bool = False
    prior: float = 0.0
    assay: str = EXPRESSION
    type: AssayType = "rna"
    unit: str = ""
    counts: Counts | None = None
    unselected: Unselected = field(default_factory=Unselected)
    from_ovary: list[str] = field(default_factory=list)

    @classmethod
    def of_samples(cls, name: str, samples: pd.DataFrame) -> Self:
        """Without a matrix."""
        return cls(name, samples[[]], samples, "log2", pd.DataFrame(columns=["probe", "gene"], dtype="str"), [])

    @property
    def size(self) -> str:
        """As in ``2,000 genes``."""
        return number_of(self.expression.shape[1], "feature" if self.type in NOT_GENES else "gene")

    @property
    def contents(self) -> str:
        """As in ``2,000 genes as log2 abundances``."""
        unit = self.unit or ("log ratios or z-scores" if self.scale == "relative" else "log2 abundances")
        return f"{self.size} as {unit}"

    @property
    def has_probe_map(self) -> bool:
        """Whether a map gave its features their genes. Approved symbols in place of old ones are none."""
        written = self.by_probe.as_written
        return not self.probes.empty if written.empty else bool((written.probe != written.gene).any())

    def with_probes(self) -> pd.DataFrame:
        """`expression`, and beside it the values of single probes."""
        return pd.concat([self.expression, self.by_probe.expression.reindex(self.expression.index)], axis=1)

    def as_written(self) -> pd.DataFrame:
        """`expression` as it would be without harmonised names, which rename genes and can join them."""
        if (written := self.by_probe.as_written).empty:
            return self.expression
        values, genes = self.with_probes(), written.probe.map(dict(self.probes.to_numpy())).fillna(written.probe)
        sources = written.probe.where(written.probe.isin(self.by_probe.expression.columns), genes)
        is_selected = sources.isin(values.columns)
        return to_genes(values[sources[is_selected]].set_axis(written.gene[is_selected], axis=1), None)[0]


def agreed_probes(cohorts: Iterable[Cohort]) -> pd.DataFrame:
    """Their probe maps as one. A probe that two give to different genes is of no use in a file of unknown origin."""
    return pd.concat(cohort.probes for cohort in cohorts).drop_duplicates().drop_duplicates("probe", keep=False)
