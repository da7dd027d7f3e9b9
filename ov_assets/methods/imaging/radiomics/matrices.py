"""The texture matrices of a region: co-occurrences, runs, zones, dependences and differences from neighbours."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from math import isqrt, prod

import numpy as np

from ov_assets.methods.imaging.radiomics import kernels

_BORDER = (3, 1, 1)


@dataclass(frozen=True)
class Matrices:
    """Counts by grey level. Levels are numbered from 1, and so are runs and dependences along their last axis."""

    histogram: np.ndarray
    pairs: np.ndarray  # directions × levels × levels of the neighbour before
    runs: np.ndarray  # directions × levels × lengths
    zones: np.ndarray  # levels × zone_sizes
    zone_sizes: np.ndarray
    dependences: np.ndarray  # levels × (1 + neighbours of the same level)
    differences: np.ndarray  # for each level, the summed distance from the mean of the neighbours


class Lattice:
    """What the regions of one box share: the steps between neighbours, and room to work in, for one at a time.

    Places are those of the flattened box, which has a border of level 0 so that every voxel has all its neighbours.
    The border is deeper at both ends, so that two steps from a voxel never leave the array.
    """

    def __init__(self, shape: tuple[int, ...], by_slice: bool, most_levels: int) -> None:
        self.shape = tuple(size + 2 * border for size, border in zip(shape, _BORDER, strict=True))
        self.directions, first_links, self.more_links = _neighbourhood(by_slice)
        self.offsets = (self.directions @ (prod(self.shape[1:]), self.shape[2], 1)).astype(np.uint64)
        self.first_links = np.append(self.offsets, 0).astype(np.uint32)[first_links]
        self.grid = np.empty(prod(self.shape), np.min_scalar_type(most_levels))
        self._totals, *self._matches = np.empty((4, prod(self.shape)), np.uint16)
        self.patch_at, self.seeds, self.bridges = np.empty((3, prod(self.shape)), np.uint32)
        self._reach = 2 * int(self.offsets.max())
        self.steps = {times: tuple(times * offset for offset in self.offsets.tolist()) for times in (1, -1, 2)}

    def totals(self) -> np.ndarray:
        """For each place of `grid`, the sum of its neighbours."""
        kernels.sum_neighbours(self.grid, self.steps[1], self._reach, self._totals)
        return self._totals

    def matches(self) -> kernels.Matches:
        for steps, found in zip(self.steps.values(), self._matches, strict=True):
            kernels.match_neighbours(self.grid, steps, self._reach, found)
        return tuple(self._matches)


class Region:
    """What a mask's matrices share over all filtered images."""

    def __init__(self, mask: np.ndarray, lattice: Lattice) -> None:
        padded = np.pad(mask, [(border, border) for border in _BORDER]).ravel()
        self.places = np.flatnonzero(mask).astype(np.uint32)
        self._lattice, self._voxels = lattice, np.flatnonzero(padded).astype(np.uint32)
        lattice.grid[:] = padded
        self._neighbours = lattice.totals()[padded].astype(np.uint8)
        self._spanned: dict[int, bool] = {}

    def matrices(self, values: np.ndarray, edges: np.ndarray, merge_directions: bool) -> Matrices:
        """`values` are those at `places`, and `edges` the lower edges of equal bins."""
        lattice, voxels, count = self._lattice, self._voxels, len(edges) + 1
        grid, offsets = lattice.grid, lattice.steps[1]
        grid.fill(0)
        per_unit = (len(edges) - 1) / (edges[-1] - edges[0]) if edges[-1] > edges[0] else 0.0
        kernels.discretise(values, np.append(edges, np.inf), per_unit, voxels, grid)
        matches, totals = lattice.matches(), lattice.totals()

        pairs = np.zeros((count, count * len(offsets)), np.int32)
        dependences, differences = np.zeros((2, count, 2 * len(offsets) + 1), np.int64)
        kernels.count_neighbours(
            grid, voxels, offsets, self._neighbours, matches, totals, pairs, dependences, differences
        )
        histogram = dependences[1:].sum(axis=1)
        pairs = np.ascontiguousarray(pairs.reshape(count, count, -1).transpose(2, 0, 1)[:, 1:, 1:])
        paired = np.asarray(pairs.any(axis=(1, 2)))
        spanned = [direction for direction, has in enumerate(paired.tolist()) if has or self._spans(direction)]
        pairs, runs = pairs[paired], self._runs(matches, histogram, pairs.diagonal(axis1=1, axis2=2))[spanned or [0]]
        if merge_directions:
            pairs, runs = pairs.sum(axis=0, keepdims=True)[: len(pairs)], runs.sum(axis=0, keepdims=True)
        zones, zone_sizes = self._zones(matches[0], count)
        return Matrices(
            histogram=histogram,
            pairs=pairs,
            runs=runs,
            zones=zones[1:],
            zone_sizes=zone_sizes,
            dependences=dependences[1:],
            differences=differences[1:, 1:] @ (1 / np.arange(1, differences.shape[1])),
        )

    def _runs(self, matches: kernels.Matches, histogram: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        """Most runs are short, and follow from the counts of voxels and of those that repeat the one before."""
        lattice = self._lattice
        reached = np.zeros((max(lattice.shape) + 1, len(histogram) + 1, len(lattice.offsets)), np.int32)
        queues = np.empty((4, kernels.BLOCK * len(lattice.offsets)), np.uint32)
        kernels.count_runs(lattice.grid, self._voxels, lattice.offsets, matches, queues, reached)
        reached = reached[1 : np.count_nonzero(reached.any(axis=(1, 2))) + 4, 1:]
        reached[1] = repeats.T - reached.sum(axis=0)
        reached[0] = histogram[:, None] - repeats.T
        # A run ends at a length if it reaches that and not the next.
        return (reached[:-1] - reached[1:]).T

    def _zones(self, alike: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        lattice, voxels, sizes = self._lattice, self._voxels, np.zeros(len(self._voxels), np.uint32)
        links, patch_at, seeds, bridges = lattice.more_links, lattice.patch_at, lattice.seeds, lattice.bridges
        patches, listed = kernels.label_patches(
            voxels, lattice.first_links, links, alike, patch_at, seeds, sizes, bridges
        )
        parents = np.arange(patches, dtype=np.uint32)
        kernels.join_patches(bridges[:listed], lattice.offsets, links, alike, patch_at, parents, sizes)
        # Zones of k different sizes take at least 1 + 2 + … + k voxels.
        zones = np.zeros((count, isqrt(2 * len(voxels)) + 1), np.int32)
        columns = np.zeros(sizes[:patches].max() + 1, np.uint32)
        kernels.count_zones(lattice.grid, seeds[:patches], sizes, columns, zones)
        distinct = np.flatnonzero(columns > 0)
        return zones[:, columns[distinct]], distinct

    def _spans(self, direction: int) -> bool:
        """Whether any line in this direction meets two voxels. Runs are not counted across a region's one slice."""
        if direction not in self._spanned:
            step = self._lattice.directions[direction]
            places = np.column_stack(np.unravel_index(self._voxels, self._lattice.shape))
            lines = np.cross(places, step)
            self._spanned[direction] = len(np.unique(lines, axis=0)) < len(lines)
        return self._spanned[direction]


@cache
def _neighbourhood(by_slice: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The 13 directions, or the 4 in a slice, and two tables by the set of earlier neighbours that are alike, as bits.

    Neighbours that touch each other are in one zone already, so a voxel needs a link to only one of each group.
    The tables give the direction of the first link, or one past the last if there is none, and the others as bits.
    """
    steps = [step for step in product((1, 0, -1), repeat=3) if step > (0, 0, 0) and not (by_slice and step[0])]
    directions = np.array(sorted(steps, key=np.count_nonzero))
    bits, sets = 1 << np.arange(len(steps)), np.arange(1 << len(steps))[:, None]
    touching = (np.abs(directions[:, None] - directions).max(axis=2) <= 1) @ bits
    touched = np.bitwise_or.reduce(touching * (sets & bits > 0), axis=1)
    groups = sets & bits
    while not np.array_equal(groups, grown := touched[groups] & sets):
        groups = grown
    links = (groups & -groups == bits) @ bits
    first = np.bitwise_count((links - 1) & ~links & bits.sum())
    return directions, first, (links & (links - 1)).astype(np.uint16)
