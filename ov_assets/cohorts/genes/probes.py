"""A probe map: which of its columns are the probes and the genes."""

from collections.abc import Collection

import pandas as pd

from ov_assets.cohorts.genes.collapsing import probe_key
from ov_assets.errors import InputError, listed
from ov_assets.sources.formats.annotations import gene_columns, id_columns
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import Table


def possible_probes(tables: list[Table]) -> set[str]:
    """Every id that could be a probe, for telling the matrix's orientation before its features are known."""
    columns = (table.text(column) for table in tables for column in range(min(len(table.header), 3)))
    return {cell for column in columns for cell in column if cell}


def probe_map(tables: list[Table], features: Collection[str], matrix_path: str) -> pd.DataFrame:
    """``probe``, ``gene`` and ``id`` as written, from the table and the column that match the most features.

    ``gene`` is the symbol if the map gives one. ``id`` is the Entrez or Ensembl id, or empty.
    """
    wanted = set(map(probe_key, features))
    candidates = [(table, column) for table in tables for column in _probe_columns(table)]
    if not candidates:
        raise InputError(
            f"{tables[0].path} needs a column of probes and a column of genes, but has "
            f'{listed(tables[0].header, 10)}. Name them "probe" and "gene".'
        )
    most, (table, probe) = 0, candidates[0]
    for candidate in candidates:
        if (matches := len(wanted.intersection(map(probe_key, candidate[0].text(candidate[1]))))) > most:
            most, (table, probe) = matches, candidate
        if most == len(wanted):
            break
    if not most:
        examples = listed(filter(None, table.text(probe, 3))) or "none"
        raise InputError(
            f"{table.path} matches no feature of {matrix_path}: the map has {examples}, and "
            f"the matrix has {listed(features, 3)}. Use this platform's map, or drop `probes` if these are genes."
        )
    pairs = _pairs(table, probe)
    if not gene_columns(table) and probe_key(first := table.header[probe]) in wanted:
        pairs.loc[-1] = [first, table.header[_other(table, probe)], ""]  # A map of two columns may have no header.
    return pairs


def own_map(annotation: Table | None) -> pd.DataFrame | None:
    """`probe_map` of the annotation that a format brings along, if that names genes."""
    return _pairs(annotation, 0) if annotation and set(gene_columns(annotation)) - {0} else None


def _pairs(table: Table, probe: int) -> pd.DataFrame:
    gene = next((it for it in gene_columns(table) if it != probe), None)
    gene = _other(table, probe) if gene is None else gene
    genes, ids = table.text(gene), [it for it in id_columns(table) if it not in (probe, gene)]
    if name_key(table.header[gene]) == "geneassignment":  # NM_000546 // TP53 // … /// NM_001126112 // TP53 // …
        genes = ["///".join(part.split(" // ")[1] for part in it.split("///") if " // " in part) for it in genes]
    columns = {"probe": table.text(probe), "gene": genes, "id": table.text(ids[0]) if ids else ""}
    pairs = pd.DataFrame(columns, dtype="str")
    return pairs[pairs["probe"] != ""].drop_duplicates(ignore_index=True)


def _probe_columns(table: Table) -> list[int]:
    filled, genes = _filled(table), gene_columns(table)
    return [column for column in filled if column not in genes[:1]] if genes or len(filled) == 2 else []


def _filled(table: Table) -> list[int]:
    return [column for column, name in enumerate(table.header) if name or any(table.text(column))]


def _other(table: Table, probe: int) -> int:
    return next(column for column in _filled(table) if column != probe)
