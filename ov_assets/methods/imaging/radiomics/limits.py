"""What a caller must know before it extracts: the filters, how far they reach, and the most grey levels."""

from collections.abc import Collection, Sequence
from math import ceil

FILTERS = ("wavelet", "log", "square", "squareroot", "logarithm", "exponential", "gradient")
LOG_SIGMAS_MM = (1.0, 2.0, 3.0)
LOG_REACH_IN_SIGMAS = 5
WAVELET_REACH = 3
# The co-occurrence matrices grow with the square of this, and their eigenvalues take its cube.
MAX_LEVELS = 1024
# Past this, single precision and the fourth moment overflow.
MAX_INTENSITY = 1e30
# The margin of the Laplacian grows with the inverse cube of the spacing.
MIN_LOG_SPACING_MM = 0.1


def margin_voxels(filters: Collection[str], spacing: Sequence[float]) -> tuple[int, ...]:
    """How many voxels round the regions the filters read, along each axis. A crop that keeps them changes nothing."""
    voxels = WAVELET_REACH if "wavelet" in filters else int("gradient" in filters)
    millimetres = LOG_REACH_IN_SIGMAS * max(LOG_SIGMAS_MM) if "log" in filters else 0
    return tuple(max(voxels, voxels_in(millimetres, step)) for step in spacing)


def margin_mm(filters: Collection[str], spacing: Sequence[float] = (1.0, 1.0, 1.0)) -> float:
    """A distance that covers `margin_voxels` along every axis."""
    return max(voxels * step for voxels, step in zip(margin_voxels(filters, spacing), spacing, strict=True))


def voxels_in(millimetres: float, step: float) -> int:
    """Rounded up, but not for the last digits of a spacing, in which copies of a scan differ."""
    return ceil(millimetres / step * (1 - 1e-4))
