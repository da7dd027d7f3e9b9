"""The approved symbol behind any name of a gene."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import pandas as pd

from ov_assets.cohorts.genes.identifiers import (
    are_numbered,
    is_date,
    is_mirna,
    is_par_y,
    names_in,
    symbols_behind,
    unversioned,
)

PACKAGED_TABLE = files(__package__) / "hgnc.parquet"
PACKAGED_RELEASE = "2026-06-20"
"""The day of the complete set from which ``scripts/build_hgnc_table.py`` built that table."""

ID_KINDS = ("ensembl", "entrez", "hgnc")

_ENTREZ = re.compile(r"(?:(?:geneid|entrez|ncbigene)[.:_]?)?(\d+)(?:_at|\.0)?", re.IGNORECASE)
_ENSEMBL = re.compile(r"(ENSG\d{11})(?:\.\d+)?(?:_at|[|_:](.+))?", re.IGNORECASE)
_SYMBOL_AND_ID = re.compile(r"(.+?) ?[|(](\d+|ENSG[\d.]+)\)?")
_SERIES = re.compile(r"([A-Za-z]{1,2})\d+")
_ACCESSION = re.compile(r"\d{5}")
_NO_WORDS = (*ID_KINDS, "date")
_ROW_NUMBERS_FROM = 3
_SURELY_HUMAN_FROM = 200


class Match(NamedTuple):
    """``how`` is the kind of name that matched, or else why none did, and ``gene`` is as written."""

    gene: str
    how: str

    @property
    def is_known(self) -> bool:
        return self.how not in ("unknown", "ambiguous", "other", "taken")


@dataclass(frozen=True)
class GeneNames:
    """What `read_hgnc` gives."""

    names: pd.DataFrame


class _Index(dict[str, dict[str, str]]):
    """By kind, the genes of each name in capitals, joined by tabs. A kind is indexed when it is first asked for."""

    def __init__(self, names: pd.DataFrame) -> None:
        self._names = names

    def __missing__(self, kind: str) -> dict[str, str]:
        rows, genes = self._names[self._names["kind"] == kind], dict[str, str]()
        # Nearly every name has one gene, and a set for each would take several times as long to build.
        for name, symbol in zip(rows["name"].str.upper().tolist(), rows["symbol"].tolist(), strict=True):
            if (first := genes.setdefault(name, symbol)) != symbol:
                genes[name] = f"{first}\t{symbol}"
        self[kind] = genes
        return genes


class Nomenclature:
    """A name is taken as an approved symbol, then a previous one, then an alias, and only if one gene has it."""

    def __init__(self, names: pd.DataFrame) -> None:
        self.names = names
        self._genes = _Index(names)
        self._matched = defaultdict[tuple[bool, bool], dict[str, Match]](dict)

    def symbols(self) -> list[str]:
        """Every approved symbol, as HGNC spells it."""
        return list(self.names["symbol"].unique().tolist())

    @cached_property
    def known_names(self) -> frozenset[str]:
        """Symbols and Ensembl ids, which tell a table's orientation. Entrez ids would match numbered samples."""
        return frozenset(self._genes["symbol"]).union(self._genes["ensembl"])

    def match_all(self, labels: list[str]) -> list[Match]:
        """A match for each cell of a column. One that names several genes keeps them all, joined by ``///``."""
        distinct = {label: names_in(label) for label in dict.fromkeys(labels)}
        firsts = [names[0] for names in distinct.values() if names]
        numbered, entrez = are_numbered(firsts), self._are_entrez(set(firsts))
        matches = self._matched[numbered, entrez]  # A project's cohorts have mostly the same genes.
        for label, names in distinct.items():
            if label not in matches:
                matches[label] = _together([self._match(name, numbered, entrez) for name in names])
        return [matches[label] for label in labels]

    def match_features(self, labels: list[str]) -> list[Match]:
        """`match_all` for a column that may hold anything. What is not taken for a human gene is ``other``.

        An id speaks for itself. A word does not: G3, HGB and Pax8 each fit a human gene, but may be a numbered feature,
        haemoglobin and a mouse's gene. So words are matched only where the column as a whole is of human genes.
        """
        matches = dict(zip(labels, self.match_all(labels), strict=True))
        words = {label: match for label, match in matches.items() if _is_evidence(label, match)}
        mouse = {label for label, match in words.items() if _is_like_a_mouses(label) and match.how not in _NO_WORDS}
        others = set(filter(is_mirna, matches)) | (mouse if len(mouse) > len(words) / 10 else set())
        # An alias does not count for a gene: too many short words are one.
        genes = [label for label, it in words.items() if it.is_known and it.how != "alias" and label not in others]
        is_human = len(genes) > len(words) / 2 or sum(map(str.isupper, genes)) >= _SURELY_HUMAN_FROM
        if not is_human or _is_series(list(words)):
            others = {label for label, match in matches.items() if match.how not in ID_KINDS}
        matches |= {label: Match("///".join(names_in(label)), "other") for label in others}
        return [matches[label] for label in labels]

    def _are_entrez(self, names: set[str]) -> bool:
        """Probes are numbered too, as 1, 2, 3 or as 117_at, and would match unrelated genes."""
        found = (_ENTREZ.fullmatch(name) or _symbol_and_id(name) for name in names)
        numbers = {int(digits) for it in found if it and re.fullmatch(r"\d{1,18}", digits := it.groups()[-1])}
        if len(numbers) <= 0.8 * len(names):
            return False
        low, high, ids = min(numbers), max(numbers), self._genes["entrez"]
        if len(numbers) >= _ROW_NUMBERS_FROM and len(numbers) > 0.9 * (high - low + 1):
            return False
        # Most numbers below 10,000 are some gene's id, so the share must lie nearer to all than to chance.
        chance = sum(low <= int(it) <= high for it in ids if it.isdigit()) / (high - low + 1)
        return sum(str(it) in ids for it in numbers) / len(numbers) >= (1 + chance) / 2

    def _match(self, name: str, numbered: bool, entrez: bool) -> Match:
        if gene := self._genes["symbol"].get(name.upper()):
            return Match(name, "ambiguous") if "\t" in gene else Match(gene, "symbol")
        if is_par_y(name):
            return Match(name, "symbol")
        if entrez and (found := _ENTREZ.fullmatch(name)):
            return self._first(name, [found[1]], "entrez")
        if found := _ENSEMBL.fullmatch(name):
            return self._by_id(name, found[1], found[2] or "", "ensembl")
        if found := _symbol_and_id(name):
            return self._by_id(name, unversioned(found[2]), found[1], "ensembl", *["entrez"] * entrez)
        if is_date(name, numbered):
            match = self._first(name, symbols_behind(name), "symbol previous", "alias")
            return match._replace(how="date") if match.is_known else match
        if name.isdigit():
            return Match(name, "unknown")
        # R writes HLA-A as HLA.A.
        return self._first(name, [name, name.replace(".", "-")], "symbol", "hgnc", "previous", "alias")

    def _by_id(self, written: str, accession: str, symbol: str, *kinds: str) -> Match:
        """Of a label with both, the id goes first. An alias beside an unknown id, as U8 is, names a family."""
        match = self._first(written, [accession], *kinds)
        return match if match.is_known or not symbol else self._first(written, [symbol], "symbol", "previous")

    def _first(self, written: str, names: Iterable[str], *tiers: str) -> Match:
        """The gene of the first tier of kinds that has any of the names."""
        keys = {name.upper() for name in names}
        for tier in tiers:
            if found := [each for kind in tier.split() for key in keys if (each := self._genes[kind].get(key))]:
                genes = set("\t".join(found).split("\t"))
                return Match(genes.pop(), tier) if len(genes) == 1 else Match(written, "ambiguous")
        return Match(written, "unknown")


