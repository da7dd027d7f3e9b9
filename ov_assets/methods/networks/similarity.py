"""Networks of correlated samples or genes: a threshold that chance does not reach, and how firm the communities are."""

from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import pandas as pd
from scipy.stats import beta
from sklearn.metrics import adjusted_rand_score

from ov_assets.methods.networks.graphs import communities, threshold_graph
from ov_assets.methods.networks.pearson import correlations, unit_rows
from ov_assets.methods.parallel import in_parallel

_NODES_RESAMPLED = 0.8
_MOST_SHUFFLES, _NULL_PAIRS = 200, 200_000
_STEPS = 10


def pair_correlations(profiles: np.ndarray) -> np.ndarray:
    """Of each two rows, in ascending order."""
    return np.sort(correlations(profiles)[np.triu_indices(len(profiles), 1)])


def shuffled_threshold(profiles: np.ndarray, seed: int, fdr: float = 0.05, batches: np.ndarray | None = None) -> float:
    """The lowest correlation of two rows at which chance accounts for at most ``fdr`` of the edges.

    Chance is what remains when each column is shuffled, which keeps the columns' levels and spreads. Rows stay within
    their ``batches``: taking each batch's mean away leaves its rows less alike than those of two batches.
    """
    # A row's own level and spread do not touch its correlations, but would turn into noise if they were shuffled.
    profiles = unit_rows(profiles)
    rng, observed = np.random.default_rng(seed), pair_correlations(profiles)
    shuffles = int(np.clip(_NULL_PAIRS // len(observed), 2, _MOST_SHUFFLES))
    blocks = [profiles] if batches is None else [profiles[batches == batch] for batch in np.unique(batches)]
    shuffled = (np.concatenate([rng.permuted(block, axis=0) for block in blocks]) for _ in range(shuffles))
    null = np.sort(np.concatenate([pair_correlations(each) for each in shuffled]))
    false_edges = fdr * np.arange(len(observed), 0, -1)
    limits = null[(len(null) - 1 - (false_edges * shuffles).astype(int)).clip(0)]
    return float(limits[observed > limits].min(initial=limits[-1]))


def critical_correlation(observations: int, p_value: float) -> float:
    """What the correlation of two independent normal variables exceeds with this chance."""
    return float(2 * beta.isf(p_value, observations / 2 - 1, observations / 2 - 1) - 1)


@dataclass(frozen=True)
class Similarity:
    """The network of the rows of ``profiles``, as `threshold_graph` makes it.

    Attributes:
        units: For each row, a name that replicates share. They stay together, and count once.
    """

    profiles: pd.DataFrame
    units: pd.Series
    threshold: float
    neighbours: int
    seed: int

    def graph(self) -> nx.Graph:
        weights = pd.DataFrame(correlations(self.profiles.to_numpy()), self.profiles.index, self.profiles.index)
        return threshold_graph(weights, self.threshold, neighbours=self.neighbours)

    def communities(self, graph: nx.Graph | None = None) -> pd.Series:
        """By row, from 1 for the largest: Louvain's communities of its ``graph``, `rejoined`."""
        found = communities(self.graph() if graph is None else graph, self.seed, self.units)
        means = self.profiles.groupby(self.units).mean()
        joined = pd.Series(
            rejoined(correlations(means.to_numpy()), self._by_unit(found)[means.index].to_numpy()), means.index
        )
        numbers = joined.value_counts().sort_index().rank(method="first", ascending=False).astype(int)
        return self.units[found.index].map(joined.map(numbers)).set_axis(found.index).rename("community")

    def _by_unit(self, community: pd.Series) -> pd.Series:
        return community.groupby(self.units).first()

    def sweep(self, community: pd.Series) -> pd.DataFrame:
        """At each of a range of thresholds: ``edges``, ``communities`` of several units, and ``lone`` units.

        ``agreement`` is the adjusted Rand index with ``community``.
        """
        rows, own = [], self._by_unit(community)
        pairs = pair_correlations(self.profiles.to_numpy())
        thresholds = np.linspace(max(np.quantile(pairs, 0.25), 0.01), max(pairs[-1], self.threshold), _STEPS).round(3)
        for threshold in sorted({*thresholds.tolist(), self.threshold}):
            graph = replace(self, threshold=threshold).graph()
            found = self._by_unit(self.communities(graph))
            is_lone = found.value_counts() == 1
            agreement = adjusted_rand_score(own, found[own.index])
            rows.append((threshold, graph.size(), (~is_lone).sum(), is_lone.sum(), agreement))
        table = pd.DataFrame(rows, columns=["threshold", "edges", "communities", "lone", "agreement"])
        return table.assign(is_used=table.threshold == self.threshold)

    def stability(self, community: pd.Series, resamples: int) -> pd.Series:
        """By community: its mean Jaccard index with its best match, when the network is made again.

        Each time, the columns are drawn with replacement, and a fifth of the units is left out. A draw shifts all
        correlations alike, so the threshold moves to let as many pairs through as before.
        """
        rng, names, own = np.random.default_rng(self.seed), self.units.unique(), self._by_unit(community)
        passing = (pair_correlations(self.profiles.to_numpy()) >= self.threshold).sum()
        size_drawn, width = int(np.ceil(_NODES_RESAMPLED * len(names))), self.profiles.shape[1]

        def matched(draw: tuple[np.ndarray, np.ndarray]) -> pd.Series:
            drawn, columns = draw
            profiles = self.profiles.iloc[:, columns]
            threshold = pair_correlations(profiles.to_numpy())[-passing] if passing else np.inf
            again = replace(self, profiles=profiles[self.units.isin(drawn)], threshold=threshold)
            found = self._by_unit(again.communities())
            return best_matches(own[found.index].to_numpy(), found.to_numpy())

        draws = ((rng.permutation(names)[:size_drawn], rng.integers(width, size=width)) for _ in range(resamples))
        matches = in_parallel(matched, draws, "resample", total=resamples, python_bound=True)
        return pd.concat(matches, axis=1).mean(axis=1)


def rejoined(weights: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Numbered ``parts`` of three or more, merged while two differ no more than the halves of one would by chance.

    Louvain's method splits even a uniform group, along its noise. The correlations ``weights`` within such halves, of
    n members together, exceed those between them by about 3 / √n standard deviations.
    """
    parts, weights = parts.copy(), weights - np.diag(weights.diagonal())
    while len(numbers := np.flatnonzero(np.bincount(parts) >= 3)) > 1:
        members = (parts == numbers[:, None]).astype(float)
        sizes = members.sum(axis=1)
        pairs = np.outer(sizes, sizes) - np.diag(sizes)
        means = members @ weights @ members.T / pairs
        squares = (members @ weights**2 @ members.T - pairs * means**2).clip(0)
        together = sizes + sizes[:, None]
        variance = (2 * squares + squares.diagonal() + squares.diagonal()[:, None]) / (together * (together - 1))
        gaps = (means.diagonal() + means.diagonal()[:, None]) / 2 - means
        excess = gaps - np.maximum(0.5, 4 / np.sqrt(together)) * np.sqrt(variance)
        np.fill_diagonal(excess, np.inf)
        first, second = sorted(np.unravel_index(excess.argmin(), excess.shape))
        if excess[first, second] >= 0:
            break
        parts[parts == numbers[second]] = numbers[first]
    return parts


def best_matches(first: np.ndarray, second: np.ndarray) -> pd.Series:
    """For each part of one partition, the highest Jaccard index with a part of another. Parts are numbered."""
    (ours, theirs), shared = np.unique([first, second], axis=1, return_counts=True)
    return pd.Series(shared / (np.bincount(first)[ours] + np.bincount(second)[theirs] - shared)).groupby(ours).max()
