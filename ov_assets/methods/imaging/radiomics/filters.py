"""The filtered images, one at a time, within the box that holds the regions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pywt
import SimpleITK as sitk

from ov_assets.methods.imaging.radiomics.kernels import convolve
from ov_assets.methods.imaging.radiomics.limits import (
    FILTERS,
    LOG_REACH_IN_SIGMAS,
    LOG_SIGMAS_MM,
    WAVELET_REACH,
    voxels_in,
)

Box = tuple[slice, ...]
Images = Iterator[tuple[str, np.ndarray]]
_SLAB = 8
_BAND = 16


def bounding_box(mask: np.ndarray) -> Box:
    """The smallest box that holds a mask, which must not be empty."""
    in_plane = np.logical_or.reduce(mask)
    held = (np.flatnonzero(line) for line in (mask.any(axis=(1, 2)), in_plane.any(axis=1), in_plane.any(axis=0)))
    return tuple(slice(int(places[0]), int(places[-1]) + 1) for places in held)


def widened(box: Box, margins: Collection[int]) -> tuple[Box, Box]:
    """The box with its margins, as far as an array goes, and the place of the old box in the new."""
    outer = tuple(slice(max(side.start - by, 0), side.stop + by) for side, by in zip(box, margins, strict=True))
    return outer, tuple(slice(old.start - new.start, old.stop - new.start) for old, new in zip(box, outer, strict=True))


@dataclass(frozen=True)
class Filtering:
    """An image of finite doubles, and the box in which its filtered values are wanted."""

    image: np.ndarray
    spacing: tuple[float, ...]
    box: Box
    peak: float
    whole_image: bool

    def images(self, filters: Collection[str]) -> Images:
        original = self.image[self.box]
        yield "original", original
        for name in (name for name in FILTERS if name in filters):
            if name == "wavelet":
                yield from _wavelets(self._wavelet_input(), "wavelet-", axis=2)
            elif name == "log":
                yield from ((f"log-sigma-{sigma}-mm-3D".replace(".", "-"), self._log(sigma)) for sigma in LOG_SIGMAS_MM)
            elif name == "gradient":
                yield name, self._through(sitk.GradientMagnitudeImageFilter(), (1, 1, 1))
            else:
                # Only outside the regions can a voxel exceed the peak, and there it could overflow.
                yield name, _TRANSFORMS[name](original.clip(-self.peak, self.peak), self.peak or 1.0)

    def _wavelet_input(self) -> np.ndarray:
        """The box and the voxels that six taps reach. Past the image's edge it is mirrored, or wrapped."""
        if not self.whole_image:
            return self._padded([WAVELET_REACH] * 3, "symmetric")[1:, 1:, 1:].copy()
        lines = (
            np.pad(np.pad(np.arange(size), (0, size % 2), "wrap"), WAVELET_REACH, "wrap")[
                side.start + 1 : side.stop + 2 * WAVELET_REACH
            ]
            for side, size in zip(self.box, self.image.shape, strict=True)
        )
        return self.image[np.ix_(*lines)]

    def _log(self, sigma: float) -> np.ndarray:
        """The scale-normalised Laplacian of ITK's recursive Gaussian, whose reach is endless unless it is cut."""
        if self.whole_image:
            laplacian = sitk.LaplacianRecursiveGaussianImageFilter()
            laplacian.SetSigma(sigma)
            laplacian.SetNormalizeAcrossScale(True)
            return self._through(laplacian, self.image.shape)
        reach = [voxels_in(LOG_REACH_IN_SIGMAS * sigma, step) for step in self.spacing]
        part = self._padded(reach, "edge")
        out = np.empty(self.image[self.box].shape)
        (smooth_z, curve_z), (smooth_y, curve_y), (smooth_x, curve_x) = (
            _gaussian_bands(sigma / step, voxels) for step, voxels in zip(self.spacing, reach, strict=True)
        )
        # A few slices at a time, so that they stay in the processor's cache.
        for start in range(0, len(out), _SLAB):
            slab = part[start : start + _SLAB + 2 * reach[0]]
            smooth = _applied(smooth_z, slab, 0)
            curved = _applied(smooth_y, _applied(curve_z, slab, 0), 1)
            curved += _applied(curve_y, smooth, 1)
            smooth = _applied(smooth_y, smooth, 1)
            np.add(_applied(smooth_x, curved, 2), _applied(curve_x, smooth, 2), out=out[start : start + _SLAB])
        return out

    def _padded(self, margins: Collection[int], mode: Literal["edge", "symmetric"]) -> np.ndarray:
        """The box with its margins, which are made up where the image ends."""
        outer, inner = widened(self.box, margins)
        part = self.image[outer]
        missing = [
            (by - side.start, by - size + side.stop) for by, side, size in zip(margins, inner, part.shape, strict=True)
        ]
        return np.pad(part, missing, mode) if np.any(missing) else part

    def _through(self, itk_filter: Any, margins: Collection[int]) -> np.ndarray:
        outer, inner = widened(self.box, margins)
        part = self.image[outer]
        # ITK's recursive filters need four voxels along each axis, and themselves take the edge to go on for ever.
        image = sitk.GetImageFromArray(np.pad(part, [(0, max(4 - size, 0)) for size in part.shape], "edge"))
        image.SetSpacing(self.spacing[::-1])
        itk_filter.SetNumberOfThreads(1)
        filtered = itk_filter.Execute(image)
        return sitk.GetArrayViewFromImage(filtered)[inner].copy()


