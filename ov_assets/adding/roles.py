"""Which of some files are matrices, sample sheets and probe maps, and which assay each matrix is."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ov_assets.adding.table import Keys, merged
from ov_assets.advice import choices, dotted, line
from ov_assets.cohorts.clinical.fields import is_field_header
from ov_assets.cohorts.clinical.sheet_formats import PLAIN, format_of
from ov_assets.cohorts.clinical.sheets import is_id_header, pair_ids
from ov_assets.cohorts.genes.probes import probe_map
from ov_assets.errors import InputError, listed
from ov_assets.project.matrix_settings import NOT_ABUNDANCES, AssayType
from ov_assets.project.study_folders import study_keys
from ov_assets.sources.assay import Assay
from ov_assets.sources.files import locate, plain_name
from ov_assets.sources.formats.producer_tables import producer_of
from ov_assets.sources.formats.qpcr.exports import is_export
from ov_assets.sources.matrices import file_format, read_annotations, read_assay, read_sheets
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.columns import split_columns
from ov_assets.sources.tables.headers import SAMPLE_ID, is_clinical
from ov_assets.sources.tables.orientation import KnownNames
from ov_assets.sources.tables.table import Table

Ask = Callable[[InputError], Keys]
"""From a refusal that ends in choices, to the keys of the one that was chosen. It raises where nobody can be asked."""

_BY_NAME: dict[AssayType, str] = {
    "mirna": r"mirnas?|micrornas?|mir",
    "protein": r"rppa|proteins?(?![^a-z]?coding)|proteom[a-z]*",
    "copy_number": r"cna|cnv|gistic2?|copy[^a-z]?number",
    "methylation": r"methyl[a-z]*",
    "mutations": r"mutations?|maf",
    "features": r"radiomics|features",
    "rna": r"m?rna[^a-z]?(seq)?|expr[a-z]*|counts?|tpm|[fr]pkm|rsem|vst|microarray",
}
_BY_FEATURES: dict[AssayType, str] = {"mirna": r"(?i)(hsa[-._])?(mir|let)[-._]\d.*|MIMAT\d+", "methylation": r"cg\d{8}"}
_MOST_SHEET_NUMBERS = 100
_FEWEST_GENES = 2


@dataclass(frozen=True)
class _File:
    """A table of ``both`` fields and genes is only a sheet where another file is a matrix.

    Attributes:
        assay: None for a matrix that cannot be read without more keys. Its refusal comes later.
        has_sheet: It must be named in `samples` too.
    """

    path: str
    role: Literal["matrix", "both", "other", "maf"]
    assay: Assay | None = None
    has_sheet: bool = False


def file_keys(root: Path, paths: list[str], given: Keys, genes: Collection[str], ask: Ask) -> Keys:
    """``given``, with `expression`, `probes`, `samples` and `assays` for the files that it does not name."""
    studies = {path: keys for path in paths if (keys := study_keys(root, path))}
    keys = given
    for study in studies.values():
        keys = merged(study, keys) | {"samples": _listed(keys.get("samples")) + study["samples"]}
    known = KnownNames(genes)
    files = [_looked_at(root, it, genes, known) for it in paths if it not in studies and it not in _paths(keys)]
    has_matrix = "expression" in keys or any(it.role == "matrix" for it in files)
    matrices = _grouped(
        root, [it for it in files if it.role in ("matrix", "maf") or (it.role == "both" and not has_matrix)]
    )
    types = {it.path: _type(it) for it in matrices}
    abundances = [it for it in matrices if types[it.path] not in NOT_ABUNDANCES]
    if abundances and "expression" not in keys:
        main = min(abundances, key=lambda it: (types[it.path] in ("mirna", "protein"), types[it.path] is None))
        kind = types[main.path]
        if kind is None and "assay" not in keys and _has_no_genes(main, known):
            lines = {"for any measurements": line("assay", "features"), "for expression": line("assay", "rna")}
            asked = f"{main.path} has numbers beside its clinical fields, and they are named like no genes or probes:"
            keys = merged(keys, ask(InputError(asked + choices(lines))))
        is_said = kind in (None, "rna", main.assay and main.assay.type)
        keys = {"expression": main.path} | ({} if is_said else {"assay": kind}) | keys
    for it in [it for it in matrices if it.path != keys.get("expression")]:
        keys = merged(keys, _further_assay(it.path, types, keys, ask))
    for it in [it for it in files if it.has_sheet or it.role == "other"]:
        mapped = next((matrix for matrix in matrices if it.role == "other" and _maps(root, it.path, matrix)), None)
        keys = (
            _with_probes(keys, mapped.path, it.path)
            if mapped
            else keys | {"samples": [*_listed(keys.get("samples")), it.path]}
        )
    if len(sheets := _listed(keys.get("samples"))) == 1:
        keys["samples"] = sheets[0]
    return {key: keys[key] for key in ("expression", "probes", "samples") if key in keys} | keys


def _looked_at(root: Path, path: str, genes: Collection[str], known: KnownNames) -> _File:
    kind, assay, tables = file_format(root, path), None, []
    if kind in ("table", "workbook", "r"):
        try:
            tables = read_sheets(root, path)
        except InputError:
            if kind != "r":
                raise
    if any({"hugosymbol", "tumorsamplebarcode"} <= set(map(name_key, it.header)) for it in tables):
        return _File(path, "maf")
    roles = {_role(table, known) for table in tables}
    if kind in ("table", "workbook") and roles == {"other"}:
        return _File(path, "other")
    with suppress(InputError):
        assay = read_assay(root, path, genes)
    # Sequencing's series matrix has no values, and a platform's SOFT file no samples.
    if assay is None and (kind in ("series_matrix", "soft") or roles == {"other"}):
        return _File(path, "other")
    if kind == "r" and assay and not assay.sheet and "data frame" in assay.format and roles == {"other"}:
        return _File(path, "other")
    is_sheet_too = any(_has_fields(it) and _role(it, known) != "matrix" for it in tables) and not (
        assay and assay.sheet
    )
    is_one_table = is_sheet_too and "matrix" not in roles and "both" in roles
    return _File(path, "both" if is_one_table else "matrix", assay, is_sheet_too)


def _role(table: Table, known: KnownNames) -> Literal["matrix", "both", "other"]:
    """A matrix is mostly numbers. Numbers beside clinical fields are genes only if they are named so, or very many."""
    # Firehose heads its matrices as it heads its sheets of patients in columns.
    if (sheet := format_of(table)) is not PLAIN and (
        not sheet.is_transposed or any(map(is_field_header, table.text(0, 100)))
    ):
        return "other"
    if producer_of(table) or is_export([table.header]):
        return "matrix"
    try:
        measured = [table.header[at] for at in split_columns(table, known)[1] if not is_clinical(table.header[at])]
    except InputError:
        return "other"
    describes_samples = SAMPLE_ID.fullmatch(name_key(table.header[0])) and len(measured) < len(table.header) - 1
    if _has_fields(table) or describes_samples:
        genes = sum(map(known.is_feature, measured))
        is_long = len(measured) == 1 and any(_repeats_genes(table, at, known) for at in range(len(table.header)))
        has_genes = genes >= max(_FEWEST_GENES, len(measured) / 2) or len(measured) > _MOST_SHEET_NUMBERS
        return "matrix" if is_long else "other" if not has_genes else "both" if _has_fields(table) else "matrix"
    is_of_genes = any(_names_genes(table, at, known) for at in range(min(3, len(table.header))))
    return "matrix" if len(measured) >= len(table.header) / (4 if is_of_genes else 2) else "other"


def _names_genes(table: Table, column: int, known: KnownNames) -> bool:
    return known.share(sorted(set(table.text(column, 1_000)))) > 0.5


def _repeats_genes(table: Table, column: int, known: KnownNames) -> bool:
    """As a long table does, whose samples repeat too. Patients' codes may pass for genes, but their samples differ."""
    ids = [table.text(at) for at in range(len(table.header)) if is_id_header(table, at)]
    return _names_genes(table, column, known) and all(len(set(it)) < len(it) for it in ids)


