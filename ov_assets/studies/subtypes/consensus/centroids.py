"""Groups as a rule that carries to other platforms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.studies.shared.scoring.flags import UNCLEAR, Scaled
from ov_assets.studies.shared.scoring.statistics import Statistics
from ov_assets.studies.shared.scoring.subtyper import Subtyper

CONSENSUS = "consensus"


@dataclass(frozen=True)
class Centroids(Subtyper):
    """``means`` has each gene's scaled mean in each of the ``groups``, the largest first.

    Below ``min_margin`` a call is unclear.
    """

    means: list[list[float]]
    groups: list[str]
    min_margin: float

    @property
    def matrix(self) -> np.ndarray:
        """Groups by genes."""
        return np.array(self.means).T

    @property
    def contrasts(self) -> pd.DataFrame:
        return pd.DataFrame((self.matrix - self.matrix.mean(axis=0)).T, self.panel)

    def statistics(self, expression: pd.DataFrame) -> Statistics:
        """Genes are centred on their means. A median leaps from one group to another as their shares pass a half."""
        statistics = super().statistics(expression)
        shifts = statistics.scaled(expression).values.mean() * pd.Series(statistics.sds)
        return replace(statistics, means=(pd.Series(statistics.means) + shifts).to_dict())

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        """Each sample's ``nearest`` group, its margin as the ``score``, and its ``call``.

        The margin is 0 on the border with the closest rival, and 1 at the centroid, however many genes are measured.
        """
        values, centroids = scaled.values.reindex(columns=self.panel).to_numpy(), self.matrix
        squares = np.array([np.nansum((values - centroid) ** 2, axis=1) for centroid in centroids]).T
        nearest = squares.argmin(axis=1)
        lengths = np.einsum("sg,abg->sab", ~np.isnan(values), (centroids[:, None] - centroids) ** 2)
        margins = (squares - squares.min(axis=1, keepdims=True)) / lengths[range(len(values)), nearest].clip(min=1e-12)
        margins[range(len(values)), nearest] = np.inf
        rows = pd.DataFrame({"score": margins.min(axis=1), "nearest": np.take(self.groups, nearest)})
        return rows.assign(call=rows.nearest.where(rows.score >= self.min_margin, UNCLEAR)).set_axis(scaled.flags.index)
