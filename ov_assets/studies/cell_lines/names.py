"""The study's lines and genes, under the names that other files give them."""

from collections.abc import Iterable

import pandas as pd

from ov_assets.cohorts.barcodes import barcode, pair_barcodes
from ov_assets.cohorts.cell_line_names import match_lines
from ov_assets.cohorts.nomenclature import GeneNames, Nomenclature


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


def symbols(names: Iterable[str], gene_names: GeneNames | None) -> dict[str, str]:
    """Each name's approved symbol, if the project has the nomenclature and it knows one, and else the name."""
    approved = {name: name for name in names}
    if gene_names is not None:
        matches = Nomenclature(gene_names.names).match_all(words := [name for name in approved if not name.isdigit()])
        approved |= {name: match.gene for name, match in zip(words, matches, strict=True)}
    return approved
