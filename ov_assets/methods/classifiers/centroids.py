"""Nearest shrunken centroids for two classes (Tibshirani et al. 2002), as R's pamr fits them with equal priors."""

import numpy as np

from ov_assets.methods.evaluation.folds import Labels, grouped_folds

THRESHOLDS = 30


class ShrunkenCentroids:
    """Fitted once for every threshold. A missing value is taken as its feature's mean in training.

    Args:
        values: (samples, features).
        is_positive: (samples,), true for the positive class.

    Attributes:
        statistics: Each feature's standardised difference. Those beyond a threshold take part.

    Example:
        >>> from ov_assets.methods.examples import tumours
        >>> expression, is_tumour = tumours()
        >>> fit = ShrunkenCentroids(expression.to_numpy(), is_tumour)
        >>> log_odds = fit.log_odds(expression.to_numpy(), thresholds=np.array([0.0, 1.0]))
        >>> ((log_odds > 0) == is_tumour[:, None]).mean(axis=0)
        array([0.95 , 0.975])
    """

    def __init__(self, values: np.ndarray, is_positive: np.ndarray) -> None:
        known = np.isfinite(values)
        self._mean = np.where(known, values, 0).sum(axis=0) / known.sum(axis=0).clip(min=1)
        centred, sizes = np.where(known, values - self._mean, 0), np.bincount(is_positive, minlength=2)
        centroids = np.array([centred[~is_positive].mean(axis=0), centred[is_positive].mean(axis=0)])
        sd = np.sqrt(((centred - centroids[is_positive.astype(int)]) ** 2).sum(axis=0) / (len(values) - 2))
        self._sd = np.maximum(sd + np.median(sd), 1e-12)
        self._errors = np.sqrt(1 / sizes - 1 / len(values))
        self.statistics = centroids[1] / self._sd / self._errors[1]

    @property
    def thresholds(self) -> np.ndarray:
        """From keeping every feature to keeping the last few."""
        return np.linspace(0, np.abs(self.statistics).max(), THRESHOLDS)[:-1]

    def log_odds(self, values: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        """Of the positive class, samples by thresholds."""
        shrunk = np.sign(self.statistics) * (np.abs(self.statistics) - thresholds[:, None]).clip(min=0)
        scaled = np.where(np.isfinite(values), values - self._mean, 0) / self._sd
        negative, positive = self._errors
        return np.asarray(
            (positive + negative) * scaled @ shrunk.T - (positive**2 - negative**2) * (shrunk**2).sum(1) / 2
        )


def nested_centroids(values: np.ndarray, labels: Labels, n_folds: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's log odds from the fold that held it out; and the share of the folds that kept each feature.

    Within a fold, cross-validation picks the largest threshold of those with the best balanced accuracy.
    """
    folds = grouped_folds(labels, n_folds, seed)
    log_odds, selected = np.empty(len(values)), []
    for fold in np.unique(folds):
        rows = folds != fold
        model = ShrunkenCentroids(values[rows], labels.is_positive[rows])
        threshold = _best_threshold(values[rows], labels[rows], model.thresholds, n_folds, seed)
        log_odds[~rows] = model.log_odds(values[~rows], np.array([threshold]))[:, 0]
        selected.append(np.abs(model.statistics) > threshold)
    return log_odds, np.mean(selected, axis=0)


def _best_threshold(values: np.ndarray, labels: Labels, thresholds: np.ndarray, n_folds: int, seed: int) -> float:
    folds, merit, weights = grouped_folds(labels, n_folds, seed), np.zeros(len(thresholds)), labels.balanced_weights
    for fold in np.unique(folds):
        rows = folds != fold
        calls = ShrunkenCentroids(values[rows], labels.is_positive[rows]).log_odds(values[~rows], thresholds) > 0
        merit += weights[~rows] @ (calls == labels.is_positive[~rows, None])
    return float(thresholds[merit >= merit.max() - 1e-9][-1])
