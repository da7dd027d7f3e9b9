"""Features of a mask's size and shape, in millimetres."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist, pdist

from ov_assets.methods.imaging.radiomics.filters import bounding_box
from ov_assets.methods.imaging.radiomics.mesh import volume_and_area

# Among fewer points than this, trying every pair is quicker than finding the hull.
_FEW_POINTS = 400
_DIRECTIONS = 12
_PROBES = 8


def shape(mask: np.ndarray, spacing: np.ndarray, as_pyradiomics: bool = False) -> dict[str, float]:
    """The mask must not be empty."""
    mask = mask[bounding_box(mask)]
    volume, area = volume_and_area(mask, spacing, as_pyradiomics)
    least, minor, major = 4 * np.sqrt(np.linalg.eigvalsh(_covariance(mask) * np.outer(spacing, spacing)).clip(0))
    along_x, along_y = _line_ends(mask), _line_ends(mask.swapaxes(1, 2))
    return {
        "Elongation": minor / major if major else np.nan,
        "Flatness": least / major if major else np.nan,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": _diameter_in_planes(_corners(along_x, [0]), spacing, 1),
        "Maximum2DDiameterRow": _diameter_in_planes(_corners(along_y, [0]), spacing[[0, 2, 1]], 1),
        "Maximum2DDiameterSlice": _diameter_in_planes(_corners(along_x, [1]), spacing, 0),
        "Maximum3DDiameter": _diameter(_corners(along_x, [0, 1]) * spacing),
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "Sphericity": np.cbrt(36 * np.pi * volume**2) / area,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "VoxelVolume": np.count_nonzero(mask) * spacing.prod(),
    }


def _covariance(mask: np.ndarray) -> np.ndarray:
    """Of the voxels' indices, from the mask's three projections."""
    covariance = np.empty((3, 3))
    for first, second in ((0, 1), (0, 2), (1, 2)):
        shares = mask.sum(axis=3 - first - second, dtype=np.int32) / np.count_nonzero(mask)
        centred = []
        for axis, margin in ((first, shares.sum(axis=1)), (second, shares.sum(axis=0))):
            places = np.arange(len(margin))
            centred.append(places - margin @ places)
            covariance[axis, axis] = margin @ centred[-1] ** 2
        covariance[first, second] = covariance[second, first] = centred[0] @ shares @ centred[1]
    return covariance


def _line_ends(mask: np.ndarray) -> np.ndarray:
    """The first and last vertex of the mesh on each line along the last axis. No other can end a diameter.

    The axes are the direction of the vertex's edge, the end, and the line's two. The first end is negated, so that
    outwards is upwards for both, and a line with no vertex has minus infinity.
    """
    padded = np.ascontiguousarray(np.pad(mask, 1))
    ends = np.full((3, 2, *padded.shape[:2]), -np.inf)
    for across in range(3):
        crossed = np.diff(padded, axis=across)
        lines = np.nonzero(crossed.any(axis=2))
        crossed = crossed[lines]
        ends[across, 0][lines] = -crossed.argmax(axis=1)
        ends[across, 1][lines] = crossed.shape[1] - 1 - crossed[:, ::-1].argmax(axis=1)
    return ends


def _corners(ends: np.ndarray, axes: list[int]) -> np.ndarray:
    """The ends, in voxels, that jut out past the midpoint of their two neighbours along each of these axes."""
    juts = np.isfinite(ends)
    for axis in axes:
        line = ends.swapaxes(0, axis + 2)
        juts.swapaxes(0, axis + 2)[1:-1] &= 2 * line[1:-1] > line[:-2] + line[2:]
    places = np.flatnonzero(juts)
    across, end, *lines = np.unravel_index(places, ends.shape)
    return np.column_stack([*lines, ends.take(places) * (2 * end - 1)]) + np.eye(3).take(across, axis=0) / 2


def _diameter_in_planes(points: np.ndarray, spacing: np.ndarray, axis: int) -> float:
    """The greatest distance between two points that share their place along an axis."""
    points = points.take(np.argsort(points[:, axis], kind="stable"), axis=0)
    starts = np.flatnonzero(np.diff(points[:, axis], prepend=-np.inf))
    stops, points = np.append(starts[1:], len(points)), np.delete(points * spacing, axis, axis=1)
    # A diameter is within half a step of one of these directions, which bounds it by the width along that one.
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    shadows = np.column_stack([np.cos(angles), np.sin(angles)]) @ points.T
    widths = np.maximum.reduceat(shadows, starts, axis=1) - np.minimum.reduceat(shadows, starts, axis=1)
    bounds = widths.max(axis=0) / np.cos(np.pi / _DIRECTIONS / 2)
    longest = 0.0
    for plane in np.argsort(-bounds):
        if bounds[plane] <= longest:
            break
        longest = _diameter(points[starts[plane] : stops[plane]], longest)
    return longest


def _diameter(points: np.ndarray, known: float = 0.0) -> float:
    """The greatest distance between two points, unless a greater one is `known`."""
    radii = cdist([points.min(axis=0) / 2 + points.max(axis=0) / 2], points)[0]
    known = cdist(points[np.argsort(radii)[-_PROBES:]], points).max(initial=known)
    points = points[radii + radii.max() > known]
    if len(points) > _FEW_POINTS:
        # Joggling lets Qhull take points that lie in a plane. Distances are those of the points as they were.
        points = points[ConvexHull(points, qhull_options="QJ").vertices]
    return float(pdist(points).max(initial=known))
