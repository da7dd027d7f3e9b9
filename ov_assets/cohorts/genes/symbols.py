"""Give features their approved symbols, and say what changed. Find the genes that a user names among them."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from ov_assets.cohorts.genes.collapsing import are_among
from ov_assets.cohorts.genes.identifiers import is_ensembl_gene, is_mirna, is_par_y, names_in, unversioned
from ov_assets.cohorts.genes.nomenclature import ID_KINDS, Match, Nomenclature
from ov_assets.errors import listed
from ov_assets.findings import Finding

_CLAIMS = {kind: rank for rank, kind in enumerate((*ID_KINDS, "symbol", "previous", "date", "alias"))}
"""The kinds of name, from the one with the best claim to a symbol."""
_CHANGES = {
    "entrez": "Given their approved symbols by their Entrez ids",
    "ensembl": "Given their approved symbols by their Ensembl ids",
    "hgnc": "Given their approved symbols by their HGNC ids",
    "symbol": "Symbols, respelled as the approved ones",
    "previous": "Previous symbols, replaced by the approved ones",
    "alias": "Aliases, replaced by the approved symbols",
    "date": "Symbols that a spreadsheet had turned into dates, repaired",
    "taken": "Features that fit the same gene as another, kept apart under their own names",
    "ambiguous": "Names that fit several genes, not changed",
    "unknown": "Names that the reference lacks, not changed",
    "other": "Features that are not taken for human genes, not changed",
}


def approved_map(
    features: list[str], probes: pd.DataFrame | None, nomenclature: Nomenclature
) -> tuple[pd.DataFrame, list[Finding]]:
    """``probe`` and ``gene`` for the features, by way of their map if they have one.

    Where a map gives both, the id goes before the symbol, since symbols get reused.
    """
    if probes is None:
        probes = pd.DataFrame({"probe": features, "gene": features, "id": ""}, dtype="str").drop_duplicates()
    labels, written = probes["probe"].tolist(), probes["gene"].tolist()
    measured = [at for at, is_measured in enumerate(are_among(labels, features)) if is_measured]
    # These are no probes, of which a gene may have many: each stands for a whole gene.
    whole = [at for at in measured if labels[at] == written[at] or is_ensembl_gene(labels[at])]
    ids, rows_of = probes["id"].tolist(), Counter(labels)
    for at in whole:
        if labels[at] != written[at]:
            is_named = len(names_in(written[at])) == 1 and not is_par_y(labels[at])
            ids[at], written[at] = labels[at], written[at] if is_named else labels[at]
        elif rows_of[labels[at]] > 1:  # The matrix cannot tell which of a name's rows has which id.
            ids[at] = ""
    by_name, by_id = nomenclature.match_features(written), nomenclature.match_all(ids)
    matches = [it if it.how in ID_KINDS and _yields(name) else name for name, it in zip(by_name, by_id, strict=True)]
    for at in _rivals({at: (unversioned(labels[at]), written[at], matches[at]) for at in whole}):
        written[at], matches[at] = labels[at], Match(unversioned(labels[at]), "taken")

    changes = defaultdict[str, dict[str, None]](dict)
    for name, match in ((written[at], matches[at]) for at in measured):
        if match.gene and (name != match.gene or not match.is_known):
            changes[match.how][f"{name} → {match.gene}" if match.is_known else name] = None
    findings = [
        Finding("date_symbols" if how == "date" else "gene_names", "info", f"{text} ({len(names):,}): {listed(names)}.")
        for how, text in _CHANGES.items()
        if (names := changes.get(how))
    ]
    return pd.DataFrame({"probe": labels, "gene": [match.gene for match in matches]}, dtype="str"), findings


def approved_names(names: list[str], nomenclature: Nomenclature | None, *, distinct: bool = False) -> list[str]:
    """A file's column of genes, under the names that a cohort of them has. ``distinct`` keeps different names apart."""
    if nomenclature is None:
        return names
    matches = nomenclature.match_features(names)
    rivals = set(_rivals(dict(enumerate(zip(names, names, matches, strict=True)))) if distinct else ())
    return [name if at in rivals else matches[at].gene for at, name in enumerate(names)]


def as_measured(names: Iterable[str], measured: Iterable[pd.Index], nomenclature: Nomenclature | None) -> list[str]:
    """The feature that each name stands for, in matrices with the ``measured`` columns. Others stay as written.

    It is the name itself in any letter case, unless more of the matrices have its approved symbol.
    """
    if not (names := list(names)):
        return []
    columns = [each.tolist() for each in measured]
    exact = {gene for genes in columns for gene in genes}
    spelling = {gene.casefold(): gene for genes in columns for gene in genes}
    counts = Counter(gene for genes in columns for gene in set(map(str.casefold, genes)))
    matches = nomenclature.match_all(names) if nomenclature else [Match(name, "unknown") for name in names]
    found = []
    for name, match in zip(names, matches, strict=True):
        best = match.gene if counts[match.gene.casefold()] > counts[name.casefold()] and not is_mirna(name) else name
        found.append(best if best in exact else spelling.get(best.casefold(), best))
    return found


def _yields(by_name: Match) -> bool:
    """An id settles which gene a symbol means. It makes no probe of several genes specific, and no miRNA a gene."""
    return "///" not in by_name.gene and not is_mirna(by_name.gene)


def _rivals(features: dict[int, tuple[str, str, Match]]) -> list[int]:
    """Those that would share a gene with a feature of another label, and have no better claim to it than all others.

    Args:
        features: Each one's label in the matrix, the name that its map gives it, and its match.
    """
    counts = Counter(match.gene for _, _, match in features.values())
    claims = defaultdict[str, dict[str, tuple[bool, int]]](dict)
    for label, name, match in features.values():
        if counts[match.gene] > 1:
            claims[match.gene][label] = name != match.gene, _CLAIMS.get(match.how, len(_CLAIMS))
    losers = set[str]()
    for ranks in claims.values():
        if len(ranks) > 1:
            best, second = sorted(ranks.values())[:2]
            losers.update(label for label, rank in ranks.items() if rank > best or best == second)
    return [at for at, (label, _, _) in features.items() if label in losers]
