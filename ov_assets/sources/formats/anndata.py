"""An AnnData ``.h5ad`` file of bulk samples: ``X``, with ``obs`` as its sheet and ``var`` as its annotation."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from ov_assets.advice import choices
from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import damaged, opened, reading
from ov_assets.sources.tables.frames import as_texts, typed_table
from ov_assets.sources.tables.table import Table


def read_anndata(root: Path, path: str) -> Assay:
    """Read what anndata 0.7 or later wrote, dense or sparse."""
    with (
        reading(root, path) as file,
        h5py.File(file if isinstance(file, Path) else opened(file), "r", locking=False) as store,
    ):
        if "X" not in store:
            lines = choices({f"for the layer {name}": f"adata.X = adata.layers[{name!r}]" for name in _layers(store)})
            raise InputError(
                f"{path} has no matrix X. Put the values there, and save it again{':' if lines else '.'}{lines}"
            )
        try:
            values = _values(path, _member(path, store, "X"))
            samples, sheet = _frame(path, _member(path, store, "obs"), "sample_id")
            features, annotation = _frame(path, _member(path, store, "var"), "feature")
            return Assay(labelled(values.T, samples, features), "an AnnData file", sheet, annotation)
        except InputError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError):
            raise damaged(path, "X, obs and var are not as anndata 0.7 or later writes them") from None


def _layers(store: h5py.File) -> list[str]:
    is_own = isinstance(store.get("layers", getlink=True), h5py.HardLink)
    return list(store["layers"]) if is_own and isinstance(store["layers"], h5py.Group) else []


def _member(path: str, group: h5py.Group, name: str) -> Any:
    """A part of the file, unless it stands for another file's content or is past the limits."""
    if not isinstance(group.get(name, getlink=True), h5py.ExternalLink | h5py.SoftLink) and "/" not in name:
        member = group[name]
        if isinstance(member, h5py.Group):
            return member
        if not (member.is_virtual or member.external):
            limits.check_limit(path, member.size, limits.MAX_CELLS, "cells")
            limits.check_limit(path, member.nbytes, limits.MAX_BYTES, "bytes when unpacked")
            return member
    raise InputError(f"{path}: {name} is a link to data elsewhere. Write the file again with anndata.")


def _values(path: str, matrix: Any) -> np.ndarray:
    is_dense = isinstance(matrix, h5py.Dataset)
    samples, features = map(int, matrix.shape if is_dense else matrix.attrs["shape"])
    limits.check_matrix(path, samples, features)
    if is_dense:
        return matrix.astype(np.float64)[()]
    layout = {"csr_matrix": sparse.csr_array, "csc_matrix": sparse.csc_array}[matrix.attrs["encoding-type"]]
    parts = tuple(_member(path, matrix, name)[()] for name in ("data", "indices", "indptr"))
    packed = layout(parts, shape=(samples, features), dtype=np.float64)
    packed.check_format()
    return packed.toarray()


def _frame(path: str, group: h5py.Group, id_header: str) -> tuple[list[str], Table | None]:
    ids = as_texts(_column(path, group, group.attrs["_index"]))
    names = [name for name in group.attrs["column-order"] if "/" not in name]
    return ids, typed_table(path, id_header, ids, {name: _column(path, group, name) for name in names})


def _column(path: str, group: h5py.Group, name: str) -> np.ndarray:
    column = _member(path, group, name)
    if isinstance(column, h5py.Group):
        if "codes" in column:
            return _labels(_column(path, column, "categories"), _column(path, column, "codes"))
        return np.where(_column(path, column, "mask"), np.nan, _column(path, column, "values").astype(object))
    limits.check_table(path, column.size, 1)
    values = column.asstr("utf-8", "replace")[()] if h5py.check_string_dtype(column.dtype) else column[()]
    if "categories" in column.attrs:  # As anndata 0.7 wrote them.
        return _labels(_column(path, _member(path, group, "__categories"), name), values)
    return values


def _labels(categories: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The code -1 is a missing value."""
    return np.append(categories.astype(object), "")[codes]
