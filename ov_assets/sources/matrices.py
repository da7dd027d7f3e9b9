"""Read expression values, sample sheets and probe maps. A file's format is known by its signature, never by a value."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.project.matrix_settings import UNDECLARED, MatrixSettings
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay
from ov_assets.sources.files import Member
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.formats.controls import without_controls
from ov_assets.sources.formats.gct import read_gct
from ov_assets.sources.formats.geo.series_matrix import read_series_matrix, read_series_samples
from ov_assets.sources.formats.geo.soft import read_platforms, read_soft, read_soft_samples
from ov_assets.sources.formats.headed_grids import HEAD_ROWS, is_grid, read_grids
from ov_assets.sources.formats.mutations import mutation_assay
from ov_assets.sources.formats.producer_tables import producer_assay
from ov_assets.sources.formats.qpcr.comparative import comparative_ct
from ov_assets.sources.formats.qpcr.exports import first_rows, is_export, read_plates
from ov_assets.sources.formats.rcc import read_code_summary
from ov_assets.sources.formats.sample_files import lone_sample, read_folder
from ov_assets.sources.tables.orientation import KnownNames
from ov_assets.sources.tables.plain_tables import table_assay
from ov_assets.sources.tables.table import Table, read_tables
from ov_assets.sources.tables.text import open_text, require_decoded
from ov_assets.sources.tables.worksheets import matrix_worksheet

_BY_START = {
    "series_matrix": ("!series_", "!sample_"),
    "soft": ("^database", "^series", "^platform", "^sample", "^dataset", "^annotation"),
    "gct": ("#1.2", "#1.3"),
    "rcc": ("<header>",),
}


def read_matrix(
    root: Path, path: str, known_features: Collection[str] = (), known_samples: Collection[str] = ()
) -> pd.DataFrame:
    """The matrix of `read_assay`, with no two samples of one name."""
    matrix = read_assay(root, path, known_features, known_samples).matrix
    require_distinct_samples(path, matrix)
    return matrix


def read_assay(
    root: Path,
    path: str,
    known_features: Collection[str] = (),
    known_samples: Collection[str] = (),
    settings: MatrixSettings = UNDECLARED,
) -> Assay:
    """Read expression values as they are written. What they mean is decided later, unless the format fixes it.

    Args:
        known_features: Genes or probes that the file may hold. They tell a plain table's orientation and id column.
        known_samples: Sample ids that it may hold, for the same purpose.
    """
    may_list = settings.assay == "mutations" and file_format(root, path) in ("table", "workbook")
    variants = mutation_assay(root, path) if may_list else None
    assay = variants or without_controls(_read(root, path, KnownNames(known_features, known_samples), settings))
    samples, features = assay.matrix.axes
    if not len(features):
        raise InputError(
            f"{path} describes {len(samples):,} samples but holds no values, as is usual for sequencing at GEO. Give "
            "NCBI's counts or the series' supplementary file as `expression`, and this file as `samples`."
        )
    limits.check_matrix(path, len(samples), len(features))
    if samples.tolist() == [""]:
        samples = pd.Index([lone_sample(root, path)], dtype="str")
    require_decoded(path, samples.tolist())
    if (samples == "").any():
        raise InputError(f"{path}: sample {list(samples).index('') + 1} has values but no name. Give it one.")
    samples = samples.rename("sample_id")
    reads, controls = (None if it is None else it.set_axis(samples) for it in (assay.reads, assay.controls))
    assay = replace(assay, controls=controls)
    assay = replace(assay, matrix=assay.matrix.set_axis(samples), reads=reads, label=f"{Path(path).name} {assay.label}")
    return _with_gencode_genes(assay) if assay.has_transcripts else assay


def require_distinct_samples(path: str, matrix: pd.DataFrame) -> None:
    if (samples := matrix.index).has_duplicates:
        raise InputError(
            f"{path} has more than one sample named {listed(samples[samples.duplicated()].unique())}. "
            "Give each its own name; replicates share a patient_id in the sample sheet."
        )


def read_sheets(root: Path, path: str, of_object: str | None = None) -> list[Table]:
    """The tables of a file that may be its sample sheet. In an R file, that of the matrix ``of_object`` is first."""
    match file_format(root, path):
        case "table" | "workbook" | "qpcr" | "archive":
            return read_tables(root, path)
        case "r":
            from ov_assets.sources.formats.r_data import read_r_sheets

            return read_r_sheets(root, path, of_object)
        case "series_matrix":
            return [read_series_samples(root, path)]
        case "soft":
            return [read_soft_samples(root, path)]
    if sheet := _read(root, path, KnownNames(), UNDECLARED).sheet:
        return [sheet]
    raise InputError(f"{path} does not describe its samples. Give `samples` a table with a row for each.")


def read_annotations(root: Path, path: str) -> list[Table]:
    """The tables of a file that may be its probe map."""
    return read_platforms(root, path) if file_format(root, path) == "soft" else read_tables(root, path)


def file_format(root: Path, path: str) -> str:
    """The kind of reader that a file needs. Text goes by its first line, since downloads and users rename files."""
    if (kind := container_of(root, path)) != "text":
        return "table" if kind in ("spss", "stata", "parquet") else kind
    with open_text(root, path) as text:
        lines = text.peek(200)
    start = "".join(line[:100] for line in lines[:5]).lstrip('" \t\n')[:100].lower()
    labels = (re.split("[\t,;|]", line[:100], maxsplit=1)[0] for line in lines[:HEAD_ROWS])
    other = "qpcr" if is_export(first_rows(lines)) else "grid" if is_grid(labels) else "table"
    return next((name for name, starts in _BY_START.items() if start.startswith(starts)), other)


def _read(root: Path, path: str, known: KnownNames, settings: MatrixSettings) -> Assay:
    def read(table: Table) -> Assay:
        return producer_assay(table, known, settings) or table_assay(table, known, settings)

    match file_format(root, path):
        case "series_matrix":
            return read_series_matrix(root, path)
        case "soft":
            return read_soft(root, path, known.features)
        case "gct":
            return read_gct(root, path)
        case "folder" | "archive" if isinstance(path, Member):
            raise InputError(f"{path} is an archive within an archive. Unpack it, and name its folder.")
        case "folder" | "archive":
            of_one_sample = settings.model_copy(update={"samples_in": "columns"})
            return read_folder(root, path, settings, lambda file: _read(root, file, known, of_one_sample))
        case "qpcr":
            return _read_export(root, path, settings)
        case "r":
            from ov_assets.sources.formats.r_data import read_r_data

            return read_r_data(root, path, known, settings, read)
        case "anndata":
            from ov_assets.sources.formats.anndata import read_anndata

            return read_anndata(root, path)
        case "rcc":
            tables = [read_code_summary(root, path)]
        case "grid":
            tables = read_grids(root, path, known, is_workbook=False)
        case kind:
            tables = read_tables(root, path)
            if kind == "workbook" and any(is_grid([it.header[0], *it.text(0, HEAD_ROWS)]) for it in tables):
                tables = read_grids(root, path, known, is_workbook=True)
    if is_export(table.header for table in tables):
        return _read_export(root, path, settings)
    return matrix_worksheet(path, tables, settings, read)


def _read_export(root: Path, path: str, settings: MatrixSettings) -> Assay:
    if (plates := read_plates(root, [path])) is None:
        raise InputError(f"{path} has no table of Ct values. Export the results of the analysis too.")
    return comparative_ct(path, plates, settings)


def _with_gencode_genes(assay: Assay) -> Assay:
    """An index built from GENCODE's own FASTA names each transcript with its gene: ENST…|ENSG…|…"""
    names = assay.matrix.columns
    if assay.reads is None or not names.str.contains("|", regex=False).any():
        return assay
    transcripts, annotation = names.str.replace(r"\|.*", "", regex=True), assay.annotation
    if annotation is None and names.str.contains("|ENS", regex=False).all():
        genes = [name.split("|")[1] for name in names.tolist()]
        annotation = Table.of("", ["transcript", "gene"], [transcripts.tolist(), genes])
    matrix, reads = (each.set_axis(transcripts, axis=1) for each in (assay.matrix, assay.reads))
    return replace(assay, matrix=matrix, reads=reads, annotation=annotation)
