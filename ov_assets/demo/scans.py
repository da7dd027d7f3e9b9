"""Simulated contrast-enhanced MRI of ovarian tumours: cysts with solid parts, in a plain pelvis.

A malignant tumour tends to be more solid, and its solid parts more mottled. The classes overlap. Each scanner has its
own units and noise, and each scan its own shading.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from scipy import ndimage

from ov_assets.methods.imaging.volumes import Grid, Volume
from ov_assets.methods.parallel import for_each_row

SCANNERS = {"scanner_a": (1.0, 0.025), "scanner_b": (3.2, 0.04)}
"""Each one's gain, and its noise as a share of enhancing tissue's signal."""

_MUSCLE, _FAT, _FLUID, _SOLID = 450, 250, 220, 1000


@dataclass(frozen=True)
class Protocol:
    """``shape`` and ``spacing`` are (z, y, x). Tumours' diameters lie within ``diameters_mm``."""

    shape: tuple[int, int, int]
    spacing: tuple[float, float, float]
    diameters_mm: tuple[float, float]


SMALL = Protocol((14, 48, 48), (3.0, 1.5, 1.5), (16, 24))
CLINICAL = Protocol((40, 512, 512), (4.0, 0.7, 0.7), (40, 120))


@dataclass(frozen=True)
class Simulated:
    """A scan, two readers' masks, and the truth: which voxels are solid, and the coil's shading."""

    image: Volume
    mask: Volume
    second_mask: Volume
    solid: np.ndarray
    shading: np.ndarray


def simulate_scan(
    rng: np.random.Generator, is_malignant: bool, protocol: Protocol = SMALL, scanner: str = "scanner_a"
) -> Simulated:
    shape, spacing = np.array(protocol.shape), np.array(protocol.spacing)
    grid = Grid(protocol.shape, -((shape - 1) * spacing / 2)[::-1], np.diag(spacing)[:, ::-1])
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, size, dtype=np.float32) for size in shape), indexing="ij", sparse=True)
    ring = np.hypot(y / 0.8, x / 0.95)
    signal = np.broadcast_to(np.select([ring < 0.85, ring < 1], [_MUSCLE, _FAT]), protocol.shape).astype(np.float32)

    radii = np.exp(rng.uniform(*np.log(protocol.diameters_mm))) / 2 * rng.uniform(0.85, 1.15, 3)
    centre = rng.uniform(-0.06, 0.06, 3) * shape * spacing
    box = grid.around((centre + np.outer([-1.5, 1.5], radii))[:, ::-1])
    places = grid.part(box).points(np.moveaxis(np.indices(grid.part(box).shape), 0, -1))[..., ::-1]

    def blobs(millimetres: float) -> np.ndarray:
        smooth = ndimage.gaussian_filter(rng.normal(size=places.shape[:3]), millimetres / spacing, mode="wrap")
        return (smooth - smooth.mean()) / smooth.std()

    depth = 1 - np.linalg.norm((places - centre) / radii, axis=-1) + 0.05 * blobs(radii.mean() / 4)
    share = 1 / (1 + np.exp(-rng.normal(0.3 if is_malignant else -0.7, 0.6)))
    solidity = blobs(radii.mean() / 5) - 2 * depth
    is_solid = (depth > 0) & (solidity > np.quantile(solidity[depth > 0], 1 - share))
    mottling = 1 + rng.lognormal(np.log(0.11 if is_malignant else 0.08), 0.3) * blobs(1.5)
    signal[box] = np.select([is_solid, depth > 0], [_SOLID * rng.normal(1, 0.08) * mottling, _FLUID], signal[box])

    slopes, (gain, noise) = rng.normal(0, 0.12, 4).astype(np.float32), SCANNERS[scanner]
    shading = np.exp(slopes[0] * z / 2 + slopes[1] * y + slopes[2] * x + slopes[3] * y**2)
    real, imaginary = noise * _SOLID * rng.standard_normal((2, *protocol.shape), np.float32)
    image = gain * rng.lognormal(0, 0.2) * np.hypot(signal * shading + real, imaginary)

    def whole(part: np.ndarray) -> np.ndarray:
        values = np.zeros(protocol.shape, bool)
        values[box] = part
        return values

    second = depth + rng.normal(0, 0.03) + 0.04 * blobs(radii.mean() / 4) > 0
    mask, second_mask = (Volume(whole(each), grid) for each in (depth > 0, second))
    return Simulated(Volume(image.round().astype(np.int16), grid), mask, second_mask, whole(is_solid), shading)


def write_patients(
    folder: Path, name: str, count: int, seed: int = 0, protocol: Protocol = SMALL, read_twice: int = 0
) -> pd.DataFrame:
    """Write the sheet ``NAME.csv``, and the scans in ``NAME/``. The first ``read_twice`` have a second mask.

    Patients are ``borderline`` and ``malignant`` in turn. ``HE4`` is a serum marker, and ``batch`` the scanner.
    """
    (folder / name).mkdir(parents=True, exist_ok=True)
    rows: list[dict[str, str]] = [{}] * count

    def write(number: int) -> None:
        rng, is_malignant = np.random.default_rng([seed, number]), bool(number % 2)
        sample, scanner = f"{name}_{number + 1:03}", list(SCANNERS)[number // 2 % 2]
        row = {"sample_id": sample, "diagnosis": "malignant" if is_malignant else "borderline", "batch": scanner}
        row["age"] = f"{np.clip(rng.normal(49, 12), 20, 85):.0f}"
        row["HE4"] = f"{rng.lognormal(4.9 if is_malignant else 4.1, 0.8 if is_malignant else 0.4):.1f}"
        scan = simulate_scan(rng, is_malignant, protocol, scanner)
        for role in ("image", "mask", "second_mask")[: 2 + (number < read_twice)]:
            row[role] = f"{name}/{sample}_{role}.nii.gz"
            sitk.WriteImage(getattr(scan, role).to_itk(), folder / row[role])
        rows[number] = row

    for_each_row(write, (count, *protocol.shape))
    sheet = pd.DataFrame(rows)
    sheet.to_csv(folder / f"{name}.csv", index=False)
    return sheet
