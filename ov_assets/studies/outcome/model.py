"""The registered model: each assay's way to its scale, the covariates' coding, and the stacked predictor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.studies.core.assays import Values
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.core.outcomes.base import shown_calls
from ov_assets.studies.core.outcomes.classes import class_key
from ov_assets.studies.outcome.covariates import Coding
from ov_assets.studies.outcome.predictor import PROBABILITY, Predictor
from ov_assets.studies.outcome.settings import FINAL
from ov_assets.studies.results import Results
from ov_assets.studies.shared.scoring.assays import LEAST_SHARE, AssaysModel
from ov_assets.studies.shared.scoring.explanation import Explanation, signed
from ov_assets.studies.shared.scoring.flags import NOTES
from ov_assets.studies.shared.scoring.model import Origin

CLOSE = "The classes are too close to call."
UNLIKE = "The values are unlike those of all training samples, so the score is not to be relied on."
NO_PREDICTOR = "It has too few of the model's predictors. Such samples get no score."
UNPROVEN = "None of its inputs beat chance in nested validation, so the score is not to be relied on."
_EXPLAINED = 30


@dataclass(frozen=True, kw_only=True)
class OutcomeModel(AssaysModel):
    """``question`` has the outcome and its classes, which a frozen study must keep.

    Attributes:
        unproven: The parts, and ``final``, whose nested interval includes chance. It is set by `validated`.
    """

    kind = "outcome"

    question: str
    coding: Coding
    predictor: Predictor
    unproven: list[str] = field(default_factory=list)

    @property
    def covariates(self) -> Sequence[str]:
        return list(self.coding.levels)

    def validated(self, results: Callable[[], Results]) -> Self:
        classes, known = len(self.predictor.shares), results()
        metric = {0: "spearman", 2: "auc"}.get(classes, "balanced_accuracy")
        chance = 1 / classes if classes else 0
        nested = {name: known.estimate(metric, "nested", name) for name in (*self.predictor.parts, FINAL)}
        return replace(
            self, unproven=[name for name, it in nested.items() if it is not None and not it.ci_low > chance]
        )

    def _predict(self, matrix: pd.DataFrame, origin: Origin) -> pd.DataFrame:
        values, _, notes = self._read(matrix, origin)
        rows = self.predictor.predict(values)[FINAL]
        has = self._has(values)
        # Parts that prove nothing alone may still do so all together.
        is_proven = has.loc[:, ~has.columns.isin(self.unproven)].any(axis=1)
        is_proven |= has.all(axis=1) & (FINAL not in self.unproven)
        rows = rows.assign(is_unclear=rows.is_unclear | (~is_proven & rows.call.notna()))
        lacks = ~has.rename(columns={CLINICAL: "the covariates"})
        lacking = [f"Scored without {listed(lacks.columns[row], 20)}." * bool(row.any()) for row in lacks.to_numpy()]
        cautions = pd.Series("", rows.index).mask(rows.is_unclear, CLOSE).where(is_proven, UNPROVEN)
        cautions = cautions.mask(rows.is_unlike, UNLIKE)
        own = (cautions + " " + lacking).str.strip().mask(rows.score.isna(), NO_PREDICTOR)
        said = pd.concat([own, *notes], axis=1).astype("str").fillna("")
        note = pd.Series([" ".join(dict.fromkeys(filter(None, each))) for each in said.to_numpy()], dtype="str")
        shown = rows[["score"]].assign(call=shown_calls(rows).astype("str"), note=note.where(note != ""))
        return shown.join(rows.filter(like=PROBABILITY)) if len(self.predictor.shares) > 2 else shown

    def _read(self, matrix: pd.DataFrame, origin: Origin) -> tuple[Values, pd.DataFrame, list[pd.Series]]:
        """By position: each part's values, the covariates as the sheet has them, and notes on both."""
        index, scaled = pd.RangeIndex(len(matrix)), self.scaled_assays(matrix, origin)
        values = {name: it.values.reindex(index) for name, it in scaled.items()}
        notes = [it.flags.map(NOTES).reindex(index) for it in scaled.values()]
        if sheet := origin.covariates(matrix.index, self.covariates):
            values[CLINICAL] = self.coding.terms(sheet.values)
            notes += [sheet.notes, self.coding.unknown(sheet.values).where(values[CLINICAL].notna().any(axis=1))]
        if not values:
            needed = listed([*self.inputs, *self.covariates], 20)
            raise InputError(f"The samples have no value of any of the model's predictors: {needed}.")
        return values, sheet.values if sheet else pd.DataFrame(), notes

    def _has(self, values: Values) -> pd.DataFrame:
        """Samples by the parts that score them."""
        shares = pd.DataFrame({name: it.notna().mean(axis=1) for name, it in values.items()})
        shares = shares.reindex(columns=list(self.predictor.parts), fill_value=0.0)
        return (shares > 0) & (shares >= LEAST_SHARE * (shares.columns != CLINICAL))

    def explanations(self, matrix: pd.DataFrame, origin: Origin) -> list[Explanation]:
        results, (values, sheet, _) = self.predict(matrix, origin), self._read(*self.aligned(matrix, origin))
        has, found = self._has(values), []
        for at, result in results.iterrows():
            own, parts = {name: it.loc[[at]] for name, it in values.items()}, has.columns[has.loc[at]]
            moved = [self._effects(own, name, sheet.loc[at] if len(sheet) else pd.Series()) for name in parts]
            quality = [
                f"It has values for {own[name].count().sum():,} of the {own[name].size:,} features of {name}."
                for name in parts.drop(CLINICAL, errors="ignore")
            ]
            explanation = Explanation(
                result, quality=quality, score_name=self._score_name, inputs=has.loc[at].to_dict()
            )
            found.append(replace(explanation, effects=pd.concat(moved)) if moved else explanation)
        return found

    @property
    def _score_name(self) -> str:
        if len(classes := list(self.predictor.shares)) == 2:
            return f"estimated chance of “{classes[-1]}”"
        return "estimated chance of the call" if classes else "predicted value"

    def _effects(self, own: Values, name: str, covariates: pd.Series) -> pd.DataFrame:
        """Of one sample: each covariate's, or those of an assay's features that weigh most."""
        part = self.predictor.parts[name]
        if name == CLINICAL:
            sources = pd.Series(self.coding.sources)
            names = sources[own[name].iloc[0].notna()].unique()
            groups = names.to_numpy()[:, None] == sources.to_numpy()
            words = [class_key(covariates[it]) for it in names]
        else:
            standard = part.standard(own[name])[0]
            leading = np.argsort(-np.abs(standard) * np.linalg.norm(part.rule.weights, axis=1))[:_EXPLAINED]
            groups = leading[:, None] == np.arange(len(standard))
            names = [f"{part.features[it]} ({name})" if len(self.inputs) > 1 else part.features[it] for it in leading]
            words = [f"{signed(it, 1, '+')} SD" for it in standard[leading]]
        return pd.DataFrame({"value": words, "effect": self.predictor.effects(own, name, groups)}, names)
