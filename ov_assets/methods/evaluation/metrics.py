"""Metrics of predictions, with 95% intervals. A patient counts once, and samples are compared within a stratum."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.folds import Labels

Z = 1.959963984540054

CROSS_VALIDATION_INFLATION = 2.0
"""Folds share most of their training data, so a cross-validated metric varies about twice as much as one from a test
set of the same size."""


class Estimate(NamedTuple):
    value: float
    ci_low: float
    ci_high: float
    n: int

    def inflated(self, inflation: float, bounds: tuple[float, float] = (-np.inf, np.inf)) -> "Estimate":
        """With the interval of a variance that is ``inflation`` times as large."""
        ends = self.value + (np.array([self.ci_low, self.ci_high]) - self.value) * inflation**0.5
        low, high = ends.clip(*bounds)
        return self._replace(ci_low=float(low), ci_high=float(high))


def auc(scores: np.ndarray, labels: Labels) -> np.ndarray:
    """The share of positive-negative pairs in one stratum that are in order, ties counting half.

    ``scores`` is (samples,) or (samples, models). The result is NaN if no stratum has both classes.
    """
    columns, weights = scores.reshape(len(scores), -1), labels.pair_weights
    in_order, pairs = np.zeros(columns.shape[1]), 0.0
    for stratum in np.unique(labels.strata[labels.is_comparable]):
        inside = labels.strata == stratum
        positive, negative = inside & labels.is_positive, inside & ~labels.is_positive
        pairs += weights[positive].sum() * weights[negative].sum()
        for model, column in enumerate(columns.T):
            order = np.argsort(column[negative])
            below = np.concatenate([[0], np.cumsum(weights[negative][order])])
            left, right = (column[negative][order].searchsorted(column[positive], side) for side in ("left", "right"))
            in_order[model] += weights[positive] @ (below[left] + below[right]) / 2
    # Rounding keeps equal shares equal, whatever order their weights were summed in.
    return ((in_order / pairs).round(13) if pairs else in_order * np.nan).reshape(scores.shape[1:])


def auc_estimate(scores: np.ndarray, labels: Labels, inflation: float = 1.0) -> Estimate:
    """With a score interval, which unlike DeLong's does not shrink to a point when the classes separate.

    Newcombe (2006), Statistics in Medicine 25:559, method 5.
    """
    if np.isnan(value := float(auc(scores, labels))):
        return Estimate(value, value, value, 0)
    by_pair, by_patient = _concentrations(labels)

    def is_plausible(truth: float) -> bool:
        shared = (1 - truth) / (2 - truth) + truth / (1 + truth)
        variance = truth * (1 - truth) * ((1 - shared) * by_pair + shared * by_patient / 2)
        return bool((value - truth) ** 2 <= Z**2 * inflation * variance)

    def end(outside: float) -> float:
        inside = value
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return Estimate(value, end(0.0), end(1.0), int(labels.is_comparable.sum()))


def _concentrations(labels: Labels) -> tuple[float, float]:
    """The sums of the squared shares of an AUC's weight: by pair of patients, and by patient.

    In one stratum they are 1 / mn and 1 / m + 1 / n. Two patients whose replicates meet in several are still one pair.
    """
    from scipy.sparse import csr_array

    weights, cells = labels.pair_weights, (labels.units, labels.strata)
    positive, negative = (csr_array((weights * side, cells)) for side in (labels.is_positive, ~labels.is_positive))
    by_patient = positive @ negative.sum(axis=0) + negative @ positive.sum(axis=0)
    by_pair, total = ((positive.T @ positive) * (negative.T @ negative)).sum(), by_patient.sum() / 2
    return float(by_pair / total**2), float(by_patient @ by_patient / total**2)


def proportion(hits: np.ndarray, weights: np.ndarray, inflation: float = 1.0) -> Estimate:
    """The weighted share of ``hits``, with Wilson's interval for as many trials as the weights sum to."""
    if not len(hits):
        return Estimate(np.nan, np.nan, np.nan, 0)
    share, shrinkage = float(np.average(hits, weights=weights)), Z**2 * inflation / weights.sum()
    middle = (share + shrinkage / 2) / (1 + shrinkage)
    half = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
    return Estimate(share, float(np.clip(middle - half, 0, share)), float(np.clip(middle + half, share, 1)), len(hits))


