"""The matrices of an R file: those in Bioconductor's containers, and plain matrices and data frames."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from math import prod
from pathlib import Path

import numpy as np
from rdata.parser import RObject

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.project.matrix_settings import MatrixSettings, WrittenScale
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.formats import r_objects as r
from ov_assets.sources.formats.typed_files import r_columns, r_frames
from ov_assets.sources.tables.frames import as_texts, typed_table
from ov_assets.sources.tables.orientation import KnownNames, features_are_rows
from ov_assets.sources.tables.table import Table

Steps = tuple[str, ...]


@dataclass(frozen=True)
class Container:
    """A class of Bioconductor's. Each place in it is a list of alternatives, and each of those a path of slots.

    Attributes:
        signature: Slots or members that it always has, as its subclasses do.
        usual: The assay that is read, where it is there. Otherwise the first is, as by R's ``assay(x)``.
        assays: Where its assays are. Without a place, only the usual one is.
        ids: Where the features' names are, if the matrix lacks them.
        reads: The estimated counts beside TPM.
    """

    name: str
    signature: tuple[str, ...]
    usual: str
    assays: tuple[Steps, ...] = ()
    samples: tuple[Steps, ...] = ()
    features: tuple[Steps, ...] = ()
    ids: tuple[Steps, ...] = ()
    scale: WrittenScale | None = None
    reads: str = ""


CONTAINERS = (
    Container(
        "an ExpressionSet",
        ("assayData", "phenoData"),
        "exprs",
        assays=(("assayData",),),
        samples=(("phenoData", "data"),),
        features=(("featureData", "data"),),
    ),
    Container(
        "a SummarizedExperiment",
        ("assays", "colData"),
        "counts",
        # Before Bioconductor 3.10 the assays were in a reference class.
        assays=(("assays", "data"), ("assays", ".xData", ".->data")),
        samples=(("colData",),),
        features=(("rowRanges", "elementMetadata"), ("elementMetadata",)),
        ids=(("NAMES",), *product(("rowRanges", "rowData"), ("partitioning", "ranges"), ("NAMES",))),
    ),
    Container(
        "a DGEList", ("counts", "samples"), "counts", samples=(("samples",),), features=(("genes",),), scale="counts"
    ),
    Container("limma's EList", ("E", "targets"), "E", samples=(("targets",),), features=(("genes",),)),
    Container(
        "tximport's list", ("abundance", "counts", "countsFromAbundance"), "abundance", scale="linear", reads="counts"
    ),
)
_RIVAL_SHARE = 0.1
"""Of the largest matrix's cells. A smaller one beside it is a design, a signature or a sheet."""


@dataclass(frozen=True)
class _Candidate:
    """``rank`` is 2 for a container's usual assay, 1 for a matrix outside any, and 0 for one that must be named."""

    name: str
    rank: int
    cells: int
    read: Callable[[], Assay]


def read_r_data(
    root: Path, path: str, known: KnownNames, settings: MatrixSettings, read_table: Callable[[Table], Assay]
) -> Assay:
    """The object that ``object`` names, or else the file's one container, or else its one large matrix.

    Args:
        read_table: Reads a data frame as any other table is read.
    """
    with r.saved_objects(root, path) as saved:
        found = {it.name: it for it in _candidates(path, saved, known, settings, read_table)}
        if not found:
            kinds = [f"{name} ({listed(r.classes(it)) or it.info.type.name.lower()})" for name, it in saved.items()]
            raise InputError(f"{path} holds no matrix: {listed(kinds)}. {r.MEND}")
        if settings.object and settings.object not in found:
            raise InputError(f'{path} has no matrix "{settings.object}". {suggestion(settings.object, found)}')
        chosen = found[settings.object] if settings.object else _only(path, list(found.values()))
        assay = chosen.read()
    assay = replace(assay, label=f"{assay.label} {chosen.name}")
    if len(found) > 1:
        assay = replace(assay, format=f'{assay.format}, "{chosen.name}"').deciding(object=chosen.name)
    return assay.noting("other matrices, which `object` can name", [name for name in found if name != chosen.name])


def read_r_sheets(root: Path, path: str, of_object: str | None) -> list[Table]:
    """The tables of samples in its containers, and then its data frames."""
    with r.saved_objects(root, path) as saved:
        sheets = []
        objects, first = r.with_list_members(saved), (of_object or "").rpartition("$")[0]
        for it in (objects[name] for name in sorted(objects, key=first.__ne__)):
            if (kind := _container(it)) and (frame := _first(it, kind.samples)):
                ids = r.row_names(frame) or _dimnames(next(iter(_assays(it, kind).values())))[1]
                sheets.append(_table(path, "sample_id", ids, frame))
        found = [*filter(None, sheets), *Table.each_of(path, r_frames(path, saved))]
    if not found:
        raise InputError(f"{path} does not describe its samples. Give `samples` a table with a row for each.")
    return found


def _only(path: str, found: list[_Candidate]) -> _Candidate:
    rank, cells = max((it.rank, it.cells) for it in found)
    rivals = [it for it in found if it.rank == rank and (rank == 2 or it.cells >= _RIVAL_SHARE * cells)]
    if len(rivals) > 1:
        lines = {f"to read {it.name}": line("object", it.name) for it in rivals[:20]}
        raise InputError(f"{path} holds several data sets. Say which in the cohort's table:{choices(lines)}")
    return rivals[0]


