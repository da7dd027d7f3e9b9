"""From a matrix's features to one column for each gene."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.cells import is_missing

_SEPARATOR = re.compile(r"\s*(?:/{2,}|[;,])\s*")
_MONTH = r"(jan|feb|m[aä]r|mrz|apr|ma[iy]|ju[ln]|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]+\d+)?|(mar|mrz|sep|sept|dec|oct)[-/ ]\d\d"
    r"|\d{1,4}(?P<mark>[-./])\d\d?(?P=mark)\d{1,4}([ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"[34]\d{4}")
_SET_ASIDE = {
    "unmapped_probes": "have no gene",
    "multi_gene_rows": "name several genes",
    "date_symbols": "have a date for a symbol, as spreadsheets make of SEPT9 or MARCH1,",
}


def to_genes(matrix: pd.DataFrame, probes: pd.DataFrame | None) -> tuple[pd.DataFrame, list[Finding]]:
    """Samples by genes, in the order of their first features, and what was set aside or collapsed.

    A gene takes the highest of its probes in each sample, so no sample depends on another. Infinities count as missing.

    Args:
        matrix: Samples by features.
        probes: ``probe`` and ``gene``. Without any, features are genes. With them, a feature that is one of the map's
            genes stands for itself.
    """
    features = [str(feature).strip() for feature in matrix.columns]
    symbols = _symbols(features if probes is None or probes.empty else _mapped(features, probes))
    faults = _faults(symbols)
    findings = []
    for kind, fault in _SET_ASIDE.items():
        if names := [feature or "(no name)" for feature, found in zip(features, faults, strict=True) if found == kind]:
            message = f"{len(names):,} of {len(features):,} features {fault} and were set aside: {listed(names)}."
            findings.append(Finding(kind, "warning" if kind == "date_symbols" else "info", message))
    kept = np.flatnonzero([fault is None for fault in faults])
    if not len(kept):
        raise InputError(f"No feature stands for one gene: they are {listed(features)}. Check the probe map.")

    codes, genes = pd.factorize(pd.Index([symbols[position][0] for position in kept], dtype="str"))
    values = _as_floats(matrix).T[kept[np.argsort(codes, kind="stable")]]
    values[np.isinf(values)] = np.nan
    if len(genes) < len(kept):
        sizes = np.bincount(codes)
        values = np.fmax.reduceat(values, np.cumsum(sizes) - sizes)
        message = (
            f"{(sizes > 1).sum():,} genes have several probes or rows, and take the highest value in each sample: "
            f"{listed(genes[sizes > 1])}."
        )
        findings.append(Finding("collapsed_probes", "info", message))
    return pd.DataFrame(values.T, index=matrix.index, columns=genes, copy=False), findings


def single_gene_probes(probes: pd.DataFrame) -> pd.DataFrame:
    """The probes of a map that name exactly one gene, each once."""
    names = list(dict.fromkeys(probes["probe"].tolist()))
    symbols = _symbols(_mapped(names, probes))
    usable = [(name, of[0]) for name, of, fault in zip(names, symbols, _faults(symbols), strict=True) if fault is None]
    return pd.DataFrame(usable, columns=["probe", "gene"], dtype="str")


def _mapped(features: list[str], probes: pd.DataFrame) -> list[str]:
    genes = probes["gene"].fillna("").astype(str).tolist()
    by_probe: dict[str, str] = {}
    for probe, gene in zip(probes["probe"].astype(str).str.casefold().tolist(), genes, strict=True):
        by_probe[probe] = f"{by_probe[probe]}///{gene}" if probe in by_probe else gene
    known = {gene.casefold(): gene for gene in genes} | by_probe
    return [known.get(feature.casefold(), "") for feature in features]


def _symbols(labels: Iterable[str]) -> list[list[str]]:
    return [[name for name in dict.fromkeys(_SEPARATOR.split(label)) if not is_missing(name)] for label in labels]


def _faults(symbols: list[list[str]]) -> list[str | None]:
    """For each feature, the kind of finding that sets it aside, if any."""
    # Among symbols, 45544 is a date that lost its format. Among Entrez ids it is a gene.
    are_numbered = sum(names[0].isdigit() for names in symbols if names) > sum(map(bool, symbols)) / 2

    def fault(names: list[str]) -> str | None:
        if len(names) != 1:
            return "multi_gene_rows" if names else "unmapped_probes"
        is_date = _DATE.fullmatch(names[0]) or (not are_numbered and _DAY_NUMBER.fullmatch(names[0]))
        return "date_symbols" if is_date else None

    return [fault(names) for names in symbols]


def _as_floats(matrix: pd.DataFrame) -> np.ndarray:
    try:
        return matrix.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        text = [name for name, dtype in matrix.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
        raise InputError(f"The columns {listed(text)} hold text. Keep sample ids in the index.") from None
