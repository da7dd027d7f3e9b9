"""A split as a rule that carries to other platforms."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ov_assets.methods.clustering.mixtures import Mixture
from ov_assets.methods.preprocessing.levels import anchors_of, levels
from ov_assets.methods.preprocessing.summaries import blended_medians
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.statistics import MIN_SAMPLES, CohortPredictor, Statistics
from ov_assets.studies.shared.survival.patients import is_late_serous

TAILS = (0.025, 0.975)
"""The quantiles that become -1 and 1."""
GROUPS = ("g0", "g1")
"""The larger and the smaller group of a discovered split."""
_LEAST_COHERENCE = 0.45
"""Of what the training cohorts have beyond independent genes. Unselected real cohorts kept 0.5 or more."""


@dataclass(frozen=True)
class Subtyper(CohortPredictor):
    """Reads genes that have a median of 0 in their cohort, and 2 between their `TAILS`.

    Attributes:
        trained_coherence: The `coherence` of the training cohorts, in which the groups are mixed; 0 if unknown.
        blends_medians: Whether a median is a mean of several patients' values, so that a shared model holds no one's.
    """

    scaled_sd = 0.5

    trained_coherence: float = field(default=0.0, kw_only=True)
    blends_medians: bool = field(default=True, kw_only=True)

    def statistics(self, expression: pd.DataFrame) -> Statistics:
        """A gene is of use if half of the samples have it."""
        medians = blended_medians if self.blends_medians else pd.DataFrame.median
        anchors = anchors_of(expression, self.panel, medians)
        values = expression.reindex(columns=self.panel).sub(levels(expression, anchors), axis=0)
        low, high = (values.quantile(share) for share in TAILS)
        usable = (high - low > 1e-9) & (values.notna().mean() >= 0.5)
        return Statistics(medians(values)[usable].to_dict(), ((high - low)[usable] / 2).to_dict(), anchors)

    def typical(self, patients: pd.DataFrame) -> pd.DataFrame:
        """The late-stage high-grade serous, if there are enough, so that the share of others does not move the cut."""
        typical = patients[is_late_serous(patients)]
        return typical if len(typical) >= MIN_SAMPLES else patients

    def coherence(self, scaled: Scaled) -> float:
        """The samples' variance along the `axes`, over a single gene's. It is 1 for genes that vary independently."""
        values = (scaled.values - scaled.values.mean()).fillna(0)
        return float((values.to_numpy() @ self.axes(values.columns)).var(axis=0).mean() / values.var(ddof=0).mean())

    def objection(self, scaled: Scaled) -> str:
        """The genes that part two groups rise and fall together only where both are present."""
        if not self.trained_coherence or self.coherence(scaled) - 1 >= _LEAST_COHERENCE * (self.trained_coherence - 1):
            return ""
        return (
            "the genes that part the groups hardly vary together in it. Either it holds one group only, which its "
            "own statistics would cut in two, or the groups do not exist in it"
        )


@dataclass(frozen=True)
class Signature(Subtyper):
    """Its score is the weighted mean of the scaled genes, with -1 and 1 at its own `TAILS` in the cohort."""

    weights: dict[str, float]

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.Series(self.weights).to_frame()

    def statistics(self, expression: pd.DataFrame) -> Statistics:
        scaled = (statistics := super().statistics(expression)).scaled(expression)
        scores = self.scores(scaled).where(self.flags(scaled) == "")
        return replace(statistics, ends=scores.quantile(list(TAILS)).tolist())

    def scores(self, scaled: Scaled) -> pd.Series:
        values, (low, high) = scaled.values, scaled.ends
        weights = pd.Series(self.weights)[values.columns]
        means = values.fillna(0) @ weights / (values.notna() @ weights.abs()).astype(float)
        return 2 * (means - low) / (high - low or np.nan) - 1

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        return pd.DataFrame({"score": self.scores(scaled), "call": ""})


@dataclass(frozen=True)
class Classifier(Signature):
    """A signature, and a mixture of its scores with a component for each of the ``groups``, the larger first."""

    groups: list[str]
    mixture: Mixture

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        return super().scored(scaled).assign(call=lambda rows: self.calls(rows.score))

    def calls(self, scores: pd.Series) -> pd.Series:
        known = scores.dropna()
        most_likely = self.mixture.log_densities(known.to_numpy()).argmax(axis=1)
        return pd.Series(np.array(self.groups)[most_likely], known.index, dtype="str").reindex(scores.index)

    @property
    def direction(self) -> int:
        """1 if the smaller group has the higher scores, and else -1."""
        return 1 if self.mixture.means[1] > self.mixture.means[0] else -1
