"""A probe map: which of its columns are the probes and the genes."""

import re
from collections.abc import Collection

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources.cells import name_key
from ov_assets.sources.tables import Table

_GENE_HEADERS = (
    re.compile(r"(gene|hgnc|hugo|approved|official|officialgene)?symbols?"),
    re.compile(r"genes?"),
    re.compile(r"(external|associated)?genenames?|ilmngene|hgnc"),
    re.compile(r"geneid"),
)


def possible_probes(table: Table) -> set[str]:
    """Every id that could be a probe, for telling the matrix's orientation before its features are known."""
    return {cell for column in range(min(len(table.header), 3)) for cell in table.text(column) if cell}


def probe_map(table: Table, features: Collection[str], matrix_path: str) -> pd.DataFrame:
    """``probe`` and ``gene`` as written. The probe column is the one that matches the most features."""
    keys = [name_key(name) for name in table.header]
    gene = next((at for pattern in _GENE_HEADERS for at, key in enumerate(keys) if pattern.fullmatch(key)), None)
    others = [column for column, key in enumerate(keys) if column != gene and (key or any(table.text(column)))]
    wanted = {feature.casefold() for feature in features}
    matches = {column: len(wanted.intersection(map(str.casefold, table.text(column)))) for column in others}
    if len(others) < (2 if gene is None else 1) or (gene is None and len(others) > 2):
        raise InputError(
            f"{table.path} needs a column of probes and a column of genes, but has {listed(table.header, 10)}. "
            'Name them "probe" and "gene".'
        )
    probe = max(matches, key=matches.__getitem__)
    if not matches[probe]:
        raise InputError(
            f"{table.path} matches no feature of {matrix_path}: the map has {listed(table.text(probe, 3), 3)}, and "
            f"the matrix has {listed(features, 3)}. Use this platform's map, or drop `probes` if these are genes."
        )
    if gene is None:
        (gene,) = set(others) - {probe}
    pairs = pd.DataFrame({"probe": table.text(probe), "gene": table.text(gene)}, dtype="str")
    return pairs[pairs["probe"] != ""].drop_duplicates(ignore_index=True)
