"""The columns of a downloaded table that a source needs, as a frame of text."""

from pathlib import Path

import pandas as pd

from ov_assets.sources.remote.downloads import Downloads
from ov_assets.sources.tables.table import Table, read_table


def downloaded_table(downloads: Downloads, path: Path) -> Table:
    return read_table(downloads.folder.root, downloads.shown(path))


def named_columns(table: Table, names: dict[str, str]) -> pd.DataFrame:
    """The columns that ``names`` lists, under their new names."""
    frame = pd.DataFrame(dict(zip(names.values(), map(table.text, table.columns(*names)), strict=True)), dtype="str")
    return frame[(frame != "").any(axis=1)]


def as_numbers(texts: pd.Series) -> pd.Series:
    """Missing where a cell says so, in whichever of its publisher's many ways."""
    return pd.to_numeric(texts, errors="coerce").astype("float64")
