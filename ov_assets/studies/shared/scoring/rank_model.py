"""A fitted model that needs no reference cohort."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.studies.shared.scoring.fitted import FINAL, FittedModel
from ov_assets.studies.shared.scoring.flags import Scaled
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler


@dataclass(frozen=True, kw_only=True)
class RankModel(FittedModel):
    """Scales each sample by itself."""

    scaler: RankScaler

    def as_registered(self, values: pd.DataFrame, samples: pd.DataFrame, probes: pd.DataFrame) -> Self:
        """With what only new files need: the profile and the probes of the training samples."""
        rows = samples.groupby("cohort").indices.values()
        return replace(self, features=self.features.with_profile(values.iloc[at] for at in rows).with_probes(probes))

    def scaled(self, values: pd.DataFrame, same_reference: bool = True, is_relative: bool = False) -> Scaled:
        """Samples by genes under the model's names. The other arguments are those of `RankScaler.scaled`."""
        return self.scaler.scaled(values.reindex(columns=self.features.genes), same_reference, is_relative)

    def scores(self, scaled: Scaled, genes: Collection[str] | None = None) -> dict[str, pd.DataFrame]:
        """`score` as ``final``, and by each predictor for which a cohort's ``genes`` will do."""
        names = [name for name in self.predictors if genes is None or not self.lacking(genes, name)]
        scored = {name: self.score(scaled, name) for name in names}
        return {FINAL: scored[self.lead], **scored}

    def _scale_new_samples(self, matrix: pd.DataFrame, values: pd.DataFrame, origin: Origin) -> Iterable[Scaled]:
        return [self.scaled(values, origin.same_reference)]

    def _in_words(self, values: pd.Series, part: Scaled) -> tuple[pd.Series, list[str]]:
        return values.map(("{:.1f}, log2" if self.scaler.quantiles else "above {:.0%} of genes").format), []

    def scores_in(self, cohort: Cohort, ids: pd.Index) -> pd.DataFrame:
        return self.score(self.scaled(self.values_of(cohort).loc[ids]))
