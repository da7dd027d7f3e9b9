"""Groups of patients compared by an endpoint, as rows of ``hazard_ratios`` and ``survival_curves``."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.methods import survival
from ov_assets.methods.evaluation.batches import has_many_batches
from ov_assets.methods.evaluation.metrics import Estimate
from ov_assets.methods.survival.cox import score_test
from ov_assets.studies.core import Survival
from ov_assets.studies.core.outcomes.survival import compared, follow_up
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.patients import strata_of, with_pooled
from ov_assets.studies.shared.survival.links import NOT_LINKED, unlinked_terms, with_linked_reference
from ov_assets.studies.shared.survival.patients import each_record
from ov_assets.studies.shared.survival.section import WITHIN_BATCHES
from ov_assets.studies.shared.survival.terms import MOST_LEVELS, as_groups, can_be_terms, source_of, terms_of

Endpoint = Literal["os", "rfs", "pfs"]
POOLED, EVERYONE = "pooled", "all"
_EVENTS_A_TERM = 5
_BATCH = "batch"


@dataclass(frozen=True)
class Comparison:
    """Each patient counts once, and is compared within their cohort.

    Attributes:
        variable: What the groups are of, such as a model's name.
        parts: The patients of each cohort and of ``pooled``, with ``days``, ``event`` and ``group``.
        population: Which patients these are.
    """

    variable: str
    endpoint: Endpoint
    parts: dict[str, pd.DataFrame]
    population: str = EVERYONE

    @classmethod
    def of(
        cls,
        samples: pd.DataFrame,
        groups: pd.Series,
        endpoint: Endpoint,
        pool: Collection[str],
        population: str = EVERYONE,
    ) -> Self:
        """From `primary_tumours`, and a named series of their groups. Those without one or an outcome are left out.

        Args:
            groups: As `as_groups` takes them.
            pool: The cohorts to pool, if several have patients.
        """
        known = Survival.of(endpoint).read(samples)
        rows = samples.assign(group=as_groups(groups)).loc[known.index].assign(days=known.days, event=known.event)
        rows = each_record(rows.dropna(subset="group"), ["days", "event"])
        if not isinstance(groups.dtype, pd.CategoricalDtype):
            rows = rows.assign(group=with_linked_reference(rows.group, rows))
        return cls(str(groups.name), endpoint, with_pooled(rows, pool), population)

    def curves(self) -> Results:
        """Kaplan-Meier curves of each group. Pooled ones take no account of the cohorts."""
        curves = [
            survival.kaplan_meier(*follow_up(rows)).assign(
                cohort=cohort, stratum=self._named(f": {level}"), level=level
            )
            for cohort, part in self.parts.items()
            for level, rows in part.groupby("group", observed=True)
        ]
        return Results(tables={"survival_curves": pd.concat(curves).assign(**self._keys)} if curves else {})

    def univariate(self) -> Results:
        """The groups' Cox model and log-rank test in each part, and meta-analyses of the pooled cohorts."""
        fits = []
        for cohort, part in self.parts.items():
            p_value = survival.log_rank(*follow_up(part), part.group.cat.codes.to_numpy(), part.cohort.to_numpy())
            fits.append(self.cox(cohort, self._group_terms(part), "univariate", log_rank_p=p_value))
        results = combined(fits)
        rows = results.table("hazard_ratios").dropna(subset="hr")
        rows = rows[rows.cohort.isin(self.parts[POOLED].cohort.unique() if POOLED in self.parts else [])]
        return combined([results, *(self._meta(each) for _, each in rows.groupby("term") if len(each) > 1)])

    def within_batches(self) -> Results:
        """As `univariate` but allowing for batch too, in the parts where a cohort has several."""
        fits = []
        for cohort, part in self.parts.items():
            if (batches := _batched(part).stratum).nunique() > part.cohort.nunique():
                p_value = survival.log_rank(*follow_up(part), part.group.cat.codes.to_numpy(), batches.to_numpy())
                if has_many_batches(part.cohort.to_numpy(), batches.to_numpy()).any():
                    p_value = score_test(*compared(_batched(part), pd.get_dummies(part.group, dtype=float).iloc[:, 1:]))
                fits.append(self.cox(cohort, self._group_terms(part), WITHIN_BATCHES, True, log_rank_p=p_value))
        return combined(fits)

    def covariates_alone(self, covariates: pd.DataFrame) -> Results:
        """A Cox model of each covariate by itself, in each part that records it. Its index is the samples'."""
        return combined(
            self.cox(cohort, terms_of(values), "covariate_alone")
            for cohort, part in self.parts.items()
            for _, values in covariates.loc[part.index].items()
            if can_be_terms(values) and values.name != _BATCH
        )

    def multivariate(self, covariates: pd.DataFrame) -> Results:
        """The groups beside the covariates. In each part, one is left out if over half the patients would be lost.

        ``batch`` is allowed for and has no terms, since there can be many, and two cohorts' batch 1 are not one.
        """
        fits, by_batch = [], _BATCH in covariates
        for cohort, part in self.parts.items():
            known = covariates.loc[part.index].drop(columns=_BATCH, errors="ignore")
            used: list[str] = []
            for name in known.isna().sum().sort_values(kind="stable").index:
                complete = known[[*used, name]].dropna()
                used += [name] * (len(complete) >= len(known) / 2 and can_be_terms(complete[name]))
            if unused := [source_of(name) for name in known if name not in used]:
                problem = (
                    f"cannot adjust for {listed(unused, 10)}: constant, missing for most patients, or text with over "
                    f"{MOST_LEVELS} values."
                )
                fits.append(Results(findings=[self._finding("covariates", "info", cohort, "multivariate", problem)]))
            if is_batched := by_batch and part.batch.nunique() > 1:
                note = self._finding("covariates", "info", cohort, "multivariate", "compares patients within a batch.")
                fits.append(Results(findings=[note]))
            if used or is_batched:
                complete = known[used].dropna()
                terms = [terms_of(complete[name]).reindex(part.index) for name in known if name in used]
                design = pd.concat([self._group_terms(part), *terms], axis=1)
                fits.append(self.cox(cohort, design, "multivariate", is_batched))
        return combined(fits)

    def concordance(self, risk: pd.Series) -> dict[str, dict[str, Estimate]]:
        """The C-index of a score in each part, allowing for cohort and batch, as `performance_rows` takes it."""
        return {
            cohort: {"c_index": survival.c_index(*compared(_batched(rows), risk[rows.index].to_numpy()))}
            for cohort, rows in self.parts.items()
        }

    @property
    def _keys(self) -> dict[str, str]:
        return {"endpoint": self.endpoint, "variable": self.variable, "population": self.population}

    def _named(self, detail: str = "") -> str:
        return self.variable + detail + (f", {self.population}" if self.population != EVERYONE else "")

    def _group_terms(self, part: pd.DataFrame) -> pd.DataFrame:
        terms = terms_of(part.group.rename(self.variable), reference_stays=True)
        # Without the reference, the last level would silently take its place.
        return terms if (part.group.cat.codes == 0).any() else terms * 0

    def _finding(self, kind: str, severity: Literal["info", "warning"], cohort: str, method: str, text: str) -> Finding:
        place = "the pooled cohorts" if cohort == POOLED else cohort
        message = f"In {place}, the {method.replace('_', ' ')} model of {self._named()} ({self.endpoint}) {text}"
        return Finding(kind, severity, message, None if cohort == POOLED else cohort)

    def cox(self, cohort: str, design: pd.DataFrame, method: str, by_batch: bool = False, **more: float) -> Results:
        """One model of one part, with findings on what limits it. ``more`` are further columns of its rows."""
        if design.columns.empty:
            return Results()
        part = self.parts[cohort]
        if by_batch:
            days, events, adjusted, strata = compared(_batched(part), design)
        else:
            days, events, adjusted, strata = *follow_up(part), design, pd.factorize(part.cohort)[0]
        fit = survival.cox(days, events, adjusted, strata)
        # Such terms stay in the model, or their patients would count as the reference's.
        is_unlinked = fit.terms.index.isin(unlinked_terms(design, days, events, strata))
        terms = {
            name: np.where(is_unlinked, NOT_LINKED if name == "problem" else np.nan, column.to_numpy())
            for name, column in fit.terms.items()
        }
        names, problems = fit.terms.index, terms.pop("problem")
        notes: list[tuple[str, Literal["info", "warning"], str]] = [
            ("no_estimate", "warning", f"has no estimate for {listed(names[problems == problem])}: {problem}.")
            for problem in sorted(set(problems[pd.notna(problems)]))
        ]
        if fit.lost:
            notes.append(("covariates", "info", f"lost {fit.lost:,} of {len(part):,} patients to missing covariates."))
        if fit.events < _EVENTS_A_TERM * (count := pd.isna(problems).sum()):
            notes.append(("few_events", "warning", f"rests on {fit.events} events for {count} terms."))
        if len(drifting := names[terms["ph_p_value"] < 0.05]):
            text = (
                f"may not have proportional hazards (p < 0.05) for {listed(drifting)}: the ratio is a mean over time."
            )
            notes.append(("proportional_hazards", "info", text))
        about = {"cohort": cohort, "method": method, "n": fit.n, "events": fit.events, "lost": fit.lost, **more}
        rows = pd.DataFrame({"term": names, **terms, **about, "analysis": f"{method}: {self._named()}", **self._keys})
        findings = [self._finding(kind, severity, cohort, method, text) for kind, severity, text in notes]
        return Results(tables={"hazard_ratios": rows}, findings=findings)

    def _meta(self, cohorts: pd.DataFrame) -> Results:
        rows = survival.meta_analysis(cohorts.log_hr.to_numpy(), cohorts.se.to_numpy()).rename_axis("method")
        rows = rows.assign(cohort=POOLED, term=cohorts.term.iloc[0], n=cohorts.n.sum(), events=cohorts.events.sum())
        return Results(tables={"hazard_ratios": self._keyed(rows.assign(lost=0).reset_index())})

    def _keyed(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(analysis=rows.method + f": {self._named()}", **self._keys)


def _batched(patients: pd.DataFrame) -> pd.DataFrame:
    return patients.assign(stratum=strata_of(patients.cohort, patients.batch))
