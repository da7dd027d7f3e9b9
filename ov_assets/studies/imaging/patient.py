"""From one patient's scan and masks to features. It opens no file, so that it can run on any machine."""

import hashlib
from dataclasses import dataclass, field
from math import prod

import numpy as np
import pandas as pd
from scipy import ndimage

from ov_assets.cohorts.assays.scans import no_second_mask
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.imaging import habitats
from ov_assets.methods.imaging.intensities import bias_field, relative_to_muscle, standard_scores
from ov_assets.methods.imaging.radiomics import extract, margin_voxels
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.limits import MAX_RESAMPLED_VOXELS
from ov_assets.sources.scans.masks import MIN_VOXELS
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.imaging.measured import TUMOUR, Measured

_MOST_NAN = 0.5
_MOST_NEGATIVE = 0.25
_RIM_MM = 4
_VIEW_PIXELS = 96


@dataclass(frozen=True)
class Patient:
    """The masks lie on the image's grid. ``findings`` go on from the patient's name."""

    image: Volume
    mask: np.ndarray
    second_mask: np.ndarray | None = None
    findings: list[Finding] = field(default_factory=list)


def measure(patient: Patient, settings: Extraction) -> tuple[Measured, Volume]:
    """The features, and the habitats on the part of the scan that holds them."""
    findings, scan = list(patient.findings), patient.image
    tumour = _lesion(Volume(patient.mask, scan.grid), settings, findings)
    findings += _qc_flags(scan.values[scan.grid.around(tumour.grid.corners)][tumour.values], tumour)
    image = _corrected(scan, patient.mask, settings, findings)

    crop, inside = _resampled(image, tumour, settings)
    values = crop.values[inside]
    boundaries = _boundaries(values, settings)
    features = _features(crop, inside, boundaries, settings)
    if len(empty := features.index[features.habitat_share == 0] if settings.habitats else []):
        findings.append(
            Finding("empty_habitat", "info", f"its tumour has no voxel in {listed(empty)}, whose share is 0.")
        )

    second = pd.DataFrame()
    if patient.second_mask is not None:
        try:
            other = _same_lesion(Volume(patient.second_mask, scan.grid), tumour, settings)
            its_crop, its_inside = _resampled(_corrected(scan, patient.second_mask, settings, []), other, settings)
            second = _features(its_crop, its_inside, _boundaries(its_crop.values[its_inside], settings), settings)
        except InputError as error:
            findings.append(no_second_mask(error))

    thickness, *in_plane = sorted(scan.grid.spacing.tolist(), reverse=True)
    facts = {
        "fingerprint": hashlib.sha256(np.ascontiguousarray(scan.upright().values).data).hexdigest()[:16],
        "pixel_mm": round(max(in_plane), 3),
        "slice_mm": round(thickness, 3),
        "volume_ml": float(tumour.values.sum() * scan.grid.voxel_ml),
        "published_habitats": len(habitats.search_boundaries(values)) + 1 if settings.habitats else None,
    }
    native = image.part(image.grid.around(tumour.grid.corners)).on(tumour.grid, nearest=True)
    labels = Volume((habitats.label(native.values, boundaries) * tumour.values).astype(np.uint8), tumour.grid)
    return Measured(features, second, facts, findings, _view(image, labels)), labels


def _parts(mask: Volume) -> Volume:
    """The mask within its box, with a number for each set of voxels that touch, if only by a corner."""
    mask = mask.part(mask.box())
    return Volume(ndimage.label(mask.values, np.ones((3, 3, 3)))[0], mask.grid)


def _lesion(mask: Volume, settings: Extraction, findings: list[Finding]) -> Volume:
    parts = _parts(mask)
    sizes = np.bincount(parts.values.ravel())[1:] * mask.grid.voxel_ml
    if settings.lesions == "all" or len(sizes) == 1:
        return Volume(parts.values > 0, parts.grid)
    message = (
        f"its mask has {len(sizes):,} separate lesions. The largest was taken ({sizes.max():.3g} mL), and "
        f'{sizes.sum() - sizes.max():.3g} mL left out; lesions = "all" in the study keeps every part.'
    )
    findings.append(Finding("lesions", "info", message))
    largest = Volume(parts.values == sizes.argmax() + 1, parts.grid)
    if largest.values.sum() < MIN_VOXELS:
        raise InputError(f"its mask is scattered, with no lesion of {MIN_VOXELS} voxels.")
    return largest.part(largest.box())


def _same_lesion(mask: Volume, first: Volume, settings: Extraction) -> Volume:
    """Of two lesions of like size, two readers may not find the same one larger."""
    parts = _parts(mask)
    shared = parts.values[first.on(parts.grid, nearest=True).values & (parts.values > 0)]
    if not len(shared):
        raise InputError("it does not touch the first reader's. Check the sheet's row.")
    same = Volume(
        parts.values > 0 if settings.lesions == "all" else parts.values == np.bincount(shared).argmax(), parts.grid
    )
    return same.part(same.box())


def _qc_flags(values: np.ndarray, tumour: Volume) -> list[Finding]:
    missing, flags = np.isnan(values), []
    if missing.mean() > _MOST_NAN:
        raise InputError(f"its image is NaN in {missing.mean():.0%} of the tumour.")
    if missing.any():
        flags.append(
            f"{missing.sum():,} of its tumour's {len(values):,} voxels are NaN, and count towards shape alone."
        )
    if np.nanmin(values) == np.nanmax(values):
        flags.append("its image is constant within the tumour, which so has no texture. Check the sheet's row.")
    if min(tumour.grid.shape) == 1:
        flags.append("its mask lies in one slice, so its features are not those of a whole tumour.")
    return [Finding("doubtful_scan", "warning", flag) for flag in flags]


