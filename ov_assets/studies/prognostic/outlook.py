"""New patients' risk from their genes and their covariates together, with their chances of survival."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.new_sheets import Covariates
from ov_assets.reports.page import Fact
from ov_assets.studies.prognostic.chances import YEARS, CohortCheck, Support, column
from ov_assets.studies.prognostic.clinical import GENES, RiskModels, calls, with_calls
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series
from ov_assets.studies.shared.scoring.explanation import Explanation, results_of, signed, steadiness
from ov_assets.studies.shared.scoring.model import Model, Origin
from ov_assets.studies.shared.survival.section import ENDPOINTS
from ov_assets.studies.shared.survival.terms import CLINICAL, clinical_covariates, source_of

WHOLE = "all features"
"""The value, among the effects, of a row that sums up one assay's."""
_OUTDATED = "this version was trained before models gave them; train it again with `ov run`"


@dataclass(frozen=True, kw_only=True)
class WithOutlook(Model):
    """A risk model, to whose score a sample sheet adds the covariates.

    Attributes:
        measured: What its own score is of, as in ``gene score``.
        checks: Of its chances of survival, in the cohorts that it left out.
    """

    measured: ClassVar[str]

    checks: list[CohortCheck] = field(default_factory=list)
    endpoint: str = "os"

    @property
    @abstractmethod
    def risk_models(self) -> RiskModels | None:
        """If enough training patients had the covariates."""

    @property
    @abstractmethod
    def default_reference(self) -> str:
        """The cohort that scales new samples if none is named."""

    @property
    def covariates(self) -> list[str]:
        return list(map(source_of, self.risk_models.terms)) if self.risk_models else []

    def validated(self, results: Callable[[], Results]) -> Self:
        external = CohortCheck.all_of(results().table("cohort_calibration", protocol="external"))
        return replace(self, checks=[*self.checks, *external])

    def with_sheet(self, scored: pd.DataFrame, ids: pd.Index, origin: Origin) -> pd.DataFrame:
        return outlook.scored(scored) if (outlook := self._outlook(ids, origin)) else scored

    def explained_with_sheet(self, found: list[Explanation], ids: pd.Index, origin: Origin) -> list[Explanation]:
        found = [replace(it, called="risk") for it in found]
        if outlook := self._outlook(ids, origin):
            return outlook.explained(found, ENDPOINTS[self.endpoint])
        hint = f"Chances of survival take a sample sheet with {series(self.covariates)}." if self.covariates else ""
        return [replace(it, uncertainty=[*it.uncertainty, hint]) for it in found]

    def _outlook(self, ids: pd.Index, origin: Origin) -> "Outlook | None":
        if not (self.risk_models and (sheet := origin.covariates(ids, self.covariates))):
            return None
        cohort = origin.cohort or ("" if origin.as_cohort else self.default_reference)
        return Outlook(self.risk_models, self.checks, sheet, cohort, self.measured)