def call_estimates(calls: np.ndarray, labels: Labels, inflation: float = 1.0) -> dict[str, Estimate]:
    """The metrics that need a threshold, from boolean ``calls``. Those that one class cannot give are NaN."""
    right, weights, positive = calls == labels.is_positive, labels.patient_weights, labels.is_positive

    def among(rows: np.ndarray) -> Estimate:
        return proportion(right[rows], weights[rows], inflation)

    recall, specificity = among(positive), among(~positive)
    # The interval of a mean of two, from their own: Zou and Donner (2008), Statistics in Medicine 27:1693.
    mean = (recall.value + specificity.value) / 2
    below = np.hypot(recall.value - recall.ci_low, specificity.value - specificity.ci_low) / 2
    above = np.hypot(recall.ci_high - recall.value, specificity.ci_high - specificity.value) / 2
    # F1 rises with the share of right calls among the samples that are positive or called so, which is a proportion.
    *shares, count = among((calls | positive) & (~positive).any() & positive.any())
    f1, f1_low, f1_high = (2 * share / (1 + share) for share in shares)
    return {
        "accuracy": proportion(right, weights, inflation),
        "balanced_accuracy": Estimate(mean, mean - below, mean + above, len(calls)),
        "precision": among(calls & (~positive).any() & positive.any()),
        "recall": recall,
        "specificity": specificity,
        "f1": Estimate(f1, f1_low, f1_high, count),
    }


def class_estimates(
    is_right: np.ndarray, classes: np.ndarray, patients: int, inflation: float = 1.0, luck: np.ndarray | None = None
) -> dict[str, Estimate]:
    """Accuracy and balanced accuracy for any number of classes. Intervals count the ``patients``, not their samples.

    Args:
        luck: Each sample's chance of a right call if calls were shuffled within its batch. The balanced accuracy is
            then rescaled as Cohen's kappa is, so that such calls give one over the classes, and perfect ones 1.
    """
    # Weights sum to the number of trials that an interval is for. Unequal ones are worth fewer, by Kish's formula.
    even, by_class = np.full(len(classes), patients / max(len(classes), 1)), 1 / np.bincount(classes)[classes]
    by_class *= even * by_class.sum() / (by_class**2).sum()
    balanced = proportion(is_right, by_class, inflation)
    if luck is not None and len(luck):
        room = 1 - np.average(luck, weights=by_class)
        stretch = (1 - 1 / len(np.unique(classes))) / room if room > 1e-9 else np.nan
        value, low, high = (1 - (1 - np.array(balanced[:3])) * stretch).clip(0).tolist()
        balanced = Estimate(value, low, high, balanced.n)
    return {"accuracy": proportion(is_right, even, inflation), "balanced_accuracy": balanced}


def spearman_estimate(pairs: np.ndarray, strata: np.ndarray, patients: int, inflation: float = 1.0) -> Estimate:
    """The correlation of two columns' ranks within strata, with Fisher's interval for so many ``patients``."""
    grouped = pd.DataFrame(pairs).groupby(strata)
    # Centring in each stratum keeps its size from passing for a correlation, and costs a degree of freedom.
    ranks, freedom = (grouped.rank() - 0.5) / grouped.transform("count") - 0.5, patients - grouped.ngroups - 2
    if freedom < 1:
        return Estimate(np.nan, np.nan, np.nan, len(pairs))
    rho, half = float(np.clip(ranks.corr().iloc[0, 1], -0.999999, 0.999999)), Z * np.sqrt(inflation / freedom)
    return Estimate(rho, float(np.tanh(np.arctanh(rho) - half)), float(np.tanh(np.arctanh(rho) + half)), len(pairs))


def roc_curve(scores: np.ndarray, labels: Labels) -> pd.DataFrame:
    """``fpr`` and ``tpr``. The strata's curves are averaged at each ``fpr``, so that the area is that of `auc`."""
    weights, curves, pairs = labels.pair_weights, [], []
    for stratum in np.unique(labels.strata[labels.is_comparable]):
        inside = labels.strata == stratum
        level, positive = np.unique(-scores[inside], return_inverse=True)[1], labels.is_positive[inside]
        false, true = (np.r_[0, np.bincount(level, weights[inside] * each).cumsum()] for each in (~positive, positive))
        # A slope too small to see keeps each vertical run's foot and top apart.
        curves.append((false / false[-1] + 1e-12 * np.linspace(0, 1, len(false)), true / true[-1]))
        pairs.append(false[-1] * true[-1])
    fpr = np.unique(np.concatenate([x for x, _ in curves]))
    tpr = np.average([np.interp(fpr, x, y) for x, y in curves], axis=0, weights=pairs)
    return pd.DataFrame({"fpr": fpr.round(9), "tpr": tpr})
