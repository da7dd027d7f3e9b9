"""A tumour's mask, from a label image, an RTSTRUCT or a SEG, laid over its image in physical space."""

from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import SimpleITK as sitk

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.scans.contours import read_contours
from ov_assets.sources.scans.dicom import headers, series_of
from ov_assets.sources.scans.guards import discreetly
from ov_assets.sources.scans.images import Scan, is_volume_file, open_volume
from ov_assets.sources.scans.labels import is_number, label_choices
from ov_assets.sources.scans.segments import read_segments

MIN_VOXELS = 8
_MOST_OUTSIDE = 0.1
_MOST_LABELS = 20
_SAME_MM = 0.01


def read_mask(path: Path, image: Scan, labels: Collection[str] = ()) -> tuple[np.ndarray, list[Finding]]:
    """True for each of the image's voxels in the tumour. The findings go on from the patient's name.

    Args:
        labels: The tumour's numbers in a label image, and its names in an RTSTRUCT. A SEG takes both.
    """
    findings = []
    with discreetly("its mask"):
        found = {} if is_volume_file(path) else headers(path)
        drawn = [file for file, header in found.items() if header.get("Modality") in ("RTSTRUCT", "SEG")]
        if len(drawn) > 1:
            raise InputError(f"is a folder of {len(drawn)} RTSTRUCT or SEG files. Name one.")
        if drawn and found[drawn[0]].Modality == "SEG":
            mask = read_segments(drawn[0], image, labels)
        elif drawn:
            mask = read_contours(drawn[0], image, labels)
        else:
            source = open_volume(path) if is_volume_file(path) else series_of(found)
            mask = _labelled(Volume(source.values(), source.grid), labels)
            findings += _other_grid(source.grid, image.grid)
        aligned, outside = _aligned(mask, image.grid)
    if outside:
        findings.append(Finding("doubtful_scan", "warning", f"{outside:.1%} of its mask lies outside its image."))
    return aligned, findings


def nifti(labels: Volume) -> bytes:
    """The content of a ``.nii.gz`` file."""
    with TemporaryDirectory() as folder:
        sitk.WriteImage(labels.to_itk(), file := Path(folder, "labels.nii.gz"))
        return file.read_bytes()


def _labelled(mask: Volume, declared: Collection[str]) -> Volume:
    wanted = [int(label) for label in declared if is_number(label)]
    if mask.values.dtype.kind == "f":
        # Some programs store whole numbers through a scale, which leaves them a little off.
        mask = Volume(np.nan_to_num(mask.values).round(3), mask.grid)
    if not mask.values.any():
        raise InputError("is empty.")
    mask = mask.part(mask.box())
    labels = np.setdiff1d(mask.values, [0])
    if len(labels) > _MOST_LABELS or (len(labels) > 1 and (labels % 1).any()):
        raise InputError(f"has {len(labels):,} different values, so it is no label image. Are the columns swapped?")
    written = [f"{label:.10g}" for label in labels]
    shown = listed(written)
    if wanted and not np.isin(wanted, labels).any():
        raise InputError(f"has none of the cohort's `mask_labels`, but {shown}.")
    if not wanted and len(labels) > 1:
        raise InputError(f"has the labels {shown}. {label_choices(written, declared)}")
    return Volume(np.isin(mask.values, wanted or labels), mask.grid)


def _other_grid(mask: Grid, image: Grid) -> list[Finding]:
    def is_blank(grid: Grid) -> bool:
        return not grid.origin.any() and np.allclose(grid.spacing, 1) and np.allclose(abs(grid.steps).max(axis=1), 1)

    def is_same_space(first: Grid, second: Grid) -> bool:
        distances = np.linalg.norm(first.corners[:, None] - second.corners, axis=2)
        return bool(distances.min(axis=1).max() < image.spacing.min() / 2)

    if mask.shape == image.shape and np.allclose(mask.corners, image.corners, rtol=0, atol=_SAME_MM):
        return []
    is_moved = sorted(mask.shape) == sorted(image.shape) and not is_same_space(mask, image)
    if is_moved and is_blank(mask) != is_blank(image):
        raise InputError("has the image's size, but one of the two has lost its place in space. Save both with it.")
    cosines = np.sum(mask.steps * image.steps, axis=1) / mask.spacing / image.spacing
    distance = np.linalg.norm(mask.origin - image.origin)
    differences = [f"{axis} axis reversed" for axis, cosine in zip("zyx", cosines, strict=True) if cosine < -0.9999]
    differences += ["another orientation"] * bool((abs(cosines) < 0.9999).any())
    differences += [f"origin {distance:.3g} mm apart"] * bool(distance > _SAME_MM)
    differences += ["another spacing"] * (not np.allclose(mask.spacing, image.spacing, rtol=1e-4))
    differences += ["another size"] * (mask.shape != image.shape)
    message = f"its mask has another grid than its image ({', '.join(differences) or 'slightly'}), and was resampled."
    if is_moved:
        return [Finding("doubtful_scan", "warning", f"{message} Check in a viewer that it lies on the tumour.")]
    return [Finding("mask_geometry", "info", message)]


def _aligned(mask: Volume, grid: Grid) -> tuple[np.ndarray, float]:
    """The mask on the grid, and the share of it that the grid does not cover."""
    if not len(voxels := np.flatnonzero(mask.values)):
        raise InputError("is empty.")
    sample = np.transpose(np.unravel_index(voxels[:: 1 + len(voxels) // 100_000], mask.grid.shape))
    indices = grid.indices(mask.grid.points(sample))
    outside = float(((indices < -0.51) | (indices > np.array(grid.shape) - 0.49)).any(axis=1).mean())
    if outside > _MOST_OUTSIDE:
        share = f"{outside:.0%}" if outside < 1 else "wholly"
        raise InputError(
            f"lies {share} outside its image. Check that the two belong together, and that no slices are missing."
        )
    aligned, box = np.zeros(grid.shape, bool), grid.around(mask.grid.corners)
    aligned[box] = mask.on(grid.part(box), nearest=True).values
    if (count := int(np.count_nonzero(aligned))) < MIN_VOXELS:
        raise InputError(f"covers {count} voxel{'s' * (count != 1)}, and features need at least {MIN_VOXELS}.")
    return aligned, outside
