"""Pairs of interacting genes: STRING's downloads and exports, or any table of two genes and perhaps a score."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.sources.files import locate
from ov_assets.sources.formats.exports import columns_like
from ov_assets.sources.formats.gene_sets import Approve
from ov_assets.sources.tables.cells import is_missing, is_number
from ov_assets.sources.tables.table import Table, read_table

_ENDS = (
    "(gene|official)?symbol(interactor)?[ab12]|preferredname[ab]|(source|target)genesymbol",
    "(gene|node|protein|interactor)[ab12]|source|target|from|to",
)
"""Headers of an edge's two ends, in the order of preference."""
_SCORES = "combinedscore score weight confidence"
_STRING_ID = r"\d+\.ENS[A-Z]*P\d+"


def read_interactions(root: Path, path: str, approve: Approve = list) -> tuple[pd.DataFrame, list[Finding]]:
    """``source``, ``target`` and ``weight``, from 0 to 1, with each pair once.

    Args:
        path: A table, or a folder with STRING's ``protein.links`` and ``protein.info`` files.
    """
    table, names = _bulk_files(root, path) if locate(root, path).is_dir() else (read_table(root, path), {})
    found = (columns_like(table, pattern) for pattern in _ENDS)
    if not (ends := next((columns for columns in found if len(columns) == 2), None)):
        raise InputError(f'{path} has no two columns of genes. Head them "gene_a" and "gene_b".')
    codes, written = pd.factorize(pd.Index([*table.text(ends[0]), *table.text(ends[1])]))
    written = [names.get(name, name) for name in written]
    if re.fullmatch(_STRING_ID, written[0]):
        raise InputError(
            f"{path} names proteins by STRING's ids, such as {written[0]}. Put it in a folder with the protein.info "
            "file of the same release, and give that folder as `interactions`."
        )
    genes = np.array(approve(["" if is_missing(name) else name for name in written]), dtype=object)
    first, second = np.sort(genes[codes].reshape(2, -1), axis=0)
    weights = _weights(table, _score_column(table, ends))
    edges = pd.DataFrame({"source": first, "target": second, "weight": weights})
    edges = edges[(first != second) & (first != "")].dropna()
    edges = edges.groupby(["source", "target"], as_index=False).weight.max()
    if edges.empty:
        raise InputError(f"{path} has no row with two different genes. Check that it is the right file.")
    return edges, [Finding("source", "info", f"{path} has {len(edges):,} interactions.")]


def _score_column(table: Table, ends: list[int]) -> int | None:
    """Without scores every pair counts as certain, so a column that may hold them is never passed over."""
    if named := columns_like(table, _SCORES):
        return named[0]
    others = [at for at in range(len(table.header)) if at not in ends and any(table.text(at, 100))]
    for at in others if len(others) == 1 else columns_like(table, ".*(score|weight|confidence).*"):
        if any(map(is_number, table.text(at, 100))):
            raise InputError(
                f'{table.path}, column "{table.header[at]}" may hold scores. Head it "score" if higher is more '
                "certain, or else remove it."
            )
    return None


def _weights(table: Table, column: int | None) -> np.ndarray:
    """STRING's downloads give scores in thousandths."""
    if column is None:
        return np.ones(len(table.lines))
    scores = table.values([column])[:, 0]
    if (is_odd := (scores < 0) | (scores > 1000)).any():
        raise InputError(f"{table.place(int(is_odd.argmax()), column)}: a score must lie from 0 to 1, or to 1000.")
    if not (scores > 1).any():
        return scores
    if (scores % 1 > 0).any() or not (np.nanmax(scores) > 100 or column in columns_like(table, "combinedscore")):
        raise InputError(
            f'{table.path}, column "{table.header[column]}": the scores reach {np.nanmax(scores):g}, and are not '
            "STRING's thousandths. Scale them to lie from 0 to 1."
        )
    return scores / 1000


def _bulk_files(root: Path, path: str) -> tuple[Table, dict[str, str]]:
    def only(part: str) -> Table:
        files = list(locate(root, path).glob(f"[!.]*{part}*"))
        if len(files) != 1:
            raise InputError(f'{path} must hold one of STRING\'s files with "{part}" in its name, not {len(files)}.')
        return read_table(root, str(Path(path, files[0].name)))

    proteins = only("info")
    return only("links"), dict(zip(proteins.text(0), proteins.text(1), strict=True))
