"""A signature matrix: the expression of marker genes in pure cell types."""

from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.formats.gene_sets import Approve, approved_genes
from ov_assets.sources.matrices import read_matrix
from ov_assets.sources.tables.table import read_table

_ABOVE_ANY_LOG = 30
_SHAPE = "A signature has a row for each gene and a column for each cell type, on a linear scale."


def read_signature(root: Path, path: str, approve: Approve = list) -> tuple[pd.DataFrame, list[Finding]]:
    """Genes by cell types, whichever way the file lies, and what was repaired. A repeated gene takes its mean."""
    table = read_table(root, path)
    # The genes are the longer side, whatever the corner says.
    genes = max(table.text(0), table.header[1:], key=len)
    signature = read_matrix(root, path, known_features=genes).T.rename_axis(index="gene", columns=None)
    values = signature.to_numpy()
    if not 2 <= signature.shape[1] <= signature.index.nunique() - 2 or signature.columns.has_duplicates:
        raise InputError(
            f"{path} has {len(signature):,} genes and the cell types {listed(signature.columns)}. It needs at least "
            f"two cell types, each named once, and more genes than those. {_SHAPE}"
        )
    for is_bad, problem in ((~np.isfinite(values), "has no value"), (values < 0, "is negative")):
        if is_bad.any():
            gene, cell_type = np.argwhere(is_bad)[0]
            raise InputError(f'{path}: {signature.index[gene]} {problem} in "{signature.columns[cell_type]}". {_SHAPE}')
    # Shares of a total are linear however small they are.
    if 1 < values.max() < _ABOVE_ANY_LOG:
        raise InputError(
            f"{path}: no value is above {values.max():.3g}, so they seem to be logs, which do not add up in a "
            f"mixture. Undo the logarithm or, if they are linear, multiply them by 100. {_SHAPE}"
        )
    if len(blank := signature.columns[~values.any(axis=0)]):
        raise InputError(f"{path}: every gene is zero in {listed(blank)}. Remove that cell type.")
    symbols, findings = approved_genes(signature.index.tolist(), approve, "cell_signature", path)
    signature.index = pd.Index(symbols, name="gene")
    repeated = signature.index[signature.index.duplicated()].unique()
    message = f"{path}: {listed(repeated)} stood on several rows, and took their mean."
    findings += [Finding("cell_signature", "info", message)] if len(repeated) else []
    return signature.groupby(level="gene", sort=False).mean(), findings