@cache
def packaged_nomenclature() -> Nomenclature:
    """HGNC's names as the package holds them."""
    with PACKAGED_TABLE.open("rb") as table:
        return Nomenclature(pd.read_parquet(table))


def _symbol_and_id(name: str) -> re.Match[str] | None:
    """The pattern is slow to fail, and most names have neither of its marks."""
    return _SYMBOL_AND_ID.fullmatch(name) if "|" in name or "(" in name else None


def _together(matches: list[Match]) -> Match:
    genes = {match.gene: None for match in matches}
    return matches[0] if len(genes) == 1 else Match("///".join(genes), "several" if genes else "unknown")


def _is_evidence(label: str, match: Match) -> bool:
    """Human matrices hold miRNAs and unknown accessions too, such as LOC729234 and AC008453.2."""
    is_accession = match.how == "unknown" and _ACCESSION.search(label)
    return bool(match.gene) and match.how != "several" and not is_accession and not is_mirna(label)


def _is_like_a_mouses(label: str) -> bool:
    """Trp53 and C1qa are, but not C3 or C1orf112."""
    return label.capitalize() == label != label.upper() and "orf" not in label


def _is_series(labels: list[str]) -> bool:
    """As F1, F2, F3 are, though most of them are approved symbols."""
    stems = {found[1] if (found := _SERIES.fullmatch(label)) else None for label in labels}
    return len(labels) > 1 and len(stems) == 1 and None not in stems
