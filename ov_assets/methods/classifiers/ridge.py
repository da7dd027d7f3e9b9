"""Ridge regression for two classes, several or a number, with its penalty chosen in folds of patients.

Classes are fitted by least squares too, which is regularised discriminant analysis. That has a closed form, so one
kernel serves every inner fold and penalty. `stacking.Stack` turns the held-out scores into probabilities.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ov_assets.methods.arrays import Array
from ov_assets.methods.evaluation.folds import assign_folds
from ov_assets.methods.preprocessing.normal_scores import Normaliser

PENALTIES = np.geomspace(10, 1e-5, 13)
"""For each feature and patient, from the strongest."""
INNER_FOLDS = 5


@dataclass(frozen=True)
class Task:
    """What is to be learned, with a row for each sample.

    Attributes:
        targets: (samples, columns). A score has the same columns.
        weights: Under which a patient counts once.
        strata: Integer codes. Each has an intercept of its own, so that telling them apart earns nothing.
        folds: The inner fold of each sample.
    """

    targets: np.ndarray
    weights: np.ndarray
    strata: np.ndarray
    folds: np.ndarray

    @classmethod
    def of_number(cls, values: np.ndarray, patients: np.ndarray, strata: np.ndarray, seed: int = 0) -> Self:
        """Scores are in the units of ``values``."""
        fifths = np.quantile(values, [0.2, 0.4, 0.6, 0.8]).searchsorted(values)
        return cls._of(np.asarray(values, float)[:, None], patient_weights(patients), fifths, patients, strata, seed)

    @classmethod
    def of_classes(
        cls, classes: np.ndarray, patients: np.ndarray, strata: np.ndarray, seed: int = 0, count: int = 2
    ) -> Self:
        """From codes 0, 1, ... or booleans. Two classes have one score, which rises with the second.

        More have one each: a class's probability over its share, so that a rare class is not overlooked. ``count``
        says how many there are, in case the last has no sample.
        """
        classes = np.asarray(classes, int)
        weights, members = patient_weights(patients, classes), np.eye(max(classes.max() + 1, count))[classes]
        shares = np.average(members, axis=0, weights=weights).clip(1e-9)
        targets = members[:, 1:] if len(shares) == 2 else members / shares
        return cls._of(targets, weights, classes, patients, strata, seed)

    @classmethod
    def _of(
        cls,
        targets: np.ndarray,
        weights: np.ndarray,
        levels: np.ndarray,
        patients: np.ndarray,
        strata: np.ndarray,
        seed: int,
    ) -> Self:
        codes = np.unique(strata, return_inverse=True)[1]
        return cls(targets, weights, codes, assign_folds(patients, levels, codes, INNER_FOLDS, seed))

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.targets[rows], self.weights[rows], self.strata[rows], self.folds[rows])

    @property
    def training_masks(self) -> list[np.ndarray]:
        return [self.folds != fold for fold in np.unique(self.folds)]

    def centred(self, values: np.ndarray, train: np.ndarray | bool = True) -> np.ndarray:
        """Each row less the mean of its stratum's ``train`` rows, or of all those if it has none."""
        weights = self.weights * train
        shares = (self.strata == np.arange(self.strata.max() + 1)[:, None]) * weights
        shares[~shares.any(axis=1)] = weights
        return np.asarray(values - (shares / shares.sum(axis=1, keepdims=True) @ values)[self.strata])

    def errors(self, held_out: np.ndarray) -> np.ndarray:
        """Each sample's weighted squared error, from held-out scores (..., samples, columns) within its stratum."""
        residuals = np.empty_like(self.targets)
        for train in self.training_masks:
            residuals[~train] = self.centred(self.targets, train)[~train]
        return np.asarray(((held_out - residuals) ** 2).sum(axis=-1) * self.weights)


def patient_weights(patients: np.ndarray, classes: np.ndarray | int = 0) -> np.ndarray:
    """One over the number of a patient's samples, in each class."""
    codes = np.unique(patients, return_inverse=True)[1]
    units = codes + len(codes) * classes
    return np.asarray(1 / np.bincount(units)[units])


class Solution(NamedTuple):
    """``weights`` is (features, columns). ``held_out`` has the inner folds' scores, about their stratum's mean."""

    weights: np.ndarray
    held_out: np.ndarray
    penalty: float


def varying_features(standard: np.ndarray) -> int:
    """How many a penalty is for. A feature that is constant in these samples is all zeros, and does not count."""
    return max(int(standard.any(axis=0).sum()), 1)


def tuned_ridge(standard: np.ndarray, task: Task, penalties: np.ndarray = PENALTIES) -> Solution:
    """Of standardised features, with the penalty whose held-out squared error is least."""
    count, width = len(standard), varying_features(standard)
    kernel = standard @ standard.T if standard.shape[1] > count else None

    def system(train: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The normal equations' two sides, and what takes their solution to each sample's score."""
        roots = np.sqrt(task.weights[train] / task.weights[train].sum())[:, None]
        targets = task.centred(task.targets, train)[train] * roots
        if kernel is None:
            design = (centred := task.centred(standard, train))[train] * roots
            return design.T @ design, design.T @ targets, centred
        products = task.centred(task.centred(kernel, train).T, train)[:, train] * roots.T
        return products[train] * roots, targets, products

    held_out = np.empty((len(penalties), *task.targets.shape))
    for train in task.training_masks:
        gram, right, to_scores = system(train)
        sizes, axes = np.linalg.eigh(gram)
        held_out[:, ~train] = (
            to_scores[~train] @ axes @ (axes.T @ right / (sizes + width * penalties[:, None])[..., None])
        )
    # Rounding keeps the strongest of penalties that differ only in the last digits.
    errors = task.errors(held_out).sum(axis=1)
    best = (errors / max(errors.max(), 1e-300)).round(10).argmin()
    gram, right, _ = system(np.full(count, True))
    weights = np.linalg.solve(gram + width * penalties[best] * np.eye(len(gram)), right)
    if kernel is not None:
        # These sum to zero within each stratum, so the features need no centring.
        weights = standard.T @ (weights * np.sqrt(task.weights / task.weights.sum())[:, None])
    return Solution(weights, held_out[best], float(penalties[best]))


@dataclass(frozen=True)
class Ridge:
    """A fitted model with its preprocessing, as plain numbers. ``weights`` is (features, columns).

    Example:
        >>> values, is_case = np.random.default_rng(0).normal(size=(40, 100)), np.arange(40) % 2
        >>> ridge, held_out = Ridge.fit(values, Task.of_classes(is_case, np.arange(40), np.zeros(40)))
        >>> ridge.scores(values[:3]).shape
        (3, 1)
    """

    normaliser: Normaliser
    weights: Array
    intercepts: Array
    penalty: float

    @classmethod
    def fit(cls, values: np.ndarray, task: Task, ranks_all: bool = False) -> tuple[Self, np.ndarray]:
        """From ``values`` (samples, features), NaN where missing. It also gives each sample's held-out scores."""
        normaliser = Normaliser.fit(values, ranks_all)
        weights, held_out, penalty = tuned_ridge(standard := normaliser(values), task)
        mean = np.average(task.targets, axis=0, weights=task.weights)
        intercepts = mean - np.average(standard @ weights, axis=0, weights=task.weights)
        return cls(normaliser, weights, intercepts, penalty), held_out + mean

    def scores(self, values: np.ndarray) -> np.ndarray:
        """(samples, columns), on the scale of the task's targets."""
        return np.asarray(self.normaliser(values) @ self.weights + self.intercepts)
