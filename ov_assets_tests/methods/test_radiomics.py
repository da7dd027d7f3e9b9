"""Radiomics against direct definitions and other libraries, and on awkward regions."""

import subprocess
import sys
from collections import Counter
from itertools import product

import numpy as np
import pytest
import pywt
import SimpleITK as sitk
from pandas.testing import assert_frame_equal
from scipy import ndimage, stats
from scipy.spatial.distance import pdist

from ov_assets.errors import InputError
from ov_assets.methods.imaging.radiomics import FILTERS, extract, margin_voxels
from ov_assets.methods.imaging.radiomics.filters import Filtering
from ov_assets.methods.imaging.radiomics.matrices import Lattice, Region
from ov_assets.methods.imaging.radiomics.shape import shape

SPACING = (3.0, 0.9, 1.1)
STEPS = [step for step in product((-1, 0, 1), repeat=3) if any(step)]


def scan(size=(9, 14, 15), seed=0):
    random = np.random.default_rng(seed)
    return 300 + 400 * ndimage.gaussian_filter(random.normal(size=size), 1)


def ball(size, radius, spacing=(1, 1, 1)):
    offsets = (np.moveaxis(np.indices(size), 0, -1) - np.array(size) // 2) * spacing
    return np.linalg.norm(offsets, axis=-1) <= radius


def counted(matrix, levels, sizes):
    return Counter({(levels[row], sizes[column]): matrix[row, column] for row, column in np.argwhere(matrix)})


@pytest.mark.parametrize(
    ("seed", "levels", "filled"),
    [(0, 1, 1.0), (1, 2, 0.9), (2, 3, 0.5), (3, 9, 0.8), (4, 2, 0.2), (5, 255, 1.0), (6, 256, 1.0)],
)
def test_matrices_equal_their_definitions(seed, levels, filled):
    random = np.random.default_rng(seed)
    grid = random.integers(1, levels + 1, (6, 11, 13)) * (random.random((6, 11, 13)) < filled)
    region = Region(grid > 0, Lattice(grid.shape, by_slice=False, most_levels=levels))
    found = region.matrices(grid[grid > 0].astype(float), np.arange(1.0, levels + 1), merge_directions=False)
    greys = range(1, levels + 1)
    at = {tuple(place): grid[tuple(place)] for place in np.argwhere(grid).tolist()}

    def beside(place, step, times=1):
        return at.get(tuple(along + times * by for along, by in zip(place, step, strict=True)))

    pairs, runs, dependences, differences = [], [], Counter(), Counter()
    for step in STEPS[13:]:
        pairs.append(
            Counter((at[place], other) for place in at for way in (1, -1) if (other := beside(place, step, way)))
        )
        starts = [place for place in at if beside(place, step, -1) != at[place]]
        runs.append(Counter((at[p], next(n for n in range(99) if beside(p, step, n) != at[p])) for p in starts))
    for place, level in at.items():
        neighbours = [other for step in STEPS if (other := beside(place, step))]
        dependences[level, 1 + neighbours.count(level)] += 1
        differences[level] += abs(level - np.mean(neighbours or [level]))
    zones = Counter(
        (level, size)
        for level in greys
        for size in np.bincount(ndimage.label(grid == level, np.ones((3, 3, 3)))[0].ravel())[1:]
    )

    def in_any_order(counters):
        return sorted(sorted(counter.items()) for counter in counters)

    assert in_any_order(counted(each + each.T, greys, greys) for each in found.pairs) == in_any_order(pairs)
    assert in_any_order(counted(each, greys, range(1, 99)) for each in found.runs) == in_any_order(runs)
    assert counted(found.zones, greys, found.zone_sizes) == zones
    assert counted(found.dependences, greys, range(1, 28)) == dependences
    assert found.differences == pytest.approx([differences[level] for level in greys])


@pytest.mark.parametrize("make", [lambda x: x, np.round, lambda x: np.exp(8 * x), lambda x: 1e6 + x])
def test_first_order_equals_numpy(make):
    image = make(np.random.default_rng(0).normal(size=(8, 9, 10)))
    found = extract(image, {"all": np.ones(image.shape, bool)}, SPACING, filters=[]).iloc[0]
    values = image.ravel()
    p10, p25, p50, p75, p90 = np.percentile(values, [10, 25, 50, 75, 90])
    middle = values[(values >= p10) & (values <= p90)]
    expected = {
        "10Percentile": p10,
        "Median": p50,
        "90Percentile": p90,
        "InterquartileRange": p75 - p25,
        "RobustMeanAbsoluteDeviation": np.abs(middle - middle.mean()).mean(),
        "Skewness": stats.skew(values),
        "Kurtosis": stats.kurtosis(values, fisher=False),
        "TotalEnergy": values @ values * np.prod(SPACING),
        "Entropy": stats.entropy(np.histogram(values, 32)[0], base=2),
    }
    assert {name: found[f"original_firstorder_{name}"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("mask", [scan() > 330, scan(seed=1) > 250, ball((25, 25, 25), 11.5), ball((1, 9, 9), 3)])
def test_diameters_are_the_longest_between_all_vertices(mask):
    padded = np.pad(mask, 1)
    vertices = np.concatenate([np.argwhere(np.diff(padded, axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)])
    for spacing in (np.ones(3), np.array(SPACING)):
        found = shape(mask, spacing)
        assert found["Maximum3DDiameter"] == pytest.approx(pdist(vertices * spacing).max())
        for axis, name in enumerate(["Slice", "Column", "Row"]):
            planes = (vertices[vertices[:, axis] == place] * spacing for place in np.unique(vertices[:, axis]))
            assert found[f"Maximum2DDiameter{name}"] == pytest.approx(max(pdist(p).max(initial=0) for p in planes))


def test_the_mesh_of_every_kind_of_cube_is_that_of_pyradiomics():
    """The values are from `radiomics.cShape.calculate_coefficients` of pyradiomics-bhklab 3.1.4, on the padded mask."""
    cubes = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(4, 8, 8, 2, 2, 2)
    found = shape(cubes.transpose(0, 3, 1, 4, 2, 5).reshape(8, 16, 16) > 0, np.array(SPACING), as_pyradiomics=True)
    assert (found["SurfaceArea"], found["MeshVolume"]) == pytest.approx(
        (5554.838762811512, 2760.8624999999956), rel=1e-9
    )


def test_the_mesh_of_scattered_voxels_is_closed_so_its_volume_does_not_depend_on_orientation():
    mask = np.random.default_rng(0).random((9, 10, 11)) < 0.5
    volumes = [shape(turned, np.ones(3))["MeshVolume"] for turned in (mask, mask[::-1], mask[:, ::-1], mask.T)]
    assert volumes == pytest.approx([volumes[0]] * 4, rel=1e-12)


def test_filters_of_the_whole_image_equal_pywavelets_and_itk():
    image = scan()
    box = (slice(0, 9), slice(3, 14), slice(1, 8))
    found = dict(Filtering(image, SPACING, box, image.max(), whole_image=True).images(FILTERS))
    even = np.pad(image, [(0, size % 2) for size in image.shape], "wrap")
    for name, band in pywt.swtn(even, "coif1", level=1, axes=(2, 1, 0))[0].items():
        assert found["wavelet-" + name.replace("a", "L").replace("d", "H")] == pytest.approx(band[box], abs=1e-9)
    itk = sitk.GetImageFromArray(image)
    itk.SetSpacing(SPACING[::-1])
    laplacian = sitk.GetArrayFromImage(sitk.LaplacianRecursiveGaussian(itk, 2.0, True))
    assert np.array_equal(found["log-sigma-2-0-mm-3D"], laplacian[box])
    gradient = np.linalg.norm(np.gradient(np.pad(image, 1, "edge"), *SPACING), axis=0)[1:-1, 1:-1, 1:-1]
    assert found["gradient"] == pytest.approx(gradient[box], rel=1e-6)
    assert found["square"] == pytest.approx(image[box] ** 2 / image.max())
    assert found["squareroot"] == pytest.approx(np.sqrt(image[box] * image.max()))
    assert found["logarithm"] == pytest.approx(np.log(image[box] + 1) * image.max() / np.log(image.max() + 1))
    assert found["exponential"] == pytest.approx(image.max() ** (image[box] / image.max()))


def test_local_filters_are_those_of_the_whole_image_but_for_the_gaussians_tails():
    image, box = scan((20, 50, 45)), (slice(3, 16), slice(20, 33), slice(5, 40))
    local, whole = (dict(Filtering(image, SPACING, box, image.max(), it).images(FILTERS)) for it in (False, True))
    for name, values in whole.items():
        assert np.abs(local[name] - values).max() <= (0.02 * values.std() if name.startswith("log-") else 0), name


def test_features_do_not_depend_on_what_lies_beyond_the_margin():
    image = scan((24, 60, 55))
    image[0, 0, 0] = 1e6
    tumour = ball(image.shape, 7, SPACING)
    regions = {"tumour": tumour, "bright": tumour & (image > 300), "dark": tumour & (image <= 300)}
    margins = margin_voxels(FILTERS, SPACING)
    box = tuple(slice(at.min() - by, at.max() + by + 1) for at, by in zip(np.nonzero(tumour), margins, strict=True))
    found = extract(image, regions, SPACING)
    assert found.shape == (3, 14 + 17 * 93)
    assert np.isfinite(found).all(axis=None)
    assert_frame_equal(extract(image[box], {name: mask[box] for name, mask in regions.items()}, SPACING), found)
    assert_frame_equal(extract(image, {"tumour": tumour}, SPACING), found.iloc[:1])


def test_an_empty_region_is_a_row_of_nan():
    image = scan()
    with_one = extract(image, {"none": image < -1e9, "some": image > 300}, SPACING, filters=["square"])
    assert with_one.isna().mean(axis=1).to_dict() == {"none": 1, "some": 0}
    assert_frame_equal(extract(image, {"none": image < -1e9}, SPACING, filters=["square"]), with_one.iloc[:1])


@pytest.mark.parametrize("size", [(1, 1, 1), (5, 6, 7)])
@pytest.mark.parametrize("bin_width", [None, 25])
def test_one_voxel(size, bin_width):
    image, mask = scan(size), ball(size, 0)
    found = extract(image, {"": mask}, (2, 2, 2), bin_width=bin_width).iloc[0]
    assert found["original_shape_MeshVolume"] == pytest.approx(8 / 6)
    assert found["original_shape_SurfaceArea"] == pytest.approx(4 * np.sqrt(3))
    assert found["original_shape_Maximum3DDiameter"] == 2
    assert found["original_firstorder_Median"] == image[mask].item()
    assert found["original_glrlm_RunPercentage"] == found["original_glszm_ZonePercentage"] == 1
    assert found.isna().tolist() == found.index.str.contains("glcm|Elongation|Flatness").tolist()


def test_one_slice_has_the_texture_of_its_plane():
    image, mask = scan((1, 14, 15)), ball((1, 14, 15), 5)
    found = extract(image, {"": mask}, SPACING)
    assert np.isfinite(found).all(axis=None)
    assert found["original_shape_Flatness"].item() == 0
    assert_frame_equal(found, extract(image, {"": mask}, SPACING, by_slice=True))


@pytest.mark.parametrize("value", [0.0, 0.1, -1000.0, 1e20])
def test_a_constant_image_has_no_texture_under_any_filter(value):
    image = np.full((6, 7, 8), value)
    image[::2] = np.nextafter(value, 2 * value)
    found = extract(image, {"": ball(image.shape, 3)}, SPACING).iloc[0]
    assert np.isfinite(found).all()
    assert (found.filter(regex="firstorder_(Variance|Entropy|Skewness|Kurtosis)|_Contrast") == 0).all()
    assert (found.filter(regex="_Uniformity|_Correlation|_MCC") == 1).all()


def test_missing_voxels_count_towards_shape_alone():
    image = scan()
    tumour, holed = ball(image.shape, 4), image.copy()
    holed[4, 7, 7], holed[4, 5, 5], holed[0] = np.nan, np.inf, np.nan
    found = extract(holed, {"tumour": tumour, "hole": np.isnan(holed) & tumour}, SPACING)
    expected = extract(image, {"whole": tumour, "known": tumour & np.isfinite(holed)}, SPACING, filters=[])
    assert np.isfinite(found.loc["tumour"]).all()
    assert found.loc["hole"].filter(like="firstorder").isna().all()
    for name in expected:
        assert found.loc["tumour", name] == expected.loc["whole" if "shape" in name else "known", name]


@pytest.mark.parametrize("options", [{}, {"merge_directions": True}, {"bin_width": 10}, {"bin_count": 100}])
def test_a_feature_does_not_depend_on_the_other_regions_and_filters(options):
    image = scan()
    regions = {"voxel": ball(image.shape, 0), "small": ball(image.shape, 2), "tumour": ball(image.shape, 4)}
    together = extract(image, regions, SPACING, **options)
    for name, mask in regions.items():
        alone = extract(image, {name: mask}, SPACING, filters=["wavelet"], **options)
        np.testing.assert_array_equal(alone.loc[name], together.loc[name, alone.columns])


def test_the_type_and_order_of_arrays_do_not_matter():
    image = scan().astype(np.int16)
    expected = extract(image.astype(float), {"": image > 300}, SPACING)
    mask = np.asfortranarray(image > 300).astype(np.uint8) * 255
    assert_frame_equal(extract(np.asfortranarray(image), {"": mask}, SPACING), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bin_width": 1e-9}, "more than 1,024 grey levels"),
        ({"bin_width": 0}, "positive"),
        ({"bin_count": 5000}, "from 1 to 1,024"),
        ({"filters": ["wavlet"]}, 'Did you mean "wavelet"'),
        ({"spacing": (1, 0, 1)}, "three positive lengths"),
        ({"spacing": (0.003, 0.001, 0.001)}, "in millimetres"),
        ({"image": scan() * 1e35}, "past the limit"),
        ({"image": np.ones((4, 4))}, "2 dimensions"),
        ({"image": np.ones((4, 4, 4))}, 'mask of "tumour"'),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(InputError, match=message):
        extract(**{"image": scan(), "regions": {"tumour": scan() > 300}, "spacing": SPACING} | change)


def test_the_names_of_the_filters_need_no_numerical_library():
    code = "import sys; from ov_assets.methods.imaging.radiomics import FILTERS; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
