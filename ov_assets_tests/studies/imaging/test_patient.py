import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from pydantic import ValidationError

from ov_assets.demo.scans import Protocol, simulate_scan
from ov_assets.errors import InputError
from ov_assets.methods.imaging.intensities import bias_field, body, standard_scores
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.imaging.patient import Patient, measure
from ov_assets.studies.imaging.reading import habitat_file, read_patient
from ov_assets_tests.advice import advised, in_sentence
from ov_assets_tests.sources.scans.written import AXIAL, BLOCK, OBLIQUE, image, mask

RAW = {"bias_correction": False, "spacing": False, "normalize": False, "filters": []}
MEAN, VOLUME = "original_firstorder_Mean", "original_shape_VoxelVolume"


def measured(scan=None, labels=None, second=None, **keys):
    scan, labels = scan or image(), labels or mask()
    patient = Patient(Volume(scan.values.astype(np.float32), scan.grid), labels.values > 0, second)
    return measure(patient, Extraction(**keys))[0]


def from_files(root, scan, labels):
    return read_patient(root / "imaging", {"image": scan, "mask": labels, "second_mask": ""}, [])


def turned(volume, order):
    oriented = sitk.DICOMOrient(volume.to_itk(), order)
    return Volume(sitk.GetArrayFromImage(oriented), Grid.of(oriented))


def said(result):
    return " ".join(finding.message for finding in result.findings)


def test_the_dicom_series_with_its_contours_equals_its_nifti_copy(reference_data):
    dicom = from_files(reference_data, "dicom/sts_008_t1/image", "dicom/sts_008_t1/mask")
    nifti = from_files(reference_data, "mri/sts_008_t1_image.nii.gz", "mri/sts_008_t1_mask.nii.gz")
    assert dicom.mask.sum() == 8862
    np.testing.assert_array_equal(dicom.mask, nifti.mask)
    first, second = (measure(patient, Extraction())[0] for patient in (dicom, nifti))
    assert first.features.count().sum() >= 2395
    pd.testing.assert_frame_equal(first.features, second.features, rtol=1e-5, atol=1e-6)
    assert first.facts == pytest.approx(second.facts)


@pytest.mark.parametrize(
    ("case", "keys"),
    [("brain1", {}), ("breast1", {}), ("brain1_normalization", {"normalize": "image", "bin_width": 5, "shift": 0})],
)
def test_with_its_settings_files_give_pyradiomics_baseline(reference_data, case, keys):
    name = case.partition("_")[0]
    patient = from_files(reference_data, f"mri/{name}_image.nrrd", f"mri/{name}_mask.nrrd")
    settings = Extraction(**RAW | {"bin_width": 25, "lesions": "all", "shift": 2000} | keys)
    found = measure(patient, settings)[0].features.loc["tumour"]
    files = [reference_data / f"imaging/pyradiomics_baseline/baseline_{it}.csv" for it in ("glszm", "firstorder")]
    expected = pd.concat(pd.read_csv(file, index_col=0)[case] for file in files).filter(regex="^original").astype(float)
    assert len(expected) == 34
    np.testing.assert_allclose(found[expected.index], expected, rtol=1e-5)


def test_neither_the_scanners_units_nor_the_order_of_the_voxels_count():
    scan = simulate_scan(np.random.default_rng(0), is_malignant=True)
    expected = measured(scan.image, scan.mask, filters="wavelet")
    stored = measured(turned(scan.image, "PIR"), turned(scan.mask, "PIR"), filters="wavelet")
    pd.testing.assert_frame_equal(stored.features, expected.features, rtol=1e-6)
    assert stored.facts == expected.facts
    scaled = measured(Volume(scan.image.values / 730, scan.image.grid), scan.mask, filters="wavelet").features
    assert np.isclose(scaled, expected.features, rtol=1e-3, equal_nan=True).mean() > 0.99


