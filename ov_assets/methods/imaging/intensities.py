"""Make MRI's intensities comparable: within a scan by N4, and between scans by a standard score."""

import numpy as np

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.methods.imaging.n4 import itk_log_field, log_field
from ov_assets.methods.imaging.volumes import Volume

SCALE = 100
"""A standard deviation, in normalised units. It is that of pyradiomics' settings for MRI."""

_AIR = 0.1
_LEAST_REST = 0.1
_FIELD_VOXELS = 10_000
_FIELD_STEP_MM = 6
_FINEST_SPAN_MM = 80
_ITERATIONS = 50
_FIELD_FWHM = 0.3
"""Of the log intensities. At ITK's 0.15 each iteration takes a quarter of the step."""
_MOST_SAMPLES = 500_000


def body(values: np.ndarray, tumour: np.ndarray | None = None) -> np.ndarray:
    """The voxels above the lowest tenth of the range. Otsu's threshold would part fat from muscle in a close view.

    A large tumour would be its own yardstick, so it is left out, unless the scan shows little else.
    """
    if tumour is not None and np.isfinite(others := np.where(tumour, np.nan, values)).any():
        rest = body(others)
        if np.count_nonzero(rest) > _LEAST_REST * np.count_nonzero(tumour) and np.ptp(values[rest]) > 0:
            return rest
    sample = values.ravel()[:: 1 + 2 * (values.size // (2 * _MOST_SAMPLES))]
    low, high = np.nanpercentile(sample, [1, 99])
    above = values > low + _AIR * (high - low)
    return above if above.any() else np.isfinite(values)


def bias_field(image: Volume, tumour: np.ndarray | None = None, by_itk: bool = False) -> Volume:
    """What to divide the image by, from N4 (Tustison et al. 2010), on a coarse grid. Its geometric mean is 1.

    A coil's shading is smooth, so a sample of the voxels shows it. The spline's knots stay far apart however small the
    view, since close ones would follow the tumour's own contrast.
    """
    shape, spacing = np.array(image.grid.shape), image.grid.spacing
    step = max((np.prod(shape * spacing) / _FIELD_VOXELS) ** (1 / 3), _FIELD_STEP_MM)
    strides = np.clip(np.rint(step / spacing), 1, np.maximum(shape // 4, 1)).astype(int)
    box = tuple(slice((n - 1) % by // 2, n, by) for n, by in zip(shape, strides, strict=True))
    coarse = image.part(box)
    inside = body(coarse.values, None if tumour is None else tumour[box]) & (coarse.values > 0)
    if not inside.any():
        raise InputError(
            "its image shows too little tissue for N4. Check the file, or write in the study's table of ov.toml:"
            + choices({"to leave N4 out": line("bias_correction", False)})
        )
    relative = np.where(inside, coarse.values / np.median(coarse.values[inside]), 1)
    levels = int(np.clip(1 + np.log2((shape * spacing).max() / _FINEST_SPAN_MM), 1, 3))
    # On real anatomy the first steps are small enough to pass for convergence, so there is no test of it.
    logs = (itk_log_field if by_itk else log_field)(relative, inside, [_ITERATIONS] * levels, _FIELD_FWHM)
    return Volume(np.exp(logs - logs[inside].mean()).astype(np.float32), coarse.grid)


def normalised(values: np.ndarray, tumour: np.ndarray | None = None, with_air: bool = False) -> np.ndarray:
    """Hundredths of a standard deviation from the body's mean, or from that of the whole image."""
    sample = values[np.isfinite(values) if with_air else body(values, tumour)]
    if sample.min() == sample.max():  # A phantom of one value.
        sample = values[np.isfinite(values)]
    mean, deviation = sample.mean(dtype=float), sample.std(dtype=float, ddof=1)
    return (values - values.dtype.type(mean)) * values.dtype.type(SCALE / deviation)
