"""The registered model: each assay's way to its scale, and their stack beside the covariates."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.studies.prognostic.assays.predictor import ASSAYS, AssayRisks
from ov_assets.studies.prognostic.clinical import RiskModels, with_calls
from ov_assets.studies.prognostic.outlook import WHOLE, WithOutlook, steadiness_of_sum
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.assays import AssaysModel
from ov_assets.studies.shared.scoring.explanation import Explanation, signed
from ov_assets.studies.shared.scoring.flags import NOTES, Scaled
from ov_assets.studies.shared.scoring.model import Origin, with_ids

_NO_ASSAY = "It has too few values in every assay of the model. Such samples get no score."


@dataclass(frozen=True, kw_only=True)
class AssayRiskModel(WithOutlook, AssaysModel):
    """Its score is the log hazard ratio against the average patient, by the assays that a sample has."""

    kind = "prognostic"
    measured = "assay"

    risks: AssayRisks
    form: str = ASSAYS

    @property
    def risk_models(self) -> RiskModels | None:
        return self.risks.whole.with_covariates

    @property
    def default_reference(self) -> str:
        return next(filter(None, (it.scaler.default for it in self.inputs.values())), "")

    @property
    def placed_among(self) -> str:
        return ASSAYS if len(self.inputs) > 1 else self.lead

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        scored = self._by_assays(self.scaled_assays(matrix, origin), pd.RangeIndex(len(matrix)))[1]
        return self.with_sheet(scored, matrix.index, origin)

    def _by_assays(self, scaled: dict[str, Scaled], index: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each assay's score; and ``score``, ``call`` and ``note`` of their stack."""
        if not scaled:
            raise InputError(f"The samples have none of the model's assays: {listed(self.inputs, 20)}.")
        scores = self.risks.scores({name: it.values.reindex(index) for name, it in scaled.items()})
        flags = pd.concat([it.flags.map(NOTES).astype("str") for it in scaled.values()], axis=1).reindex(index)

        def note(at: int) -> str | None:
            if len(lacking := scores.columns[scores.loc[at].isna()]) == len(scores.columns):
                return paragraph(_NO_ASSAY, *flags.loc[at].dropna().unique())
            without = f"Scored without {listed(lacking, 20)}." * bool(len(lacking))
            return paragraph(without, *flags.loc[at].dropna().unique()) or None

        notes = pd.Series(map(note, index), index, dtype="str")
        return scores, with_calls(self.risks.whole.risks(scores)).assign(note=notes)

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        matrix, origin = self.aligned(matrix, origin)
        scaled = self.scaled_assays(matrix, origin)
        scores, scored = self._by_assays(scaled, pd.RangeIndex(len(matrix)))
        found = [
            self._explanation(
                {name: scaled[name].values.loc[at] for name in scores.loc[at].dropna().index}, scores.loc[[at]], result
            )
            for at, result in with_ids(scored, matrix).iterrows()
        ]
        return self.explained_with_sheet(found, matrix.index, origin)

    def _explanation(self, values: dict[str, pd.Series], scores: pd.DataFrame, result: pd.Series) -> Explanation:
        """Given which assays she has, her score is a weighted sum of all their features."""
        quality = [f"Its {name} has {it.count():,} of the model's {len(it):,} features." for name, it in values.items()]
        if not values:
            return Explanation(result)
        parts = []
        for name, own in values.items():
            ridge = self.risks.ridges[name]
            slope = self.risks.whole.risks(scores.assign(**{name: scores[name] + 1})).item() - result.score
            standard = ridge.normaliser(own.to_numpy(float)[None])[0]
            words = [f"{signed(it, 1, '+')} SD" for it in standard]
            part = pd.DataFrame({"value": words, "effect": slope * standard * ridge.weights[:, 0]}, own.index)
            parts.append(part[own.notna()].rename(index=f"{{}} ({name})".format))
        sums = {name: part.effect.sum() for name, part in zip(values, parts, strict=True)}
        moved = pd.concat([pd.DataFrame({"value": WHOLE, "effect": sums})] * (len(self.inputs) > 1) + parts)
        uncertainty = steadiness_of_sum(moved, result, self.measured)
        inputs = {name: name in values for name in self.inputs}
        return Explanation(result, effects=moved, uncertainty=uncertainty, quality=quality, inputs=inputs)
