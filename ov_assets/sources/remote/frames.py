"""A downloaded table as a frame of text."""

from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources.remote.downloads import Downloads
from ov_assets.sources.tables import read_table


def read_columns(downloads: Downloads, path: Path, names: dict[str, str]) -> pd.DataFrame:
    """The columns that ``names`` lists, under their new names."""
    table = read_table(downloads.folder.root, downloads.shown(path))
    if absent := [name for name in names if name not in table.header]:
        raise InputError(
            f"{table.path} has no column {listed(absent)}; it has {listed(table.header, 12)}. The publisher may have "
            "changed its layout: mend a copy, and put it in the folder downloads under the same name."
        )
    frame = pd.DataFrame({new: table.text(table.header.index(old)) for old, new in names.items()}, dtype="str")
    return frame[(frame != "").any(axis=1)]


def as_numbers(texts: pd.Series) -> pd.Series:
    """Missing where a cell says so, in whichever of its publisher's many ways."""
    return pd.to_numeric(texts, errors="coerce").astype("float64")
