import numpy as np
import pytest
import SimpleITK as sitk

from ov_assets.cohorts.assays.scans import unusable
from ov_assets.errors import InputError
from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.scans.images import open_image
from ov_assets.sources.scans.masks import read_mask
from ov_assets_tests.advice import pasted
from ov_assets_tests.sources.scans.written import (
    AXIAL,
    BLOCK,
    OBLIQUE,
    SECRET,
    image,
    mask,
    save,
    save_contours,
    save_segments,
    save_series,
    square,
)


def read(folder, labels, wanted=(), grid=AXIAL):
    scan = open_image(save(image(grid), folder / "image.nii"))
    return read_mask(save(labels, folder / "mask.nrrd"), scan, wanted)


def pasted_labels(message, choice=0):
    return pasted(CohortSettings(samples="s.csv"), message, choice).mask_labels


def moved(by):
    return mask(Grid(AXIAL.shape, AXIAL.points(np.array(by)), AXIAL.steps))


def outlines(grid):
    return [square(grid, z, (4, 5), (12, 16)) for z in range(2, 6)]


@pytest.mark.parametrize("grid", [AXIAL, OBLIQUE])
def test_a_mask_is_laid_over_its_image_in_physical_space(tmp_path, grid):
    expected = mask(grid).values
    assert read(tmp_path, mask(grid), grid=grid)[1] == []
    turned = [sitk.DICOMOrient(mask(grid).to_itk(), order) for order in ("RAS", "PIL")]
    others = [Volume(sitk.GetArrayFromImage(each), Grid.of(each)) for each in turned]
    for other in (*others, mask(grid).part(BLOCK), mask(grid).on(grid.with_spacing(0.25), nearest=True)):
        found, findings = read(tmp_path, other, grid=grid)
        np.testing.assert_array_equal(found, expected)
        assert [(it.kind, it.severity) for it in findings] == [("mask_geometry", "info")]


@pytest.mark.parametrize("label", [np.uint8(255), np.int16(-1), np.float32(0.99999)])
def test_the_only_label_is_the_tumour(tmp_path, label):
    np.testing.assert_array_equal(read(tmp_path, Volume(mask().values * label, AXIAL))[0], mask().values)


def test_of_several_labels_those_named_are_the_tumour(tmp_path):
    labels = Volume(mask(label=3).values + mask(AXIAL, np.s_[:, 15:]).values, AXIAL)
    np.testing.assert_array_equal(read(tmp_path, labels, ["3", "GTV"])[0], mask().values)
    np.testing.assert_array_equal(read(tmp_path, labels, ["1", "3"])[0], labels.values > 0)
    with pytest.raises(InputError, match=r"has the labels 1, 3\. "):
        read(tmp_path, labels)
    with pytest.raises(InputError, match="none of the cohort's `mask_labels`"):
        read(tmp_path, labels, ["2"])


@pytest.mark.parametrize("label", [-1, 3, 1_000_000])
def test_each_advised_label_gives_its_region_and_keeps_the_cohorts_names(tmp_path, label):
    regions = {label: mask().values > 0, 2: mask(AXIAL, np.s_[:, 15:]).values > 0}
    labels = Volume(sum(np.int32(number) * region for number, region in regions.items()), AXIAL)
    with pytest.raises(InputError, match="in place of its `mask_labels`") as refusal:
        read(tmp_path, labels, ["GTV"])
    finding = unusable(refusal.value).message
    assert "No image features were taken. Name the tumour's" in finding
    for choice, number in enumerate(sorted(regions)):
        assert pasted_labels(finding, choice) == ("GTV", str(number))
        np.testing.assert_array_equal(read(tmp_path, labels, pasted_labels(finding, choice))[0], regions[number])


def test_of_several_structures_only_those_with_a_tumours_name_are_advised(tmp_path):
    save_series(image(), tmp_path)
    body = [square(AXIAL, 3, (0, 0), (20, 24))]
    save_contours(tmp_path / "RS.dcm", {"Body": body, f"GTV {SECRET}": body, "GTVp_1": outlines(AXIAL)})
    with pytest.raises(InputError, match="has 3 structures") as refusal:
        read_mask(tmp_path / "RS.dcm", open_image(tmp_path))
    assert SECRET not in str(refusal.value)
    found = read_mask(tmp_path / "RS.dcm", open_image(tmp_path), pasted_labels(refusal.value))[0]
    np.testing.assert_array_equal(found, mask().values)


def test_a_mask_that_just_passes_the_edge_is_kept_with_warnings(tmp_path):
    found, findings = read(tmp_path, moved([0, 0, 9]))
    assert found.sum() == 4 * 8 * 10
    assert [it.severity for it in findings] == ["warning"] * 2
    assert "9.1% of its mask lies outside" in findings[1].message


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (mask(label=0), "is empty"),
        (mask(AXIAL, np.s_[3, 3, 3]), "covers 1 voxel,"),
        (moved([100, 0, 0]), "lies wholly outside its image"),
        (moved([4, 0, 0]), "lies 50% outside its image"),
        (image(), "no label image"),
        (mask(Grid(AXIAL.shape, np.zeros(3), np.eye(3)[::-1])), "lost its place in space"),
    ],
)
def test_a_faulty_mask_is_refused(tmp_path, labels, message):
    with pytest.raises(InputError, match=f"^its mask .*{message}"):
        read(tmp_path, labels)


