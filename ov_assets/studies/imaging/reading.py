"""A patient's files, read and laid over each other."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ov_assets.cohorts.assays.scans import no_second_mask
from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.scans.images import open_image
from ov_assets.sources.scans.masks import nifti, read_mask
from ov_assets.studies.imaging.patient import Patient


def read_patient(root: Path, files: Mapping[str, str], labels: Collection[str]) -> Patient:
    """``files`` is a row of `Scans.files`."""
    scan = open_image(root / files["image"])
    mask, findings = read_mask(root / files["mask"], scan, labels)
    patient = Patient(scan.read(), mask, findings=findings)
    if not files["second_mask"]:
        return patient
    try:
        second = read_mask(root / files["second_mask"], scan, labels)[0]
        if np.array_equal(second, mask):
            raise InputError("it is the first reader's, voxel for voxel. Check the sheet's row.")
    except InputError as error:
        return replace(patient, findings=[*findings, no_second_mask(error)])
    return replace(patient, second_mask=second)


def habitat_file(labels: Volume, scan: Grid) -> bytes:
    """On the scan's own grid, since ITK-SNAP opens no segmentation of another size."""
    whole = np.zeros(scan.shape, np.uint8)
    whole[scan.around(labels.grid.corners)] = labels.values
    return nifti(Volume(whole, scan))
