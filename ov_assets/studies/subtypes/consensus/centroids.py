"""Groups as a rule that carries to other platforms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ov_assets.studies.subtypes.classifier import Scaling

CONSENSUS, UNCLEAR = "consensus", "unclear"


def centred_scaling(expression: pd.DataFrame, weights: dict[str, float]) -> Scaling:
    """Genes are centred on their means. A median leaps from one group to another as their shares pass a half."""
    scaling = Scaling.of(expression, weights)
    shifts = scaling.scaled(expression).mean() * pd.Series(scaling.spans) / 2
    return replace(scaling, centres=(pd.Series(scaling.centres) + shifts).to_dict())


@dataclass(frozen=True)
class Centroids:
    """Each gene's scaled mean in each of the ``groups``, the largest first. Below ``min_margin`` a call is unclear."""

    centres: dict[str, list[float]]
    groups: list[str]
    min_margin: float

    scaling = staticmethod(centred_scaling)

    @property
    def weights(self) -> dict[str, float]:
        """Every gene counts alike."""
        return dict.fromkeys(self.centres, 1.0)

    @property
    def matrix(self) -> np.ndarray:
        """Groups by genes."""
        return np.array(list(self.centres.values())).T

    def scored(self, scaling: Scaling, expression: pd.DataFrame) -> pd.DataFrame:
        """Each sample's ``nearest`` group, its margin as the ``score``, and its ``call``. It needs half of the genes.

        The margin is 0 on the border with the closest rival, and 1 at the centroid, however many genes are measured.
        """
        scaled = scaling.scaled(expression).astype(float)
        values, centres = scaled.reindex(columns=list(self.centres)).to_numpy(), self.matrix
        squares = np.array([np.nansum((values - centre) ** 2, axis=1) for centre in centres]).T
        nearest = squares.argmin(axis=1)
        lengths = np.einsum("sg,abg->sab", ~np.isnan(values), (centres[:, None] - centres) ** 2)
        margins = (squares - squares.min(axis=1, keepdims=True)) / lengths[range(len(values)), nearest].clip(min=1e-12)
        margins[range(len(values)), nearest] = np.inf
        rows = pd.DataFrame({"score": margins.min(axis=1), "nearest": np.array(self.groups)[nearest]}, scaled.index)
        rows["call"] = rows.nearest.where(rows.score >= self.min_margin, UNCLEAR)
        return rows.where(scaled.notna().mean(axis=1) >= 0.5, axis=0)
