"""Learners that compete with ridge for one assay, on its task and in its inner folds, and panels of few features.

All fit standardised features to the task's targets by least squares, so their held-out errors can be compared.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ov_assets.methods.arrays import Array
from ov_assets.methods.classifiers.forest import Forest, grown_trees, tree_of
from ov_assets.methods.classifiers.ridge import PENALTIES, Task, tuned_ridge, varying_features

RIDGE = "ridge"
_SCREENED, _L1_SHARE, _PATH_LENGTH, _WEAKEST = 1000, 0.5, 15, 0.03
_TREES, _ROUNDS, _RATE, _LEAF = 150, 100, 0.08, 3

# The path's weakest penalties may stop early. Folds run in threads, which cannot each set and restore a filter.
warnings.filterwarnings("ignore", "Objective did not converge", module="sklearn.linear_model")


@dataclass(frozen=True)
class Rule:
    """From standardised features to scores (samples, columns).

    Attributes:
        weights: (features, columns). With ``forests`` they only describe it: how much it splits on each feature, with
            the sign of the feature's correlation.
        forests: One for each column.
    """

    weights: Array
    forests: list[Forest] = field(default_factory=list)

    def scores(self, standard: np.ndarray) -> np.ndarray:
        if self.forests:
            return np.column_stack([forest.scores(standard) for forest in self.forests])
        return np.asarray(standard @ self.weights)


Path = Callable[[np.ndarray, np.ndarray, np.ndarray, int], list[Rule]]
"""From centred features and targets, the samples' shares and a seed, to a `Rule` for each setting, simplest first."""


def _ridge(values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int) -> list[Rule]:
    roots = np.sqrt(shares)[:, None]
    left, sizes, right = np.linalg.svd(values * roots, full_matrices=False)
    along, width = left.T @ (targets * roots), varying_features(values)
    return [Rule(right.T * (sizes / (sizes**2 + width * penalty)) @ along) for penalty in PENALTIES]


def _centroids(values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int) -> list[Rule]:
    """Each feature's standardised difference is shrunk towards zero: Tibshirani et al. (2002), PNAS 99:6567."""
    sds = np.sqrt(shares @ targets**2).clip(1e-12)
    differences = values.T @ (targets * shares[:, None]) / sds
    explained = (
        differences @ np.linalg.pinv((targets / sds).T @ (targets / sds * shares[:, None]), 1e-9)
    ) * differences
    within = np.sqrt((shares @ values**2 - explained.sum(axis=1)).clip(0))
    within = (within + np.median(within)).clip(1e-9)[:, None]
    statistics = differences / within
    cuts = np.linspace(0.9, 0, _PATH_LENGTH) * np.abs(statistics).max()
    weights = [np.sign(statistics) * (np.abs(statistics) - cut).clip(0) / within * sds for cut in cuts]
    # The size of these sums depends on how many features pass, which differs between folds.
    return [Rule(each / np.sqrt(shares @ ((values @ each) ** 2).sum(axis=1)).clip(1e-12)) for each in weights]


def _elastic_net(values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int) -> list[Rule]:
    """On the `_SCREENED` features that go most with the targets. All columns use the same features."""
    from sklearn.linear_model import enet_path

    size, roots = np.sqrt((shares @ targets**2).mean()).clip(1e-12), np.sqrt(shares * len(shares))[:, None]
    relevance = np.linalg.norm(values.T @ (targets * shares[:, None]), axis=1) / size
    best = np.argsort(-relevance, kind="stable")[:_SCREENED]
    penalties = np.geomspace(0.9, _WEAKEST, _PATH_LENGTH) * max(relevance.max(), 1e-12) / _L1_SHARE
    wanted = (targets / size * roots).squeeze(axis=1) if targets.shape[1] == 1 else targets / size * roots
    fits = enet_path(values[:, best] * roots, wanted, l1_ratio=_L1_SHARE, alphas=penalties, precompute=False, tol=1e-3)[
        1
    ]
    weights = np.zeros((_PATH_LENGTH, values.shape[1], targets.shape[1]))
    weights[:, best] = fits.reshape(targets.shape[1], len(best), -1).T * size
    return list(map(Rule, weights))


def _forest(values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int) -> list[Rule]:
    from sklearn.tree import DecisionTreeRegressor

    grower = DecisionTreeRegressor(max_features="sqrt", min_samples_leaf=_LEAF)
    grown = grown_trees(grower, values, targets, shares, _TREES, seed)
    columns = [[tree_of(it)._replace(value=it.value[:, at, 0]) for it in grown] for at in range(targets.shape[1])]
    return [Rule(_signed(grown, values, targets), list(map(Forest.of, columns)))]


