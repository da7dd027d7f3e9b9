"""The whole learning procedure as one estimator. The study's assets show its stages; evaluation clones it."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ov_assets.methods.folds import Labels
from ov_assets.methods.forest import Forest
from ov_assets.studies.diagnostic.features import RankedSamples
from ov_assets.studies.diagnostic.model import Panel, PanelModel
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


class PanelClassifier(BaseEstimator):
    """Rank, shortlist, select three ways, take the consensus, and grow a forest on it.

    Parameters:
        candidates: The genes that the search may choose or, if the settings give a panel, that panel.
        selectors_too: Whether each selector's own panel gets a forest.

    Attributes:
        model_: The fitted `PanelModel`.
    """

    def __init__(self, settings: DiagnosticSettings, candidates: list[str], selectors_too: bool = False) -> None:
        self.settings = settings
        self.candidates = candidates
        self.selectors_too = selectors_too

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        """From log2 values (samples, genes), whether each sample is positive, and its patient, stratum and scale."""
        ranked = RankedSamples.fit(X, samples.assign(is_positive=np.asarray(y)), self.settings)
        panels = {"final": self.candidates}
        if not self.settings.panel:
            search = Search(ranked)
            shortlists = search.shortlists(self.candidates)
            choices = {name: search.select(name, shortlists) for name in SELECTORS}
            panels = {"final": search.consensus(list(choices.values())).panel}
            panels |= {name: choice.panel for name, choice in choices.items() if self.selectors_too}
        self.model_ = train_model(ranked, panels)
        return self
