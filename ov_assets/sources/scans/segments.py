"""A DICOM segmentation object (SEG): a frame for each segment and slice, and none for a slice that is empty."""

from collections.abc import Collection
from math import prod
from pathlib import Path

import numpy as np
import pydicom
from pydicom.pixels import iter_pixels

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.limits import MAX_VOXELS
from ov_assets.sources.scans.dicom import slices_in
from ov_assets.sources.scans.guards import DAMAGED, checked
from ov_assets.sources.scans.images import Scan
from ov_assets.sources.scans.labels import label_choices

_OFF_PLANE = 0.1
"""Of a slice's thickness."""


def read_segments(path: Path, image: Scan, labels: Collection[str]) -> Volume:
    """The union of the segments that ``labels`` gives by number or name. A fraction counts from one half."""
    content = pydicom.dcmread(path, force=True)
    if image.space and content.get("FrameOfReferenceUID") not in (None, "", image.space):
        raise InputError("was drawn on another scan: their frames of reference differ. Check the sheet's row.")
    segments = {it.SegmentNumber: it.get("SegmentLabel", "") for it in content.SegmentSequence if it.SegmentNumber}
    named = {label.casefold() for label in labels}
    wanted = [number for number, name in segments.items() if not named or named & {str(number), name.casefold()}]
    if not wanted:
        raise InputError("has no segment that the cohort's `mask_labels` names.")
    if len(wanted) > 1 and not named:
        raise InputError(f"has {len(wanted)} segments. {label_choices(map(str, wanted), labels)}")
    frames = list(slices_in(path, content))
    if len(frames) != int(content.NumberOfFrames):
        raise InputError(DAMAGED)
    if len(frames) * prod(frames[0].shape) > 8 * MAX_VOXELS:
        raise InputError(f"has frames of more than {8 * MAX_VOXELS:,} pixels, which is the limit.")

    normal = np.cross(frames[0].steps[1], frames[0].steps[0])
    normal /= np.linalg.norm(normal)
    origin = min((it.position for it in frames), key=lambda position: position @ normal)
    offsets = np.array([it.position for it in frames]) - origin
    steps = np.vstack([_spacing(content, offsets @ normal, normal, image.grid) * normal, frames[0].steps])
    # A frame may be cropped to its segment.
    corners = np.rint(offsets @ np.linalg.inv(steps)).astype(int)
    shape = np.ptp(corners, axis=0) + np.array([1, *frames[0].shape])
    grid = checked(Grid(tuple(shape.tolist()), origin + corners.min(axis=0) @ steps, steps))
    values, shared = np.zeros(grid.shape, bool), content.get("SharedFunctionalGroupsSequence", [])
    groups = content.PerFrameFunctionalGroupsSequence
    for (z, y, x), own, pixels in zip(corners - corners.min(axis=0), groups, iter_pixels(content), strict=True):
        part = values[z, y : y + pixels.shape[0], x : x + pixels.shape[1]]
        if content.SegmentationType == "LABELMAP":
            part |= np.isin(pixels, wanted)
            continue
        (about,) = next(
            it.SegmentIdentificationSequence for it in (own, *shared) if "SegmentIdentificationSequence" in it
        )
        if about.ReferencedSegmentNumber in wanted:
            part |= pixels >= (content.get("MaximumFractionalValue") or 1) / 2
    return Volume(values, grid)


def _spacing(content: pydicom.Dataset, heights: np.ndarray, normal: np.ndarray, image: Grid) -> float:
    """Empty slices are left out, so the gaps between frames do not give it. It is declared, or else the image's."""
    shared = content.get("SharedFunctionalGroupsSequence", [])
    declared = [it.get("SpacingBetweenSlices") for group in shared for it in group.get("PixelMeasuresSequence", [])]
    for spacing in filter(None, [*declared, np.abs(image.steps @ normal).max()]):
        planes = heights / float(spacing)
        if np.abs(planes - np.rint(planes)).max() < _OFF_PLANE:
            return abs(float(spacing))
    raise InputError("has frames that do not lie on the image's slices. Export it as a label image.")
