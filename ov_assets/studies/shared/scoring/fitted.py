"""The one model for matrices: features, a scaler and a predictor. `FittedModel._predict` goes through them."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.studies.shared.scoring.cohort_scaler import CohortScaler
from ov_assets.studies.shared.scoring.direction import require_cohort_direction, require_file_direction
from ov_assets.studies.shared.scoring.explanation import Explanation, effects, steadiness
from ov_assets.studies.shared.scoring.features import Features, are_outdated
from ov_assets.studies.shared.scoring.flags import NO_SCORE, Scaled, with_flags
from ov_assets.studies.shared.scoring.model import Model, Origin, with_ids
from ov_assets.studies.shared.scoring.predictor import Predictor
from ov_assets.studies.shared.scoring.rank_scaler import RankScaler

FINAL = "final"


@dataclass(frozen=True, kw_only=True)
class FittedModel(Model):
    """A kind's subclass of `RankModel` or `CohortModel` only names the type of its predictors.

    Attributes:
        predictors: By name. ``lead`` scores new samples, and the others are kept for comparison.
        min_gene_share: Of a predictor's genes, how many a matrix must have.
        caveat: Why the calls are not to be relied on, if so.
    """

    typical: ClassVar[float] = np.nan
    """The scaled value of a gene that says nothing of the sample."""

    features: Features
    scaler: RankScaler | CohortScaler
    predictors: Mapping[str, Predictor]
    lead: str = FINAL
    min_gene_share: float = 1.0
    caveat: str = ""

    @property
    def identifiers(self) -> list[str]:
        return [*self.features.genes, *self.features.probes]

    @property
    def panel(self) -> list[str]:
        return self.predictors[self.lead].panel

    def alone(self) -> Self:
        return replace(self, predictors={name: it for name, it in self.predictors.items() if name == self.lead})

    def count_known(self, names: pd.Index) -> int:
        return len(set(self.features.genes_of(names)) - {""})

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        return pd.concat(map(self.score, self._scaled(matrix, origin))).sort_index()[["score", "call", "note"]]

    def _scaled(self, matrix: pd.DataFrame, origin: Origin) -> Iterable[Scaled]:
        """New samples, indexed by their position in the matrix."""
        if not self.predictors:
            raise InputError("The study only validates signatures. Give it `train`, and it learns a model.")
        matrix = matrix.reset_index(drop=True)
        matrix = self.features.with_transcripts_summed(-matrix if origin.scale == "delta_ct" else matrix)
        model = replace(self, features=self._features_for(self.features, matrix.columns))
        values = model.features.of(matrix)
        if lacking := self.lacking(values.columns):
            raise InputError(f"{lacking}. If the features are probes or transcripts, give their map.")
        if not origin.scale:
            require_file_direction(matrix, values, self.features.profile, self.scaler.levels)
        return model._scale_new_samples(matrix, values, origin)

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        results, parts = with_ids(FittedModel._predict(self, matrix, origin), matrix), self._scaled(matrix, origin)
        found = {at: self._explanation(part, at, results.loc[at]) for part in parts for at in part.values.index}
        return [found[at] for at in results.index]

    def _explanation(self, part: Scaled, at: int, result: pd.Series) -> Explanation:
        predictor = self.predictors[self.lead]
        values = part.values.loc[at].filter(predictor.panel)
        quality = [f"It has values for {values.count():,} of the model's {len(predictor.panel):,} genes."]
        if pd.isna(result.score):
            return Explanation(result, part.reference, quality=quality)

        def scored(masks: np.ndarray) -> pd.DataFrame:
            altered = pd.DataFrame(
                np.where(masks & values.notna().to_numpy(), self.typical, values), None, values.index
            )
            return predictor.scored(replace(part, values=altered, flags=pd.Series("", altered.index)))

        words, remarks = self._in_words(values.dropna(), part)
        moved = pd.DataFrame({"value": words, "effect": pd.Series(effects(scored, len(values)), values.index)}).dropna()
        uncertainty = steadiness(scored, len(values), result)
        return Explanation(result, part.reference, None, moved, [], uncertainty, quality + remarks)

    @abstractmethod
    def _in_words(self, values: pd.Series, part: Scaled) -> tuple[pd.Series, list[str]]:
        """A sample's scaled genes as a page gives them, and what they show of its quality."""

    def _features_for(self, features: Features, names: pd.Index, is_as_written: bool = False) -> Features:
        """A model of unharmonised names reads such names as they are, if that will do, and so keeps its scores."""
        literal = replace(features, harmonises=False)
        found = set(literal.genes_of(names))
        if found.issuperset(features.genes) or self.lacking(found):
            return features
        return literal if are_outdated(features.genes) and (is_as_written or are_outdated(names)) else features

    @abstractmethod
    def _scale_new_samples(self, matrix: pd.DataFrame, values: pd.DataFrame, origin: Origin) -> Iterable[Scaled]:
        """A file's samples, in as many parts as they have references. ``values`` are its genes, as written."""

    def score(self, scaled: Scaled, name: str = "") -> pd.DataFrame:
        """``score``, ``call`` and ``note``, by the leading predictor or by another."""
        predictor = self.predictors[name or self.lead]
        flags = predictor.flags(scaled)
        flags = flags.mask(scaled.flags.isin(NO_SCORE) & ~flags.isin(NO_SCORE), scaled.flags)
        return with_flags(predictor.scored(scaled), flags, self.caveat)

    def lacking(self, genes: Collection[str], name: str = "") -> str:
        """Why these genes will not do, if they will not."""
        panel = self.predictors[name or self.lead].panel
        absent = [gene for gene in panel if gene not in genes]
        if len(panel) - len(absent) >= self.min_gene_share * len(panel) - 1e-9:
            return ""
        needed = f", and it needs {self.min_gene_share:.0%}" * (self.min_gene_share < 1)
        return f"{len(absent)} of the model's {len(panel)} genes are missing or constant{needed}: {listed(absent, 100)}"

    def values_of(self, cohort: Cohort) -> pd.DataFrame:
        """A cohort's samples by those of the model's genes that it measures. One that runs backwards is refused."""
        matrix, is_as_written = self.features.matrix_of(cohort)
        values = self._features_for(self.features, matrix.columns, is_as_written).of(matrix)
        require_cohort_direction(cohort, values, self.features.profile)
        return values
