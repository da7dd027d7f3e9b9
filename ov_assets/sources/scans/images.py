"""A volume from a DICOM series, a NIfTI or an NRRD file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.files import unpacked
from ov_assets.sources.scans.dicom import headers, series_of
from ov_assets.sources.scans.guards import DAMAGED, checked, discreetly

_NIFTI_FLOATS = {"16": "f4", "64": "f8"}
_NIFTI_HEADER_SIZES = (348, 540)
_MILLIMETRES = {"meter": 1000, "micron": 0.001}
_SINGLE = "is a single slice. Export the whole volume."
_SEVERAL = "has several values for each voxel, as phases, colours or layers have. Export one volume."


@dataclass(frozen=True)
class Scan:
    """An image whose header has been read. ``space`` is a DICOM series' frame of reference."""

    grid: Grid
    values: Callable[[], np.ndarray]
    space: str = ""

    def read(self) -> Volume:
        """As float32, with NaN for whatever is not finite."""
        with discreetly("its image"):
            values = self.values().astype(np.float32, copy=False)
        values[np.isinf(values)] = np.nan
        return Volume(values, self.grid)


def open_image(path: Path) -> Scan:
    with discreetly("its image"):
        if is_volume_file(path):
            scan = open_volume(path)
        else:
            series = series_of(headers(path))
            scan = Scan(series.grid, series.values, series.space)
        if min(scan.grid.shape) < 2:
            raise InputError(_SINGLE)
        return scan


def is_volume_file(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".nii", ".nii.gz", ".nrrd"))


def open_volume(path: Path) -> Scan:
    reader, is_nifti = sitk.ImageFileReader(), path.suffix.lower() != ".nrrd"
    reader.SetFileName(str(path))
    reader.SetImageIO("NiftiImageIO" if is_nifti else "NrrdImageIO")
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        if is_nifti:
            return _other_nifti(path)
        raise
    if reader.GetDimension() < 3:
        raise InputError(_SINGLE)
    if reader.GetDimension() > 3 or reader.GetNumberOfComponents() > 1:
        raise InputError(_SEVERAL)
    values = partial(_nifti_values, reader, path) if is_nifti else lambda: sitk.GetArrayFromImage(reader.Execute())
    return Scan(checked(Grid.of(reader)), values)


def _other_nifti(path: Path) -> Scan:
    """ITK reads neither NIfTI-2 nor axes that rounding has left a little off right angles."""
    import nibabel

    content = nibabel.load(path)
    assert isinstance(content, nibabel.Nifti1Image)
    if len(content.shape) < 3:
        raise InputError(_SINGLE)
    if prod(content.shape[3:]) > 1 or content.get_data_dtype().kind not in "iuf":
        raise InputError(_SEVERAL)
    # NIfTI's axes point right and forwards, and DICOM's and ITK's left and backwards.
    affine = content.affine[:3] * [[-1], [-1], [1]] * _MILLIMETRES.get(content.header.get_xyzt_units()[0], 1)
    grid = checked(Grid(tuple(map(int, content.shape[2::-1])), affine[:, 3], affine[:, 2::-1].T))
    left, _, right = np.linalg.svd(grid.steps / grid.spacing[:, None])
    grid = replace(grid, steps=left @ right * grid.spacing[:, None])
    return Scan(grid, lambda: np.array(np.asarray(content.dataobj).reshape(content.shape[:3]).T, order="C"))


def _nifti_values(reader: sitk.ImageFileReader, path: Path) -> np.ndarray:
    """ITK's reader silently gives zero for a NaN, and for all that is missing from a file that was cut off."""
    start, count = int(float(reader.GetMetaData("vox_offset"))), prod(reader.GetSize())
    size = count * int(reader.GetMetaData("bitpix")) // 8
    with unpacked(path, "") as (stream, _):
        header, content = stream.read(start), stream.read(size + 1)
    if len(content) < size:
        raise InputError(DAMAGED)
    values = sitk.GetArrayFromImage(reader.Execute())
    if kind := _NIFTI_FLOATS.get(reader.GetMetaData("datatype")):
        order = "<" if int.from_bytes(header[:4], "little") in _NIFTI_HEADER_SIZES else ">"
        values[~np.isfinite(np.frombuffer(content, order + kind, count)).reshape(values.shape)] = np.nan
    return values
