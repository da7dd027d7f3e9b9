"""The registered model: a panel, its forest, and the preprocessing that a new sample needs."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.methods.forest import Forest
from ov_assets.methods.linear_rule import LinearRule
from ov_assets.methods.normalization import RankReference
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin, with_ids
from ov_assets.studies.shared.scoring.model_genes import as_genes, with_transcripts_summed
from ov_assets.studies.shared.scoring.ranks import answers, ranked, require_expression

THRESHOLD = 0.5
"""The classes weigh the same in training, so a majority of the trees makes the call."""


@dataclass(frozen=True)
class Panel:
    genes: list[str]
    forest: Forest


class Ranked(NamedTuple):
    """New samples by the model's genes, and for each a key of `NOTES`, or an empty string."""

    ranks: pd.DataFrame
    doubts: np.ndarray


@dataclass(frozen=True)
class PanelModel(Model):
    """Every sample is scored by itself.

    Attributes:
        classes: The names of the positive and the negative class.
        genes: Those that a sample's values are ranked among.
        panels: ``final``, and for comparison each selector's.
        probes: The gene of each probe in the training cohorts' maps.
    """

    kind = "diagnostic"

    classes: tuple[str, str]
    genes: list[str]
    reference: RankReference
    rule: LinearRule
    panels: dict[str, Panel]
    probes: dict[str, str] = field(default_factory=dict)

    @property
    def features(self) -> list[str]:
        return [*self.genes, *self.probes]

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes, probes or transcripts, logged or not."""
        values = as_genes(with_transcripts_summed(matrix, self.probes), self.genes, self.probes)
        if absent := self.absent(values.columns):
            raise InputError(
                f"{len(absent)} of the panel's {len(self.panels['final'].genes)} genes are not among the features: "
                f"{listed(absent, limit=len(absent))}. If the features are probes, give their map. If this platform "
                "lacks them, add a cohort from it to `validate`: the panel is then chosen among its genes."
            )
        scored = self.score(self.ranked(values, origin.same_reference))
        require_expression(matrix, scored.call.notna().any(), self.reference)
        return with_ids(scored, matrix)

    def absent(self, genes: pd.Index, panel: str = "final") -> list[str]:
        return [gene for gene in self.panels[panel].genes if gene not in genes]

    def ranked(self, expression: pd.DataFrame, same_reference: bool = False) -> Ranked:
        ranks, doubts = ranked(self.reference, expression.reindex(columns=self.genes).to_numpy(float), same_reference)
        return Ranked(pd.DataFrame(ranks, expression.index, self.genes, copy=False), doubts)

    def score(self, ranked: Ranked, panel: str = "final") -> pd.DataFrame:
        """``score``, ``call`` and ``note``. A missing value is taken to lie midway between the classes."""
        columns = ranked.ranks.columns.get_indexer(self.panels[panel].genes)
        values = ranked.ranks.to_numpy()[:, columns]
        scores = self.panels[panel].forest.scores(np.where(np.isnan(values), self.rule.midpoint[columns], values))
        doubts = pd.Series(ranked.doubts, ranked.ranks.index)
        return answers(scores, np.where(scores > THRESHOLD, *self.classes), values, doubts)
