"""Tables as a bundle holds them."""

from collections.abc import Callable

import pandas as pd

from ov_assets.formulas import inert


def with_cells(rows: pd.DataFrame, change: Callable[[str], object]) -> pd.DataFrame:
    """With each text changed."""
    rows = rows.reset_index(drop=True)
    for name, column in rows.select_dtypes(exclude=["number", "bool"]).items():
        changed = {it: new for it in column.unique() if isinstance(it, str) and (new := change(it)) != it}
        rows[name] = column.astype(object).replace(changed) if changed else column
    return rows


def as_csv(rows: pd.DataFrame) -> str:
    return with_cells(rows, inert).to_csv(index=False, lineterminator="\n")
