"""The genes and weights that the package ships. ``data/NOTICE.md`` gives their sources and licences."""

from functools import cache
from importlib.resources import files

import pandas as pd

PACKAGED_WEIGHTS = files(__package__) / "data" / "weights.parquet"
PACKAGED_SIGNATURE = files(__package__) / "data" / "ovarian_cell_types.tsv"
OVARIAN = "ovarian"
"""What ``[reference] cell_signature`` calls that signature."""


@cache
def _rows() -> pd.DataFrame:
    return pd.read_parquet(str(PACKAGED_WEIGHTS))


def as_matrix(rows: pd.DataFrame) -> pd.DataFrame:
    """Genes by outputs, from ``gene``, ``output`` and ``weight``. A gene's weights add up, and NaN is none."""
    matrix = rows.groupby(["gene", "output"], observed=True).weight.sum().unstack()[list(rows.output.unique())]
    return matrix.set_axis(matrix.index.astype("str")).set_axis(matrix.columns.astype("str"), axis=1)


@cache
def shipped(model: str, top: int | None = None) -> pd.DataFrame:
    """`as_matrix` of a model, or of the first ``top`` genes of each of its outputs."""
    rows = _rows()[_rows().model == model]
    return as_matrix(rows.groupby("output").head(top) if top else rows)
