"""Volume and area of a mask's surface by marching cubes (Lorensen and Cline 1987), without building the mesh.

Vertices lie midway between voxels, so a cube's triangles depend only on which of its eight corners are inside.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

Corner = tuple[int, ...]
Edge = frozenset[Corner]
Point = tuple[float, ...]
Triangle = tuple[Point, Point, Point]
_CORNERS: list[Corner] = list(product((0, 1), repeat=3))
# A face with two corners inside, on a diagonal, can be cut in two ways. Keeping those corners apart closes the mesh.
# pyradiomics joins them if this corner is inside, so two cubes can disagree on their face and leave a hole in it.
_DECIDING_CORNER = (1, 1, 0)


def volume_and_area(mask: np.ndarray, spacing: np.ndarray, as_pyradiomics: bool) -> tuple[float, float]:
    """The volume is the sum of the signed tetrahedra between each triangle and the origin."""
    cases = np.pad(mask, 1).view(np.uint8)
    cases = cases[:, :, :-1] + 2 * cases[:, :, 1:]
    cases = cases[:, :-1] + 4 * cases[:, 1:]
    cases = cases[:-1] + 16 * cases[1:]
    cut = np.flatnonzero((cases > 0) & (cases < 255))
    case_of = cases.ravel()[cut]
    counts = np.bincount(case_of, minlength=256)
    places = np.column_stack([np.bincount(case_of, along, 256) for along in np.unravel_index(cut, cases.shape)])

    case, vertex, normal = _triangles(as_pyradiomics)
    volume = np.sum((places[case] + counts[case, None] * vertex) * normal) / 3 * spacing.prod()
    return volume, counts[case] @ np.linalg.norm(normal * spacing.prod() / spacing, axis=1)


@cache
def _triangles(as_pyradiomics: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each triangle of each case: the case, a vertex, and the outward normal, as long as the triangle's area."""
    found = []
    for case in range(256):
        inside = {corner for bit, corner in enumerate(_CORNERS) if case >> bit & 1}
        way = -1 if as_pyradiomics and _DECIDING_CORNER in inside else 1
        loops = _loops(inside if way == 1 else set(_CORNERS) - inside)
        found += [(case, triangle[::way]) for loop in loops for triangle in _fill(loop)]
    first, second, third = np.array([triangle for _, triangle in found]).transpose(1, 0, 2)
    return np.array([case for case, _ in found]), first, np.cross(second - first, third - first) / 2


def _faces() -> Iterator[list[Corner]]:
    """The corners of each face, anticlockwise as seen from outside the cube."""
    for axis, side in product(range(3), (0, 1)):
        ring = [(side, 0, 0), (side, 1, 0), (side, 1, 1), (side, 0, 1)][:: 1 if side else -1]
        yield [corner[-axis:] + corner[:-axis] for corner in ring]


def _loops(inside: set[Corner]) -> Iterator[list[Point]]:
    """The closed lines in which the surface meets the cube's faces. Inside corners on a diagonal are kept apart."""
    following: dict[Edge, Edge] = {}
    for ring in _faces():
        for start in range(4):
            if ring[start] in inside and ring[start - 1] not in inside:
                end = next(place for place in range(start, start + 4) if ring[(place + 1) % 4] not in inside)
                following[frozenset((ring[start - 1], ring[start]))] = frozenset((ring[end % 4], ring[(end + 1) % 4]))
    while following:
        edge, loop = next(iter(following)), []
        while edge in following:
            loop.append(tuple(sum(ends) / 2 for ends in zip(*edge, strict=True)))
            edge = following.pop(edge)
        yield loop


def _fillings(loop: list[Point]) -> list[list[Triangle]]:
    """Every way to cut a loop into triangles."""
    if len(loop) < 3:
        return [[]]
    return [
        [*before, (loop[0], loop[apex], loop[-1]), *after]
        for apex in range(1, len(loop) - 1)
        for before in _fillings(loop[: apex + 1])
        for after in _fillings(loop[apex:])
    ]


def _fill(loop: list[Point]) -> list[Triangle]:
    """A loop need not be flat, so its triangles are a convention. These rules give the areas that pyradiomics gives.

    Seven sides make a fan from the vertex on their plane of symmetry, the only one on an edge of its direction.
    Other loops take the filling with the largest area and then the shortest sides, and none across a cube's face.
    """
    if len(loop) == 7:
        directions = [point.index(0.5) for point in loop]
        apex = min(range(7), key=lambda place: directions.count(directions[place]))
        return [(loop[apex], loop[apex - back - 1], loop[apex - back]) for back in range(1, 6)]
    fillings = _fillings(loop)
    vertices = np.array(fillings)
    sides = np.roll(vertices, 1, axis=2) - vertices
    in_faces = np.sum((sides == 0) & (vertices != 0.5), axis=(1, 2, 3))
    areas = np.linalg.norm(np.cross(sides[:, :, 0], sides[:, :, 1]), axis=2).sum(axis=1)
    return fillings[np.lexsort((np.sum(sides**2, axis=(1, 2, 3)), -areas.round(9), in_faces))[0]]
