"""From a region's features to a radiomics score. All that is learned is learned again in each tuning fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.fitted import Classifier
from ov_assets.methods.classifiers.lasso import Lasso, Path
from ov_assets.methods.evaluation.folds import Labels, grouped_folds
from ov_assets.methods.evaluation.metrics import auc
from ov_assets.methods.selectors.base import first_best, highest_first
from ov_assets.methods.selectors.filters import CorrelationPruner
from ov_assets.studies.imaging.model import RankRidge, Signature
from ov_assets.studies.imaging.names import RIDGE
from ov_assets.studies.imaging.scaling import ScannerScaler
from ov_assets.studies.imaging.settings import ImagingSettings

_BOOSTING = {"n_estimators": 60, "learning_rate": 0.1}
GRIDS: dict[str, list[dict[str, float]]] = {
    "logistic_regression": [{"C": cost} for cost in (0.1, 1, 10)],
    "naive_bayes": [{"var_smoothing": share} for share in (0.3, 1e-9)],
    "svm": [{"C": cost} for cost in (0.3, 1, 3)],
    "random_forest": [{"min_samples_leaf": size} for size in (5, 1)],
    "extra_trees": [{"min_samples_leaf": size} for size in (5, 1)],
    "xgboost": [{"max_depth": depth, **_BOOSTING} for depth in (1, 3)],
    "lightgbm": [{"num_leaves": leaves, **_BOOSTING} for leaves in (2, 6)],
    "mlp": [{"alpha": penalty} for penalty in (3, 0.3)],
    RIDGE: [{}],
}
"""The most restrained comes first, and wins a tie. A hundred patients cannot tell finer steps apart. Ridge tunes
its penalty itself."""
_PENALTIES, _LEAST_PENALTY = 25, 0.05


class Part(NamedTuple):
    """The patients that a fold learns from, and all patients' features as those alone scale them."""

    rows: np.ndarray
    scaling: ScannerScaler
    values: np.ndarray


class Tuned(NamedTuple):
    """A classifier at its best, with each patient's score from the fold that held them out."""

    name: str
    parameters: dict[str, float]
    scores: np.ndarray
    auc: float


@dataclass(frozen=True)
class Patients:
    """Those with a scan, in strata that hold both classes. ``features`` has NaN where there is no value."""

    features: pd.DataFrame
    scanners: np.ndarray
    labels: Labels
    settings: ImagingSettings

    @cached_property
    def parts(self) -> list[Part]:
        """All of them, and then each tuning fold's."""
        folds = grouped_folds(self.labels, self.settings.tuning_folds, self.settings.seed)
        values, parts = self.features.to_numpy(float), []
        for rows in folds != np.arange(-1, folds.max() + 1)[:, None]:
            scaling = ScannerScaler.fit(values[rows], self.scanners[rows], self.labels.is_positive[rows])
            parts.append(Part(rows, scaling, scaling.apply(values, self.scanners)))
        return parts


class Search:
    """The correlation filter and the LASSO on some columns, and classifiers on what they keep. Ridge takes all.

    Attributes:
        filtered: The columns that pass the filter on all patients. ``path`` has their weights.
        deviance: By penalty: the held-out ``deviance``, and its standard ``error``.
        best: The position of the penalty with the least.
        selected: For each of the patients' parts, the columns that the LASSO keeps there, the heaviest first.
    """

    def __init__(self, patients: Patients, columns: np.ndarray) -> None:
        self.patients, self.columns = patients, columns
        self._weights, self._classes = patients.labels.balanced_weights, patients.labels.is_positive
        penalties, losses = np.empty(0), np.empty((len(self._classes), _PENALTIES))
        fits: list[tuple[np.ndarray, Path]] = []
        for rows, _, values in patients.parts:
            filtered = columns[self._uncorrelated(values[np.ix_(rows, columns)], rows)]
            lasso = Lasso(values[np.ix_(rows, filtered)], self._classes[rows], self._weights[rows])
            penalties = penalties if fits else lasso.penalties(_PENALTIES, _LEAST_PENALTY)
            fits.append((filtered, path := lasso.path(penalties)))
            margins = path.margins(values[np.ix_(~rows, filtered)])
            losses[~rows] = 2 * (np.logaddexp(0, margins) - self._classes[~rows, None] * margins)
        mean = np.average(losses, axis=0, weights=self._weights)
        error = np.sqrt(self._weights**2 @ (losses - mean) ** 2) / self._weights.sum()
        self.deviance = pd.DataFrame({"deviance": mean, "error": error}, penalties)
        # The strongest penalty keeps nothing, and a classifier needs something.
        self.best = 1 + first_best(-mean[1:])
        self.filtered, self.path = fits[0]
        self.selected = [filtered[_heaviest(path.weights[:, self.best])] for filtered, path in fits]

    def _uncorrelated(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of features that say the same, the one that is closest to the class stays."""
        weights, classes = self._weights[rows], self._classes[rows]
        contrast = weights * (classes - np.average(classes, weights=weights))
        order = highest_first(np.abs(contrast @ values) / values.std(axis=0).clip(1e-6))
        pruner = CorrelationPruner(self.patients.settings.max_correlation, either_sign=True)
        return order[pruner.fit(values[:, order]).order_]

    def inputs(self, name: str) -> list[np.ndarray]:
        """For each of the patients' parts, the columns that a classifier gets."""
        return [self.columns] * len(self.selected) if name == RIDGE else self.selected

    def tuned(self, name: str) -> Tuned:
        scores = np.empty((len(self._classes), len(GRIDS[name])))
        for part, selected in zip(self.patients.parts[1:], self.inputs(name)[1:], strict=True):
            for at, parameters in enumerate(GRIDS[name]):
                fitted = self._fitted(name, parameters, part, selected)
                scores[~part.rows, at] = fitted.scores(part.values[np.ix_(~part.rows, selected)])
        best = first_best(areas := auc(scores, self.patients.labels))
        return Tuned(name, GRIDS[name][best], scores[:, best], float(areas[best]))

    def signature(self, tuned: Tuned) -> Signature:
        whole, selected = self.patients.parts[0], self.inputs(tuned.name)[0]
        classifier = self._fitted(tuned.name, tuned.parameters, whole, selected)
        return Signature(self.patients.features.columns[selected].tolist(), whole.scaling[selected], classifier)

    def _fitted(
        self, name: str, parameters: dict[str, float], part: Part, selected: np.ndarray
    ) -> Classifier | RankRidge:
        rows, settings = part.rows, self.patients.settings
        values, weights = part.values[np.ix_(rows, selected)], self._weights[rows]
        if name == RIDGE:
            return RankRidge.fit(values, self.patients.labels[rows], weights, settings.seed)
        return Classifier.fit(name, values, self._classes[rows], settings.seed, settings.trees, weights, parameters)


def _heaviest(weights: np.ndarray) -> np.ndarray:
    """Where the LASSO keeps none, the first: it is the closest to the class."""
    return highest_first(np.abs(weights))[: max(np.count_nonzero(weights), 1)]
