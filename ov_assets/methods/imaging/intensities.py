"""Make MRI's intensities comparable: within a scan by N4, and between scans by a reference tissue."""

import numpy as np
from scipy import ndimage

from ov_assets.advice import choices, line
from ov_assets.errors import InputError
from ov_assets.methods.imaging.n4 import itk_log_field, log_field
from ov_assets.methods.imaging.volumes import Volume

SCALE = 100
"""Muscle's signal, or a standard deviation, in normalised units. It is that of pyradiomics' settings for MRI."""

_AIR = 0.1
_LEAST_REST = 0.1
_FIELD_VOXELS = 10_000
_FIELD_STEP_MM = 6
_FINEST_SPAN_MM = 80
_ITERATIONS = 50
_FIELD_FWHM = 0.3
"""Of the log intensities. At ITK's 0.15 each iteration takes a quarter of the step."""
_MOST_SAMPLES = 500_000
_BLOCK_MM = 3
_BIN, _BANDWIDTH = 0.005, 0.06
"""Of the histogram of log intensities."""
_LEAST_PEAK = 0.05
"""A tissue's peak rises from its surroundings by this share of the highest one."""
_AIR_MM, _SKIN_MM = 9, 15
"""Air is thicker than the first, unlike the dark cortex of a bone. Fat lies within the second of it."""
_SHALLOWER = 0.2
"""How much more of fat than of muscle lies there, as a share of each."""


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


def relative_to_muscle(image: Volume, tumour: np.ndarray) -> np.ndarray:
    """Percent above the signal of muscle. A tissue's peak in the histogram stays put, however much of it is in view."""
    values = image.values
    # Averaging narrows the peaks, and keeps the noise of the air out of the body.
    sizes = np.clip(np.rint(_BLOCK_MM / image.grid.spacing), 1, np.maximum(np.array(values.shape) // 8, 1)).astype(int)
    blocks, is_tumour = _block_means(values, sizes), _block_means(tumour, sizes) > 0
    if not np.isfinite(blocks).any():
        blocks, is_tumour, sizes = values, tumour, np.ones(3, int)
    # No signal is 0, unless the image was shifted.
    zero = float(min(0, np.nanpercentile(blocks, 1)))
    level = _muscle(blocks - zero, is_tumour, sizes * image.grid.spacing)
    return (values - values.dtype.type(zero + level)) * values.dtype.type(SCALE / level)


def _block_means(values: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    counts = values.shape // sizes
    whole = values[tuple(slice(end) for end in counts * sizes)]
    return np.asarray(whole.reshape(np.column_stack([counts, sizes]).ravel()).mean(axis=(1, 3, 5), dtype=float))


def _muscle(values: np.ndarray, tumour: np.ndarray, spacing: np.ndarray) -> float:
    """The darker of the body's two main peaks, since fat is bright on T1 and T2.

    Suppressed fat is darker than muscle, and is known by lying under the skin.
    """
    inside = body(values, tumour) & (values > 0)
    if not inside.any():
        raise InputError("its image shows too little tissue to normalise. Check the file, or write normalize = false.")
    # Voxels on a border mix two tissues, and would fill the trough between their peaks.
    contrast = ndimage.morphological_gradient(np.nan_to_num(values), 3)
    pure = inside & (contrast <= np.median(contrast[inside]))
    logs = np.log(values[pure])
    peaks = _peaks(logs)
    thick, reach = (2 * np.rint(mm / spacing).astype(int) + 1 for mm in (_AIR_MM / 2, _AIR_MM / 2 + _SKIN_MM))
    air = ndimage.minimum_filter(~inside & ~tumour & np.isfinite(values), thick)
    is_shallow = ndimage.maximum_filter(air, reach)[pure]
    shallow = [np.average(is_shallow, weights=np.exp(-(((logs - peak) / _BANDWIDTH) ** 2) / 2)) for peak in peaks]
    return float(np.exp(peaks[-1 if shallow[0] - shallow[-1] > _SHALLOWER else 0]))


def _peaks(logs: np.ndarray) -> np.ndarray:
    """The one or two most prominent peaks of the intensities, as logarithms, the darker first."""
    from scipy.signal import find_peaks

    middle, margin = np.median(logs), round(5 * _BANDWIDTH / _BIN)
    bins = np.rint((logs - middle) / _BIN).astype(int)
    first = bins.min() - margin
    counts = np.bincount(bins - first, minlength=bins.max() - first + margin)
    density = ndimage.gaussian_filter1d(counts.astype(float), _BANDWIDTH / _BIN)
    places, found = find_peaks(density, prominence=_LEAST_PEAK * density.max())
    places = np.sort(places[np.argsort(-found["prominences"])[:2]])
    # The top of the parabola through three bins.
    before, at, after = (density[places + step] for step in (-1, 0, 1))
    return np.asarray(middle + _BIN * (first + places + (before - after) / (2 * (before - 2 * at + after))))


def standard_scores(values: np.ndarray, tumour: np.ndarray | None = None, with_air: bool = False) -> np.ndarray:
    """Hundredths of a standard deviation from the body's mean, or from that of the whole image."""
    sample = values[np.isfinite(values) if with_air else body(values, tumour)]
    if sample.min() == sample.max():  # A phantom of one value.
        sample = values[np.isfinite(values)]
    mean, deviation = sample.mean(dtype=float), sample.std(dtype=float, ddof=1)
    return (values - values.dtype.type(mean)) * values.dtype.type(SCALE / deviation)
