"""From a matrix's features to one column for each gene."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.identifiers import are_numbered, is_date, is_par_y, names_in, unversioned
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding

_SET_ASIDE = {
    "unmapped_probes": "have no gene",
    "multi_gene_rows": "name several genes",
    "par_y_rows": "repeat a gene of the X chromosome on the Y",
    "date_symbols": "have a date for a symbol, as spreadsheets make of SEPT9 or MARCH1,",
    "superseded_rows": "have another name of a gene that has a row under its own,",
}
_DATE_MEND = " Only a date that fits exactly one gene of [reference] genes is repaired. Export the symbols as text."


@dataclass(frozen=True)
class GeneColumns:
    """The positions of the features that stand for one gene, and for each its place among the ``genes``."""

    selected: np.ndarray
    codes: np.ndarray
    genes: pd.Index
    summed: bool
    findings: list[Finding]

    def collapsed(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Samples by genes, of any matrix with those features."""
        values = _collapsed(_as_floats(matrix).T, self.selected, self.codes, np.add if self.summed else np.fmax)
        return pd.DataFrame(values.T, index=matrix.index, columns=self.genes, copy=False)


def to_genes(
    matrix: pd.DataFrame, probes: pd.DataFrame | None, *, summed: bool = False
) -> tuple[pd.DataFrame, list[Finding]]:
    """Samples by genes, in the order of their first features, and what was set aside or collapsed.

    A gene takes the highest of its probes in each sample, so no sample depends on another. Infinities count as missing.

    Args:
        matrix: Samples by features.
        probes: ``probe`` and ``gene``. Without any, features are genes. With them, a feature that is one of the map's
            genes stands for itself.
        summed: The features are transcripts on a linear scale, and a gene takes their sum.
    """
    columns = gene_columns_of(matrix.columns, probes, summed=summed)
    return columns.collapsed(matrix), columns.findings


def gene_columns_of(columns: pd.Index, probes: pd.DataFrame | None, *, summed: bool = False) -> GeneColumns:
    """What `to_genes` decides from the names alone, so that a matrix and its counts need it only once."""
    features = [str(feature).strip() for feature in columns.tolist()]
    labels = features if probes is None or probes.empty else mapped(features, probes)
    symbols, faults = _symbols_and_faults(features, labels)
    own = {names[0] for feature, names in zip(features, symbols, strict=True) if names == [feature]}
    for at, names in enumerate(symbols if own else []):
        if not faults[at] and names[0] in own and unversioned(features[at]).upper() != names[0].upper():
            faults[at] = "superseded_rows"
    findings, aside = [], [(feature, found) for feature, found in zip(features, faults, strict=True) if found]
    for kind, fault in _SET_ASIDE.items():
        if names := [feature or "(no name)" for feature, found in aside if found == kind]:
            message = f"{len(names):,} of {len(features):,} features {fault} and were set aside: {listed(names)}."
            is_dates = kind == "date_symbols"
            findings.append(Finding(kind, "warning" if is_dates else "info", message + _DATE_MEND * is_dates))
    selected = np.flatnonzero([fault is None for fault in faults])
    if not len(selected):
        raise InputError(f"No feature stands for one gene: they are {listed(features)}. Check the probe map.")

    codes, genes = pd.factorize(pd.Index([symbols[position][0] for position in selected.tolist()], dtype="str"))
    if len(genes) < len(selected):
        several = genes[np.bincount(codes) > 1]
        rule = "transcripts, and take their sum" if summed else "probes or rows, and take the highest value"
        message = f"{len(several):,} genes have several {rule} in each sample: {listed(several)}."
        findings.append(Finding("collapsed_probes", "info", message))
    return GeneColumns(selected, codes, genes, summed, findings)


def single_gene_probes(probes: pd.DataFrame) -> pd.DataFrame:
    """The probes of a map that name exactly one gene, each once. A gene's own name is no probe."""
    names = list(dict.fromkeys(probes["probe"].tolist()))
    symbols, faults = _symbols_and_faults(names, mapped(names, probes))
    usable = [(name, of[0]) for name, of, fault in zip(names, symbols, faults, strict=True) if fault is None]
    return pd.DataFrame([pair for pair in usable if pair[0] != pair[1]], columns=["probe", "gene"], dtype="str")


def probe_key(name: str) -> str:
    """Probes match without their case, and transcripts without their version."""
    return unversioned(name).casefold()


def are_among(names: list[str], probes: list[str]) -> list[bool]:
    """Whether each name has the `probe_key` of one of the probes. Mostly all are spelt alike, and need no keys."""
    exact = set(probes)
    keys = set() if exact.issuperset(names) else set(map(probe_key, exact))
    return [name in exact or probe_key(name) in keys for name in names]


def mapped(features: list[str], probes: pd.DataFrame) -> list[str]:
    """What the map gives for each feature, or nothing. Its own spelling goes first: GAPDH may stand beside Gapdh."""
    names, genes = probes["probe"].astype(str).tolist(), probes["gene"].fillna("").astype(str).tolist()
    keys = list(map(unversioned, names))
    found = list(map(_joined(keys, genes).get, keys if features == names else map(unversioned, features)))
    known = {}
    if None in found:
        known = {probe_key(gene): gene for gene in dict.fromkeys(genes)} | _joined(map(str.casefold, keys), genes)
    return [known.get(probe_key(it), "") if gene is None else gene for it, gene in zip(features, found, strict=True)]


def _joined(probes: Iterable[str], genes: list[str]) -> dict[str, str]:
    by_probe: dict[str, str] = {}
    for probe, gene in zip(probes, genes, strict=True):
        by_probe[probe] = f"{by_probe[probe]}///{gene}" if probe in by_probe else gene
    return by_probe


def _symbols_and_faults(features: list[str], labels: list[str]) -> tuple[list[list[str]], list[str | None]]:
    """For each feature, the genes that its label names, and the kind of finding that sets it aside, if any."""
    distinct = {label: names_in(label) for label in dict.fromkeys(labels)}
    symbols = [distinct[label] for label in labels]
    # Among Entrez ids, one that has no symbol is no date either.
    numbered = are_numbered([names[0] for names in symbols if names]) or are_numbered(features)

    def fault(names: list[str]) -> str | None:
        if len(names) != 1:
            return "multi_gene_rows" if names else "unmapped_probes"
        if is_par_y(names[0]):
            return "par_y_rows"
        return "date_symbols" if is_date(names[0], numbered) else None

    faults = {label: fault(names) for label, names in distinct.items()}
    return symbols, [faults[label] for label in labels]


def _collapsed(values: np.ndarray, rows: np.ndarray, codes: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """Takes every gene's first row, then every second one, and so on, so that the matrix is never copied whole."""
    turns = pd.Series(codes).groupby(codes).cumcount().to_numpy()
    genes = np.empty(0)
    for turn, members in enumerate(np.split(np.argsort(turns, kind="stable"), np.cumsum(np.bincount(turns))[:-1])):
        part = values[rows[members]]
        part[np.isinf(part)] = np.nan
        if turn:
            genes[codes[members]] = combine(genes[codes[members]], part, out=part)
        else:
            genes = part
    return genes


def _as_floats(matrix: pd.DataFrame) -> np.ndarray:
    try:
        is_plain = (matrix.dtypes == np.float64).all()
        return matrix.to_numpy() if is_plain else matrix.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        text = [name for name, dtype in matrix.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]
        raise InputError(f"The columns {listed(text)} hold text. Keep sample ids in the index.") from None
