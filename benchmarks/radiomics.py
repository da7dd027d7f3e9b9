"""Radiomics, habitats and N4 beside their peers, on simulated scans and, with `--data`, on real ones of sarcomas."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter, zoom

from benchmarks.arrays import Arrays
from benchmarks.comparison import Case, Peer, compare, within
from benchmarks.harness import Bench, environment
from ov_assets.demo.scans import Protocol, simulate_scan
from ov_assets.methods.imaging import habitats
from ov_assets.methods.imaging.intensities import body
from ov_assets.methods.imaging.radiomics import extract

PEERS = partial(environment, "radiomics", "3.12")
PYRADIOMICS = [Peer("pyradiomics", "radiomics:pyradiomics", python=PEERS)]
PICTOLOGICS = [Peer("pictologics", "radiomics:pictologics", python=PEERS)]


def run(bench: Bench) -> None:
    width, large = (bench.sized(millimetres, 20) for millimetres in (80, 150))
    voxels = bench.sized(200_000, 2000)
    cases = [
        beside_pictologics(width, target=2),
        Case(
            f"Radiomics, 17 images × 3 regions, {width} mm",
            lambda _: tumour(width) | {"as_pyradiomics": False},
            "radiomics:ours",
            PYRADIOMICS,
            target=15,
            agrees=agree_near_the_tumour,
        ),
        beside_pictologics(large, target=None),
        Case(
            f"Habitats, k = 2 to 20, {voxels:,} voxels",
            lambda _: {"values": intensities(voxels)},
            "radiomics:habitats",
            [Peer("scikit-learn", "radiomics:kmeans")],
            target=30,
            # scikit-learn stops at a local optimum, so its index is a floor for ours.
            agrees=lambda ours, theirs: bool(np.all(ours >= theirs * (1 - 1e-6))),
        ),
        Case(
            "N4, 10,000 voxels, 3 levels of 50 iterations",
            lambda _: shaded(),
            "radiomics:n4",
            [Peer("ITK", "radiomics:itk_n4", python=lambda: Path(sys.executable))],
            target=2,
            agrees=within(1e-3),
        ),
    ]
    if bench.data and (path := bench.data / "imaging/mri/sts_003_t1_image.nii.gz").exists():
        name = "Sarcoma sts_003_t1 at 1 mm, 12 images × 3 regions"
        cases.append(Case(name, partial(in_cubes, path), "radiomics:ours_twelve_images", PICTOLOGICS, 2, agree))
    for path in sorted(bench.data.glob("imaging/mri/sts_*_image.nii.gz")) if bench.data else []:
        for bins, bin_width in (("32 bins", 0), ("bins of 25", 25)):
            name = f"Sarcoma {path.name.removesuffix('_image.nii.gz')}, {bins}"
            cases.append(Case(name, partial(scan, path, bin_width), "radiomics:ours", PYRADIOMICS, None, agree))
    compare(bench, cases)


def beside_pictologics(width: int, target: float | None) -> Case:
    """A simulated tumour of so many millimetres. The part `methods` has the smallest."""
    name = f"Radiomics, 12 images × 3 regions, {width} mm"
    return Case(name, lambda _: tumour(width), "radiomics:ours_twelve_images", PICTOLOGICS, target, agree)


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-5, atol=1e-9)


def agree_near_the_tumour(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Of the images that pyradiomics, too, makes from the tumour's surroundings alone, and not of the mesh."""
    voxel = np.ones((1, 1, 1))
    names = extract(voxel, {"": voxel}, (1, 1, 1)).columns.sort_values()
    local = np.tile(names.str.match("original_(?!shape_(Mesh|Surface|Sphericity))|wavelet|gradient"), 3)
    return agree(ours[local], theirs[local])


def tumour(width: int) -> Arrays:
    """A lobed ball at 1 mm, with cysts, texture and noise, and 15 mm of tissue round it."""
    random, size = np.random.default_rng(0), width + 40

    def field(sigma: float) -> np.ndarray:
        values = gaussian_filter(random.normal(size=(size,) * 3), sigma)
        return values / values.std()

    radius = np.linalg.norm(np.indices((size,) * 3) - size / 2, axis=0)
    image = np.where(field(6) > 0.3, 150, 400) + 40 * field(2) + 20 * field(0.7)
    return _with_habitats(image, radius < width / 2 + 2 * field(8).clip(-2, 2), (1, 1, 1), 0)


def shaded() -> Arrays:
    protocol = Protocol((12, 29, 29), (13, 12, 12), (80, 100))
    image = simulate_scan(np.random.default_rng(0), True, protocol).image.values
    return {"image": image.clip(1), "inside": body(image)}


def intensities(voxels: int) -> np.ndarray:
    random = np.random.default_rng(0)
    return random.normal(np.where(random.random(voxels) < 0.4, 150, 400), 45)


def scan(path: Path, bin_width: float, _: Path) -> Arrays:
    image, mask = (sitk.ReadImage(path.with_name(path.name.replace("image", part))) for part in ("image", "mask"))
    values, inside = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(mask) > 0
    return _with_habitats(values, inside, image.GetSpacing()[::-1], bin_width) | {"as_pyradiomics": True}


def in_cubes(path: Path, folder: Path) -> Arrays:
    """Of 1 mm, with room for the filters round them."""
    own = scan(path, 0, folder)
    image, inside = (zoom(each.astype(float), own["spacing"], order=1) for each in (own["image"], own["labels"] > 0))
    return _with_habitats(np.pad(image, 15, "edge"), np.pad(inside > 0.5, 15), (1, 1, 1), 0)


def _with_habitats(image: np.ndarray, inside: np.ndarray, spacing: tuple[float, ...], bin_width: float) -> Arrays:
    labels = habitats.label(image, habitats.kmeans_boundaries(image[inside])) * inside
    return {"image": image, "labels": labels, "spacing": np.array(spacing), "bin_width": bin_width}
