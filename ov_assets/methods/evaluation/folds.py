"""Who is who among samples, and folds that respect it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ov_assets.errors import InputError


@dataclass(frozen=True)
class Labels:
    """One entry a sample: its class, its patient, and its stratum (cohort and batch).

    `Labels.of(is_positive, patients, strata)` makes them from arrays of shape (samples,), of which the last two are
    optional.

    Example:
        >>> Labels.of([True, True, False], patients=["P1", "P1", "P2"]).patient_weights
        array([0.5, 0.5, 1. ])
    """

    is_positive: np.ndarray
    patients: np.ndarray
    strata: np.ndarray

    @classmethod
    def of(cls, is_positive: np.ndarray, patients: np.ndarray | None = None, strata: np.ndarray | None = None) -> Self:
        """By default every sample is a patient, and all share one stratum. Names become integer codes."""
        n = len(is_positive)
        return cls(
            np.asarray(is_positive, dtype=bool),
            np.arange(n) if patients is None else np.unique(np.asarray(patients), return_inverse=True)[1],
            np.zeros(n, dtype=int) if strata is None else np.unique(np.asarray(strata), return_inverse=True)[1],
        )

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(self.is_positive[rows], self.patients[rows], self.strata[rows])

    def __len__(self) -> int:
        return len(self.is_positive)

    @property
    def units(self) -> np.ndarray:
        """A code for each patient and class: replicates share one, a patient's tumour and normal do not."""
        return np.unique(self.patients * 2 + self.is_positive, return_inverse=True)[1]

    @property
    def patient_weights(self) -> np.ndarray:
        """Weights under which a patient counts once in each class, however many replicates there are."""
        units = self.units
        return 1 / np.bincount(units)[units]

    @property
    def class_sizes(self) -> np.ndarray:
        """Patients by stratum and class: shape (strata, 2), negative first."""
        cells = self.strata * 2 + self.is_positive
        return np.bincount(cells, self.patient_weights, minlength=2 * (self.strata.max(initial=0) + 1)).reshape(-1, 2)

    @property
    def pair_weights(self) -> np.ndarray:
        """A pair weighs the product of its two. A stratum then counts by its patients, and not by their square."""
        return np.asarray(self.patient_weights / np.sqrt(self.class_sizes.sum(axis=1))[self.strata])

    @property
    def is_comparable(self) -> np.ndarray:
        """Whether a sample's stratum holds both classes. Elsewhere, class cannot be told from batch."""
        return self.class_sizes[self.strata].min(axis=1) > 0

    @property
    def balanced_weights(self) -> np.ndarray:
        """Weights under which the classes of each stratum weigh the same, so that a stratum says nothing of class.

        A stratum weighs in by the harmonic mean of its class sizes, which is its information about their difference.
        """
        sizes = self.class_sizes[self.strata]
        other = sizes[np.arange(len(self)), 1 - self.is_positive.astype(int)]
        return self.patient_weights * 2 * other / sizes.sum(axis=1)


def assign_folds(patients: np.ndarray, classes: np.ndarray, strata: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """A fold number for each sample. A patient lies in one fold; classes, and then strata, are spread evenly."""
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 patients in each class, and one class has {n_folds}.")
    _, first, patient = np.unique(patients, return_index=True, return_inverse=True)
    lowest, highest = np.full(len(first), np.inf), np.full(len(first), -np.inf)
    np.minimum.at(lowest, patient, classes)
    np.maximum.at(highest, patient, classes)
    # Dealing patients out in this order keeps each class in one run, with the patients of two classes between them.
    order = np.lexsort((np.random.default_rng(seed).permutation(len(first)), strata[first], lowest + highest))
    folds = np.empty(len(first), dtype=int)
    folds[order] = np.arange(len(first)) % n_folds
    return folds[patient]


def grouped_folds(labels: Labels, n_folds: int, seed: int) -> np.ndarray:
    """`assign_folds` for two classes. There are fewer than ``n_folds`` when the smaller class has fewer patients."""
    smaller = min(len(np.unique(labels.patients[side])) for side in (labels.is_positive, ~labels.is_positive))
    return assign_folds(labels.patients, labels.is_positive, labels.strata, min(n_folds, smaller), seed)
