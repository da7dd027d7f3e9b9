"""The whole learning procedure as one estimator. The study's assets show its stages; evaluation clones it."""

from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.forest import Forest
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.diagnostic.features import RankedSamples
from ov_assets.studies.diagnostic.model import Panel, PanelModel
from ov_assets.studies.diagnostic.random_panels import VOTES, panel_votes
from ov_assets.studies.diagnostic.search import Search
from ov_assets.studies.diagnostic.settings import SELECTORS, DiagnosticSettings
from ov_assets.studies.shared.scoring.features import Features
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler

BLUR = 0.5
"""Where the classes lie apart, all trees cut a gene at the same place, and most samples of another platform tie at 0
or 1. Shifting the genes for each tree, as a platform does, spreads the cuts."""


def grow_forest(values: np.ndarray, labels: Labels, settings: DiagnosticSettings) -> Forest:
    """Weighted so that a sample's stratum says nothing of its class."""
    return Forest.fit(values, labels.is_positive, labels.balanced_weights, settings.trees, settings.seed, BLUR)


def train_model(ranked: RankedSamples, panels: dict[str, list[str]]) -> PanelModel:
    """A forest for each panel, with all that scoring a new sample needs."""
    genes, settings, forests = ranked.ranks.columns, ranked.settings, {}
    for name, panel in panels.items():
        forest, midpoints = grow_forest(ranked.filled(panel), ranked.labels, settings), ranked.rule.midpoint
        forests[name] = Panel(panel, forest, midpoints[genes.get_indexer(panel)].tolist(), settings.class_names)
    features, scaler = Features(list(genes)), RankScaler(ranked.reference)
    return PanelModel(features=features, scaler=scaler, predictors=forests, rule=ranked.rule)


class PanelClassifier(Procedure):
    """Rank, shortlist, select three ways, take the consensus, and grow a forest on it.

    Parameters:
        candidates: The genes that the search may choose or, if the settings give a panel, that panel.
        in_nested_folds: The samples to predict are of the training cohorts. Each selector's own panel then gets a
            forest too, and random panels are compared.

    Attributes:
        model_: The fitted `PanelModel`.
    """

    def __init__(self, settings: DiagnosticSettings, candidates: list[str], in_nested_folds: bool = False) -> None:
        self.settings = settings
        self.candidates = candidates
        self.in_nested_folds = in_nested_folds

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        ranked = RankedSamples.fit(X, samples, self.settings)
        del X  # A fold's copy of a large cohort takes half a gigabyte.
        panels = {"final": self.candidates}
        if not self.settings.panel:
            search = Search(ranked)
            shortlists = search.shortlists(self.candidates)
            choices = {name: search.select(name, shortlists) for name in SELECTORS}
            panels = {"final": search.consensus(list(choices.values())).panel}
            panels |= {name: choice.panel for name, choice in choices.items() if self.in_nested_folds}
        self.model_ = train_model(ranked, panels)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        model, ranked = self.model_, self.model_.scaled(X, same_reference=self.in_nested_folds)
        predictions = model.scores(ranked)
        if self.in_nested_folds:
            pool = list(X.columns) if self.settings.panel else self.candidates
            predictions[VOTES] = panel_votes(model, ranked.values, pool, self.settings)
        return predictions
