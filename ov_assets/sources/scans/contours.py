"""An RTSTRUCT's contours, filled on the slices that they were drawn on."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pydicom

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Volume
from ov_assets.sources.scans.guards import DAMAGED, checked
from ov_assets.sources.scans.images import Scan
from ov_assets.sources.scans.labels import is_number, label_choices

if TYPE_CHECKING:
    from matplotlib.path import Path as Polygon

_USUAL_NAME = re.compile(r"([gcip]tv|tumou?r|lesion|mass|roi)([ _-]?([pnt]|primary|mass|\d{1,2})){0,2}", re.IGNORECASE)
"""Only such names are shown, since any other may be a patient's."""
_OFF_PLANE = 0.25
"""Of a slice's thickness."""
_TOUCH = 0.02
"""Of a voxel."""


def read_contours(path: Path, image: Scan, labels: Collection[str]) -> Volume:
    """The voxels whose centres lie within the contours, on the image's grid, though perhaps past its edges."""
    content = pydicom.dcmread(path, force=True)
    # The standard requires it, and it follows the contours, so that a file cut off among them lacks it.
    if "RTROIObservationsSequence" not in content:
        raise InputError(DAMAGED)
    described = {roi.ROINumber: roi for roi in content.StructureSetROISequence}
    drawn = {
        roi.ReferencedROINumber: outlines
        for roi in content.ROIContourSequence
        if (outlines := [it for it in roi.get("ContourSequence", []) if it.ContourGeometricType.startswith("CLOSED")])
    }
    if not drawn:
        raise InputError("is empty.")
    names = {number: described[number].get("ROIName", "").strip() for number in drawn}
    if wanted := {label.casefold() for label in labels if not is_number(label)}:
        drawn = {it: drawn[it] for it in drawn if names[it].casefold() in wanted}
        if not drawn:
            raise InputError("has no structure that the cohort's `mask_labels` names.")
    elif len(drawn) > 1:
        usual = [name for name in names.values() if _USUAL_NAME.fullmatch(name)]
        advice = label_choices(usual, labels) if usual else "Add the tumour's name to the cohort's `mask_labels`."
        raise InputError(f"has {len(drawn)} structures. {advice}")
    if image.space and any(
        described[it].get("ReferencedFrameOfReferenceUID") not in (None, "", image.space) for it in drawn
    ):
        raise InputError("was drawn on another scan: their frames of reference differ. Check the sheet's row.")

    structures = [
        [image.grid.indices(np.array(it.ContourData, float).reshape(-1, 3)) for it in outlines]
        for outlines in drawn.values()
    ]
    points = np.vstack([outline for outlines in structures for outline in outlines])
    low, high = np.floor(points.min(axis=0)).astype(int), np.ceil(points.max(axis=0)).astype(int) + 1
    grid = checked(image.grid.part(tuple(map(slice, low, high))))
    are_xor = [any(it.ContourGeometricType == "CLOSEDPLANAR_XOR" for it in outlines) for outlines in drawn.values()]
    filled = [
        _filled([outline - low for outline in outlines], grid.shape, is_xor)
        for outlines, is_xor in zip(structures, are_xor, strict=True)
    ]
    return Volume(np.logical_or.reduce(filled), grid)


def _filled(outlines: list[np.ndarray], shape: tuple[int, ...], is_xor: bool) -> np.ndarray:
    from matplotlib.path import Path as Polygon

    axis = int(np.max([np.ptp(outline, axis=0) for outline in outlines], axis=0).argmin())
    mask, by_plane = np.zeros(shape, bool), defaultdict(list)
    planes = np.moveaxis(mask, axis, 0)
    centres = np.indices(planes.shape[1:]).reshape(2, -1).T
    for outline in outlines:
        plane = round(outline[:, axis].mean())
        if np.abs(outline[:, axis] - plane).max() > _OFF_PLANE:
            raise InputError("has contours that do not lie on the image's slices. Export it as a label image.")
        if len(outline) > 2:
            by_plane[plane].append(Polygon(np.delete(outline, axis, 1)))
    for plane, polygons in by_plane.items():
        areas = [polygon.contains_points(centres) for polygon in polygons]
        planes[plane] = (np.logical_xor.reduce(areas) if is_xor else _joined(polygons, areas)).reshape(planes.shape[1:])
    return mask


def _joined(polygons: list["Polygon"], areas: list[np.ndarray]) -> np.ndarray:
    """Outlines that overlap are united. One that lies wholly within another is a hole, and within a hole an island."""
    sizes = [int(area.sum()) for area in areas]

    def is_within(inner: int, outer: int) -> bool:
        if sizes[inner] == sizes[outer] or (areas[inner] & ~areas[outer]).any():
            return False
        # A hole may touch the edge. Which sign widens a polygon depends on the way round that it was drawn.
        inside = (polygons[outer].contains_points(polygons[inner].vertices, radius=it) for it in (_TOUCH, -_TOUCH))
        return bool(np.logical_or(*inside).all())

    solids, earlier = dict[int, np.ndarray](), list[int]()
    for at in sorted(range(len(areas)), key=lambda at: -sizes[at]):
        around = [outer for outer in earlier if is_within(at, outer)]
        if around and around[-1] in solids:
            solids |= {outer: solids[outer] & ~areas[at] for outer in around if outer in solids}
        else:
            solids[at] = areas[at]
        earlier.append(at)
    return np.logical_or.reduce(list(solids.values()))
