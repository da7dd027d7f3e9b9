"""What is learned from several assays: a ridge model of each, and stacks of their held-out scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.classifiers.ridge import Ridge, Task
from ov_assets.methods.classifiers.stacking import Stack, cox_loss
from ov_assets.studies.core import Predictions
from ov_assets.studies.core.assays import Values, can_learn
from ov_assets.studies.core.gains import CLINICAL, COMBINED, only_as_baseline, without
from ov_assets.studies.core.outcomes.survival import compared, log_rank_scores
from ov_assets.studies.prognostic.clinical import WITH_COVARIATES, RiskModels, can_fit, with_calls
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.shared.scoring.assays import LEAST_SHARE

ASSAYS = "assays"
"""The model that stacks all assays, without the covariates."""


@dataclass(frozen=True)
class Blend:
    """The stack of some ``assays``, whose margin is a log hazard ratio; and Cox models of it with the covariates."""

    assays: list[str]
    stack: Stack
    with_covariates: RiskModels | None = None

    def risks(self, scores: pd.DataFrame) -> pd.Series:
        return pd.Series(self.stack.margins(scores[self.assays].to_numpy()[..., None])[:, 0], scores.index)

    def combined(self, scores: pd.DataFrame, covariates: pd.DataFrame) -> pd.Series:
        """By the assays alone for a patient without covariates."""
        risks = self.risks(scores).dropna()
        if self.with_covariates:
            risks.update(self.with_covariates.predict(covariates.reindex(risks.index), risks).combined)
        return risks


@dataclass(frozen=True)
class AssayRisks:
    """``whole`` is the registered blend, and ``others`` are those that it is compared with, by their models' names."""

    ridges: dict[str, Ridge]
    whole: Blend
    others: dict[str, Blend]

    @classmethod
    def fit(
        cls, values: Values, samples: pd.DataFrame, covariates: pd.DataFrame, settings: PrognosticSettings
    ) -> Self | None:
        """None if no assay has enough of these patients. ``covariates`` are `recorded`.

        Least squares on log-rank scores is the first Newton step of ridge Cox, but for its weights. It has a closed
        form, so one kernel serves every inner fold and penalty.
        """
        days, events, _, strata = compared(samples, np.zeros((len(samples), 1)))
        excess, ridges, held_out = np.zeros(len(samples)), {}, pd.DataFrame(index=samples.index)
        for rows in (strata == it for it in np.unique(strata)):
            excess[rows] = log_rank_scores(days[rows], events[rows])
        task = Task.of_number(excess, samples.patient.to_numpy(), strata, settings.seed)
        for name, own in values.items():
            has_it = np.isfinite(numbers := own.to_numpy(float)).any(axis=1)
            if can_learn(has_it, task.folds):
                ridges[name], scores = Ridge.fit(numbers[has_it], task[has_it])
                held_out[name] = pd.Series(scores[:, 0], samples.index[has_it])

        def blend(assays: list[str], adds_covariates: bool = True) -> Blend:
            has_any = held_out[assays].notna().any(axis=1).to_numpy()
            loss = cox_loss(days[has_any], events[has_any], strata[has_any])
            alone = Blend(assays, Stack.fit(held_out.loc[has_any, assays].to_numpy()[..., None], loss))
            known = covariates[covariates.index.isin(samples.index[has_any])]
            if not (adds_covariates and can_fit(samples, known)):
                return alone
            return Blend(assays, alone.stack, RiskModels.fit(samples, known, alone.risks(held_out), settings.horizon))

        if not (names := list(ridges)):
            return None
        whole, others = blend(names), {name: blend([name], False) for name in names}
        if len(names) + bool(whole.with_covariates) > 2:
            others |= {without(name): blend([it for it in names if it != name]) for name in names}
            others |= {without(CLINICAL): Blend(names, whole.stack)} if whole.with_covariates else {}
        return cls(ridges, whole, others)

    def scores(self, values: Values) -> pd.DataFrame:
        """Samples by assays, NaN where one has too few values. ``values`` need not have every assay."""
        scores = pd.DataFrame(np.nan, next(iter(values.values())).index, list(self.ridges))
        for name in scores.columns.intersection(list(values)):
            has_it = np.isfinite(numbers := values[name].to_numpy(float)).mean(axis=1) >= LEAST_SHARE
            scores.loc[has_it, name] = self.ridges[name].scores(numbers[has_it])[:, 0]
        return scores

    def predict(self, values: Values, covariates: pd.DataFrame) -> Predictions:
        """By every model, each for the patients who have any of its inputs."""
        scores = self.scores(values)
        predictions = {"final": with_calls(self.whole.combined(scores, covariates))}
        for name, blend in self.others.items():
            rows = with_calls(blend.combined(scores, covariates))
            predictions[name] = rows if name in self.ridges else only_as_baseline(rows)
        risks = self.whole.risks(scores).dropna()
        if len(self.ridges) > 1:
            predictions[ASSAYS] = with_calls(risks)
        if models := self.whole.with_covariates:
            predictions[WITH_COVARIATES] = models.predict(covariates.reindex(risks.index), risks)
            predictions[CLINICAL] = with_calls(predictions[WITH_COVARIATES].clinical)
        return predictions | ({COMBINED: predictions["final"]} if models or len(self.ridges) > 1 else {})
