"""The loops over voxels. They allocate nothing, which keeps them quick to compile.

Indices are unsigned, which spares a test for a negative one at each use. Texture makes a branch hard to predict, so
lists are filled without one: every item is written, and the count moves on only for those that are wanted.
"""

from typing import Any

import numpy as np
from numba import int64, njit, uint16, uint64
from numba.cpython.unsafe import numbers

# Its annotation is that of its code generator, not of a call.
trailing_zeros: Any = numbers.trailing_zeros
# A loop over a tuple is unrolled, so that the loop round it can be vectorised.
Offsets = tuple[int, ...]
# What `match_neighbours` finds a step before each place, a step after, and two steps before.
Matches = tuple[np.ndarray, ...]
BLOCK = 512


@njit(cache=True, nogil=True)
def convolve(lines: np.ndarray, taps: tuple[float, ...], stride: int, out: np.ndarray) -> None:
    """Convolve each row with taps that are `stride` apart, wherever they all fit."""
    for row in range(out.shape[0]):
        for place in range(out.shape[1]):
            total = 0.0
            for tap in range(len(taps)):
                total += taps[tap] * lines[row, uint64(place + (len(taps) - 1 - tap) * stride)]
            out[row, place] = total


@njit(cache=True, nogil=True)
def gather(image: np.ndarray, places: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """Copy the values at `places`, and return the least and the greatest."""
    low = high = image[places[0]]
    for index in range(len(places)):
        value = values[index] = image[places[index]]
        low, high = value if value < low else low, value if value > high else high
    return low, high


@njit(cache=True, nogil=True)
def discretise(values: np.ndarray, edges: np.ndarray, per_unit: float, voxels: np.ndarray, grid: np.ndarray) -> None:
    """Give each voxel the number of edges at or below its value. The last edge is infinite."""
    for index in range(len(values)):
        value = values[index]
        # Division finds the bin but for rounding; the edges decide.
        level = min(max(int((value - edges[0]) * per_unit), 0) + 1, len(edges) - 1)
        while level > 1 and value < edges[uint64(level - 1)]:
            level -= 1
        while value >= edges[uint64(level)]:
            level += 1
        grid[voxels[index]] = level


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def deviations(values: np.ndarray, low: float, high: float, centre: float) -> tuple[float, ...]:
    """Of the values from `low` to `high`: their count, their summed distance from `centre`, and its powers 1 to 4."""
    count = distance = first = second = third = fourth = 0.0
    for index in range(len(values)):
        within = (values[index] >= low) & (values[index] <= high)
        deviation = values[index] - centre if within else 0.0
        square = deviation * deviation
        count += 1.0 if within else 0.0
        distance += abs(deviation)
        first += deviation
        second += square
        third += square * deviation
        fourth += square * square
    return count, distance, first, second, third, fourth


@njit(cache=True, nogil=True)
def fill_buckets(values: np.ndarray, low: float, per_unit: float, buckets: np.ndarray, counts: np.ndarray) -> None:
    """A histogram that remembers each value's bucket."""
    for index in range(len(values)):
        bucket = min(uint64(int((values[index] - low) * per_unit)), uint64(len(counts) - 1))
        buckets[index] = bucket
        counts[bucket] += 1


@njit(cache=True, nogil=True)
def pick_buckets(values: np.ndarray, buckets: np.ndarray, wanted: np.ndarray, picked: np.ndarray) -> None:
    count = 0
    for index in range(len(values)):
        if wanted[buckets[index]]:
            picked[count] = values[index]
            count += 1


@njit(cache=True, nogil=True)
def sum_neighbours(grid: np.ndarray, offsets: Offsets, reach: int, totals: np.ndarray) -> None:
    """The sum of the levels at each offset before and after a place."""
    for index in range(len(grid) - 2 * reach):
        place, total = uint64(index + reach), uint16(0)
        for offset in offsets:
            total = uint16(total + grid[place - uint64(offset)] + grid[place + uint64(offset)])
        totals[place] = total


@njit(cache=True, nogil=True)
def match_neighbours(grid: np.ndarray, offsets: Offsets, reach: int, matches: np.ndarray) -> None:
    """A bit for each offset, which is set if the place so far before has the same level."""
    for index in range(len(grid) - 2 * reach):
        place, bits, bit = uint64(index + reach), uint16(0), 1
        for offset in offsets:
            bits = uint16(bits | (bit if grid[place - uint64(offset)] == grid[place] else 0))
            bit *= 2
        matches[place] = bits


@njit(cache=True, nogil=True)
def count_neighbours(
    grid: np.ndarray,
    voxels: np.ndarray,
    offsets: Offsets,
    neighbours: np.ndarray,
    matches: Matches,
    totals: np.ndarray,
    pairs: np.ndarray,
    dependences: np.ndarray,
    differences: np.ndarray,
) -> None:
    """Count `pairs[level, (level before, direction)]` and `dependences[level, neighbours alike]`.

    `differences[level, neighbours]` sums the distance from the neighbours' mean, times their number to keep it whole.
    """
    before, after, _ = matches
    for index in range(len(voxels)):
        voxel = uint64(voxels[index])
        level, around = grid[voxel], neighbours[index]
        bits, alike = uint64(before[voxel]) << uint64(16) | uint64(after[voxel]), 0
        while bits:
            bits &= bits - uint64(1)
            alike += 1
        dependences[level, uint64(alike)] += 1
        differences[level, around] += abs(int64(level) * int64(around) - int64(totals[voxel]))
        row = pairs[level]
        for direction, offset in enumerate(offsets):
            row[uint64(grid[voxel - uint64(offset)] * len(offsets) + direction)] += 1


@njit(cache=True, nogil=True)
def count_runs(
    grid: np.ndarray,
    voxels: np.ndarray,
    offsets: np.ndarray,
    matches: Matches,
    queues: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Count `reached[length, level, direction]`: the runs that are at least so long, for lengths from 3.

    A block's runs are listed and then followed back together, a step at a time.
    """
    before, after, two_before = matches
    places, bits, heads, directions = queues[0], queues[1], queues[2], queues[3]
    for start in range(0, len(voxels), BLOCK):
        waiting = runs = uint64(0)
        for index in range(start, min(start + BLOCK, len(voxels))):
            voxel = voxels[uint64(index)]
            ending = before[voxel] & two_before[voxel] & ~after[voxel]
            places[waiting], bits[waiting] = voxel, ending
            waiting += uint64(ending > 0)
        while waiting:
            listed, waiting = waiting, uint64(0)
            for item in range(listed):
                place, direction, rest = places[item], trailing_zeros(bits[item]), bits[item] & bits[item] - uint64(1)
                heads[runs], directions[runs] = place - uint64(2) * offsets[direction], direction
                places[waiting], bits[waiting] = place, rest
                runs += uint64(1)
                waiting += uint64(rest > 0)
        length = 3
        while runs:
            listed, runs, counts = runs, uint64(0), reached[length]
            for item in range(listed):
                level, direction = grid[heads[item]], directions[item]
                head = heads[item] - offsets[direction]
                counts[level, direction] += 1
                heads[runs], directions[runs] = head, direction
                runs += uint64(grid[head] == level)
            length += 1


@njit(cache=True, nogil=True)
def label_patches(
    voxels: np.ndarray,
    first_links: np.ndarray,
    more_links: np.ndarray,
    alike: np.ndarray,
    patch_at: np.ndarray,
    seeds: np.ndarray,
    sizes: np.ndarray,
    bridges: np.ndarray,
) -> tuple[int, int]:
    """Put each voxel in the patch of one earlier neighbour of its level, or make it the seed of a new patch.

    Those with `more_links` are listed as `bridges`. Returns the counts of patches and of bridges.
    """
    patches = listed = uint64(0)
    for index in range(len(voxels)):
        voxel = uint64(voxels[index])
        bits = alike[voxel]
        patch_at[voxel], seeds[patches], bridges[listed] = patches, voxel, voxel
        patch = patch_at[voxel] = patch_at[voxel - first_links[bits]]
        sizes[patch] += 1
        patches += uint64(bits == 0)
        listed += uint64(more_links[bits] > 0)
    return int(patches), int(listed)


@njit(cache=True, nogil=True)
def join_patches(
    bridges: np.ndarray,
    offsets: np.ndarray,
    more_links: np.ndarray,
    alike: np.ndarray,
    patch_at: np.ndarray,
    parents: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Union-find, which moves the size of each zone to its first patch."""

    def root(voxel: int) -> int:
        patch = patch_at[voxel]
        while parents[patch] != parents[parents[patch]]:
            parents[patch] = parents[parents[patch]]
            patch = parents[patch]
        return parents[patch]

    for index in range(len(bridges)):
        voxel = uint64(bridges[index])
        zone, bits = root(voxel), uint64(more_links[alike[voxel]])
        while bits:
            other = root(voxel - offsets[trailing_zeros(bits)])
            bits &= bits - uint64(1)
            parents[max(zone, other)] = min(zone, other)
            zone = min(zone, other)
    # A parent precedes its children, so one pass backwards hands every size up to its root.
    for index in range(len(parents) - 1, -1, -1):
        size, sizes[index] = sizes[index], 0
        sizes[parents[index]] += size


@njit(cache=True, nogil=True)
def count_zones(grid: np.ndarray, seeds: np.ndarray, sizes: np.ndarray, columns: np.ndarray, zones: np.ndarray) -> None:
    """Count `zones[level, columns[size]]`. A size gets the next column when first met; size 0 keeps column 0."""
    used = 0
    for index in range(len(seeds)):
        size = sizes[index]
        if (size > 0) > (columns[size] > 0):
            used += 1
            columns[size] = used
        zones[grid[seeds[index]], columns[size]] += 1
