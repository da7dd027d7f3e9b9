"""N4 (Tustison et al. 2010): the smooth field whose removal sharpens an image's histogram.

ITK fits the spline to scattered points, one by one. Voxels lie on a grid, where the fit is a small product of matrices
along each axis. The field is ITK's, unless the first voxel is the darkest, which ITK's histogram then misses.
"""

import numpy as np
import SimpleITK as sitk
from scipy.fft import irfft, rfft

_BINS, _PADDED = 200, 512
_WIENER_NOISE = 0.01


def log_field(values: np.ndarray, inside: np.ndarray, iterations: list[int], fwhm: float) -> np.ndarray:
    """What to take from the logs of the ``values``. Only those ``inside`` count, and they must be positive.

    Args:
        iterations: For each level. The first has a cubic spline of one span an axis, and each next twice as many.
        fwhm: Of the blur that the field is taken to give the histogram.
    """
    field, residuals, own = np.zeros(values.shape), np.zeros(values.shape), np.log(values[inside], dtype=float)
    for level, count in enumerate(iterations):
        bases = [_basis(size, 2**level) for size in values.shape]
        # Lee, Wolberg and Shin (1997): a knot averages what each voxel alone would make it, by the squared weights.
        shares = [basis**3 / (basis**2).sum(axis=0) for basis in bases]
        totals = _along_axes([basis**2 for basis in bases], inside.astype(float))
        for _ in range(count):
            corrected = own - field[inside]
            residuals[inside] = corrected - _sharpened(corrected, fwhm)
            knots = _along_axes(shares, residuals) / np.where(totals > 0, totals, 1)
            field += _along_axes([basis.T for basis in bases], knots)
    return field


def itk_log_field(values: np.ndarray, inside: np.ndarray, iterations: list[int], fwhm: float) -> np.ndarray:
    """`log_field` by ITK itself."""
    # Its inner filters know only this setting, and the number of their threads would show in the features.
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    # It computes places in single precision, where the last digits of an origin would show too, so it gets none.
    n4, image = sitk.N4BiasFieldCorrectionImageFilter(), sitk.GetImageFromArray(values.astype(np.float32))
    n4.SetMaximumNumberOfIterations(iterations)
    n4.SetBiasFieldFullWidthAtHalfMaximum(fwhm)
    n4.SetConvergenceThreshold(0)
    n4.Execute(image, sitk.GetImageFromArray(inside.astype(np.uint8)))
    return sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image))


def _basis(size: int, spans: int) -> np.ndarray:
    """Knots by voxels: the uniform cubic B-splines, whose spans reach from the first voxel to the last."""
    distance = np.abs(np.linspace(0, spans, size) - np.arange(-1, spans + 2)[:, None])
    return np.asarray(((2 - distance).clip(0) ** 3 - 4 * (1 - distance).clip(0) ** 3) / 6)


def _along_axes(matrices: list[np.ndarray], values: np.ndarray) -> np.ndarray:
    for matrix in matrices:
        values = np.tensordot(values, matrix, (0, 1))
    return values


def _sharpened(values: np.ndarray, fwhm: float) -> np.ndarray:
    """Each value's expected true one, if their histogram is a sharper one blurred by a Gaussian."""
    low, width = values.min(), np.ptp(values) / (_BINS - 1)
    if width == 0:
        return values
    places = (values - low) / width
    below = places.astype(int)
    above, below = places - below, below + (_PADDED - _BINS) // 2
    counts = np.bincount(below, 1 - above, _PADDED) + np.bincount(below + 1, above, _PADDED)

    bins, spread = np.arange(_PADDED), fwhm / width
    lags = np.minimum(bins, _PADDED - bins) / spread
    blur = rfft(2 * np.sqrt(np.log(2) / np.pi) / spread * 0.5 ** (4 * lags**2)).real
    sharp = irfft(rfft(counts) * blur / (blur**2 + _WIENER_NOISE)).clip(0)
    centres = low + (bins - (_PADDED - _BINS) // 2) * width
    sums, totals = irfft(rfft([centres * sharp, sharp]) * blur)
    expected = sums / np.where(totals != 0, totals, np.inf)
    return np.asarray(expected[below] * (1 - above) + expected[below + 1] * above)
