"""Droplet counts from the tables of results that Bio-Rad's QuantaSoft and QX Manager export."""

from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.sources.formats.exports import columns_like, files_in
from ov_assets.sources.tables.cells import is_summary
from ov_assets.sources.tables.table import Table, read_table
from ov_assets.sources.tables.text import require_decoded

_REQUIRED = {
    "Well": "well",
    "Sample": "sample sampledescription1 samplename",
    "Target": "target assay targetname",
    "Positives": "positives",
    "Negatives": "negatives accepteddroplets",
}


def read_ddpcr(root: Path, path: str) -> pd.DataFrame:
    """A row for each well and target of a file, or of each file in a folder.

    The columns are ``plate``, ``well``, ``sample``, ``target``, ``is_reference``, ``is_blank`` (a control without
    template), ``positives``, ``droplets`` and ``reported``, the instrument's concentration.
    """
    # QuantaSoft ends the row of a single well before its last column.
    tables = {file: read_table(root, file, optional_last="MergedWells") for file in files_in(root, path)}
    return pd.concat([_wells(table, Path(file).name) for file, table in tables.items()], ignore_index=True)


def _wells(table: Table, plate: str) -> pd.DataFrame:
    found = {name: columns_like(table, patterns) for name, patterns in _REQUIRED.items()}
    if absent := [name for name, columns in found.items() if not columns]:
        raise InputError(
            f'{table.path} has no column "{absent[0]}". Export the table of results from QuantaSoft or QX Manager, '
            "with the droplet counts, and not the amplitudes."
        )
    well, sample, target, positives, others = (columns[0] for columns in found.values())
    rows = pd.DataFrame(
        {"plate": plate, "well": table.text(well), "sample": table.text(sample), "target": table.text(target)}
    )
    require_decoded(table.path, [*rows["sample"], *rows.target])
    counts = table.values([positives, others])
    is_well = (rows.well != "").to_numpy() & ~rows.well.map(is_summary).to_numpy() & ~np.isnan(counts).all(axis=1)
    droplets = counts.sum(axis=1) if columns_like(table, "negatives") else counts[:, 1]
    is_wrong = is_well & ~((counts >= 0).all(axis=1) & (counts % 1 == 0).all(axis=1) & (droplets >= counts[:, 0]))
    if is_wrong.any():
        raise InputError(
            f"{table.place(int(is_wrong.argmax()), positives)}: the well's droplets are not two whole counts, of "
            "positives and of negatives. Export the table again, and save it without thousands separators."
        )
    types = pd.Series("", rows.index, dtype="str")
    for column in columns_like(table, "typeassay targettype sampletype type"):
        types += table.text(column)
    reported = columns_like(table, "concentration conccopies.?l")[:1]
    rows = rows.assign(
        is_reference=types.str.contains("reference", case=False),
        is_blank=types.str.contains("ntc|blank", case=False) | rows["sample"].str.fullmatch("ntc.*", case=False),
        positives=counts[:, 0],
        droplets=droplets,
        reported=table.numbers(reported)[0][:, 0] if reported else np.nan,
    )[is_well]
    if rows.empty:
        raise InputError(f"{table.path} has no well with droplet counts. Set the thresholds, and export it again.")
    # M01 and so on repeat the droplets of the wells that were merged into them.
    is_merged = rows.well.str.match(r"M\d")
    is_repeat = is_merged & (~is_merged).groupby([rows["sample"], rows.target]).transform("any")
    return rows[~is_repeat].astype({"positives": int, "droplets": int})