def test_n4_finds_the_planted_shading_and_k_means_the_solid_parts(tmp_path):
    scan = simulate_scan(np.random.default_rng(3), True, Protocol((16, 64, 64), (4.0, 2.0, 2.0), (30, 40)))
    field, inside = bias_field(scan.image).on(scan.image.grid, extend=True).values, body(scan.image.values)
    assert np.log(scan.shading / field)[inside].std() < np.log(scan.shading)[inside].std() / 2

    stored = turned(Volume(scan.image.values.astype(np.float32), scan.image.grid), "RAI")
    labels = measure(Patient(stored, turned(scan.mask, "RAI").values > 0), Extraction(filters=[]))[1]
    (tmp_path / "habitats.nii.gz").write_bytes(habitat_file(labels, stored.grid))
    saved = sitk.ReadImage(tmp_path / "habitats.nii.gz")
    np.testing.assert_allclose(Grid.of(saved).corners, stored.grid.corners, atol=1e-4)
    habitats = sitk.GetArrayFromImage(sitk.DICOMOrient(saved, "LPS"))
    np.testing.assert_array_equal(habitats > 0, scan.mask.values)
    assert ((habitats == 1) == scan.solid)[scan.mask.values].mean() > 0.97


@pytest.mark.parametrize("name", ["sts_002_t1", "sts_018_t1"])
def test_n4_removes_most_of_a_shading_from_real_anatomy(reference_data, name):
    patient = from_files(reference_data, f"mri/{name}_image.nii.gz", f"mri/{name}_mask.nii.gz")
    values, grid = patient.image.values, patient.image.grid
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in grid.shape), indexing="ij", sparse=True)
    shading = np.exp(-0.15 * z + 0.1 * y - 0.25 * x)
    own, both = (bias_field(Volume(it, grid), patient.mask).on(grid, extend=True) for it in (values, values * shading))
    assert np.log(both.values / own.values / shading)[body(values)].std() < np.log(shading)[body(values)].std() / 2


@pytest.mark.parametrize(("normalize", "expected"), [(True, 125), ("body", 1000)])
def test_a_tumours_size_does_not_change_its_intensities(normalize, expected):
    grid = Grid((20, 40, 40), np.zeros(3), 5 * np.eye(3)[::-1])
    tissue = np.pad(np.random.default_rng(0).normal(400, 50, (20, 36, 36)), [(0,), (2,), (2,)])
    means = []
    for box in (np.s_[8:12, 16:24, 16:24], np.s_[3:17, 8:32, 8:32]):
        scan = Volume(np.where(mask(grid, box).values, 900, tissue), grid)
        means.append(measured(scan, mask(grid, box), **RAW | {"normalize": normalize}).features[MEAN]["tumour"])
    assert means == pytest.approx([expected] * 2, rel=0.05 if normalize is True else 0.02)


def test_an_image_of_the_tumour_alone_is_its_own_yardstick():
    alone = Volume(image().values * mask().values, AXIAL)
    assert measured(alone, **RAW | {"normalize": "body"}).features[MEAN]["tumour"] == pytest.approx(0, abs=1e-3)


def test_the_air_round_a_body_does_not_change_its_intensities():
    narrow, wide = (
        standard_scores(np.pad(image().values.astype(np.float32), by))[by:-by, by:-by, by:-by] for by in (2, 8)
    )
    np.testing.assert_allclose(narrow, wide, atol=1e-3)
    assert (narrow.mean(), narrow.std()) == pytest.approx((0, 100), abs=0.1)


@pytest.mark.parametrize("grid", [AXIAL, OBLIQUE])
def test_resampling_keeps_the_tumours_place_and_size(grid):
    ramp = Volume(grid.points(np.moveaxis(np.indices(grid.shape), 0, -1)) @ [1, 2, 3], grid)
    found = measured(ramp, mask(grid), **RAW | {"spacing": 0.25}).features.loc["tumour"]
    assert found[MEAN] == pytest.approx(ramp.values[BLOCK].mean(), abs=1e-3)
    assert found[VOLUME] == pytest.approx(4 * 8 * 11 * 3 * 1.25 * 0.75, rel=0.03)


