"""The registered model: each split's classifier, or the groups' centroids."""

from collections.abc import Mapping
from dataclasses import dataclass

from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.subtyper import Classifier
from ov_assets.studies.subtypes.consensus.centroids import Centroids


@dataclass(frozen=True, kw_only=True)
class SubtypeModel(CohortModel):
    """New samples are called by the leading split, or by the centroids, which are then the only predictor."""

    kind = "subtypes"

    predictors: Mapping[str, Classifier | Centroids]

    @property
    def splits(self) -> dict[str, Classifier]:
        return {name: each for name, each in self.predictors.items() if isinstance(each, Classifier)}
