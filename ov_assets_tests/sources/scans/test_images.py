import gzip
import shutil

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom.uid import EnhancedMRImageStorage

from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.sources.scans.images import open_image
from ov_assets_tests.sources.scans.written import (
    AXIAL,
    OBLIQUE,
    SECRET,
    cosines,
    decimals,
    image,
    item,
    mr,
    save,
    save_series,
)


def assert_same(path, expected):
    found = open_image(path).read()
    np.testing.assert_array_equal(found.values, expected.values)
    np.testing.assert_allclose(found.grid.corners, expected.grid.corners, atol=1e-3)


@pytest.mark.parametrize("grid", [AXIAL, OBLIQUE])
def test_every_format_gives_the_same_volume(tmp_path, grid):
    for name in ("a.nii", "a.nii.gz", "a.nrrd"):
        assert_same(save(image(grid), tmp_path / name), image(grid))
    save_series(image(grid), tmp_path / "series")
    assert_same(tmp_path / "series", image(grid))
    by_itk = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(tmp_path / "series"))
    np.testing.assert_allclose(open_image(tmp_path / "series").grid.corners, Grid.of(by_itk).corners, atol=1e-3)


def test_a_renamed_file_is_read(tmp_path):
    plain = save(image(), tmp_path / "a.nii")
    assert_same(shutil.copy(plain, tmp_path / "unpacked by a browser é.nii.gz"), image())
    assert_same(shutil.copy(plain, tmp_path / "CAPITALS.NII"), image())


def test_a_series_may_lie_deeper_among_copies_and_other_files(tmp_path):
    files = save_series(image(), tmp_path / "DICOM", RescaleSlope=2, RescaleIntercept=-10)
    shutil.copy(files[2], tmp_path / "copy.dcm")
    (tmp_path / "README.txt").write_text("Exported.")
    (tmp_path / "._IM0").write_bytes(files[0].read_bytes()[:200])
    mr(np.zeros((5, 5)), SeriesInstanceUID="1.9").save_as(tmp_path / "screenshot", enforce_file_format=True)
    assert_same(tmp_path, Volume(image().values * 2 - 10, AXIAL))


def test_one_file_may_hold_all_slices_in_any_order(tmp_path):
    order = [3, 1, 0, 2, 7, 5, 6, 4]
    places = [item(ImagePositionPatient=decimals(OBLIQUE.points(np.array([at, 0, 0])))) for at in order]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=cosines(OBLIQUE))],
        PixelMeasuresSequence=[item(PixelSpacing=decimals(OBLIQUE.spacing[1:]))],
    )
    mr(
        image().values[order],
        SOPClassUID=EnhancedMRImageStorage,
        NumberOfFrames=8,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSequence=[place]) for place in places],
    ).save_as(tmp_path / "enhanced.dcm", enforce_file_format=True)
    assert_same(tmp_path / "enhanced.dcm", image(OBLIQUE))


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd"])
def test_what_is_not_finite_is_nan_and_not_zero(tmp_path, name):
    values = image().values.astype(np.float32)
    values[3, 5, 6:8] = np.nan, np.inf
    assert_same(save(Volume(values, AXIAL), tmp_path / name), Volume(np.where(np.isinf(values), np.nan, values), AXIAL))


def cut(file, keep=0.8):
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * keep)])
    return file


def series(change):
    def make(folder):
        change(save_series(image(), folder), folder)
        return folder

    return make


def written(array, **arguments):
    def make(folder):
        sitk.WriteImage(sitk.GetImageFromArray(array, **arguments), folder / "a.nii.gz")
        return folder / "a.nii.gz"

    return make


def repacked(folder):
    (folder / "b.nii.gz").write_bytes(gzip.compress(cut(save(image(), folder / "a.nii")).read_bytes()))
    return folder / "b.nii.gz"


def with_grid(steps):
    return lambda folder: save_series(image(Grid(AXIAL.shape, AXIAL.origin, steps)), folder)[0].parent