def test_of_two_lesions_the_larger_is_taken_for_both_readers():
    small = np.s_[2:4, 15:18, 5:9]
    both, second = mask(AXIAL, BLOCK, small), mask(AXIAL, np.s_[2:6, 4:12, 5:8], np.s_[:, 14:])
    found = measured(labels=both, second=second.values > 0, **RAW)
    assert found.features[MEAN]["tumour"] == pytest.approx(image().values[BLOCK].mean())
    assert found.second[MEAN]["tumour"] == pytest.approx(image().values[2:6, 4:12, 5:8].mean())
    assert "2 separate lesions" in said(found)
    whole = measured(labels=both, **RAW, **in_sentence(said(found)))
    assert whole.features[MEAN]["tumour"] == pytest.approx(image().values[both.values > 0].mean())
    assert "does not touch the first" in said(measured(second=mask(AXIAL, small).values > 0, **RAW))


def test_habitats_have_their_share_and_contrast():
    bright, dark = image().values[2:6, 4:12, 5:9], image().values[2:6, 4:12, 9:16]
    found = measured(**RAW).features.loc["habitat_1", ["habitat_share", "habitat_contrast", MEAN]]
    assert list(found) == pytest.approx([4 / 11, bright.mean() - dark.mean(), bright.mean()])
    fixed = measured(**RAW, habitat_boundary=2000)
    assert list(fixed.features.habitat_share[1:]) == [0, 1]
    assert "no voxel in habitat_1" in said(fixed)
    assert list(measured(**RAW, habitats=False).features.index) == ["tumour"]
    published = measured(**RAW, habitats="as_published")
    assert len(published.features) - 1 == published.facts["published_habitats"] > 2


def test_nan_voxels_count_towards_shape_alone():
    values = image().values.astype(np.float32)
    values[3, 5, 6] = values[0] = np.nan
    found = measured(Volume(values, AXIAL), **RAW)
    assert found.features[MEAN]["tumour"] == pytest.approx(np.nanmean(values[BLOCK]))
    assert found.features[VOLUME]["tumour"] == pytest.approx(352 * 3 * 1.25 * 0.75)
    assert "1 of its tumour's 352 voxels are NaN" in said(found)
    assert measured(Volume(values, AXIAL)).features.loc["tumour"].filter(regex="^(?!habitat)").notna().all()
    values[2:5] = np.nan
    with pytest.raises(InputError, match="NaN in 75% of the tumour"):
        measured(Volume(values, AXIAL))


@pytest.mark.parametrize("keys", [RAW, {"filters": []}])
def test_a_flat_or_constant_tumour_has_features_and_a_warning(keys):
    flat = measured(labels=mask(AXIAL, np.s_[3, 4:12, 5:16]), **keys)
    assert "lies in one slice" in said(flat)
    assert flat.features[VOLUME]["tumour"] == pytest.approx(88 * 3 * 1.25 * 0.75, rel=0.1)
    constant = measured(Volume(mask().values * 70, AXIAL), **keys)
    assert "constant within the tumour" in said(constant)
    assert np.isfinite(constant.features.loc["tumour", MEAN])


def test_an_image_with_too_little_tissue_is_measured_without_n4():
    with pytest.raises(InputError, match="too little tissue") as refusal:
        bias_field(Volume(-image().values, AXIAL))
    keys = {"spacing": False, "normalize": False, "filters": []} | advised(refusal.value)[0]
    assert measured(**keys).features[MEAN]["tumour"] == pytest.approx(image().values[BLOCK].mean())


def test_n4_is_left_out_for_hounsfield_units_and_a_blank_image_is_refused():
    warning = said(measured(ct := Volume(image().values - 350, AXIAL), filters=[]))
    assert "N4 was left out" in warning
    assert "N4" not in said(measured(ct, filters=[], **in_sentence(warning)))
    with pytest.raises(InputError, match="its image is constant"):
        measured(mask(label=0))


@pytest.mark.parametrize(
    "keys",
    [{"bin_count": 8, "bin_width": 5}, {"habitats": 1}, {"spacing": 0}, {"spacing": [1, 1, 4]}, {"filters": "gabor"}],
)
def test_settings_that_cannot_be_meant_are_refused(keys):
    with pytest.raises(ValidationError):
        Extraction(**keys)


def test_a_model_gets_back_the_settings_that_it_stored():
    for settings in (Extraction(), Extraction(**RAW, habitats=False, bin_width=5), Extraction(spacing=[2, 2, 2])):
        assert Extraction(**settings.model_dump(mode="json")) == settings
