"""ArrayExpress, which BioStudies serves: one platform's processed data, its samples and its array design."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed
from ov_assets.sources.remote import magetab
from ov_assets.sources.remote.addresses import SERVICES
from ov_assets.sources.remote.archives import unpack
from ov_assets.sources.remote.columns import downloaded_table
from ov_assets.sources.remote.downloads import Downloads, NotFound, Remote, safe_name
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.tables.table import Table

_MIRNA = re.compile(r"mirna|micro.?rna", re.IGNORECASE)
_SERIAL_NAME = r"(?i)^((?:[a-z]|sample|source|patient|subject|individual|donor|case|tumou?r|normal)?[\W_]*\d+)$"
_IN_GEO = {"A-MEXP-931": "GPL6104"}
_DATA_FILES = "derived(array)?data(matrix)?file"


def arrayexpress_files(accession: str, platform: str | None, is_matrix_local: bool) -> dict[str, RemoteFile]:
    def expression(downloads: Downloads) -> pd.DataFrame:
        assays = _assays(downloads, accession, platform)
        if assays.left_out:
            downloads.note(
                f"{accession} also has assays on {listed(assays.left_out)}. To read those, declare the study again as "
                f"a second cohort, and write in its table of ov.toml:{_design_lines(assays.left_out)}"
            )
        return _measured(downloads, accession, assays)[0].reset_index()

    def samples(downloads: Downloads) -> pd.DataFrame:
        assays = _assays(downloads, accession, platform)
        sheet = magetab.sample_sheet(assays.sdrf, assays.rows)
        if "patient_id" in sheet:  # Many studies have a "Sample 1", and those are not one patient.
            sheet["patient_id"] = sheet["patient_id"].str.replace(_SERIAL_NAME, rf"{accession} \1", regex=True)
        if not is_matrix_local:
            sheet.insert(0, "sample_id", _measured(downloads, accession, assays)[1])
        return sheet.drop_duplicates()

    def probes(downloads: Downloads) -> pd.DataFrame | None:
        assays = _assays(downloads, accession, platform)
        if not assays.design:
            return None
        path = _get(downloads, assays.design, f"{assays.design}.adf.txt")
        genes = magetab.design_genes(downloads.folder.root, downloads.shown(path))
        if genes is None and not assays.is_mirna:
            readings = {"with the path of that table": line("probes", f"data/{assays.design}_genes.csv")}
            if assays.design in _IN_GEO:
                readings = {"the same array in GEO": line("probes", _IN_GEO[assays.design])}
            raise InputError(
                f"the array design {assays.design} names no genes. Give a table of its probes and their genes, or the "
                f"same array's accession in GEO, in the cohort's table of ov.toml:{choices(readings)}"
            )
        return genes

    by_hand = (f"{accession}/*", "A-*/*")
    return {
        "expression": RemoteFile(f"The processed data of {accession}.", expression, by_hand),
        "probes": RemoteFile("The genes of its array design (ADF).", probes, by_hand),
        "samples": RemoteFile("Its sample table (SDRF), one row an assay.", samples, by_hand),
    }


@dataclass(frozen=True)
class _Assays:
    """The SDRF's rows of one array design, which is empty for sequencing. ``left_out`` names the other designs."""

    sdrf: Table
    rows: pd.DataFrame
    design: str
    is_mirna: bool
    left_out: list[str]


def _assays(downloads: Downloads, accession: str, platform: str | None) -> _Assays:
    sdrf = downloaded_table(downloads, _get(downloads, accession, f"{accession}.sdrf.txt"))
    rows = magetab.sdrf_rows(sdrf)
    named = magetab.columns_named(sdrf, "arraydesignref")
    by_design = dict(list(rows.groupby(named[0]))) if named else {"": rows}
    telling = magetab.columns_named(sdrf, f"{_DATA_FILES}|(hybridization|assay)name")
    mirna = {design for design, own in by_design.items() if any(own[at].str.contains(_MIRNA).all() for at in telling)}
    if platform in ("mirna", None):
        chosen = [design for design in by_design if (design in mirna) == (platform == "mirna")]
        chosen = chosen or ([] if platform else list(by_design))
    else:
        chosen = [design for design in by_design if design == platform]
    if len(chosen) != 1:
        offered = [f"{design or 'no array'} ({len(own):,} rows)" for design, own in by_design.items()]
        lines = _design_lines([design for design in by_design if design])
        advice = f"Choose one in the cohort's table of ov.toml:{lines}" if lines else "Remove its `platform`."
        raise InputError(f"{accession} has assays on {listed(offered, 10)}. {advice}")
    (design,) = chosen
    own = _without_reference(sdrf, by_design[design])
    return _Assays(sdrf, own, design, design in mirna, [other for other in by_design if other and other != design])


