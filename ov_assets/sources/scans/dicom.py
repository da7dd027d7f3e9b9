"""A DICOM series: pydicom reads where its slices lie, and SimpleITK decodes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid
from ov_assets.sources.limits import MAX_SLICES
from ov_assets.sources.scans.guards import DAMAGED, SHEARED, checked

_TAGS = [
    "Modality",
    "SOPInstanceUID",
    "SeriesInstanceUID",
    "FrameOfReferenceUID",
    "ImagePositionPatient",
    "ImageOrientationPatient",
    "PixelSpacing",
    "Rows",
    "Columns",
    "SamplesPerPixel",
    "SharedFunctionalGroupsSequence",
    "PerFrameFunctionalGroupsSequence",
]
_UNEVEN = 0.1
"""Of a slice's thickness. Positions are written to a few decimals."""


@dataclass(frozen=True, eq=False)
class Slice:
    """``steps`` lead to the next row and the next column."""

    file: Path
    frame: int
    shape: tuple[int, int]
    position: np.ndarray
    steps: np.ndarray


@dataclass(frozen=True)
class Series:
    """``space`` is the frame of reference, which contours that were drawn on it share."""

    grid: Grid
    slices: list[Slice]
    space: str

    def values(self) -> np.ndarray:
        values, file, frames = np.empty(self.grid.shape, np.float32), None, np.empty(0)
        for at, each in enumerate(self.slices):
            if each.file != file:
                file = each.file
                frames = sitk.GetArrayFromImage(sitk.ReadImage(file, sitk.sitkFloat32, "GDCMImageIO"))
            values[at] = frames[each.frame]
        return values


def headers(path: Path) -> dict[Path, pydicom.Dataset]:
    """Of a file, or of the DICOM files in and below a folder. Copies count once."""
    below = (it for it in path.rglob("*") if not any(part[0] == "." for part in it.relative_to(path).parts))
    files = sorted(islice(filter(Path.is_file, below), MAX_SLICES + 1)) if path.is_dir() else [path]
    if len(files) > MAX_SLICES:
        raise InputError(f"is a folder of more than {MAX_SLICES:,} files. Name the folder of one series.")
    found = {}
    for file in files:
        with file.open("rb") as stream:
            opening = stream.read(132)
            # Old files have no preamble, and open with a tag of group 2 or 8.
            if opening.endswith(b"DICM") or opening.startswith((b"\x02\0", b"\x08\0")):
                stream.seek(0)
                header = pydicom.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=_TAGS)
                found[header.get("SOPInstanceUID") or file, str(header.get("ImagePositionPatient"))] = file, header
    return dict(found.values())


def series_of(found: dict[Path, pydicom.Dataset]) -> Series:
    """The one series of slices among some `headers`. Reports, contours and screenshots may lie beside it."""
    modalities = {header.get("Modality") for header in found.values()}
    slices = {
        file: of
        for file, header in found.items()
        if header.get("Modality") not in ("SEG", "RTDOSE") and (of := list(slices_in(file, header)))
    }
    if not slices and "SEG" in modalities:
        raise InputError("is a DICOM segmentation object. Are the columns swapped?")
    if not slices:
        raise InputError("holds no slices of a scan." if found else DAMAGED)
    if (count := len({found[file].get("SeriesInstanceUID") for file in slices})) > 1:
        raise InputError(f"is a folder of {count} series. Give each series a folder of its own, and name one.")
    if any(found[file].get("SamplesPerPixel", 1) != 1 for file in slices):
        raise InputError("is in colour. Export the scanner's grey values.")
    return _stacked(
        [it for of in slices.values() for it in of], found[next(iter(slices))].get("FrameOfReferenceUID", "")
    )


def slices_in(file: Path, header: pydicom.Dataset) -> Iterator[Slice]:
    """An enhanced file has many, each described by its own groups of tags, or by those that all share."""
    shared, scalings = header.get("SharedFunctionalGroupsSequence", []), set()
    for frame, own in enumerate(header.get("PerFrameFunctionalGroupsSequence") or [[]]):
        # Philips repeats the tags in a private sequence, with the corner of the first voxel for its centre.
        sequences = (it for of in (*shared, own) for it in of if it.VR == "SQ" and not it.is_private)
        groups = [header, *(it.value[0] for it in sequences if it.value)]
        position, cosines, spacing, slope, intercept = (
            next((group[tag].value for group in reversed(groups) if tag in group), None)
            for tag in (
                "ImagePositionPatient",
                "ImageOrientationPatient",
                "PixelSpacing",
                "RescaleSlope",
                "RescaleIntercept",
            )
        )
        scalings.add((slope, intercept))
        if len(scalings) > 1:
            raise InputError("is one file whose slices have different scales. Convert it to NIfTI.")
        if position and cosines and spacing:
            steps = np.array(cosines, float).reshape(2, 3)[::-1] * np.array(spacing, float)[:, None]
            yield Slice(file, frame, (header.Rows, header.Columns), np.array(position, float), steps)


def _stacked(slices: list[Slice], space: str) -> Series:
    first = slices[0]
    if len(slices) == 1:
        raise InputError("is a single slice. Name the folder that holds its whole series.")
    if any(it.shape != first.shape or not np.allclose(it.steps, first.steps, atol=1e-3) for it in slices):
        raise InputError("has slices of different sizes or orientations. Remove the localiser, or the other scan.")
    normal = np.cross(first.steps[1], first.steps[0])
    normal /= np.linalg.norm(normal)
    slices = sorted(slices, key=lambda it: it.position @ normal)
    offsets = np.array([it.position for it in slices]) - slices[0].position
    gaps = np.diff(offsets @ normal)
    if gaps.min() < 0.01:
        raise InputError("has several slices at one place, as phases or echoes have. Keep one volume in its folder.")
    if gaps.max() > (1 + _UNEVEN) * gaps.min():
        missing = int(np.rint(gaps / gaps.min()).sum()) - len(gaps)
        fault = f"is missing {missing} of its slices" if missing else "has unevenly spaced slices"
        raise InputError(f"{fault}. Export the whole series again.")
    if np.abs(offsets - np.outer(offsets @ normal, normal)).max() > np.linalg.norm(first.steps, axis=1).min() / 2:
        raise InputError(SHEARED)
    grid = Grid((len(slices), *first.shape), slices[0].position, np.vstack([gaps.mean() * normal, first.steps]))
    return Series(checked(grid), slices, str(space))
