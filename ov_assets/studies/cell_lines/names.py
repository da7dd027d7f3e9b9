"""The study's lines, under the names that other files give them."""

import pandas as pd

from ov_assets.cohorts.clinical.barcodes import barcode, pair_barcodes
from ov_assets.cohorts.clinical.cell_line_names import match_lines


def lines_named(samples: pd.DataFrame, names: list[str], path: str) -> dict[str, str]:
    """The line of each name that is a sample's id, its TCGA barcode in any length, or any spelling of a line."""
    by_id = dict(zip(samples.sample_id, samples.line, strict=True))
    for name, sample in pair_barcodes(list(by_id), names).items():
        # A sample that is named after its patient is her primary tumour.
        if (theirs := barcode(name)) and (ours := barcode(sample)) and (ours.sample_type or theirs.is_primary):
            by_id.setdefault(name, by_id[sample])
    by_alias = dict(zip(samples.alias, samples.line, strict=True))
    # One spelling of each, since a sheet's SKOV3 and Skov3 are one line, and no collision.
    aliases = samples.alias[~samples.alias.str.casefold().duplicated()]
    spelled = match_lines([name for name in names if name not in by_id], aliases, path, "the study's cohorts")
    return {name: by_id[name] for name in names if name in by_id} | {name: by_alias[it] for name, it in spelled.items()}
