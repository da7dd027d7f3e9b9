"""A genetic algorithm over panels: sets of a fixed size from a pool."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_ELITE_SHARE = 0.05
_TOURNAMENT = 3


class Evolution(NamedTuple):
    """The fittest panel, and the fitness of each generation's panels: (generations + 1, population)."""

    panel: np.ndarray
    fitness: np.ndarray


def random_panels(pool: int, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, size): positions in the pool, each set as likely as any other. Floyd's sampling, for all rows at once."""
    panels = np.empty((count, size), dtype=np.intp)
    for column, last in enumerate(range(pool - size, pool)):
        drawn = rng.integers(last + 1, size=count)
        panels[:, column] = np.where((panels[:, :column] == drawn[:, None]).any(axis=1), last, drawn)
    return panels


def evolve(
    fitness_of: Callable[[np.ndarray], np.ndarray],
    merit: np.ndarray,
    size: int,
    population: int,
    generations: int,
    mutation: float,
    rng: np.random.Generator,
) -> Evolution:
    """Breed panels from random ones and the one of most merit. The best few live on, so the best never falls.

    Args:
        fitness_of: Of each row of (panels, size).
        merit: (pool,). Of equally fit panels, the one whose members have the most merit wins. Accuracy on a few dozen
            samples soon reaches 1, and without this the search would drift from there on.
        mutation: The chance that a member of a child is replaced by a random one.
    """
    panels = random_panels(len(merit), size, population, rng)
    panels[0] = np.argsort(-merit, kind="stable")[:size]
    history, elite = [fitness_of(panels)], int(np.ceil(_ELITE_SHARE * population))
    while True:
        order = np.lexsort((-merit[np.sort(panels)].sum(axis=1), -history[-1]))
        if len(history) > generations:
            return Evolution(np.sort(panels[order[0]]), np.array(history))
        parents = panels[order[rng.integers(population, size=(population - elite, 2, _TOURNAMENT)).min(axis=2)]]
        children = _children(parents.reshape(len(parents), -1), len(merit), mutation, rng)
        panels = np.vstack([panels[order[:elite]], children])
        history.append(np.r_[history[-1][order[:elite]], fitness_of(children)])


def _children(inherited: np.ndarray, pool: int, mutation: float, rng: np.random.Generator) -> np.ndarray:
    """From both parents' members in each row. What both have comes first, and a mutant before that."""
    size = inherited.shape[1] // 2
    members = np.hstack([inherited, rng.integers(pool, size=(len(inherited), size))])
    priority = rng.random(members.shape)
    priority[:, 2 * size :] = np.where(priority[:, 2 * size :] < mutation, -2, 2)
    order = np.argsort(members, axis=1, kind="stable")
    members, priority = np.take_along_axis(members, order, 1), np.take_along_axis(priority, order, 1)
    is_repeat = members[:, 1:] == members[:, :-1]
    priority[:, :-1] -= is_repeat & (priority[:, 1:] < 2)
    priority[:, 1:][is_repeat] = np.inf
    return np.take_along_axis(members, np.argsort(priority, axis=1, kind="stable")[:, :size], 1)
