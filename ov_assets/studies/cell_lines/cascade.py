"""The learning procedure, once: the study's assets show its stages, and evaluation clones `CascadeClassifier`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from ov_assets.errors import InputError
from ov_assets.methods import selectors
from ov_assets.methods.classifiers.fitted import Classifier
from ov_assets.methods.differential.two_classes import replicates_averaged
from ov_assets.methods.evaluation.folds import Labels, grouped_folds
from ov_assets.methods.parallel import in_parallel
from ov_assets.methods.preprocessing.batch import remove_batch_effect
from ov_assets.methods.preprocessing.moments import moments
from ov_assets.studies.cell_lines.model import LineClassifier, LineModel, quantile_scaler
from ov_assets.studies.cell_lines.settings import CLASSIFIERS, STAGES, CellLineSettings
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler

UNSUPERVISED, SUPERVISED = list(STAGES)[:2], list(STAGES)[2:]
_PAPER_SIZES = {"pruning": 8000, "f_test": 5000, "forest_importance": 2000, "svm_rfe": 1000, "lasso": 500}
_FEWEST = 20
_FEWEST_VARIABLE = 200


@dataclass(frozen=True)
class Prepared:
    """The training samples of the batches that hold both classes: normalised, filled in, and free of batch shifts."""

    scaler: RankScaler
    values: pd.DataFrame
    samples: pd.DataFrame

    @classmethod
    def fit(cls, values: pd.DataFrame, samples: pd.DataFrame) -> Self:
        samples = samples[labels_of(samples).is_comparable]
        values = values if values.index.equals(samples.index) else values.loc[samples.index]
        scaler, labels = quantile_scaler(values, samples), labels_of(samples)
        normalized = scaler.scaled(values).values
        if labels.strata.any():
            normalized = remove_batch_effect(normalized, labels.strata, labels.is_positive)
        filled = normalized.to_numpy()
        filled.flags.writeable = True  # Nothing else holds it.
        np.copyto(filled, moments(normalized)["mean"].fillna(0).to_numpy(), where=np.isnan(filled))
        filled.round(9, out=filled)
        return cls(scaler, pd.DataFrame(filled, samples.index, values.columns, copy=False), samples)

    def by_line(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Values and samples with one row a line, its replicates averaged."""
        lines = self.samples.drop_duplicates(["patient", "is_positive"])
        means = replicates_averaged(self.values.to_numpy(), labels_of(self.samples))
        return pd.DataFrame(means, lines.index, self.values.columns, copy=False), lines

    def model(self, panel: list[str], settings: CellLineSettings, rows: np.ndarray | slice = slice(None)) -> LineModel:
        values, is_positive = self.values[panel].to_numpy()[rows], self.samples.is_positive.to_numpy()[rows]
        fitted = {
            name: Classifier.fit(name, values, is_positive, settings.seed, settings.trees) for name in CLASSIFIERS
        }
        predictors = {str(name): LineClassifier(panel, list(settings.class_names), it) for name, it in fitted.items()}
        features = Features(self.values.columns.tolist())
        return LineModel(features=features, scaler=self.scaler, predictors=predictors, lead=settings.classifier)


@dataclass(frozen=True)
class Cascade:
    """Selection on ``values``, whose rows are taken to be independent."""

    values: pd.DataFrame
    labels: Labels
    settings: CellLineSettings

    def through(self, stages: Iterable[str], genes: list[str] | None = None) -> list[str]:
        """What is left of ``genes``, by default all, the best first. Ties keep the order of the stage before."""
        columns = np.arange(self.values.shape[1]) if genes is None else self.values.columns.get_indexer(genes)
        for stage in stages:
            values = self.values.to_numpy()[:, columns]
            selector = self._selector(stage, len(columns))
            columns = columns[
                selector.fit(scale(values) if stage == "svm_rfe" else values, self.labels.is_positive).order_
            ]
            if not len(columns):
                raise InputError(
                    f"No gene varies enough between the lines: the largest variance is {values.var(axis=0).max():.3g}, "
                    "on log2. Remove `min_variance` from ov.toml, or lower it."
                )
        return self.values.columns[columns].tolist()

    def _selector(self, stage: str, given: int) -> Any:
        settings = self.settings

        def size() -> int:
            """The paper's, or the share that the paper keeps at this stage."""
            before = _PAPER_SIZES[list(STAGES)[list(STAGES).index(stage) - 1]]
            return max(round(_PAPER_SIZES[stage] * min(given / before, 1)), _FEWEST)

        match stage:
            case "variance":
                return selectors.VarianceFilter(settings.min_variance, max(1 / 3, _FEWEST_VARIABLE / given))
            case "pruning":
                return selectors.CorrelationPruner(settings.max_correlation)
            case "f_test":
                return selectors.FTest(settings.f_test_genes or size())
            case "forest_importance":
                return selectors.ForestImportance(settings.forest_genes or size(), settings.trees, settings.seed)
            case "svm_rfe":
                return selectors.SvmRfe(settings.rfe_genes or size(), settings.svm_cost)
        return selectors.LassoSelector(settings.lasso_genes or size(), settings.lasso_penalty, settings.lasso_nearness)

    def consensus(self, pruned: list[str]) -> pd.Series:
        """The panel, with the share of folds that each gene survived: all of them, unless no gene did."""
        folds, values = grouped_folds(self.labels, self.settings.folds, self.settings.seed), self.values[pruned]

        def surviving(fold: int) -> list[str]:
            return replace(self, values=values[folds != fold], labels=self.labels[folds != fold]).through(SUPERVISED)

        survivors = in_parallel(surviving, range(folds.max() + 1), "fold", python_bound=True)
        ranks = pd.concat([pd.Series(range(len(genes)), genes) for genes in survivors], axis=1)
        genes = pd.DataFrame({"stability": ranks.notna().mean(axis=1), "rank": ranks.mean(axis=1)})
        stability = genes.sort_values(["stability", "rank"], ascending=[False, True]).stability
        return stability.iloc[: (stability == 1).sum() or self.settings.fallback_genes]

    def panel(self, candidates: list[str]) -> list[str]:
        return list(self.consensus(self.through(UNSUPERVISED, candidates)).index)


class CascadeClassifier(Procedure):
    """Normalise, select among the ``candidates`` on the lines' means, and fit the six classifiers, as ``model_``."""

    def __init__(self, settings: CellLineSettings, candidates: list[str]) -> None:
        self.settings = settings
        self.candidates = candidates

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        prepared = Prepared.fit(X, samples)
        del X  # A fold's copy of a large cohort takes half a gigabyte.
        values, lines = prepared.by_line()
        panel = Cascade(values, labels_of(lines), self.settings).panel(self.candidates)
        self.model_ = prepared.model(panel, self.settings)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        return self.model_.scores(self.model_.scaled(X))
