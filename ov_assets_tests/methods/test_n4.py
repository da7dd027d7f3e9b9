import numpy as np
import pytest
import SimpleITK as sitk

from ov_assets.demo.scans import Protocol, simulate_scan
from ov_assets.errors import InputError
from ov_assets.methods.imaging.intensities import bias_field, body
from ov_assets.methods.imaging.n4 import itk_log_field, log_field
from ov_assets.methods.imaging.volumes import Grid, Volume


def assert_equals_itk(values, iterations, fwhm):
    inside = body(values) & (values > 0)
    expected = itk_log_field(values, inside, iterations, fwhm)
    assert expected[inside].std() > 0.01
    found = log_field(values, inside, iterations, fwhm)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(("iterations", "fwhm"), [([50], 0.3), ([20, 10, 10], 0.15)])
def test_the_field_of_a_simulated_scan_equals_itks(iterations, fwhm):
    scan = simulate_scan(np.random.default_rng(1), True, Protocol((9, 20, 24), (8.0, 6.0, 6.0), (30, 40)))
    assert_equals_itk(scan.image.values.astype(float), iterations, fwhm)


def test_the_field_of_a_real_scan_equals_itks(reference_data):
    values = sitk.GetArrayFromImage(sitk.ReadImage(reference_data / "imaging/mri/sts_002_t1_image.nii.gz")).astype(
        float
    )
    assert_equals_itk(values[tuple(slice(None, None, max(size // 16, 1)) for size in values.shape)], [50] * 3, 0.3)


def test_where_the_first_voxel_is_the_darkest_the_field_is_itks_of_the_mirrored_scan():
    scan = simulate_scan(np.random.default_rng(1), True, Protocol((9, 20, 24), (8.0, 6.0, 6.0), (30, 40)))
    values = scan.image.values.astype(float).clip(1)
    inside = body(values)
    values.flat[inside.argmax()] = values[inside].min() / 2
    expected = np.flip(itk_log_field(np.flip(values), np.flip(inside), [50], 0.3))
    np.testing.assert_allclose(log_field(values, inside, [50], 0.3), expected, atol=1e-3)


def test_an_image_without_tissue_is_refused():
    values = np.zeros((20, 60, 60))
    values[0, 0, 0] = 900
    with pytest.raises(InputError, match="too little tissue"):
        bias_field(Volume(values, Grid(values.shape, np.zeros(3), np.eye(3)[::-1])))


def test_a_body_of_one_value_has_no_field_and_one_slice_has_its_own():
    inside = np.ones((1, 30, 30), bool)
    assert not log_field(np.full(inside.shape, 2.0), inside, [5], 0.3).any()
    shading = np.broadcast_to(np.linspace(-0.2, 0.2, 30), inside.shape)
    tissue = np.random.default_rng(0).integers(2, size=inside.shape)
    assert (log_field(np.exp(tissue + shading), inside, [50], 0.3) - shading).std() < shading.std() / 4
