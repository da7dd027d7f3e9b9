"""From an image and its regions to a table of features."""

from collections.abc import Collection, Mapping, Sequence
from math import prod

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, suggestion
from ov_assets.methods.imaging.radiomics.filters import Filtering, bounding_box, widened
from ov_assets.methods.imaging.radiomics.intensity import first_order, lower_edges
from ov_assets.methods.imaging.radiomics.kernels import gather
from ov_assets.methods.imaging.radiomics.limits import (
    FILTERS,
    MAX_INTENSITY,
    MAX_LEVELS,
    MIN_LOG_SPACING_MM,
    margin_voxels,
)
from ov_assets.methods.imaging.radiomics.matrices import Lattice, Region
from ov_assets.methods.imaging.radiomics.shape import shape
from ov_assets.methods.imaging.radiomics.texture import Textures

# Differences below this share of a region's intensity are rounding, which a fixed count of bins would make a texture.
_ROUNDING = 1e-11


def extract(
    image: np.ndarray,
    regions: Mapping[str, np.ndarray],
    spacing: Sequence[float],
    *,
    bin_count: int = 32,
    bin_width: float | None = None,
    filters: Collection[str] = FILTERS,
    as_pyradiomics: bool = False,
    by_slice: bool = False,
    merge_directions: bool = False,
    shift: float = 0.0,
) -> pd.DataFrame:
    """Regions by features: 14 of shape, and 93 of the original and of each filtered image.

    `image` and the masks in `regions` are (z, y, x), and so is `spacing`, in millimetres. `bin_width` wins over
    `bin_count`. An empty region has a row of NaN. Voxels that are not finite count towards shape alone.

    Nothing beyond `margin_voxels` of the regions matters, and the mesh is closed. `as_pyradiomics` gives up both for
    the values of pyradiomics. `by_slice`, `merge_directions` and `shift` are its `force2D` for texture,
    `weightingNorm = "no_weighting"` and `voxelArrayShift`.

    Args:
        image: (z, y, x), intensities.
        regions: A mask (z, y, x) for each region's name.
        spacing: A voxel's size along z, y and x.
        bin_count: How many grey levels span a region's intensities.
        bin_width: The width of a grey level, in place of their count.
        filters: The names of the filtered images to add to the original.
        as_pyradiomics: Give pyradiomics' values where they differ.
        by_slice: Take texture within slices only.
        merge_directions: Sum the directions' matrices, instead of averaging their features.
        shift: Added to the intensities for the energies and the root mean square.

    Example:
        >>> image = np.random.RandomState(0).normal(300, 40, size=(8, 16, 16))
        >>> mask = np.zeros(image.shape, bool)
        >>> mask[2:6, 4:12, 4:12] = True
        >>> features = extract(image, {"tumour": mask}, spacing=(3.0, 1.0, 1.0), filters=())
        >>> features.shape, float(features.loc["tumour", "original_shape_VoxelVolume"])
        ((1, 107), 768.0)
    """
    image, steps = np.asarray(image), tuple(float(step) for step in spacing)
    masks = {name: np.asarray(mask, dtype=bool) for name, mask in regions.items()}
    _check(image, masks, steps, bin_count, bin_width, filters)
    covered = np.zeros(image.shape, bool)
    for mask in masks.values():
        covered |= mask
    if not as_pyradiomics and covered.any():
        near = widened(bounding_box(covered), margin_voxels(filters, steps))[0]
        image, covered, masks = image[near], covered[near], {name: mask[near] for name, mask in masks.items()}
    rows = {
        name: {f"original_shape_{key}": value for key, value in shape(mask, np.array(steps), as_pyradiomics).items()}
        for name, mask in masks.items()
        if mask.any()
    }
    finite = np.isfinite(image)
    if not (covered & finite).any():
        one_voxel = np.ones((1, 1, 1))
        columns = extract(one_voxel, {"": one_voxel}, steps, filters=filters).columns
        return _table(rows, masks).reindex(columns=columns)

    box = bounding_box(covered)
    outer, inner = widened(box, image.shape if as_pyradiomics else margin_voxels(filters, steps))
    part = _filled(image[outer].astype(float, copy=False), finite[outer], steps)
    if (largest := max(part.max(), -part.min())) > MAX_INTENSITY:
        raise InputError(f"An intensity is {largest:.3g} in size, past the limit of {MAX_INTENSITY:g}. Make it NaN.")
    peak = np.abs(part if as_pyradiomics else part[covered[outer] & finite[outer]]).max()
    measured = {name: mask[box] & finite[box] for name, mask in masks.items()}
    lattice = Lattice(covered[box].shape, by_slice, bin_count if bin_width is None else MAX_LEVELS)
    prepared = {name: Region(mask, lattice) for name, mask in measured.items() if mask.any()}

    textures, statistics = Textures(), {}
    for prefix, filtered in Filtering(part, steps, inner, float(peak), as_pyradiomics).images(filters):
        flat = filtered.ravel()
        for name, region in prepared.items():
            values = np.empty(len(region.places))
            low, high = np.array(gather(flat, region.places, values), flat.dtype)
            if high - low < _ROUNDING * peak:
                values[:] = high = low
            matrices = region.matrices(values, lower_edges(low, high, bin_count, bin_width), merge_directions)
            textures.add(matrices)
            statistics[name, prefix] = first_order(
                values, float(low), float(high), matrices.histogram, prod(steps), shift
            )
    for ((name, prefix), first), texture in zip(statistics.items(), textures.features(), strict=True):
        rows[name] |= {f"{prefix}_firstorder_{feature}": value for feature, value in first.items()}
        rows[name] |= {f"{prefix}_{key}": value for key, value in texture.items()}
    return _table(rows, masks)


