"""Radiomics, habitats and N4, ours and the peers'. `labels` numbers the two habitats of a tumour in `image`."""

import logging
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
from numpy import ndarray

from benchmarks.calls.shared import Call

SIGMAS = [1.0, 2.0, 3.0]
TRANSFORMS = ["Square", "SquareRoot", "Logarithm", "Exponential", "Gradient"]
COUNTS = range(2, 21)
# pictologics filters in another way, so the original image is compared. Its ngtdm leaves out voxels with no neighbour.
SHARED_WITH_PICTOLOGICS = {
    "firstorder_Variance": "intensity_variance_ECT3",
    "glcm_JointEntropy": "joint_entropy_TU9B",
    "glrlm_RunEntropy": "run_entropy_HJ9O",
    "glszm_ZoneEntropy": "zone_size_entropy_GU8N",
    "gldm_DependenceEntropy": "dependence_count_entropy_FCBV",
}


def _regions(labels: ndarray) -> dict[str, ndarray]:
    return {"tumour": labels > 0, "solid": labels == 1, "cystic": labels == 2}


def _compiled_extract() -> Callable:
    """After calls on a voxel, since the stopwatch does not repeat a call that compiles for seconds."""
    from ov_assets.methods.imaging.radiomics import extract

    voxel = np.ones((1, 1, 1))
    for bin_width in (None, 1):
        extract(voxel, {"": voxel}, (1, 1, 1), bin_width=bin_width)
    return extract


def ours(image: ndarray, labels: ndarray, spacing: ndarray, bin_width: ndarray, as_pyradiomics: ndarray) -> Call:
    """Every feature, in the order of their names. A width of 0 stands for 32 bins."""
    call = partial(_compiled_extract(), image, _regions(labels), spacing, bin_width=float(bin_width) or None)
    return lambda: call(as_pyradiomics=bool(as_pyradiomics)).sort_index(axis=1).to_numpy()


def pyradiomics(image: ndarray, labels: ndarray, spacing: ndarray, bin_width: ndarray) -> Call:
    import SimpleITK as sitk
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    logging.getLogger("radiomics").setLevel(logging.ERROR)
    bins = {"binWidth": float(bin_width)} if bin_width else {"binCount": 32}
    extractor = RadiomicsFeatureExtractor(additionalInfo=False, **bins)
    extractor.enableImageTypes(Wavelet={}, LoG={"sigma": SIGMAS}, **{name: {} for name in TRANSFORMS})
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    scan, *masks = map(sitk.GetImageFromArray, [image, *(mask.astype(np.uint8) for mask in _regions(labels).values())])
    for each in (scan, *masks):
        each.SetSpacing(spacing[::-1].tolist())
    return lambda: [[np.real(value) for _, value in sorted(extractor.execute(scan, mask).items())] for mask in masks]


def ours_twelve_images(image: ndarray, labels: ndarray, spacing: ndarray) -> Call:
    """With the directions merged, as pictologics has them."""
    extract = partial(_compiled_extract(), filters=["wavelet", "log"], merge_directions=True)
    regions, shared = _regions(labels), [f"original_{name}" for name in SHARED_WITH_PICTOLOGICS]
    return lambda: extract(image, regions, spacing)[shared].to_numpy()


def pictologics(image: ndarray, labels: ndarray, spacing: ndarray) -> Call:
    """Filtered once, in the tumour's box and as far round it as each filter reaches. Of shape, only what we compute."""
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # Or importing it compiles every kernel, needed or not.
    from pictologics import features, filters
    from pictologics.features import morphology
    from pictologics.loader import Image
    from pictologics.preprocessing import discretise_image

    box = tuple(slice(places.min(), places.max() + 1) for places in np.nonzero(labels))
    reaches = {sigma: int(4 * sigma / spacing.min() + 0.5) for sigma in SIGMAS}
    near = {by: image[tuple(slice(at.start - by, at.stop + by) for at in box)].copy() for by in (3, *reaches.values())}
    masks = [mask[box].copy() for mask in _regions(labels).values()]
    families = ["glcm", "glrlm", "glszm", "ngtdm", "ngldm"]

    def images() -> Iterator[ndarray]:
        yield image[box]
        for band in product("LH", repeat=3):
            yield filters.wavelet_transform(near[3], "coif1", decomposition="".join(band))[3:-3, 3:-3, 3:-3]
        for sigma, by in reaches.items():
            yield filters.laplacian_of_gaussian(near[by], sigma, tuple(spacing))[by:-by, by:-by, by:-by]

    def measure(filtered: ndarray, mask: ndarray) -> list[float]:
        levels = discretise_image(filtered, "FBN", roi_mask=mask, n_bins=32)
        found = features.calculate_all_texture_features(levels, mask.view(np.uint8), 32, families=families)
        found |= features.calculate_intensity_features(filtered[mask])
        return [found[name] for name in SHARED_WITH_PICTOLOGICS.values()]

    def original_of_all() -> list[list[float]]:
        for mask in masks:
            _, rest = morphology._morphology_first(Image(mask.view(np.uint8), tuple(spacing), (0.0, 0.0, 0.0)))
            morphology._get_convex_hull_features(*rest[:5])
        found = [[measure(filtered, mask) for mask in masks] for filtered in map(np.ascontiguousarray, images())]
        return found[0]

    original_of_all()  # It compiles for longer than the stopwatch would wait to try again.
    return original_of_all


def habitats(values: ndarray) -> Call:
    from ov_assets.methods.imaging.habitats import calinski_harabasz

    return lambda: calinski_harabasz(values, COUNTS).to_numpy()


def kmeans(values: ndarray) -> Call:
    """One start for each count, which is the default."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import calinski_harabasz_score

    column = values[:, None]
    return lambda: [calinski_harabasz_score(column, KMeans(k, random_state=0).fit(column).labels_) for k in COUNTS]


def n4(image: ndarray, inside: ndarray) -> Call:
    from ov_assets.methods.imaging.n4 import log_field

    return lambda: log_field(image, inside > 0, [50] * 3, 0.3)


def itk_n4(image: ndarray, inside: ndarray) -> Call:
    from ov_assets.methods.imaging.n4 import itk_log_field

    return lambda: itk_log_field(image, inside > 0, [50] * 3, 0.3)