def _design_lines(designs: list[str]) -> str:
    return choices({f"to read the assays on {design}": line("platform", design) for design in designs})


def _own_matrix(accession: str) -> str:
    lines = choices({"with the path of your matrix": line("expression", f"data/{accession}.csv")})
    return f"and name the result in the cohort's table of ov.toml:{lines}"


def _without_reference(sdrf: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """A two-channel array has a row for each channel. The common reference is the source that is on every array."""
    assay = magetab.columns_named(sdrf, "(hybridization|assay)name")
    if not assay or (arrays := rows[assay[0]].nunique()) < 2:
        return rows
    source = magetab.columns_named(sdrf, "sourcename")[0]
    own = rows[rows.groupby(source)[assay[0]].transform("nunique") < arrays]
    return own if own[assay[0]].nunique() == arrays else rows


def _measured(downloads: Downloads, accession: str, assays: _Assays) -> tuple[pd.DataFrame, pd.Series]:
    """Features by samples, and the sample of each of the SDRF's rows."""
    sdrf, rows = assays.sdrf, assays.rows
    filled = [at for at in magetab.columns_named(sdrf, _DATA_FILES) if (rows[at] != "").any()]
    if not filled:
        raise InputError(f"{accession} has no processed data. Process its raw files, {_own_matrix(accession)}")
    column = filled[-1]  # Each step of processing stands to the right of the one before.
    rows = rows[rows[column] != ""]
    packed_in = [at for at in magetab.columns_named(sdrf, "commentderivedarrayexpressftpfile") if at > column]
    archives = rows[packed_in[0]] if packed_in else pd.Series("", index=rows.index)
    paths: dict[str, Path] = {}
    for archive, names in rows[column].groupby(archives):
        paths |= _data_files(downloads, accession, list(names.unique()), archive)
    matrices, samples = zip(
        *(
            magetab.processed_values(downloaded_table(downloads, paths[name]), sdrf, own)
            for name, own in rows.groupby(column)
        ),
        strict=True,
    )
    if all(part.index.equals(matrices[0].index) for part in matrices) or all(part.index.is_unique for part in matrices):
        matrix = pd.concat(matrices, axis=1)
        if matrix.columns.is_unique:
            return matrix, pd.concat(samples)
    raise InputError(
        f"the processed files of {accession} ({listed(paths, 3)}) do not make one matrix with a column for each "
        f"assay. Join them, {_own_matrix(accession)}"
    )


def _data_files(downloads: Downloads, accession: str, names: list[str], archive_link: str) -> dict[str, Path]:
    """BioStudies serves a data file loose, or in the archive that the SDRF names."""
    archive = safe_name(archive_link) if archive_link.endswith(".zip") else f"{accession}.processed.1.zip"
    paths = {name: _get(downloads, accession, name, archive) for name in names}
    if packed := [name for name, path in paths.items() if path.name == archive]:
        folder = unpack(downloads, paths[packed[0]], only=frozenset(map(safe_name, packed)))
        if absent := [name for name in packed if not (folder / safe_name(name)).exists()]:
            raise InputError(f"{archive} lacks {listed(absent)}. Find that, and save it in downloads/{accession}/.")
        paths |= {name: folder / safe_name(name) for name in packed}
    return paths


def _get(downloads: Downloads, accession: str, *names: str) -> Path:
    """The first of these files of a study or an array design."""

    def below(base: str) -> list[Remote]:
        return [Remote(f"{safe_name(accession)}/{safe_name(name)}", f"{base}/{_in_url(name)}") for name in names]

    try:
        return downloads.get(*below(f"{SERVICES['BIOSTUDIES']}/files/{_in_url(accession)}"))
    except NotFound:
        about = downloads.look_up(f"{SERVICES['BIOSTUDIES']}/api/v1/studies/{_in_url(accession)}/info")
        link = None
        with suppress(ValueError, AttributeError):
            link = json.loads(about).get("httpLink") or json.loads(about).get("ftpLink")
        if not link:
            raise
        return downloads.get(*below(f"{link}/Files"))


def _in_url(path: str) -> str:
    return "/".join(quote(part, safe="") for part in path.split("/") if part.strip("."))