def _corrected(image: Volume, mask: np.ndarray, settings: Extraction, findings: list[Finding]) -> Volume:
    """Both corrections go by the body away from the mask, where a reader's hand hardly counts."""
    near = _widened(Volume(mask, image.grid))
    # Wavelets tell left from right, so the order in which a file happens to store its voxels must not count.
    image, near = (it.upright() if settings.spacing else it for it in (image, near))
    values = image.values
    if (settings.bias_correction or settings.normalize) and np.nanmin(values) == np.nanmax(values):
        raise InputError("its image is constant: every voxel has the same value.")
    if settings.bias_correction and (np.mean(values < 0) > _MOST_NEGATIVE or np.nanmax(values) <= 0):
        message = (
            "much of its image is negative, so N4 was left out. For CT, write bias_correction = false in the study."
        )
        findings.append(Finding("doubtful_scan", "warning", message))
    elif settings.bias_correction:
        shading = bias_field(image, near.values, by_itk=settings.bias_correction == "itk")
        values = values / shading.on(image.grid, extend=True).values
    if settings.normalize is True:
        values = relative_to_muscle(Volume(values, image.grid), near.values)
    elif settings.normalize:
        values = standard_scores(values, near.values, settings.normalize == "image")
    return Volume(values, image.grid)


def _widened(mask: Volume) -> Volume:
    reach = np.rint(_RIM_MM / mask.grid.spacing).astype(int)
    box, wider = mask.grid.around(mask.grid.part(mask.box()).corners, tuple(reach)), np.zeros(mask.grid.shape, bool)
    wider[box] = ndimage.maximum_filter(mask.values[box], 2 * reach + 1)
    return Volume(wider, mask.grid)


def _resampled(image: Volume, tumour: Volume, settings: Extraction) -> tuple[Volume, np.ndarray]:
    """The image as far as the filters reach, and the tumour in it. The grid does not depend on the mask."""
    # The outline is interpolated too, between the tumour's last voxels and those beyond.
    beyond = tumour.grid.part(tuple(slice(-1, size + 1) for size in tumour.grid.shape))
    if not settings.spacing:
        return image, tumour.on(image.grid, nearest=True).values
    whole = image.grid.with_spacing(settings.spacing)
    grid = whole.part(whole.around(beyond.corners, margin_voxels(settings.filters, [settings.spacing] * 3)))
    if prod(grid.shape) > MAX_RESAMPLED_VOXELS:
        raise InputError(f"its tumour's box would have more than {MAX_RESAMPLED_VOXELS:,} voxels. Raise `spacing`.")
    near = image.part(image.grid.around(grid.corners, (1, 1, 1)))
    inside = tumour.on(near.grid, nearest=True).on(grid, extend=True).values > 0.499
    crop = near.on(grid, extend=True)
    if np.isfinite(crop.values[inside]).sum() < MIN_VOXELS:
        raise InputError(f"its tumour has fewer than {MIN_VOXELS} voxels after resampling. Lower `spacing`.")
    return crop, inside


def _boundaries(values: np.ndarray, settings: Extraction) -> np.ndarray:
    if settings.habitat_boundary is not None:
        return np.array([settings.habitat_boundary])
    if settings.habitats == "as_published":
        return habitats.search_boundaries(values)
    return habitats.kmeans_boundaries(values, settings.habitats) if settings.habitats else np.empty(0)


def _features(image: Volume, inside: np.ndarray, boundaries: np.ndarray, settings: Extraction) -> pd.DataFrame:
    """Regions by features."""
    count = len(boundaries) + 1 if settings.habitats == "as_published" else settings.habitats
    values, labels = image.values[inside].astype(float), np.zeros(inside.shape, np.uint8)
    labels[inside] = habitats.label(values, boundaries)
    regions = {TUMOUR: inside} | {f"habitat_{number}": labels == number for number in range(1, count + 1)}
    features = extract(
        image.values,
        regions,
        image.grid.spacing.tolist(),
        bin_count=settings.levels,
        bin_width=settings.bin_width,
        filters=settings.filters,
        shift=settings.shift,
        as_pyradiomics=not settings.spacing,
    )
    if not count:
        return features
    described = habitats.describe(values, labels[inside], count)
    return features.join(described.add_prefix("habitat_").rename("habitat_{}".format))


def _view(image: Volume, labels: Volume) -> np.ndarray:
    """Grey levels and habitats of a square round the tumour, in the scan's own slice where that is largest."""
    labels = labels.upright()
    axis = int(labels.grid.spacing.round(1).argmax())
    across = [other for other in range(3) if other != axis]
    centre = (np.array(labels.grid.shape) - 1) / 2
    centre[axis] = np.count_nonzero(labels.values, axis=tuple(across)).argmax()
    pixel = 1.4 * np.multiply(labels.grid.shape, labels.grid.spacing)[across].max() / _VIEW_PIXELS
    steps = (labels.grid.steps / labels.grid.spacing[:, None])[[axis, *across]] * pixel
    steps[1] *= -1 if axis else 1  # The head is at the top.
    grid = Grid(
        (1, _VIEW_PIXELS, _VIEW_PIXELS),
        labels.grid.points(centre) - steps[1:].sum(axis=0) * (_VIEW_PIXELS - 1) / 2,
        steps,
    )
    near = image.part(image.grid.around(grid.corners, (1, 1, 1)))
    low, high = np.nanpercentile(near.values, [0.5, 99.5])
    grey = Volume(np.nan_to_num((near.values - low) / (high - low or 1)), near.grid).on(grid).values
    return np.vstack([grey.clip(0, 1) * 255, labels.on(grid, nearest=True).values]).astype(np.uint8)
