"""Cox models of the clinical covariates, with and without the genes' score. Most cohorts lack one covariate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.studies.core.outcomes.survival import compared, follow_up
from ov_assets.studies.shared.survival.terms import as_groups

GENES = "gene score"
MODELS = ("combined", "genes", "clinical")
_PENALTY = 1e-3
"""Next to nothing, but it bounds a term that separates the events."""


def recorded(samples: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """The covariates of the patients who have all that their cohort records, which is what half of it has."""
    is_recorded = covariates.notna().groupby(samples.cohort).transform("mean") >= 0.5
    is_complete = (covariates.notna() | ~is_recorded).all(axis=1) & is_recorded.any(axis=1)
    return covariates.where(is_recorded)[is_complete]


@dataclass(frozen=True)
class RiskModels:
    """The three `MODELS`. A covariate that a cohort does not record counts as the training patients' mean.

    Attributes:
        levels: Of each covariate that is not a number, the reference first.
        means: Of each term.
        log_hrs: For each model, by term.
        baselines: For each model, the cumulative hazard by the ``horizon`` at those means.
    """

    levels: dict[str, list[str]]
    means: dict[str, float]
    log_hrs: dict[str, dict[str, float]]
    baselines: dict[str, float]
    horizon: float

    @classmethod
    def fit(cls, samples: pd.DataFrame, covariates: pd.DataFrame, genes: pd.Series, horizon: float) -> Self:
        """``covariates`` are `recorded`. ``genes`` must be a held-out score, or it would outshine them."""
        from ov_assets.methods.survival.horizon import baseline_hazard
        from ov_assets.methods.survival.penalised_cox import CoxLikelihood

        samples, words = samples.loc[covariates.index], covariates.select_dtypes(exclude=["number", "boolean"])
        levels = {str(name): list(as_groups(values).cat.categories) for name, values in words.items()}
        terms = _terms(covariates, levels).assign(**{GENES: genes})
        terms = terms.loc[:, terms.std() > 0]
        design = ((terms - terms.mean()) / terms.std()).fillna(0)
        is_genes, log_hrs, baselines = terms.columns == GENES, {}, {}
        for name, used in zip(MODELS, (is_genes | True, is_genes, ~is_genes), strict=True):
            values = design.loc[:, used].to_numpy()
            days, events, adjusted, strata = compared(samples, values)
            beta = CoxLikelihood(adjusted, days, events, strata).path([_PENALTY])[:, 0]
            log_hrs[name] = (beta / terms.std()[used]).to_dict()
            baselines[name] = baseline_hazard(*follow_up(samples), values @ beta, horizon)
        return cls(levels, terms.mean().to_dict(), log_hrs, baselines, horizon)

    def predict(self, covariates: pd.DataFrame, genes: pd.Series) -> pd.DataFrame:
        """Each model's log risk, and as ``MODEL survival`` the chance of reaching the horizon without an event.

        A patient with none of the clinical model's terms has no row: any score would seem to add to that.
        """
        terms = _terms(covariates, self.levels).assign(**{GENES: genes}).reindex(columns=list(self.means))
        terms = terms[terms[list(self.log_hrs["clinical"])].notna().any(axis=1)]
        centred = (terms - pd.Series(self.means, dtype=float)).fillna(0)
        risks = pd.DataFrame({name: centred[list(of)] @ np.array([*of.values()]) for name, of in self.log_hrs.items()})
        return risks.join(np.exp(-np.exp(risks) * pd.Series(self.baselines)).add_suffix(" survival"))


def _terms(covariates: pd.DataFrame, levels: dict[str, list[str]]) -> pd.DataFrame:
    terms = {}
    for name, values in covariates.items():
        if name not in levels:
            terms[name] = pd.to_numeric(values, errors="coerce").astype(float)
        for level in levels.get(str(name), [])[1:]:
            terms[f"{name}: {level}"] = values.isin([level]).astype(float).where(values.isin(levels[str(name)]))
    return pd.DataFrame(terms, covariates.index, dtype=float)
