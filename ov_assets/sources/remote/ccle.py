"""The Cancer Cell Line Encyclopedia: its arrays and annotation from GEO, and its drug response from the Broad."""

import re

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.sources.formats.drug_response import measured
from ov_assets.sources.formats.hgnc import read_hgnc
from ov_assets.sources.matrices import read_matrix, read_sheets
from ov_assets.sources.remote.columns import downloaded_table, named_columns
from ov_assets.sources.remote.downloads import Downloads
from ov_assets.sources.remote.geo import series_files
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.remote.urls import DRUG_SCREEN, NAMED

_SERIES = "GSE36133"
_LINE_COLUMNS = {
    "geo_accession": "geo_accession",
    "title": "cell_line",
    "primary site": "primary_site",
    "histology": "diagnosis",
    "histology subtype1": "histology",
}
_MEASURES = {"ActArea": "activity_area", "IC50 (uM)": "ic50_um", "EC50 (uM)": "ec50_um", "Amax": "max_activity"}


def ccle_files(site: str) -> dict[str, RemoteFile]:
    """``site`` is a primary site in capitals, or ``ALL``."""
    series, drugs = f"{_SERIES}[-_]*", f"{DRUG_SCREEN.name}*"
    return {
        "expression": RemoteFile(f"The lines' arrays in {_SERIES}.", lambda it: _expression(it, site), (series,)),
        "probes": RemoteFile("HGNC's symbol of each Entrez id.", _probes, (f"{NAMED['hgnc'].name}*",)),
        "samples": RemoteFile("Each line's names, site and histology.", lambda it: _lines(it, site), (series,)),
        "drug_response": RemoteFile("Response to 24 drugs.", lambda it: _response(it, site), (series, drugs)),
    }


def _series_path(downloads: Downloads) -> str:
    return downloads.shown(series_files(downloads, _SERIES, None)[0].path)


def _lines(downloads: Downloads, site: str) -> pd.DataFrame:
    """Samples are named as CCLE's other files name them: NIH:OVCAR-3 of the ovary is NIHOVCAR3_OVARY."""
    lines = named_columns(read_sheets(downloads.folder.root, _series_path(downloads))[0], _LINE_COLUMNS)
    sites = lines["primary_site"].str.upper().str.replace(" ", "_")
    names = lines["cell_line"].str.upper().str.replace("[^A-Z0-9]", "", regex=True) + "_" + sites
    lines = lines.assign(sample_id=names, patient_id=names, histology=lines["histology"].replace("NS", None))
    if site != "ALL":
        lines = lines[sites == re.sub("[ _]+", "_", site)]
    if lines.empty:
        known = sorted(sites.str.lower().unique())
        raise InputError(f'CCLE has no primary site "{site.lower()}". {suggestion(site, known)}')
    if (alike := lines["sample_id"].duplicated(keep=False)).any():
        raise InputError(
            f"the lines {listed(lines['cell_line'][alike])} would share a name, so their drug response cannot be told "
            "apart. In the cohort's table of ov.toml, write in place of `ccle`:"
            + choices({"all lines, named by accession": line("geo", _SERIES)})
        )
    return lines


def _expression(downloads: Downloads, site: str) -> pd.DataFrame:
    lines = _lines(downloads, site)
    matrix = read_matrix(downloads.folder.root, _series_path(downloads)).loc[lines["geo_accession"]]
    return matrix.set_axis(lines["sample_id"].tolist()).T.rename_axis("probe").reset_index()


def _probes(downloads: Downloads) -> pd.DataFrame:
    """BrainArray names each probe set after its Entrez id."""
    names = read_hgnc(downloads.folder.root, downloads.shown(downloads.get(NAMED["hgnc"])))
    ids = names[names["kind"] == "entrez"]
    return pd.DataFrame({"probe": ids["name"] + "_at", "gene": ids["symbol"]})


def _response(downloads: Downloads, site: str) -> pd.DataFrame:
    table = downloaded_table(downloads, downloads.get(DRUG_SCREEN))
    rows = named_columns(table, {"CCLE Cell Line Name": "sample_id", "Compound": "drug"})
    lines = _lines(downloads, site)["sample_id"]
    rows = rows[rows["sample_id"].isin(lines)]
    downloads.note(f"{rows['sample_id'].nunique():,} of the {len(lines):,} cell lines have drug response.")
    columns = zip(_MEASURES.values(), table.columns(*_MEASURES), strict=True)
    return rows.assign(**{measure: measured(table, column, rows.index.to_numpy()) for measure, column in columns})
