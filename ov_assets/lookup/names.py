"""From what a user types to a gene, or another assay's feature, that the cohorts measure."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.folder import Folder
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.store import Store

_NEAR, _SIGNS = 0.7, r"[ ._-]"


class Unmeasured(InputError):
    """No cohort has anything of that name."""


class Measured:
    """The genes of each published matrix of an assay. Letter case does not matter, since cohorts differ in it."""

    def __init__(self, folder: Folder, assay: str = EXPRESSION) -> None:
        self.assay = assay
        self.folder, self.store, cohorts = folder, Store(folder), published(folder, "cohorts")
        self.files = {name: it.matrices[assay] for name, it in cohorts.items() if assay in it.matrices}
        self.types = {cohorts[name].types.get(assay) for name in self.files}
        self.genes = {name: self.store.genes(file) for name, file in self.files.items()}
        self._capitals = {name: genes.str.upper() for name, genes in self.genes.items()}

    def values(self, gene: str) -> pd.DataFrame:
        """``cohort``, ``sample_id`` and ``value``, where there is one."""
        parts = {
            cohort: self.store.columns(self.files[cohort], [position]).iloc[:, 0].dropna()
            for cohort, position in self._positions(gene).items()
        }
        return pd.concat(parts, names=["cohort"]).rename("value").reset_index()

    def symbol(self, typed: str) -> str:
        """The cohorts' own name for a symbol, a previous symbol, an alias, or an Entrez, Ensembl or HGNC id."""
        if not self.files:
            raise Unmeasured("No cohort with expression is published yet. `ov run` reads those of ov.toml.")
        if found := self.spelling(typed := typed.strip()):
            return found
        from ov_assets.orchestration.graph import last_valid_project
        from ov_assets.orchestration.nodes.genes import last_nomenclature

        within = f" in {self.assay}" * (self.assay != EXPRESSION)
        project = last_valid_project(self.folder)
        if not (nomenclature := last_nomenclature(project)):
            aliases = "Aliases and ids are known after the next `ov run`."
            if not project.reference.genes:
                aliases = "For aliases and ids, remove `genes = false` from [reference], and run again."
            raise Unmeasured(f'No cohort measures "{typed}"{within}. {self._near(typed)}{aliases}')
        names, match = nomenclature.names, nomenclature.match_all([typed])[0]
        same = names[names["name"].str.upper() == typed.upper()]
        if match.how == "ambiguous" and len(same):
            raise InputError(f'"{typed}" names several genes: {listed(same.symbol.unique(), 12)}. Give one of them.')
        if found := self.spelling(match.gene):
            return found
        meant = f", which is {match.gene}" * (match.gene.upper() != typed.upper())
        plain = names["name"].str.replace(_SIGNS, "", regex=True).str.upper() == re.sub(_SIGNS, "", typed).upper()
        hint = "" if match.is_known else self._near(typed, names.symbol[plain].tolist())
        raise Unmeasured(f'No cohort measures "{typed}"{within}{meant}. {hint}'.strip())

    def _positions(self, gene: str) -> Mapping[str, int]:
        found = {cohort: (capitals == gene.upper()).nonzero()[0] for cohort, capitals in self._capitals.items()}
        return {
            cohort: next((at for at in places if self.genes[cohort][at] == gene), places[0])
            for cohort, places in found.items()
            if len(places)
        }

    def spelling(self, gene: str) -> str | None:
        return next((self.genes[cohort][at] for cohort, at in self._positions(gene).items()), None)

    def _near(self, typed: str, likely: Sequence[str] = ()) -> str:
        every = pd.concat(genes.to_series() for genes in self.genes.values()).unique().tolist()
        spelled = {gene.upper(): gene for gene in every}
        close = get_close_matches(typed.upper(), spelled, 50, _NEAR)
        # Two swapped letters are the commonest slip, and difflib ranks them no higher than another gene of the family.
        close.sort(key=lambda gene: sorted(gene) != sorted(typed.upper()))
        near = list(dict.fromkeys([*likely, *(spelled[gene] for gene in close)]))[:5]
        return f"Near names: {listed(near)}. " if near else ""
