"""A folder or archive with a file for each sample, or for each qPCR plate."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.progress import counted
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources import limits
from ov_assets.sources.archives import files_in
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import locate, plain_name
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.formats.mutations import mutation_files
from ov_assets.sources.formats.producers import PRODUCERS
from ov_assets.sources.formats.qpcr.comparative import comparative_ct
from ov_assets.sources.formats.qpcr.exports import first_rows, is_export, read_plates
from ov_assets.sources.tables.table import read_table
from ov_assets.sources.tables.text import open_text

_PATTERNS = [re.compile(producer.file, re.IGNORECASE) for producer in PRODUCERS if producer.file]
_NO_SAMPLE = re.compile(
    r"(?i)~\$.*|(readme|manifest|filelist|gdc_sample_sheet|annotations\.txt|.*tx2gene).*|GPL\d+.*"
    r"|.*\.(summary|log|json|md5?|html|pdf|png|cel|chp|idat|bam|bai|bw|bigwig|wig|bed|bedgraph|vcf|gtf|f(ast)?q)"
)


def read_folder(root: Path, path: str, settings: MatrixSettings, read: Callable[[str], Assay]) -> Assay:
    """A sample is named by its file or, where the files have folders of their own, by its folder.

    Args:
        read: Reads one file.
    """
    with files_in(root, path) as paths:
        return _read_files(root, path, paths, settings, read)


def _read_files(
    root: Path, path: str, paths: dict[Path, str], settings: MatrixSettings, read: Callable[[str], Assay]
) -> Assay:
    files, shown = list(paths), paths.__getitem__

    def matching(pattern: str | re.Pattern[str]) -> list[Path]:
        return [file for file in files if re.fullmatch(pattern, plain_name(file).name)]

    if matching(r"(?i)data_\w*clinical\w*\.(txt|tsv)"):
        raise InputError(
            f"{path} holds a cBioPortal study. Unpack it if it is packed, and give the folder of its data_ files as "
            "`expression`."
        )
    if not (found := next(filter(None, map(matching, _PATTERNS)), [])):
        tables = list(map(shown, matching(r"(?i)(?!~\$).*\.(csv|tsv|txt|xls[xmb]?|ods)")))
        if any(_may_be_plate(root, table) for table in tables) and (plates := read_plates(root, tables)):
            return comparative_ct(path, plates, settings)
        found = _of_commonest_type([file for file in files if not _NO_SAMPLE.fullmatch(plain_name(file).name)])
    if not found:
        kinds = listed(sorted({plain_name(file).suffix for file in files})) or "no"
        raise InputError(
            f"{path} is a folder without a file for each sample or qPCR plate: it has {kinds} files. Name a matrix "
            "file. Raw arrays and reads need processing first, and GEO's series matrix has an array's values."
        )
    if plain_name(found[0]).suffix.lower() == ".maf":
        return mutation_files(root, path, map(shown, found))
    names = _sample_names(found)
    for sheet in matching(r"gdc_sample_sheet.*\.tsv"):
        names = _barcodes(root, shown(sheet), found, names)
    owners = [accession[0] if (accession := re.match(r"GSM\d+", name)) else name for name in names]
    counts = Counter(owners)
    if twice := [str(file) for file, owner in zip(found, owners, strict=True) if counts[owner] > 1]:
        raise InputError(f"{path} has several files for one sample: {listed(twice)}. Keep one, or rename them.")
    assay = _stacked(path, dict(zip(names, map(shown, found), strict=True)), read)
    if assay.has_transcripts and len(maps := matching(r"(?i).*(tx2gene|t2g).*\.(tsv|csv|txt)")) == 1:
        assay, found = replace(assay, annotation=read_table(root, shown(maps[0]))), found + maps
    others = sorted(set(files).difference(found))
    return assay.noting("other files", [file.name for file in others])


def lone_sample(root: Path, path: str) -> str:
    """The name of the sample of one file, as it would be in a folder."""
    file = locate(root, path).absolute()
    name = _by_pattern(file)
    return plain_name(file).name.partition(".")[0] if name is None else name or file.parent.name


def _may_be_plate(root: Path, path: str) -> bool:
    if (kind := container_of(root, path)) != "text":
        return kind == "workbook"
    with open_text(root, path) as text:
        return is_export(first_rows(text.peek(200)))


def _by_pattern(file: Path) -> str | None:
    return next((found["sample"] for it in _PATTERNS if (found := it.fullmatch(plain_name(file).name))), None)


def _of_commonest_type(files: list[Path]) -> list[Path]:
    types = Counter(plain_name(file).suffix for file in files)
    return [file for file in files if plain_name(file).suffix == types.most_common(1)[0][0]]


def _sample_names(files: list[Path]) -> list[str]:
    for level in (0, 1):
        folders = [file.parts[level] for file in files if len(file.parts) > level + 1]
        if len(set(folders)) == len(files):
            return folders
    if _by_pattern(files[0]) is not None:
        return [_by_pattern(file) or file.parent.name or "sample" for file in files]
    # The parts that all names end in say what the files are, and not whose.
    parts = [re.split(r"(?=[._-])", plain_name(file).name) for file in files]
    endings = zip(*(each[:0:-1] for each in parts), strict=False)
    shared = len(list(takewhile(lambda ending: len(set(ending)) == 1, endings))) if len(files) > 1 else 1
    return ["".join(each[: max(1, len(each) - shared)]) for each in parts]


def _barcodes(root: Path, sheet: str, files: list[Path], names: list[str]) -> list[str]:
    """The GDC's sheet gives a sample's aliquots one barcode, so the later ones are numbered."""
    table = read_table(root, sheet)
    barcodes = dict(zip(*map(table.text, table.columns("File Name", "Sample ID")), strict=True))
    named, seen = [], Counter[str]()
    for file, name in zip(files, names, strict=True):
        name = barcodes.get(plain_name(file).name) or barcodes.get(file.name) or name
        name = min(name.split(", ")) if name.startswith("TCGA-") else name  # The tumour, beside its normal.
        seen[name] += name.startswith("TCGA-")
        named.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return named


def _stacked(folder: str, files: dict[str, str], read: Callable[[str], Assay]) -> Assay:
    """The first file's assay, with the values of all."""
    paths = list(files.values())
    first = read(paths[0])
    features = first.matrix.columns
    limits.check_matrix(folder, len(paths), len(features))
    values = np.empty((1 + (first.reads is not None), len(paths), len(features)))
    for at, path in enumerate(counted(paths, "sample")):
        assay = read(path) if at else first
        if len(assay.matrix) > 1 or assay.format != first.format:
            raise InputError(
                f"{path} is {assay.format}, of {len(assay.matrix):,} samples. A folder holds one file of one "
                "format for each sample: move other files out of it, or name this file by itself."
            )
        order = _order(assay.matrix.columns, features, path, paths[0])
        for layer, matrix in zip(values, (it for it in (assay.matrix, assay.reads) if it is not None), strict=False):
            layer[at] = matrix.to_numpy()[0, order]
    matrix, *reads = (labelled(layer.T, list(files), features.tolist()) for layer in values)
    return replace(
        first,
        matrix=matrix,
        reads=next(iter(reads), None),
        format=f"{first.format}, a file for each sample",
        decided={},
    )


def _order(names: pd.Index, features: pd.Index, path: str, first: str) -> np.ndarray | slice:
    """Where each of the first file's features stands in another."""
    if names.equals(features):
        return slice(None)
    own, wanted = names.argsort(kind="stable"), features.argsort(kind="stable")
    if not names[own].equals(features[wanted]):
        raise InputError(
            f"{path} lists other features ({len(names):,}) than {first} ({len(features):,}). One is cut off, or they "
            "were quantified against different references: use one for the whole cohort."
        )
    return np.asarray(own[np.argsort(wanted)])