def _candidates(
    path: str, saved: dict[str, RObject], known: KnownNames, settings: MatrixSettings, read: Callable[[Table], Assay]
) -> Iterator[_Candidate]:
    inside: tuple[str, ...] = ()
    for name, it in r.with_list_members(saved).items():
        if name.startswith(inside):
            continue
        if kind := _container(it):
            inside, assays = (*inside, f"{name}$"), _assays(it, kind)
            usual = kind.usual if kind.usual in assays else next(iter(assays))
            for key in assays:
                yield _Candidate(f"{name}${key}", 2 * (key == usual), 0, partial(_of_container, path, it, kind, key))
        elif _is_matrix(it):
            yield _Candidate(name, 1, prod(r.dimensions(it)), partial(_of_matrix, path, it, known, settings))
        elif r.is_frame(it) and (cells := sum(len(each) for _, each in r.frame_columns(it) if each.dtype == float)):
            yield _Candidate(name, 1, cells, partial(_of_frame, path, it, read))


def _container(saved: RObject) -> Container | None:
    has = {} if r.is_frame(saved) else r.slots(saved) | r.members(saved)
    return next((it for it in CONTAINERS if has.keys() >= set(it.signature) and _assays(saved, it)), None)


def _assays(saved: RObject, kind: Container) -> dict[str, RObject]:
    holder = _first(saved, kind.assays)
    found = r.members(holder) if holder else {key: it for key, it in r.members(saved).items() if key == kind.usual}
    return {key: it for key, it in found.items() if _is_matrix(it) or r.is_frame(it)}


def _first(saved: RObject, places: tuple[Steps, ...]) -> RObject | None:
    return next(filter(None, (r.at(saved, *steps) for steps in places)), None)


def _of_container(path: str, saved: RObject, kind: Container, key: str) -> Assay:
    held, sheet = _assays(saved, kind)[key], _first(saved, kind.samples)
    frames = list(filter(None, (r.at(saved, *steps) for steps in kind.features)))
    features, samples = _dimnames(held)
    # A SummarizedExperiment's own names come before those that an assay was made with.
    features = next(filter(None, (r.strings(r.at(saved, *steps)) for steps in kind.ids)), features)
    if sheet and (kind.ids or not samples):
        samples = r.row_names(sheet) or samples
    annotation = next(filter(None, (_table(path, "feature", features, frame) for frame in frames)), None)
    reads = r.at(saved, kind.reads) if kind.reads else None
    return Assay(
        labelled(_values(path, held, features, samples), samples, features),
        kind.name,
        _table(path, "sample_id", samples, sheet) if sheet else None,
        annotation,
        scale=kind.scale,
        reads=None if reads is None else labelled(_values(path, reads, features, samples), samples, features),
    )


def _of_matrix(path: str, saved: RObject, known: KnownNames, settings: MatrixSettings) -> Assay:
    """Features are in rows, as is R's custom, unless there is evidence against it."""
    rows, columns = _dimnames(saved)
    matrix, side = labelled(_values(path, saved, rows, columns), columns, rows), settings.samples_in
    if not side:
        side = "columns"
        with suppress(InputError):
            side = "columns" if features_are_rows(path, matrix.T, known) else "rows"
    assay = Assay(matrix if side == "columns" else matrix.T, f"an R matrix with samples in {side}")
    return assay.deciding(samples_in=side)


def _of_frame(path: str, saved: RObject, read: Callable[[Table], Assay]) -> Assay:
    assay = read(*Table.each_of(path, {"": r_columns(path, saved)}))
    return replace(assay, format=f"{assay.format}, in an R data frame")


def _is_matrix(saved: RObject) -> bool:
    return (saved.info.type in r.NUMBERS or r.is_sparse(saved)) and len(r.dimensions(saved)) == 2


def _dimnames(saved: RObject) -> tuple[list[str], list[str]]:
    if r.is_frame(saved):
        return r.row_names(saved), [name for name, _ in r.frame_columns(saved)]
    names = r.slots(saved).get("Dimnames" if r.is_sparse(saved) else "dimnames")
    sides = map(r.vector, names.value) if names else [None, None]
    rows, columns = ([] if side is None else as_texts(side) for side in sides)
    return rows, columns


def _values(path: str, saved: RObject, rows: list[str], columns: list[str]) -> np.ndarray:
    """nf-core's SummarizedExperiments have data frames as assays."""
    if not (rows and columns):
        raise InputError(f"{path}: the matrix lacks the names of its rows or columns. {r.MEND}")
    limits.check_limit(path, len(rows) * len(columns), limits.MAX_CELLS, "cells")
    if r.is_frame(saved):
        return np.array([column for _, column in r.frame_columns(saved)], float).reshape(len(columns), len(rows)).T
    if r.dimensions(saved) != [len(rows), len(columns)]:
        raise ValueError("The names do not fit the matrix.")
    if r.is_sparse(saved):
        return r.dense(saved)
    return r.numbers(saved).reshape((len(rows), len(columns)), order="F")


def _table(path: str, id_header: str, ids: list[str], frame: RObject) -> Table | None:
    """The containers keep their frames' rows in the matrix's order."""
    return typed_table(path, id_header, ids, dict(r.frame_columns(frame))) if r.is_frame(frame) else None
