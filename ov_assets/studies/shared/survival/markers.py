"""Survival by one marker: its groups, its value, and both beside covariates.

``ov km``, the gene page and the leaderboard all get their curves here. No cut is ever chosen by the outcome.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.survival import log_rank
from ov_assets.methods.survival.meta import ratio_columns
from ov_assets.studies.core.outcomes.survival import follow_up
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.patients import with_pooled
from ov_assets.studies.shared.survival.comparison import POOLED, Comparison, Endpoint
from ov_assets.studies.shared.survival.section import p_text, ratio_text
from ov_assets.studies.shared.survival.terms import terms_of

Cut = str | float
"""One of `QUANTILES`, or the value from which a patient is ``high``."""
QUANTILES = {"median": ("low", "high"), "tertiles": ("low", "middle", "high"), "quartiles": ("Q1", "Q2", "Q3", "Q4")}
GROUPS, CONTINUOUS, ADJUSTED = "groups", "continuous", "adjusted"
PER_SD = ", per SD"


def read_cut(typed: Cut) -> Cut:
    text = str(typed).strip().casefold()
    if known := [name for name in QUANTILES if text in (name, name.removesuffix("s"))]:
        return known[0]
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(
        f'The cut "{typed}" is not median, tertiles, quartiles or a number such as 2.5. No cut is searched for, since '
        "the best of many gives a p-value that is far too small."
    )


def cut_groups(values: pd.Series, cohorts: pd.Series, cut: Cut) -> pd.Series:
    """Quantiles are each cohort's own, by R's default rule, and a value that equals one is in the group below it."""
    if isinstance(cut, str):
        levels, own = QUANTILES[cut], values.groupby(cohorts)
        edges = (own.transform("quantile", step / len(levels)) for step in range(1, len(levels)))
        # Interpolation between equal neighbours can miss them by a last bit.
        codes = np.sum([(values > edge) & ~np.isclose(values, edge, 1e-12, 0) for edge in edges], axis=0)
    else:
        levels, codes = QUANTILES["median"], (values >= cut).to_numpy(int)
    return pd.Series(pd.Categorical.from_codes(np.where(values.isna(), -1, codes), list(levels)), values.index)


def z_scores(values: pd.Series, cohorts: pd.Series) -> pd.Series:
    """Within each cohort. They are missing in one where the values do not vary."""
    own = values.groupby(cohorts)
    return ((values - own.transform("mean")) / own.transform("std")).where(own.transform("nunique") > 1)


@dataclass(frozen=True)
class Marker:
    """Patients are compared within their cohort.

    Attributes:
        patients: Each once, with ``cohort``, ``batch``, ``days``, ``event``, a categorical ``group`` whose first level
            is the reference, and a ``value``. Either of the last two may be missing. ``inflation``, if given, is by
            how much cross-validation multiplies the variance of an estimate from such patients.
    """

    name: str
    endpoint: Endpoint
    patients: pd.DataFrame

    def ratios(self, covariates: pd.DataFrame | None = None, by_batch: bool = False) -> Results:
        """``hazard_ratios`` of each cohort and ``pooled``. A model with covariates takes those who have them all."""
        fits = [self._fits(self._groups, GROUPS), self._fits(self._values, CONTINUOUS)]
        if covariates is not None:
            known = covariates.dropna()
            for marker in (self._groups, self._values):
                fits.append(self._fits(marker, ADJUSTED, known, by_batch))
        return combined(fits)

    def overall(self) -> pd.DataFrame:
        """The rows of `ratios` for all patients together, without covariates."""
        fits = (self._fits(self._groups, GROUPS, each=False), self._fits(self._values, CONTINUOUS, each=False))
        return combined(fits).table("hazard_ratios")

    def within_batches(self) -> pd.DataFrame:
        """As `overall`, but of the value alone if there is one, and allowing for batch. Empty without batches."""
        if not (self.patients.groupby("cohort").batch.nunique() > 1).any():
            return pd.DataFrame()
        marker = self._values if self._values.parts else self._groups
        return self._fits(marker, ADJUSTED, by_batch=True, each=False).table("hazard_ratios")

    def curves(self, each: bool = True) -> pd.DataFrame:
        """``survival_curves`` of each cohort and ``pooled``, or else only of all patients together."""
        parts = dict(_chosen(self._groups, each))
        return Comparison(self.name, self.endpoint, parts).curves().table("survival_curves")

    def panel(self, ratios: pd.DataFrame | None = None) -> tuple[pd.DataFrame, Sequence[str]]:
        """The curves of all patients together, and lines on their tests, as `survival_plot` takes them."""
        rows = overall_rows(self.overall() if ratios is None else ratios)
        own = rows[rows.term.str.startswith((f"{self.name}: ", self.name + PER_SD))]
        lines = [
            f"{'Adjusted ' * (row.analysis == ADJUSTED)}HR {row.term.removeprefix(self.name)[2:]}: "
            + (
                "cannot be estimated"
                if pd.isna(row.hr)
                else f"{ratio_text(row).replace('(', '(95% CI ')}, {p_text(row.p_value)}"
            )
            for row in own.itertuples()
        ]
        groups = rows[rows.analysis == GROUPS].dropna(subset="log_rank_p")
        test = "Log-rank test, stratified by cohort," if (groups.cohort == POOLED).any() else "Log-rank test"
        return self.curves(each=False), [*(f"{test} {p_text(it)}" for it in groups.log_rank_p[:1]), *lines]

    @cached_property
    def _groups(self) -> Comparison:
        return self._comparison(self.patients.group)

    @cached_property
    def _values(self) -> Comparison:
        return self._comparison(z_scores(self.patients.value, self.patients.cohort))

    def _comparison(self, marker: pd.Series) -> Comparison:
        rows = self.patients[["cohort", "batch", "days", "event"]]
        rows = rows.assign(group=marker, inflation=self.patients.get("inflation", 1.0)).dropna(subset="group")
        return Comparison(self.name, self.endpoint, with_pooled(rows, rows.cohort.unique()))

    def _fits(
        self,
        marker: Comparison,
        analysis: str,
        covariates: pd.DataFrame | None = None,
        by_batch: bool = False,
        each: bool = True,
    ) -> Results:
        fits, is_number = [], marker is self._values
        for cohort, part in _chosen(marker, each):
            complete = part if covariates is None else part[part.index.isin(covariates.index)]
            design = terms_of(complete.group.rename(self.name + PER_SD * is_number))
            if design.empty:
                reason = "no patient has every covariate" if complete.empty else "all patients are in one group"
                message = f"In {cohort} there is no {analysis} model of {self.name}, since {reason}."
                fits.append(Results(findings=[Finding("no_estimate", "warning", message, cohort)]))
                continue
            if covariates is not None:
                terms = [terms_of(it) for _, it in covariates.loc[complete.index].items() if it.nunique() > 1]
                design = pd.concat([design, *terms], axis=1).reindex(part.index)
            p_value, inflation = np.nan, complete.inflation[complete.event].mean()
            if analysis == GROUPS:
                p_value = log_rank(*follow_up(part), part.group.cat.codes.to_numpy(), pd.factorize(part.cohort)[0])
            fits.append(marker.cox(cohort, design, analysis, by_batch, log_rank_p=p_value, inflation=inflation))
        found = combined(fits)
        if len(rows := found.table("hazard_ratios")):
            widened = ratio_columns(rows.log_hr.to_numpy(), (rows.se * rows.inflation**0.5).to_numpy())
            model = CONTINUOUS if is_number else GROUPS
            found.tables["hazard_ratios"] = rows.assign(analysis=analysis, model=model, **widened)
        return found


def overall_rows(ratios: pd.DataFrame) -> pd.DataFrame:
    """Of each analysis, the pooled rows, or else those of its one cohort."""
    is_pooled = ratios.cohort == POOLED
    models = [ratios.analysis, ratios.term.str.endswith(PER_SD)]
    return ratios[is_pooled == is_pooled.groupby(models).transform("any")]


def _chosen(comparison: Comparison, each: bool) -> list[tuple[str, pd.DataFrame]]:
    parts = list(comparison.parts.items())
    return parts if each else parts[-1:]