def _has_fields(table: Table) -> bool:
    named = (at for at, name in enumerate(table.header) if is_field_header(name) or is_clinical(name))
    return any(not is_id_header(table, at) for at in named)


def _has_no_genes(file: _File, known: KnownNames) -> bool:
    """Image features, taken for expression, would be logged, and lose their negative values."""
    if file.role != "both" or file.assay is None:
        return False
    names = file.assay.matrix.columns
    return bool(known.share(names.tolist()) < 0.1 and np.mean(names.str.contains(r"\d{3}")) < 0.5)


def _grouped(root: Path, matrices: list[_File]) -> list[_File]:
    """Files of one sample each, or plates, are given as their folder, which must hold no others."""
    parts = [it for it in matrices if it.assay and (len(it.assay.matrix) == 1 or it.assay.type == "qpcr")]
    if len(parts := [it for it in parts if locate(root, it.path).is_file()]) < 2:
        return matrices
    folder = os.path.commonpath([locate(root, it.path) for it in parts])
    if root.is_relative_to(folder):
        raise InputError(
            f"{listed(it.path for it in parts)} are parts of one assay. Put them in a folder, and give that."
        )
    path = str(Path(folder).relative_to(root) if Path(folder).is_relative_to(root) else folder)
    whole = read_assay(root, path)
    if whole.type != "qpcr" and len(whole.matrix) != len(parts):
        raise InputError(
            f"Files of single samples are read as their folder, but {path} has {len(whole.matrix):,} samples, and "
            f"{len(parts):,} were given. Give the folder, or move the other files out of it."
        )
    paths = {it.path for it in parts}
    return [_File(path, "matrix", whole), *(it for it in matrices if it.path not in paths)]