@lru_cache(64)
def _gaussian_bands(sigma: float, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """ITK's Gaussian of `sigma` voxels, and its second derivative times sigma squared. The end taps hold the tails."""
    impulses = sitk.GetImageFromArray(np.pad(np.eye(2 * reach + 1), [(0, 1), (0, 0)], "edge"))
    smooth, curve = (
        sitk.GetArrayFromImage(sitk.RecursiveGaussian(impulses, sigma, True, order, 1))[reach].astype(float)
        for order in (sitk.RecursiveGaussianImageFilter.ZeroOrder, sitk.RecursiveGaussianImageFilter.SecondOrder)
    )
    # ITK answers in single precision, which would leave a flat image a curvature.
    smooth /= smooth.sum()
    return _band(smooth), _band(curve - curve.sum() * smooth)


def _band(taps: np.ndarray) -> np.ndarray:
    """The matrix that applies the taps at a few places in turn. One for a whole line would be mostly zeros."""
    return np.array([np.pad(taps, (row, _BAND - 1 - row)) for row in range(_BAND)])


def _applied(band: np.ndarray, image: np.ndarray, axis: int) -> np.ndarray:
    """The image filtered along an axis, wherever all the taps fit."""
    lost = band.shape[1] - _BAND
    out = np.empty([size - lost * (along == axis) for along, size in enumerate(image.shape)])
    source, target = image.swapaxes(axis, 1), out.swapaxes(axis, 1)
    band = np.asarray(band, order="F" if axis == 2 else "C")  # BLAS is quickest when all three lie the same way.
    for start in range(0, target.shape[1], _BAND):
        rows = min(_BAND, target.shape[1] - start)
        np.matmul(band[:rows, : rows + lost], source[:, start : start + rows + lost], target[:, start : start + rows])
    return out


def _wavelets(image: np.ndarray, name: str, axis: int) -> Images:
    """One level of the stationary Coiflet-1 transform, depth first. The first letter is the last axis, x."""
    if axis < 0:
        yield name, image
        return
    wavelet = pywt.Wavelet("coif1")
    lines = image.reshape(int(np.prod(image.shape[:axis])), -1)
    shape = [size - (wavelet.dec_len - 1) * (along == axis) for along, size in enumerate(image.shape)]
    for letter, taps in (("L", wavelet.dec_lo), ("H", wavelet.dec_hi)):
        band = np.empty(shape)
        convolve(lines, tuple(taps), int(np.prod(shape[axis + 1 :])), band.reshape(len(lines), -1))
        yield from _wavelets(band, name + letter, axis - 1)


# Each maps the peak to itself.
_TRANSFORMS = {
    "square": lambda values, peak: (values * (1 / np.sqrt(peak))) ** 2,
    "squareroot": lambda values, peak: np.copysign(np.sqrt(np.abs(values) * peak), values),
    "logarithm": lambda values, peak: np.copysign(np.log1p(np.abs(values)), values) * (peak / np.log1p(peak)),
    "exponential": lambda values, peak: np.exp(values * (np.log(peak) / peak)),
}
