"""Give features their approved symbols, and say what changed."""

import re
from collections import defaultdict

import pandas as pd

from ov_assets.cohorts.genes import probe_key
from ov_assets.cohorts.nomenclature import Nomenclature
from ov_assets.errors import listed
from ov_assets.findings import Finding

_ACCESSION = re.compile(r"ENSG\d+|(geneid\.|\?\|)?\d+(_at)?")
_MIRNA = re.compile(r"(hsa[-._])?(mir|let)[-._]\d", re.IGNORECASE)
_CHANGES = {
    "entrez": "Given their approved symbols by their Entrez ids",
    "ensembl": "Given their approved symbols by their Ensembl ids",
    "hgnc": "Given their approved symbols by their HGNC ids",
    "previous": "Previous symbols, replaced by the approved ones",
    "alias": "Aliases, replaced by the approved symbols",
    "date": "Symbols that a spreadsheet had turned into dates, repaired",
    "ambiguous": "Names that fit several genes, not changed",
    "unknown": "Names that the reference lacks, not changed",
}


def approved_map(
    features: list[str], probes: pd.DataFrame | None, nomenclature: Nomenclature
) -> tuple[pd.DataFrame, list[Finding]]:
    """``probe`` and ``gene`` for the features, by way of their map if they have one.

    Where a map gives both, the id goes before the symbol, since symbols get reused.
    """
    if probes is None:
        probes = pd.DataFrame({"probe": features, "gene": features, "id": ""}, dtype="str").drop_duplicates()
    written, ids = probes["gene"].tolist(), probes["id"].tolist()
    # HGNC names the genes of miRNAs, of which each gives two mature forms.
    if sum(bool(_MIRNA.match(name)) for name in written) > sum(map(bool, written)) / 2:
        return probes[["probe", "gene"]], []
    by_name, by_id = nomenclature.match_all(written), nomenclature.match_all(ids)
    # An id settles which gene a symbol means. It does not make a probe of several genes specific.
    matches = [it if it.is_known and name.how != "several" else name for name, it in zip(by_name, by_id, strict=True)]
    are_genes = sum(match.is_known for match in matches) >= sum(bool(match.gene) for match in matches) / 2

    present = set(map(probe_key, features))
    genes, changes = [], defaultdict[str, dict[str, None]](dict)
    for probe, name, match in zip(probes["probe"].tolist(), written, matches, strict=True):
        # An id without a symbol would stand among the symbols as a gene of its own, that no other cohort has.
        is_nameless = are_genes and match.how == "unknown" and _ACCESSION.fullmatch(match.gene)
        genes.append("" if is_nameless else match.gene)
        if genes[-1] and (name != match.gene or not match.is_known) and probe_key(probe) in present:
            changes[match.how][f"{name} → {match.gene}" if match.is_known else name] = None
    findings = [
        Finding("date_symbols" if how == "date" else "gene_names", "info", f"{text} ({len(names):,}): {listed(names)}.")
        for how, text in _CHANGES.items()
        if (names := changes.get(how))
    ]
    if not are_genes:
        unknown = (match.gene for match in matches if match.gene and not match.is_known)
        message = f"Most features are not genes of the reference: {listed(unknown)}. If they are probes, add `probes`."
        findings.append(Finding("gene_names", "warning", message))
    return pd.DataFrame({"probe": probes["probe"].array, "gene": genes}, dtype="str"), findings
