"""A tumour's intensities do not depend on how much fat is in view."""

import numpy as np
import pytest

from ov_assets.methods.imaging.intensities import relative_to_muscle
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.imaging.patient import Patient, measure
from ov_assets.studies.imaging.reading import read_patient
from ov_assets.studies.migrations import up_to_date

SARCOMAS = ["002", "003", "008", "012", "015", "018", "024"]


def pelvis(fat_share, fat):
    """Simulated: muscle of 300 in a ring of fat, with a tumour of 540, under a coil's shading."""
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in (12, 96, 96)), indexing="ij")
    ring, tumour = np.hypot(y, x) / 0.85, np.sqrt(z**2 / 9 + y**2 + x**2) < 0.2
    signal = np.select([tumour, ring**2 < 1 - fat_share, ring < 1], [540, 300, fat]) * np.exp(0.1 * y)
    real, imaginary = np.random.default_rng(0).normal(0, 15, (2, *ring.shape))
    grid = Grid(ring.shape, np.zeros(3), np.diag([5.0, 3, 3])[:, ::-1])
    return Patient(Volume(np.hypot(signal + real, imaginary).astype(np.float32), grid), tumour)


def mean_of(patient, **keys):
    settings = Extraction(spacing=False, filters=[], habitats=False, **keys)
    return measure(patient, settings)[0].features.original_firstorder_Mean["tumour"]


def views(patient):
    """The whole scan; cut at each of the tumour's four sides; and with every margin halved."""
    shape, box = patient.mask.shape, Volume(patient.mask, patient.image.grid).box()
    whole = tuple(slice(0, size) for size in shape)
    boxes = [whole, tuple(slice(it.start // 2, (it.stop + size) // 2) for it, size in zip(box, shape, strict=True))]
    for axis in (1, 2):
        for side in (slice(box[axis].start, shape[axis]), slice(0, box[axis].stop)):
            boxes.append((*whole[:axis], side, *whole[axis + 1 :]))
    return [Patient(patient.image.part(each), patient.mask[each]) for each in boxes]


@pytest.mark.parametrize("fat", [900, 150], ids=["bright", "suppressed"])
def test_a_tumour_keeps_its_intensity_at_any_share_of_fat(fat):
    patients = [pelvis(share, fat) for share in (0.05, 0.2, 0.5)]
    assert [mean_of(each) for each in patients] == pytest.approx([80] * 3, abs=5)


def test_standard_scores_within_the_body_follow_the_fat():
    assert mean_of(pelvis(0.05, 900), normalize="body") - mean_of(pelvis(0.5, 900), normalize="body") > 100


@pytest.mark.parametrize("number", SARCOMAS)
def test_a_real_tumour_keeps_its_intensity_in_a_cropped_view(reference_data, number):
    files = {role: f"sts_{number}_t1_{role}.nii.gz" for role in ("image", "mask")} | {"second_mask": ""}
    patient = read_patient(reference_data / "imaging/mri", files, [])
    signals = [100 + mean_of(it, bias_correction=False) for it in views(patient)]
    assert signals == pytest.approx([signals[0]] * 6, rel=0.05)


def test_an_image_that_was_standardised_already_gives_much_the_same():
    patient = pelvis(0.2, 900)
    shifted = Volume((patient.image.values - 400) / 250, patient.image.grid)
    assert relative_to_muscle(shifted, patient.mask)[patient.mask].mean() == pytest.approx(80, abs=5)


@pytest.mark.parametrize(("stored", "meant"), [(True, "body"), ("image", "image"), (False, False)])
def test_a_model_of_format_1_keeps_its_normalisation(stored, meant):
    model = {"kind": "imaging", "extraction": {"bias_correction": False, "normalize": stored}}
    assert up_to_date(model)["extraction"]["normalize"] == meant
