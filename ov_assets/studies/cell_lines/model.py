"""The registered model: the classifiers on their panel or, without control lines, the groups' profiles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.fitted import Classifier
from ov_assets.methods.networks.pearson import correlations
from ov_assets.methods.preprocessing.normalization import RankReference
from ov_assets.studies.core.outcomes.binary import binary_calls
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.predictor import Predictor
from ov_assets.studies.shared.scoring.rank_model import RankModel
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler


def quantile_scaler(values: pd.DataFrame, samples: pd.DataFrame) -> RankScaler:
    """Gives each sample the training samples' distribution."""
    labels, matrix, is_abundance = labels_of(samples), values.to_numpy(), ~samples.is_relative.to_numpy()
    abundances = matrix if is_abundance.all() else matrix[is_abundance]
    reference = RankReference.fit(abundances, labels.patient_weights[is_abundance], labels.strata[is_abundance])
    return RankScaler(reference).with_quantiles(abundances if len(abundances) else matrix)


@dataclass(frozen=True)
class LineClassifier(Predictor):
    """The positive one of the ``classes`` is first. A missing value is taken as average."""

    classes: list[str]
    classifier: Classifier

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        scores = self.classifier.scores(scaled.values[self.panel].to_numpy())
        return binary_calls(scores, self.classes, scaled.values.index)


@dataclass(frozen=True)
class NearestGroup(Predictor):
    """``profiles`` has each group's difference from the ``mean`` line. The score is the best correlation with one."""

    classes: list[str]
    mean: list[float]
    profiles: list[list[float]]

    def scored(self, scaled: Scaled) -> pd.DataFrame:
        values = scaled.values[self.panel]
        similarity = correlations(np.nan_to_num(values.to_numpy() - self.mean), np.array(self.profiles))
        calls = np.take(self.classes, similarity.argmax(axis=1))
        return pd.DataFrame({"score": similarity.max(axis=1), "call": calls}, values.index)


@dataclass(frozen=True, kw_only=True)
class LineModel(RankModel):
    kind = "cell_lines"

    predictors: Mapping[str, LineClassifier | NearestGroup]
    min_gene_share: float = 0.8

    @property
    def classes(self) -> list[str]:
        return self.predictors[self.lead].classes

    @property
    def has_classifiers(self) -> bool:
        return isinstance(self.predictors[self.lead], LineClassifier)