def _type(file: _File) -> AssayType | None:
    """By the format, else by the features' names, else by the file's."""
    if file.role == "maf":
        return "mutations"
    if file.assay:
        features = file.assay.matrix.columns[:: 1 + file.assay.matrix.shape[1] // 1_000]
        named = (kind for kind, pattern in _BY_FEATURES.items() if np.mean(features.str.fullmatch(pattern)) > 0.5)
        if kind := next(named, None) if file.assay.type in (None, "rna") else None:
            return kind
        if file.assay.type:
            return file.assay.type
    name = plain_name(file.path).name
    kinds = [kind for kind, pattern in _BY_NAME.items() if re.search(rf"(?i)(?<![a-z])({pattern})(?![a-z])", name)]
    # "mirna_counts" names what was measured and how. "expression_features" is RNA, and two subjects name neither.
    if len(subjects := [it for it in kinds if it not in ("rna", "features")]) > 1:
        return None
    return next(iter(subjects + kinds[::-1]), None)


def _further_assay(path: str, types: dict[str, AssayType | None], keys: Keys, ask: Ask) -> Keys:
    """It is named after its type if no other is of that type, and else after its file."""
    kind, taken = types[path], {"expression", *map(str.casefold, keys.get("assays", {}))}
    stem = re.sub(r"[^a-z0-9]+", "_", plain_name(path).name.partition(".")[0].casefold()).strip("_")[:30]
    stem = re.sub(r"(_(file|probes|cases|measurements))+$", "", stem if stem[:1].isalpha() else f"assay_{stem}")
    own = [kind] if kind and list(types.values()).count(kind) == 1 else []
    name = next(it for it in (*own, stem, *(f"{stem}_{at}" for at in range(2, len(taken) + 3))) if it not in taken)
    if kind:
        return {"assays": {name: {"path": path, "assay": kind}}}
    lines = {f"for {it}": line(dotted("assays", name), {"path": path, "assay": it}) for it in get_args(AssayType)}
    return ask(InputError(f"{path} is a further matrix, and does not say what it measured:{choices(lines)}"))


def _maps(root: Path, path: str, matrix: _File) -> bool:
    """Whether it names more of the matrix's features than of its samples, and gives them genes."""
    if matrix.assay is None:
        return False
    samples, features = (axis.tolist() for axis in matrix.assay.matrix.axes)
    with suppress(InputError):
        tables = read_annotations(root, path)
        if not any(map(_has_fields, tables)) or len(tables[0].lines) > 10 * len(samples):
            probes = probe_map(tables, features, matrix.path)["probe"].tolist()
            return len(pair_ids(probes[:10_000], samples)) <= len(samples) / 2
    return False


def _with_probes(keys: Keys, matrix: str, path: str) -> Keys:
    name = next((name for name, it in keys.get("assays", {}).items() if matrix in _paths(it)), None)
    if "probes" in (keys["assays"][name] if name else keys):
        raise InputError(f"{path} is a second probe map for {matrix}. Give one.")
    return merged(keys, {"assays": {name: {"probes": path}}} if name else {"probes": path})


def _listed(paths: str | list[str] | None) -> list[str]:
    return list(paths) if isinstance(paths, list) else [paths] if paths else []


def _paths(value: object) -> Iterator[object]:
    """Every plain value in some keys."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _paths(each)
    else:
        yield value