def _boosting(values: np.ndarray, targets: np.ndarray, shares: np.ndarray, seed: int) -> list[Rule]:
    from sklearn.ensemble import GradientBoostingRegressor

    booster = GradientBoostingRegressor(
        n_estimators=_ROUNDS, learning_rate=_RATE, init="zero", subsample=0.7, max_features="sqrt", random_state=seed
    ).set_params(min_samples_leaf=_LEAF)
    grown = [[it.tree_ for it in booster.fit(values, column, shares).estimators_[:, 0]] for column in targets.T]
    # A forest averages its leaves, where a booster adds them up.
    columns = [[tree._replace(value=tree.value * _RATE * _ROUNDS) for tree in map(tree_of, each)] for each in grown]
    return [Rule(_signed([it for each in grown for it in each], values, targets), list(map(Forest.of, columns)))]


def _signed(grown: list[Any], values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    importance = np.mean([tree.compute_feature_importances(normalize=False) for tree in grown], axis=0)
    covariances = values.T @ targets
    return np.asarray(
        covariances / np.linalg.norm(covariances, axis=1, keepdims=True).clip(1e-12) * importance[:, None]
    )


LEARNERS: dict[str, Path] = {
    RIDGE: _ridge,
    "shrunken_centroids": _centroids,
    "elastic_net": _elastic_net,
    "random_forest": _forest,
    "boosting": _boosting,
}
"""From the simplest."""


class Choice(NamedTuple):
    """The ``learner`` that won, its ``rule`` for the ``features`` at these positions, and its held-out scores."""

    learner: str
    features: np.ndarray
    rule: Rule
    held_out: np.ndarray


def best_learner(standard: np.ndarray, task: Task, paths: Mapping[str, Path], most: int | None, seed: int) -> Choice:
    """The first of the learners whose held-out error is within one standard error of the least.

    Args:
        most: The size of a panel. Each inner fold chooses its own, so that its scores are honest.
    """
    everything, masks = np.arange(standard.shape[1]), [*task.training_masks, np.full(len(standard), True)]
    is_whole = most is None or most >= len(everything)

    def within(train: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shares = task.weights[train] / task.weights[train].sum()
        return task.centred(standard, train), task.centred(task.targets, train)[train], shares

    def panel(train: np.ndarray) -> np.ndarray:
        values, targets, shares = within(train)
        return _first_to_enter(values[train], targets, shares)[:most]

    panels = [everything if is_whole else np.sort(panel(train)) for train in masks]

    def tuned(name: str) -> Choice:
        if name == RIDGE and is_whole:
            weights, scores, _ = tuned_ridge(standard, task)
            return Choice(name, everything, Rule(weights), scores)
        held_out: np.ndarray = np.empty(0)
        for train, features in zip(masks, panels, strict=True):
            values, targets, shares = within(train)
            values = values if is_whole else values[:, features]
            rules = paths[name](values[train], targets, shares, seed)
            held_out = held_out if held_out.size else np.empty((len(rules), *task.targets.shape))
            if not train.all():
                held_out[:, ~train] = [rule.scores(values[~train]) for rule in rules]
        best = np.argmin([_calibrated_errors(each, task).sum().round(9) for each in held_out])
        return Choice(name, panels[-1], rules[best], held_out[best])

    choices = list(map(tuned, paths))
    errors = np.array([_calibrated_errors(it.held_out, task) for it in choices])
    excess = errors - errors[errors.sum(axis=1).argmin()]
    # A patient's replicates share her weight, and err together.
    margins = np.sqrt(((excess - excess.mean(axis=1, keepdims=True)) ** 2 / task.weights).sum(axis=1))
    return choices[np.argmax(excess.sum(axis=1) <= margins)]


def _calibrated_errors(held_out: np.ndarray, task: Task) -> np.ndarray:
    """Scores are rescaled before use, so a learner is not held to their size."""
    weighted = held_out * task.weights[:, None]
    slope = (weighted * task.centred(task.targets)).sum() / max((weighted * held_out).sum(), 1e-300)
    return task.errors(held_out * max(slope, 0))


def _first_to_enter(values: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The features in the order in which they enter the elastic net, and then by their own relevance."""
    sizes = np.array([np.linalg.norm(rule.weights, axis=1) for rule in _elastic_net(values, targets, shares, 0)])
    entry, relevance = (sizes > 0).argmax(axis=0), np.linalg.norm(values.T @ (targets * shares[:, None]), axis=1)
    at_entry = sizes[entry, np.arange(len(entry))]
    return np.lexsort((-relevance, -at_entry, np.where(at_entry > 0, entry, len(sizes))))
