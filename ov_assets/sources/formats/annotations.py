"""The columns of a platform's annotation that say what its probes measure."""

import re

from ov_assets.sources.tables.cells import is_missing, name_key
from ov_assets.sources.tables.table import Table

# Patterns for `name_key`. Columns named "gene" or "ORF" hold symbols on some platforms, and Entrez ids on others.
_SYMBOLS = (
    r"(gene|hgnc|hugo|approved|official|officialgene)?symbols?",
    "geneassignment",
    "genes?",
    r"(external|associated)?genenames?|ilmngene|hgnc|featurename",
)
_IDS = (r"(entrez|ncbi)(gene)?(id)?", "ensembl(gene)?(id)?", "geneids?", "orf")
_ACCESSIONS = ("gb(acc|list)|genbank(accession)?", "refseq(id|accession|transcriptid)?")


def gene_columns(table: Table) -> list[int]:
    return _named(table, _SYMBOLS + _IDS)


def id_columns(table: Table) -> list[int]:
    """Those of `gene_columns` that surely hold Entrez or Ensembl ids."""
    return _named(table, _IDS[:-1])


def accession_columns(table: Table) -> list[int]:
    """Those that hold accessions of GenBank or RefSeq."""
    return _named(table, _ACCESSIONS)


def _named(table: Table, patterns: tuple[str, ...]) -> list[int]:
    """The columns that match and hold anything, in the order of the patterns."""
    keys = [name_key(name) for name in table.header]
    named = [column for pattern in patterns for column, key in enumerate(keys) if re.fullmatch(pattern, key)]
    return [column for column in named if _is_filled(table, column)]


def _is_filled(table: Table, column: int) -> bool:
    """The first rows settle it for nearly every column."""
    return any(not all(map(is_missing, table.text(column, rows))) for rows in (100, None))
