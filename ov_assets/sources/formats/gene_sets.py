"""Gene sets in a GMT file: on each line a name, a description, then the genes."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.tables.cells import is_missing, name_key
from ov_assets.sources.tables.layout import Row, is_comment
from ov_assets.sources.tables.text import open_text, require_decoded

_SHAPE = "Each line of a GMT file holds a set's name, a description, then its genes, with tabs between them."
# Enrichr writes a weight after each gene, and spreadsheets write Entrez ids as decimals.
_DECORATION = re.compile(r",\s*-?[\d.]+$|(?<=\d)\.0$")
_GENE_HEADERS = {"gene", "genes", "gene1", "genesymbol", "genesymbols", "members"}

Approve = Callable[[list[str]], list[str]]
"""Gives the approved symbol of each name, or the name itself if it has none."""


def read_gene_sets(root: Path, path: str, approve: Approve = list) -> tuple[pd.DataFrame, list[Finding]]:
    """``gene_set`` and ``gene`` as categories, one row for each gene of each set, and what was repaired.

    Blank lines and cells are skipped, and a gene or a whole line that is repeated counts once. Sets that share a name
    are told apart by their descriptions.
    """
    sets: dict[tuple[str, str], tuple[int, Row]] = {}
    empty, lines = [], list(_rows(root, path))
    if is_bare := _lacks_descriptions([row for _, row in lines]):
        lines = [(line, [row[0], "", *row[1:]]) for line, row in lines]
    for line, (name, *rest) in lines:
        genes = list(filter(None, rest[1:]))
        if not genes or (not sets and name_key(genes[0]) in _GENE_HEADERS):
            empty.append(name)
        elif not name:
            raise InputError(f"{path}, line {line}: the set has no name. {_SHAPE}")
        elif set((first := sets.setdefault((name, rest[0]), (line, genes)))[1]) != set(genes):
            raise InputError(f'{path}, lines {first[0]} and {line}: two sets are named "{name}". Rename one. {_SHAPE}')
    if not sets:
        raise InputError(f"{path} holds no gene set. {_SHAPE}")

    names, descriptions = (pd.Index(part) for part in zip(*sets, strict=True))
    names = names.where(~names.duplicated(keep=False), names + " (" + descriptions + ")")
    codes, written = pd.factorize(np.fromiter(chain.from_iterable(genes for _, genes in sets.values()), dtype=object))
    bare = {gene: _DECORATION.sub("", gene) for gene in written if not is_missing(gene)}
    approved, findings = approved_genes(list(bare.values()), approve, "gene_sets", path)
    symbols = pd.Categorical(pd.Series(approved, index=list(bare), dtype="str").reindex(written))
    owners = np.repeat(np.arange(len(sets)), [len(genes) for _, genes in sets.values()])
    given = pd.DataFrame({"gene_set": pd.Categorical(names)[owners], "gene": symbols[codes]}).dropna()
    rows = given.drop_duplicates(ignore_index=True)

    if repeats := len(given) - len(rows):
        findings.append(Finding("gene_sets", "info", f"{path}: {repeats:,} repeats of a gene in a set count once."))
    if empty:
        findings.append(Finding("gene_sets", "info", f"{path}: lines without genes were skipped: {listed(empty)}."))
    if is_bare:
        findings.append(Finding("gene_sets", "info", f"{path} has no descriptions: its genes follow each set's name."))
    return rows, findings


def _lacks_descriptions(rows: list[Row]) -> bool:
    """Whether most second cells are genes of other sets. One that the set is named after describes it."""
    genes = {cell for row in rows for cell in row[2:] if not is_missing(cell)}
    are_genes = [row[1] in genes and row[1] not in (*re.split(r"[\s_]", row[0]), *row[2:]) for row in rows if row[1:]]
    return sum(are_genes) > len(are_genes) / 2


def approved_genes(names: Sequence[str], approve: Approve, kind: str, path: str) -> tuple[list[str], list[Finding]]:
    """The symbols that the cohorts' genes have too, and a finding of that ``kind`` on the names that changed."""
    symbols = approve(list(names))
    changes = dict.fromkeys(f"{old} → {new}" for old, new in zip(names, symbols, strict=True) if old != new)
    message = f"{path}: given their approved symbols ({len(changes):,}): {listed(changes, 3)}."
    return symbols, [Finding(kind, "info", message)] if changes else []


def _rows(root: Path, path: str) -> Iterator[tuple[int, Row]]:
    """The cells of each line that holds any, with its number."""
    with open_text(root, path) as text:
        for line in text:
            # Each line is parsed alone, so that a stray quote in a description cannot swallow the sets below it.
            cells = next(csv.reader([line], delimiter="\t")) if line.count('"') % 2 == 0 and '"' in line else None
            row = [cell.strip() for cell in cells or line.split("\t")]
            if any(row) and not is_comment(row):
                require_decoded(f"{path}, line {text.line}", row[:1] + row[2:])
                yield text.line, row