@dataclass(frozen=True)
class Outlook:
    """For the samples of a ``sheet``, whose reference is ``cohort``."""

    models: RiskModels
    checks: list[CohortCheck]
    sheet: Covariates
    cohort: str
    measured: str = "gene"

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        names, values = list(map(source_of, self.models.terms)), self.sheet.values
        coded = clinical_covariates(values, [name for name in names if name in CLINICAL])
        return coded.join(values[[name for name in names if name not in CLINICAL]])

    def _support(self, years: int) -> Support:
        return Support.of(self.checks, years, self.cohort) if self.models.hazards else Support(_OUTDATED)

    def _by_covariate(self, terms: pd.DataFrame) -> pd.DataFrame:
        """The sum of each covariate's terms, which is NaN where it is missing."""
        sums = {source_of(name): terms[its].sum(axis=1, min_count=1) for name, its in self.models.terms.items()}
        return pd.DataFrame(sums)

    def scored(self, by_genes: pd.DataFrame) -> pd.DataFrame:
        """``score``, ``call`` and ``note`` of the combined model, the former score, and each chance with its ends."""
        centred, log_hrs = self.models.centred(self._covariates, by_genes.score), self.models.log_hrs["combined"]
        is_missing, design = self._by_covariate(centred).isna(), centred[list(log_hrs)].fillna(0)
        has_none = is_missing.all(axis=1)
        risks = (design @ pd.Series(log_hrs)).where(by_genes.score.notna()).mask(has_none, by_genes.score)
        ranges = self.models.ranges.items()
        offsets = {source_of(it): (centred[it], np.subtract(ends, self.models.means[it])) for it, ends in ranges}
        is_outside = pd.DataFrame(
            {name: (it < low - 1e-9) | (it > high + 1e-9) for name, (it, (low, high)) in offsets.items()}, risks.index
        )
        covariance = np.array(self.models.covariance or np.zeros((len(log_hrs),) * 2))
        variances = (design.to_numpy() @ covariance * design).sum(axis=1)
        known, supports = risks.mask(has_none | is_outside.any(axis=1)), {it: self._support(it) for it in YEARS}
        chances = [
            support.chances(known + np.log(self.models.hazards.get(column(years)) or np.nan), variances, years)
            for years, support in supports.items()
        ]

        def note(at: int) -> str | None:
            lacking, outside = (series(list(it.columns[it.loc[at]])) for it in (is_missing, is_outside))
            if pd.isna(risks[at]):
                own = []
            elif has_none[at]:
                own = [f"It has no covariate, so only its {self.measured}s count, and it gets no chance of survival."]
            else:
                own = [f"Without a value that training had, {lacking} counted as the training mean."] * bool(lacking)
                own += [f"It gets no chance of survival: no training patient had such {outside}."] * bool(outside)
                own += _withheld(supports)
            return paragraph(by_genes.note.fillna("")[at], self.sheet.notes[at], *own) or None

        notes = pd.Series(map(note, risks.index), risks.index, dtype="str")
        scored = by_genes.assign(score=risks, call=calls(risks).where(by_genes.call.notna()), note=notes)
        return pd.concat([scored, by_genes.score.rename(f"{self.measured}_score"), *chances], axis=1)

    def explained(self, by_genes: list[Explanation], endpoint: str) -> list[Explanation]:
        """With the chances, and with the covariates among the genes' effects."""
        results = self.scored(results_of(by_genes))
        log_hrs, own_score = self.models.log_hrs["combined"], f"{self.measured}_score"
        name = f"{self.measured} score"
        effects = self._by_covariate(self.models.centred(self._covariates, results[own_score]) * pd.Series(log_hrs))

        def explanation(at: int, genes: Explanation) -> Explanation:
            result, own = results.loc[at], effects.loc[at].dropna()
            if own.empty or pd.isna(result.score):
                return replace(genes, result=result)
            words = [f"{it:.3g}" if isinstance(it, float) else str(it) for it in self.sheet.values.loc[at, own.index]]
            weighed = genes.effects.assign(effect=genes.effects.effect * log_hrs.get(GENES, 0.0))
            given = [years for years in YEARS if pd.notna(result[column(years)])]
            return replace(
                genes,
                result=result,
                placed=(f"{name} alone", result[own_score]),
                effects=pd.concat([pd.DataFrame({"value": words, "effect": own}), weighed]),
                facts=[
                    Fact(name.capitalize(), signed(result[own_score])),
                    *(_tile(result, it, endpoint) for it in YEARS),
                ],
                uncertainty=[self._about_intervals(given), *steadiness_of_sum(weighed, result, self.measured)],
            )

        return [explanation(at, genes) for at, genes in enumerate(by_genes)]

    def _about_intervals(self, given: list[int]) -> str:
        errors = series([f"{100 * self._support(years).error:.0f} points at {years} years" for years in given])
        return (
            "A chance is the share of patients like her who are expected to reach that time. Its interval covers the "
            f"model's weights and its errors in left-out cohorts, typically {errors} beyond sampling error."
        ) * bool(given)


def steadiness_of_sum(effects: pd.DataFrame, result: pd.Series, measured: str) -> list[str]:
    """`steadiness` of a score that is linear in the features with these effects."""
    terms = effects.effect[effects["value"] != WHOLE].to_numpy(float)

    def scored(masks: np.ndarray) -> pd.DataFrame:
        return with_calls(pd.Series(result.score - masks @ terms))

    return steadiness(scored, len(terms), result, "genes" if measured == "gene" else "features")


def _withheld(supports: dict[int, Support]) -> list[str]:
    objections = dict.fromkeys(it.objection for it in supports.values() if it.objection)
    times = {why: " and ".join(str(at) for at, it in supports.items() if it.objection == why) for why in objections}
    return [f"Chances at {years} years are withheld: {why}." for why, years in times.items()]


def _tile(result: pd.Series, years: int, endpoint: str) -> Fact:
    label, name = f"{endpoint}, {years} years", column(years)
    if pd.isna(result[name]):
        return Fact(label, "withheld")
    return Fact(
        label, f"{result[name]:.0%}", f"95% interval {result[f'{name}_low']:.0%} to {result[f'{name}_high']:.0%}"
    )
