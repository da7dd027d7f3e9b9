"""A fitted SVM for three ordered classes. It needs only NumPy, so that scoring a file loads no compiler.

As in libsvm, each pair of classes has a machine, and they vote. Where each class wins once, libsvm calls the first
class; here it is the middle one, which errs least.
"""

from dataclasses import dataclass

import numpy as np

from ov_assets.methods.arrays import Array

PAIRS = ((0, 1), (0, 2), (1, 2))
"""A pair's decision value is positive for its higher class."""


@dataclass(frozen=True)
class OrderedRule:
    """What `ov_assets.methods.classifiers.ordered_svm.fit_svm` returns.

    Attributes:
        gamma: Of the kernel exp(-gamma * squared distance). Zero stands for the linear kernel.
        vectors: (samples, features), the training samples.
        duals: (3, samples), their signed coefficients in each of `PAIRS`.
    """

    gamma: float
    vectors: Array
    duals: Array
    intercepts: Array

    def decisions(self, values: np.ndarray) -> np.ndarray:
        """(samples, 3), for each of `PAIRS`."""
        return np.einsum("sv,pv->sp", similarities(values, self.vectors, self.gamma), self.duals) + self.intercepts


def votes(decisions: np.ndarray) -> np.ndarray:
    """The class that each row of decision values elects."""
    above = decisions > 0
    return 1 + (above[:, 1] & above[:, 2]).astype(int) - (~above[:, 0] & ~above[:, 1])


def similarities(left: np.ndarray, right: np.ndarray, gamma: float) -> np.ndarray:
    """The kernel of each pair of rows. Unlike a matrix product, it rounds a row the same way in any company."""
    left, right = (np.ascontiguousarray(rows, dtype=float) for rows in (left, right))
    if not gamma:
        return np.einsum("if,jf->ij", left, right)
    return np.exp(-gamma * ((left[:, None] - right[None]) ** 2).sum(axis=2))