@pytest.mark.parametrize("grid", [AXIAL, OBLIQUE])
def test_contours_are_filled_with_their_holes_and_may_lie_among_the_slices(tmp_path, grid):
    save_series(image(grid), tmp_path)
    structures = {
        "Body": [square(grid, 3, (0, 0), (20, 24))],
        "GTV": [*outlines(grid), square(grid, 3, (6, 7), (8, 10))],
    }
    save_contours(tmp_path / "RS.dcm", structures)
    expected = mask(grid).values
    expected[3, 6:8, 7:10] = 0
    for path in (tmp_path, tmp_path / "RS.dcm"):
        np.testing.assert_array_equal(read_mask(path, open_image(tmp_path), ["gtv"])[0], expected)


@pytest.mark.parametrize(
    ("structures", "space", "kept", "message"),
    [
        ({SECRET: outlines(AXIAL), "GTV": outlines(AXIAL)}, "1.2.3.4", 1, "has 2 structures"),
        ({SECRET: []}, "1.2.3.4", 1, "is empty"),
        ({SECRET: outlines(AXIAL)}, "1.9", 1, "drawn on another scan"),
        ({SECRET: outlines(OBLIQUE)}, "1.2.3.4", 1, "do not lie on the image's slices"),
        ({SECRET: outlines(moved([40, 0, 0]).grid)}, "1.2.3.4", 1, "wholly outside"),
        ({SECRET: outlines(AXIAL)}, "1.2.3.4", 0.8, "cut off"),
    ],
)
def test_faulty_contours_are_refused_without_their_names(tmp_path, structures, space, kept, message):
    save_series(image(), tmp_path / "series")
    file = save_contours(tmp_path / "RS.dcm", structures, space)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(InputError, match=message) as caught:
        read_mask(file, open_image(tmp_path / "series"))
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("boxes", "voxels"),
    [
        ([(2, 8), (5, 11)], 36 + 36 - 9),
        ([(2, 8), (2, 8)], 36),
        ([(2, 12), (2, 5)], 100 - 9),
        ([(6, 8), (2, 12), (4, 10)], 100 - 36 + 4),
        ([(0, 10), (4, 14), (6, 8)], 100 + 100 - 36 - 4),
    ],
    ids=["overlap", "twice", "hole at the edge", "island", "hole in an overlap"],
)
def test_only_a_contour_wholly_within_another_is_a_hole(tmp_path, boxes, voxels):
    save_series(image(), tmp_path)
    save_contours(tmp_path / "RS.dcm", {"GTV": [square(AXIAL, 3, (low, low), (high, high)) for low, high in boxes]})
    assert read_mask(tmp_path / "RS.dcm", open_image(tmp_path))[0].sum() == voxels


def test_contours_that_say_xor_cut_their_overlap_out(tmp_path):
    save_series(image(), tmp_path)
    squares = [square(AXIAL, 3, (2, 2), (8, 8)), square(AXIAL, 3, (5, 5), (11, 11))]
    save_contours(tmp_path / "RS.dcm", {"GTV": squares}, kind="CLOSEDPLANAR_XOR")
    assert read_mask(tmp_path / "RS.dcm", open_image(tmp_path))[0].sum() == 2 * (36 - 9)


@pytest.mark.parametrize("grid", [AXIAL, OBLIQUE])
def test_a_seg_leaves_out_its_empty_slices(tmp_path, grid):
    save_series(image(grid), tmp_path)
    tumour = mask(grid, np.s_[1, 4:12, 5:16], np.s_[5, 2:6, 3:9])
    path, scan = save_segments(tmp_path / "seg.dcm", {"GTV": tumour, "Body": mask(grid)}), open_image(tmp_path)
    with pytest.raises(InputError, match="2 segments") as refusal:
        read_mask(path, scan)
    for labels in (pasted_labels(refusal.value), ["gtv"]):
        np.testing.assert_array_equal(read_mask(path, scan, labels)[0], tumour.values)


@pytest.mark.parametrize(("segment", "copy"), [("1", 1), ("2", 2), ("3", 3), ("4", 1), ("5", 1)])
def test_a_real_seg_equals_its_nrrd_copies(reference_data, segment, copy):
    folder = reference_data / "formats" / "dicom"
    scan = open_image(folder / "ct-3slice")
    expected = read_mask(folder / f"partial_overlaps-{copy}.nrrd", scan, [segment])[0]
    np.testing.assert_array_equal(read_mask(folder / "partial_overlaps.dcm", scan, [segment])[0], expected)
