"""HGNC's table of genes, as its complete set or as a custom download."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import read_table

_HEADERS = {
    "symbol": ("symbol", "approvedsymbol"),
    "status": ("status",),
    "previous": ("prevsymbol", "previoussymbols", "previoussymbol"),
    "alias": ("aliassymbol", "aliassymbols", "synonyms"),
    "entrez": ("entrezid", "ncbigeneid", "ncbigeneidsuppliedbyncbi", "entrezgeneid"),
    "ensembl": ("ensemblgeneid", "ensemblidsuppliedbyensembl"),
    "hgnc": ("hgncid",),
}
ACCESSION_HEADERS = {"genbank": ("ena",), "refseq": ("refseqaccession",)}
"""Further kinds of name: a representative sequence or two of each gene."""


def read_hgnc(root: Path, path: str, further: Mapping[str, tuple[str, ...]] | None = None) -> pd.DataFrame:
    """``symbol``, ``kind`` and ``name``: each previous symbol, alias and id of each approved gene, and its symbol."""
    table = read_table(root, path)
    keys = [name_key(name) for name in table.header]
    columns = {
        kind: pd.Series(table.text(keys.index(header)), dtype="str")
        for kind, headers in {**_HEADERS, **(further or {})}.items()
        if (header := next((it for it in headers if it in keys), None))
    }
    if "symbol" not in columns:
        raise InputError(f'{path} has no column "symbol". Give `genes` HGNC\'s hgnc_complete_set.txt.')
    symbols = columns["symbol"]
    approved = (symbols != "") & ~columns.pop("status", symbols).str.contains("withdrawn", case=False)
    parts = []
    for kind, cells in columns.items():
        names = cells[approved & (cells != "")].str.replace(",", "|").str.split("|").explode().astype("str").str.strip()
        parts.append(pd.DataFrame({"symbol": symbols[names.index].array, "kind": kind, "name": names.array}))
    return pd.concat(parts, ignore_index=True)
