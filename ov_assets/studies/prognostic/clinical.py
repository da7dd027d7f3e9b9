"""Cox models of the clinical covariates, with and without the genes' score. Most cohorts lack one covariate."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.methods.preprocessing.summaries import rounded_range
from ov_assets.sources.tables.frames import as_texts
from ov_assets.studies.core.outcomes.survival import compared, follow_up
from ov_assets.studies.prognostic.chances import YEARS, column
from ov_assets.studies.prognostic.settings import YEAR
from ov_assets.studies.shared.survival.terms import as_groups

GENES = "gene score"
MODELS = ("combined", "genes", "clinical")
GROUPS = ("low", "high")
WITH_COVARIATES = "with_covariates"
"""Among a fold's predictions, those of `RiskModels`."""
_FEWEST_EVENTS = 10
_PENALTY = 1e-3
"""Next to nothing, but it bounds a term that separates the events."""


def calls(scores: pd.Series) -> pd.Series:
    return (scores > 0).map({False: GROUPS[0], True: GROUPS[1]}).where(scores.notna()).astype("str")


def with_calls(risks: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"score": risks, "call": calls(risks)})


def can_fit(samples: pd.DataFrame, covariates: pd.DataFrame) -> bool:
    """Whether enough patients have `recorded` covariates, and differ in them."""
    return bool(samples.event[covariates.index].sum() >= _FEWEST_EVENTS and covariates.nunique().max() > 1)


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
        hazards: The same of the combined model by each of `YEARS`, under its `column`.
        covariance: Of the combined model's ``log_hrs``.
        ranges: The `rounded_range` in training of each covariate that is a number.
    """

    levels: dict[str, list[str]]
    means: dict[str, float]
    log_hrs: dict[str, dict[str, float]]
    baselines: dict[str, float]
    horizon: float
    hazards: dict[str, float] = field(default_factory=dict)
    covariance: list[list[float]] = field(default_factory=list)
    ranges: dict[str, list[float]] = field(default_factory=dict)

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
        # The combined model comes last, and leaves its fit.
        for name, used in zip(MODELS[::-1], (~is_genes, is_genes, is_genes | True), strict=True):
            values = design.loc[:, used].to_numpy()
            days, events, adjusted, strata = compared(samples, values)
            beta = (likelihood := CoxLikelihood(adjusted, days, events, strata)).path([_PENALTY])[:, 0]
            log_hrs[name] = (beta / terms.std()[used]).to_dict()
            baselines[name] = baseline_hazard(*follow_up(samples), values @ beta, horizon)
        hazards = {column(it): baseline_hazard(*follow_up(samples), values @ beta, it * YEAR) for it in YEARS}
        information = len(samples) * (likelihood.derivatives(beta)[1] + _PENALTY * np.eye(len(beta)))
        covariance = np.linalg.inv(information) / np.outer(terms.std(), terms.std())
        ranges = {name: rounded_range(it) for name, it in terms.items() if name in covariates}
        return cls(levels, terms.mean().to_dict(), log_hrs, baselines, horizon, hazards, covariance.tolist(), ranges)

    @property
    def terms(self) -> dict[str, list[str]]:
        """Those of each covariate that the models use."""
        of_levels = {f"{name}: {level}": name for name, levels in self.levels.items() for level in levels}
        names = pd.Series({term: of_levels.get(term, term) for term in self.log_hrs["clinical"]}, dtype="str")
        return {str(name): list(terms.index) for name, terms in names.groupby(names, sort=False)}

    def centred(self, covariates: pd.DataFrame, genes: pd.Series) -> pd.DataFrame:
        """Each term less its mean. It is NaN where the covariate is missing, or has a level that is new."""
        terms = _terms(covariates, self.levels).assign(**{GENES: genes}).reindex(columns=list(self.means))
        return terms - pd.Series(self.means, dtype=float)

    def predict(self, covariates: pd.DataFrame, genes: pd.Series) -> pd.DataFrame:
        """Each model's log risk, and the chance of no event: by the horizon as ``MODEL survival``, and by `YEARS`.

        A patient with none of the clinical model's terms has no row: any score would seem to add to that.
        """
        centred = self.centred(covariates, genes)
        centred = centred[centred[list(self.log_hrs["clinical"])].notna().any(axis=1)].fillna(0)
        risks = pd.DataFrame({name: centred[list(of)] @ np.array([*of.values()]) for name, of in self.log_hrs.items()})
        chances = {name: np.exp(-np.exp(risks.combined) * hazard) for name, hazard in self.hazards.items()}
        return risks.join(np.exp(-np.exp(risks) * pd.Series(self.baselines)).add_suffix(" survival")).assign(**chances)


def _terms(covariates: pd.DataFrame, levels: dict[str, list[str]]) -> pd.DataFrame:
    terms = {}
    for name, values in covariates.items():
        if name not in levels:
            terms[name] = pd.to_numeric(values, errors="coerce").astype(float)
            continue
        # A new patient's sheet may spell a level in another case, or have only those that look like numbers.
        written = pd.Series(as_texts(values.array), values.index, dtype="str").str.casefold()
        known = [level.casefold() for level in levels[str(name)]]
        for level in levels[str(name)][1:]:
            terms[f"{name}: {level}"] = (written == level.casefold()).astype(float).where(written.isin(known))
    return pd.DataFrame(terms, covariates.index, dtype=float)
