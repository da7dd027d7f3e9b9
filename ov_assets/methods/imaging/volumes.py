"""Voxels in physical space: millimetres towards the patient's left, back and head, as in DICOM and ITK."""

from dataclasses import dataclass
from itertools import permutations, product
from typing import Self

import numpy as np
import SimpleITK as sitk

Box = tuple[slice, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """Where voxels lie. Indices are (z, y, x), as those of arrays.

    Attributes:
        origin: The centre of the first voxel.
        steps: A row for each axis: the way from one voxel to the next.
    """

    shape: tuple[int, ...]
    origin: np.ndarray
    steps: np.ndarray

    @classmethod
    def of(cls, image: sitk.Image | sitk.ImageFileReader) -> Self:
        steps = (np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()).T[::-1]
        return cls(tuple(image.GetSize()[::-1]), np.array(image.GetOrigin()), steps)

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.steps, axis=1)

    @property
    def voxel_ml(self) -> float:
        return float(self.spacing.prod()) / 1000

    @property
    def corners(self) -> np.ndarray:
        return self.points(np.array(list(product(*((-0.5, size - 0.5) for size in self.shape)))))

    def points(self, indices: np.ndarray) -> np.ndarray:
        return self.origin + indices @ self.steps

    def indices(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ np.linalg.inv(self.steps)

    def part(self, box: Box) -> "Grid":
        """The box may have strides, and may reach past the edges."""
        lines = [range(side.start, side.stop, side.step or 1) for side in box]
        first, strides = np.array([line.start for line in lines]), np.array([[line.step] for line in lines])
        return Grid(tuple(map(len, lines)), self.points(first), self.steps * strides)

    def around(self, points: np.ndarray, margins: tuple[int, ...] = (0, 0, 0)) -> Box:
        """The box of its own voxels that covers some points."""
        indices = self.indices(points)
        low, high = np.rint(indices.min(axis=0) + 0.01) - margins, np.rint(indices.max(axis=0) - 0.01) + 1 + margins
        return tuple(
            slice(*np.clip(ends, 0, size).astype(int)) for *ends, size in zip(low, high, self.shape, strict=True)
        )

    def with_spacing(self, millimetres: float) -> "Grid":
        """Cubes that fill the same space, from the same corner."""
        scale = millimetres / self.spacing
        shape = np.maximum(np.rint(self.shape / scale + 1e-3), 1).astype(int)
        return Grid(tuple(shape.tolist()), self.points((scale - 1) / 2), self.steps * scale[:, None])

    def geometry(self) -> tuple[list[float], list[float], list[float]]:
        """Origin, spacing and direction, as ITK takes them."""
        direction = (self.steps / self.spacing[:, None])[::-1].T
        return self.origin.tolist(), self.spacing[::-1].tolist(), direction.ravel().tolist()


@dataclass(frozen=True, eq=False)
class Volume:
    """An image or a mask. Nothing else of its file's header is kept."""

    values: np.ndarray
    grid: Grid

    def part(self, box: Box) -> "Volume":
        return Volume(self.values[box], self.grid.part(box))

    def box(self) -> Box:
        """Of the voxels that are not zero, which must be some."""
        held = (np.flatnonzero(self.values.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1)))
        return tuple(slice(int(places[0]), int(places[-1]) + 1) for places in held)

    def upright(self) -> "Volume":
        """The same voxels, with the axes swapped and reversed to lie nearest to those of the patient."""
        cosines = (self.grid.steps / self.grid.spacing[:, None])[:, ::-1]
        order = list(max(permutations(range(3)), key=lambda axes: np.trace(np.abs(cosines[list(axes)]))))
        values, steps = self.values.transpose(order), self.grid.steps[order]
        is_reversed = np.diag(cosines[order]) < 0
        origin = self.grid.origin + (is_reversed * (np.array(values.shape) - 1)) @ steps
        grid = Grid(values.shape, origin, np.where(is_reversed[:, None], -steps, steps))
        return Volume(np.flip(values, tuple(np.flatnonzero(is_reversed))), grid)

    def on(self, grid: Grid, nearest: bool = False, extend: bool = False) -> "Volume":
        """Interpolated linearly, or from the nearest voxel. Outside it is zero, unless its edges ``extend``."""
        origin, spacing, direction = grid.geometry()
        resample = sitk.ResampleImageFilter()
        resample.SetNumberOfThreads(1)  # Patients run side by side, one on each core.
        resample.SetSize(list(map(int, grid.shape[::-1])))
        resample.SetOutputOrigin(origin)
        resample.SetOutputSpacing(spacing)
        resample.SetOutputDirection(direction)
        resample.SetInterpolator(sitk.sitkNearestNeighbor if nearest else sitk.sitkLinear)
        resample.SetOutputPixelType(sitk.sitkUnknown if nearest else sitk.sitkFloat32)
        resample.SetUseNearestNeighborExtrapolator(extend)
        values = sitk.GetArrayFromImage(resample.Execute(self.to_itk()))
        return Volume(values.astype(self.values.dtype, copy=False) if nearest else values, grid)

    def to_itk(self) -> sitk.Image:
        image = sitk.GetImageFromArray(self.values.view(np.uint8) if self.values.dtype == bool else self.values)
        origin, spacing, direction = self.grid.geometry()
        image.SetOrigin(origin)
        image.SetSpacing(spacing)
        image.SetDirection(direction)
        return image