FAULTS = {
    "missing slices": (series(lambda files, _: [files[at].unlink() for at in (3, 4)]), "missing 2 of its slices"),
    "emptied slice": (series(lambda files, _: files[3].write_bytes(b"")), "missing 1 of its slices"),
    "cut pixels": (series(lambda files, _: cut(files[3])), "cut off"),
    "cut header": (series(lambda files, _: cut(files[3], 0.25)), "cut off|missing 1"),
    "two series": (series(lambda _, at: save_series(image(), at, "B", SeriesInstanceUID="1.9")), "2 series"),
    "two phases": (series(lambda _, at: save_series(image(), at, "B")), "several slices at one place"),
    "localiser": (series(lambda _, at: save_series(image(OBLIQUE), at, "B")), "different sizes or orientations"),
    "tilt": (with_grid(AXIAL.steps + np.diag([1, 0, 0])), "tilted gantry"),
    "sheared nrrd": (
        lambda at: save(image(Grid(AXIAL.shape, AXIAL.origin, AXIAL.steps + np.diag([1, 0, 0]))), at / "a.nrrd"),
        "right angles",
    ),
    "metres": (with_grid(AXIAL.steps / 100), "Check the units"),
    "one slice": (lambda at: save_series(image(), at)[0], "single slice"),
    "empty folder": (lambda at: at, "no DICOM, NIfTI or NRRD"),
    "cut nii": (lambda at: cut(save(image(), at / "a.nii")), "cut off"),
    "cut nii.gz": (lambda at: cut(save(image(), at / "a.nii.gz")), "cut off"),
    "cut, then packed": (repacked, "cut off"),
    "cut nrrd": (lambda at: cut(save(image(), at / "a.nrrd")), "cut off"),
    "misnamed": (lambda at: save_series(image(), at)[0].rename(at / "a.nii"), "no DICOM, NIfTI or NRRD"),
    "4-D": (written(np.ones((2, 4, 4, 4), np.int16), isVector=False), "several values for each voxel"),
    "RGB": (written(np.ones((4, 4, 4, 3), np.uint8), isVector=True), "several values for each voxel"),
    "2-D": (written(np.ones((4, 4), np.int16)), "single slice"),
}


@pytest.mark.parametrize(("make", "message"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_image_is_refused_without_a_word_of_its_header_or_path(tmp_path, capfd, caplog, make, message):
    (tmp_path / SECRET).mkdir()
    path = make(tmp_path / SECRET)
    with pytest.raises(InputError, match=f"^its image .*({message})") as caught:
        open_image(path).read()
    assert SECRET not in str(caught.value)
    assert capfd.readouterr() == ("", "")
    assert not caplog.records


def test_a_header_that_breaks_the_standard_is_read_in_silence(tmp_path, capfd, caplog, recwarn):
    for file in save_series(image(), tmp_path, SeriesInstanceUID="1.2.3.4.55"):
        file.write_bytes(file.read_bytes().replace(b"1.2.3.4.55", SECRET.encode()))
    assert_same(tmp_path, image())
    assert capfd.readouterr() == ("", "")
    assert not caplog.records
    assert not recwarn


def test_philips_is_placed_by_the_standards_groups(tmp_path, reference_data):
    packed = reference_data / "formats" / "dicom" / "philips_mprage.dcm.gz"
    (path := tmp_path / "mr.dcm").write_bytes(gzip.decompress(packed.read_bytes()))
    grid = open_image(path).grid
    # The first voxel of the last slice, as nibabel 5.5's affine has it.
    expected = [-82.1908302, -125.12767, 142.421648]
    np.testing.assert_allclose(grid.points(np.array([grid.shape[0] - 1, 0, 0])), expected, atol=0.01)


@pytest.mark.parametrize(("version", "shear"), [(nibabel.Nifti2Image, 0), (nibabel.Nifti1Image, 0.0003)])
def test_nifti_2_and_a_slight_shear_equal_the_plain_file(tmp_path, version, shear):
    plain = nibabel.load(save(image(OBLIQUE), tmp_path / "plain.nii"))

    def sheared(amount):
        affine = plain.affine @ (np.eye(4) + amount * np.eye(4, k=1) * [0, 1, 0, 0])
        nibabel.save(version(np.asarray(plain.dataobj), affine), tmp_path / "other.nii.gz")
        return tmp_path / "other.nii.gz"

    scan = open_image(sheared(shear)).read()
    np.testing.assert_array_equal(scan.values, image(OBLIQUE).values)
    np.testing.assert_allclose(scan.grid.corners, OBLIQUE.corners, atol=0.01)
    with pytest.raises(InputError, match="right angles"):
        open_image(sheared(0.1))