def _table(rows: dict[str, dict[str, float]], names: Collection[str]) -> pd.DataFrame:
    """Each row has the first of the longest one's features, in their order."""
    columns = max([[], *map(list, rows.values())], key=len)
    values = np.full((len(names), len(columns)), np.nan)
    for line, row in zip(values, (rows.get(name, {}) for name in names), strict=True):
        line[: len(row)] = list(row.values())
    return pd.DataFrame(values, index=list(names), columns=columns)


def _filled(image: np.ndarray, finite: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """A filter would spread a missing voxel over its neighbours, so it is given the nearest value."""
    if finite.all():
        return image
    from scipy.ndimage import distance_transform_edt

    return image[tuple(distance_transform_edt(~finite, spacing, return_distances=False, return_indices=True))]


def _check(
    image: np.ndarray,
    masks: dict[str, np.ndarray],
    spacing: tuple[float, ...],
    bin_count: int,
    bin_width: float | None,
    filters: Collection[str],
) -> None:
    if image.ndim != 3:
        raise InputError(f"The image has {image.ndim} dimensions, and radiomics needs three.")
    for name, mask in masks.items():
        if mask.shape != image.shape:
            raise InputError(f'The mask of "{name}" has the shape {mask.shape}, and the image has {image.shape}.')
    if len(spacing) != 3 or not all(0 < step < np.inf for step in spacing):
        raise InputError(f"The spacing is {spacing}, and must be three positive lengths in millimetres.")
    if "log" in filters and min(spacing) < MIN_LOG_SPACING_MM * 0.999:
        raise InputError(
            f'The filter "log" needs voxels of at least {MIN_LOG_SPACING_MM} mm, and these have {min(spacing):g}. '
            "Check that the spacing is in millimetres, or leave the filter out."
        )
    if bin_width is None and not 1 <= bin_count <= MAX_LEVELS:
        raise InputError(f"bin_count is {bin_count}, and must be from 1 to {MAX_LEVELS:,}.")
    if bin_width is not None and not 0 < bin_width < np.inf:
        raise InputError(f"bin_width is {bin_width}, and must be a positive number.")
    for name in filters:
        if name not in FILTERS:
            raise InputError(f'There is no filter "{name}". {suggestion(name, FILTERS)}')
