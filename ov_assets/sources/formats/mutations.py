"""Lists of variants as an assay of samples by genes: 1 if mutated, 0 if not, and missing if unknown."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.assay import Assay
from ov_assets.sources.formats.alterations import CASES, is_list, listed_in, of_list
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.formats.variants import ASSAY_OF, MUTATION
from ov_assets.sources.tables.cells import is_missing, name_key
from ov_assets.sources.tables.table import NoTable, read_table, read_tables
from ov_assets.sources.tables.text import open_text

_PANEL_MATRICES = ("data_gene_panel_matrix.txt", "data_gene_matrix.txt")
_WHOLE = ("wxs", "wes", "wgs", "wxswgs")


def files_beside(root: Path, path: str) -> list[str]:
    """Where cBioPortal says who was sequenced, and for which genes, if this is its file of mutations."""
    if not Path(path).name.casefold().startswith("data_mutations"):
        return []
    folder = Path(path).parent
    panels = sorted(it.name for it in (root / folder.expanduser()).glob("data_gene_*.txt"))
    return [str(folder / name) for name in (CASES, *panels)]


def mutation_assay(root: Path, path: str) -> Assay | None:
    """None for any other table. A sample that the list does not name has no row, unless it is listed as sequenced."""
    beside = [it for it in files_beside(root, path) if (root / Path(it).expanduser()).exists()]
    cases = [it for it in beside if Path(it).match(CASES)]
    if not (read := _calls(root, path, [name for it in cases for name in listed_in(root, it, "case_list_ids:")])):
        return None
    assay = _assay(path, [read])
    matrix = next((it for it in beside if Path(it).name in _PANEL_MATRICES), None)
    return _within_panels(root, assay, matrix, beside) if matrix else assay


def mutation_files(root: Path, folder: str, paths: Iterable[str]) -> Assay:
    """A MAF for each sample, as the GDC serves them. One without a variant does not say whose it is."""
    parts, empty = [], []
    for path in paths:
        try:
            read = _calls(root, path, [])
        except NoTable:
            empty.append(Path(path).name)
            continue
        if not read:
            raise InputError(f'{path} is no list of variants. It needs "Hugo_Symbol" and "Tumor_Sample_Barcode".')
        parts.append(read)
    return _assay(folder, parts).noting("files without a variant", empty)


_Calls = tuple[pd.DataFrame, int, int, list[Finding]]
"""Samples by genes, the numbers of variants that count and of all, and what was found."""


def _calls(root: Path, path: str, sequenced: list[str]) -> _Calls | None:
    if not (table := next(filter(is_list, read_tables(root, path)), None)):
        return None
    if container_of(root, path) == "text":
        sequenced = listed_in(root, path, "#sequenced_samples:") + sequenced
    profile = of_list(table, lambda names, _: {name: name for name in names if not is_missing(name)}, sequenced)
    if not profile or MUTATION not in profile.known:
        raise InputError(f"{path} lists no mutation of any sample.")
    known, events = profile.known[MUTATION].T, profile.events[profile.events.kind.map(ASSAY_OF) == MUTATION]
    values = np.where(known, 0.0, np.nan)
    values[known.index.get_indexer(events.line), known.columns.get_indexer(events.gene)] = 1
    return pd.DataFrame(values, known.index, known.columns), len(events), len(table.lines), profile.findings


def _assay(path: str, parts: list[_Calls]) -> Assay:
    if not parts:
        raise InputError(f"{path} lists no mutation of any sample.")
    matrices, counted, variants, findings = zip(*parts, strict=True)
    genes = pd.Index(list(dict.fromkeys(gene for it in matrices for gene in it.columns.tolist())), dtype="str")
    matrix = pd.concat(it.reindex(columns=genes, fill_value=0.0) for it in matrices)
    if matrix.index.has_duplicates:
        matrix = matrix.fillna(0.5).groupby(level=0, sort=False).max().replace(0.5, np.nan)
    message = (
        f"{sum(counted):,} of its {sum(variants):,} variants change a protein and passed their filters. Samples "
        "and genes that it does not name are unknown."
    )
    found = [Finding("source", "info", message), *(finding for each in findings for finding in each)]
    return Assay(matrix, "a list of variants", type="mutations", findings=found)


def _within_panels(root: Path, assay: Assay, path: str, beside: list[str]) -> Assay:
    """A gene is unknown outside a sample's panel. A panel without a definition has the genes that it found mutated."""
    table = read_table(root, path)
    if not (columns := [at for at, name in enumerate(table.header) if name_key(name).startswith("mutations")]):
        return assay
    panels = pd.Series(dict(zip(table.text(0), table.text(columns[0]), strict=True))).reindex(assay.matrix.index)
    panels = panels[[not (pd.isna(it) or is_missing(it) or name_key(it) in _WHOLE) for it in panels]]
    defined, matrix = dict(_panel(root, it) for it in beside), assay.matrix.copy()
    for panel, samples in panels.index.groupby(panels).items():
        calls = matrix.loc[samples]
        is_covered = calls.columns.isin(defined[panel]) if panel in defined else (calls == 1).any().to_numpy()
        matrix.loc[samples] = calls.where((calls == 1) | is_covered)
    if panels.empty:
        return assay
    message = f"By {path}, {len(panels):,} samples were sequenced on a gene panel. Their other genes are unknown."
    if undefined := [it for it in panels.unique() if it not in defined]:
        message += (
            f" No data_gene_panel_NAME.txt beside it defines {listed(undefined)}, so only the genes that were found "
            "mutated on each count as covered."
        )
    return replace(assay, matrix=matrix, findings=[*assay.findings, Finding("source", "info", message)])


def _panel(root: Path, path: str) -> tuple[str, list[str]]:
    with open_text(root, path) as text:
        keys = dict(line.partition(":")[::2] for line in text.peek(20))
    return keys.get("stable_id", "").strip() if "gene_list" in keys else "", keys.get("gene_list", "").split()
