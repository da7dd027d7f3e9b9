"""The declared gene sets, cut down to the genes that a study measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.methods.names import among
from ov_assets.studies.core import Dataset, Step
from ov_assets.studies.references import OTHER_IDENTIFIERS, GeneSetCollection, spelled_as
from ov_assets.studies.results import Results
from ov_assets.studies.shared.pathways.settings import PathwaySettings

if TYPE_CHECKING:
    from ov_assets.methods.enrichment import GeneSets

CHECKS = {"gene_sets": "Every collection reads cleanly, and has sets that can be tested."}
_COLUMNS = ["collection", "gene_set", "gene"]


@dataclass(frozen=True, kw_only=True)
class MeasuredSets(Results):
    """``members`` has ``collection``, ``gene_set`` and ``gene`` for the measured genes of each set."""

    members: pd.DataFrame

    def over(self, genes: pd.Index, settings: PathwaySettings) -> "GeneSets":
        """The sets, perhaps none, that are within the size limits in ``genes``."""
        from ov_assets.methods.enrichment import GeneSets

        return GeneSets.from_rows(self.members).among(genes).sized(**settings.set_sizes)


def measured_sets(collections: Sequence[GeneSetCollection], genes: pd.Index, settings: PathwaySettings) -> MeasuredSets:
    """Raises an `InputError` for a collection that names none of the ``genes``."""
    by_name = {collection.name: collection for collection in collections}
    parts, findings = [pd.DataFrame(columns=_COLUMNS, dtype="str").astype("category")], []
    for name in by_name if settings.collections is None else dict.fromkeys(settings.collections):
        if name not in by_name:
            raise InputError(f'ov.toml, `collections`: no gene_sets are named "{name}". {suggestion(name, by_name)}')
        members = by_name[name].members
        written = members.gene.cat.categories
        symbols = spelled_as(written, genes)
        is_measured, codes = among(symbols, genes), members.gene.cat.codes.to_numpy()
        sides = f"Its genes are {listed(written)}; the measured ones are {listed(genes)}. {OTHER_IDENTIFIERS}"
        if not is_measured.any():
            raise InputError(f'The gene sets "{name}" name no gene that the study measures. {sides}')
        rows = members.assign(gene=pd.Categorical(symbols)[codes])[is_measured[codes]].drop_duplicates()
        sizes = rows.gene_set.value_counts()
        tested = sizes.index[sizes.between(settings.min_set_size, min(settings.max_set_size, len(genes) - 1))]
        parts.append(rows[rows.gene_set.isin(tested)].assign(collection=name).astype("category"))
        message = (
            f"{name}: {is_measured.sum():,} of {len(written):,} genes are measured; {len(tested):,} of "
            f"{len(sizes):,} sets are tested."
        )
        limits = f"A set needs from {settings.min_set_size:,} to {settings.max_set_size:,} measured genes."
        untested = Finding("gene_sets", "warning", f"{message} {limits} {sides}")
        findings += [*by_name[name].findings, Finding("gene_sets", "info", message) if len(tested) else untested]
    columns = {column: pd.api.types.union_categoricals([part[column] for part in parts]) for column in _COLUMNS}
    return MeasuredSets(members=pd.DataFrame(columns), findings=findings)


def _of_training_set(
    training_set: Dataset, gene_sets: list[GeneSetCollection], settings: PathwaySettings
) -> MeasuredSets:
    """The gene sets, cut down to the genes that the training cohorts measure."""
    return measured_sets(gene_sets, training_set.expression.columns, settings)


MEASURED_SETS = Step(_of_training_set, CHECKS, is_quick=True, name="measured_sets")
