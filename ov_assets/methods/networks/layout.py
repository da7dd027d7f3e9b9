"""Places for a network's nodes: each community fills a disc of its own, and no two nodes overlap."""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_LARGEST_RING = 7
_GAP = 1.8
_WIDENING = 1.35  # A page is wider than a figure should be high.


def layout(graph: nx.Graph, community: pd.Series, seed: int = 0, together: pd.Series | None = None) -> pd.DataFrame:
    """``x`` and ``y`` by node, at least 1 apart. Linked nodes lie near each other, and so do linked communities.

    Args:
        together: By node, a name that those share which huddle in one place, such as replicates.
    """
    if community.empty:
        return pd.DataFrame({"x": [], "y": []}, community.index)
    rng, ordered = np.random.default_rng(seed), community.sort_index()
    units = pd.factorize(ordered.index if together is None else together[ordered.index], sort=True)[0]
    links = _summed(abs(nx.to_scipy_sparse_array(graph, ordered.index.tolist(), dtype=float)), units)
    codes = pd.factorize(ordered.groupby(units).first(), sort=True)[0]
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    inside = [_disc(links[rows][:, rows], rng) for rows in members]
    centres = _packed(np.array([np.abs(places).max() for places in inside]), _summed(links, codes).toarray())
    places = np.empty(len(codes), dtype=complex)
    places[np.concatenate(members)] = np.concatenate([at + centre for at, centre in zip(inside, centres, strict=True)])
    offsets = np.empty(len(units), dtype=complex)
    offsets[np.argsort(units, kind="stable")] = np.concatenate([_lattice(count) for count in np.bincount(units)])
    points = places[units] * (1 + 3 * np.abs(offsets).max()) + offsets
    return pd.DataFrame({"x": points.real, "y": points.imag}, ordered.index).round(2).loc[community.index]


def _summed(links: csr_array, codes: np.ndarray) -> csr_array:
    belongs = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return belongs @ links @ belongs.T


def _lattice(count: int) -> np.ndarray:
    """Even places around zero, as complex numbers: a ring, or a sunflower's spiral."""
    turns = np.arange(count)
    if count > _LARGEST_RING:
        return 0.75 * np.sqrt(turns + 0.5) * np.exp(1j * _GOLDEN_ANGLE * turns)
    return 0.6j / np.sin(np.pi / count) * np.exp(2j * np.pi * turns / count) if count > 1 else np.zeros(1, complex)


def _disc(links: csr_array, rng: np.random.Generator) -> np.ndarray:
    """A `_lattice`, dealt to the nodes so as to keep their distances in the graph."""
    if len(places := _lattice(links.shape[0])) == 1:
        return places
    wanted = _stress_layout(links, rng)
    wanted = (wanted - wanted.mean()) * places.std() / wanted.std()
    return places[linear_sum_assignment((np.abs(wanted[:, None] - places) ** 2).round(6))[1]]


def _stress_layout(links: csr_array, rng: np.random.Generator, rounds: int = 60) -> np.ndarray:
    """Each round moves a node halfway to where its paths to the others, the short ones most, would have it."""
    lengths = links.copy()
    lengths.data = (lengths.data.max(initial=0) / lengths.data.clip(min=1e-9)).clip(1, 10)
    distances = shortest_path(lengths, directed=False)
    distances[np.isinf(distances)] = distances[np.isfinite(distances)].max() + 1
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    points = rng.normal(size=(len(distances), 2)) @ [1, 1j]
    for _ in range(rounds):
        pushes = weights * distances / np.abs(points[:, None] - points).clip(min=1e-9)
        points = (points + (weights - pushes) @ points + pushes.sum(axis=1) * points) / 2
    return points


def _packed(radii: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Centres of discs. Each in turn takes the free place on a grid that is nearest to those it is linked with."""
    reach = 1.05 * radii + _GAP / 2
    half = 2 * np.sqrt((reach**2).sum()) + 2 * reach.max()
    steps = np.linspace(-half, half, 2 * int(np.clip(3 * half, 40, 150)) + 1)
    free = (steps[:, None] + 1j * steps).ravel()
    room, centres = np.full(len(free), np.inf), np.zeros(len(radii), dtype=complex)
    for disc in range(len(radii)):
        pull = links[disc, :disc]
        offsets = free - (pull @ centres[:disc] / (2 * pull.sum()) if pull.any() else 0)
        costs = np.hypot(offsets.real / _WIDENING, offsets.imag).round(6)
        centres[disc] = free[np.where(room >= reach[disc], costs, np.inf).argmin()]
        room = np.minimum(room, np.abs(free - centres[disc]) - reach[disc])
        free, room = free[room >= _GAP / 2], room[room >= _GAP / 2]
    return centres
