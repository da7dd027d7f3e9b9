"""The approved symbol behind any name of a gene."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from ov_assets.cohorts.identifiers import are_numbered, is_date, names_in, symbols_behind, unversioned

PACKAGED_TABLE = files(__package__) / "hgnc.parquet"

_ENTREZ = re.compile(r"(?:(?:geneid|entrez|ncbigene)[.:_]?)?(\d+)(?:_at|\.0)?", re.IGNORECASE)
_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+)?(?:_at|[|_:].+)?", re.IGNORECASE)
_SYMBOL_AND_ID = re.compile(r"(.+?) ?[|(](\d+|ENSG[\d.]+)\)?")
_ROW_NUMBERS_FROM = 20


class Match(NamedTuple):
    """``how`` is the kind of name that matched, or else ``unknown`` or ``ambiguous``, and ``gene`` is as written."""

    gene: str
    how: str

    @property
    def is_known(self) -> bool:
        return self.how not in ("unknown", "ambiguous")


@dataclass(frozen=True)
class GeneNames:
    """What `read_hgnc` gives."""

    names: pd.DataFrame


class _Index(dict[str, dict[str, str]]):
    """By kind, the genes of each name in capitals, joined by tabs. A kind is indexed when it is first asked for."""

    def __init__(self, names: pd.DataFrame) -> None:
        self._names = names

    def __missing__(self, kind: str) -> dict[str, str]:
        rows = self._names[self._names["kind"] == kind]
        genes = self[kind] = {}
        # Nearly every name has one gene, and a set for each would take several times as long to build.
        for name, symbol in zip(rows["name"].str.upper().tolist(), rows["symbol"].tolist(), strict=True):
            if (first := genes.setdefault(name, symbol)) != symbol:
                genes[name] = f"{first}\t{symbol}"
        return genes


class Nomenclature:
    """A name is taken as an approved symbol, then a previous one, then an alias, and only if one gene has it."""

    def __init__(self, names: pd.DataFrame) -> None:
        self.names = names
        self._genes = _Index(names)

    def symbols(self) -> list[str]:
        """Every approved symbol, as HGNC spells it."""
        return list(self.names["symbol"].unique().tolist())

    def known_names(self) -> set[str]:
        """Symbols and Ensembl ids, which tell a table's orientation. Entrez ids would match numbered samples."""
        return self._genes["symbol"].keys() | self._genes["ensembl"].keys()

    def match_all(self, labels: list[str]) -> list[Match]:
        """A match for each cell of a column. One that names several genes keeps them all, joined by ``///``."""
        distinct = {label: names_in(label) for label in dict.fromkeys(labels)}
        numbered = are_numbered(list(distinct.values()))
        entrez = self._are_entrez([names[0] for names in distinct.values() if names])
        matches = {}
        for label, names in distinct.items():
            found = [self._match(name, numbered, entrez) for name in names]
            genes = list(dict.fromkeys(match.gene for match in found))
            matches[label] = (
                found[0] if len(genes) == 1 else Match("///".join(genes), "several" if genes else "unknown")
            )
        return [matches[label] for label in labels]

    def _are_entrez(self, names: list[str]) -> bool:
        """Probes are numbered too, as 1, 2, 3 or as 117_at, and would match unrelated genes."""
        numbers = {int(found[1]) for name in names if (found := _ENTREZ.fullmatch(name))}
        if len(numbers) <= 0.8 * len(set(names)):
            return False
        counts_rows = len(numbers) >= _ROW_NUMBERS_FROM and len(numbers) > 0.9 * (max(numbers) - min(numbers) + 1)
        return not counts_rows and sum(str(it) in self._genes["entrez"] for it in numbers) >= len(numbers) / 2

    def _match(self, name: str, numbered: bool, entrez: bool) -> Match:
        if gene := self._genes["symbol"].get(name.upper()):
            return Match(name, "ambiguous") if "\t" in gene else Match(gene, "symbol")
        if name.endswith("_PAR_Y"):
            return Match(name, "symbol")
        if entrez and (found := _ENTREZ.fullmatch(name)):
            return self._first(name, [found[1]], "entrez")
        if found := _ENSEMBL.fullmatch(name):
            return self._first(name, [found[1]], "ensembl")
        if found := _SYMBOL_AND_ID.fullmatch(name):
            by_id = self._first(name, [unversioned(found[2])], "entrez", "ensembl")
            return by_id if by_id.is_known or found[1] == "?" else self._match(found[1], numbered, entrez)
        if is_date(name, numbered):
            match = self._first(name, symbols_behind(name), "symbol previous", "alias")
            return match._replace(how="date") if match.is_known else match
        if name.isdigit():
            return Match(name, "unknown")
        # R writes HLA-A as HLA.A.
        return self._first(name, [name, name.replace(".", "-")], "symbol", "hgnc", "previous", "alias")

    def _first(self, written: str, names: Iterable[str], *tiers: str) -> Match:
        """The gene of the first tier of kinds that has any of the names."""
        for tier in tiers:
            found = (self._genes[kind].get(name.upper(), "") for kind in tier.split() for name in names)
            if genes := {gene for each in found for gene in each.split("\t") if gene}:
                return Match(genes.pop(), tier) if len(genes) == 1 else Match(written, "ambiguous")
        return Match(written, "unknown")


@cache
def packaged_nomenclature() -> Nomenclature:
    """HGNC's names as the package holds them. ``names.attrs`` gives their ``source``, and when it was ``released``."""
    with PACKAGED_TABLE.open("rb") as table:
        return Nomenclature(pd.read_parquet(table))
