"""The procedure that learns a risk score from several cohorts. Importing this module imports numba."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.methods.parallel import in_parallel
from ov_assets.methods.survival.concordance import c_indices
from ov_assets.methods.survival.cox_screen import cox_screen
from ov_assets.methods.survival.meta import meta_analyses
from ov_assets.methods.survival.penalised_cox import CoxLikelihood
from ov_assets.studies.core import Folds
from ov_assets.studies.core.folds import FEWEST_COHORTS
from ov_assets.studies.core.outcomes.survival import compared
from ov_assets.studies.prognostic.clinical import recorded
from ov_assets.studies.prognostic.data_steps import Patients
from ov_assets.studies.prognostic.settings import MOST_COHORT_FOLDS, PrognosticSettings
from ov_assets.studies.shared.signatures import as_terms

SIZES, RIDGES, NETS = (10, 25, 60, 200), (10, 3, 1, 0.3), (0.6, 0.35, 0.2, 0.1)
"""Genes of the meta-analysis score; ridge penalties; elastic-net penalties, as shares of the one that keeps no gene."""
FAMILIES = np.repeat(["meta_score", "ridge", "elastic_net"], [len(SIZES), len(RIDGES), len(NETS)])
_L1_SHARE, _LEAST_SLOPE = 0.5, 0.01


def screen(values: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """``log_hr``, ``se``, ``n`` and ``events`` of the genes that have an estimate, allowing for batch."""
    days, events, matrix, strata = compared(samples.loc[values.index], values.to_numpy())
    log_hr, se = cox_screen(matrix, days, events, strata)
    columns = {
        "log_hr": log_hr,
        "se": se,
        "n": np.isfinite(matrix).sum(axis=0),
        "events": np.isfinite(matrix[events]).sum(axis=0),
    }
    return pd.DataFrame(columns, values.columns).dropna()


def pooled_screen(screens: list[pd.DataFrame]) -> pd.DataFrame:
    """The fixed-effect ``log_hr`` and ``se`` of the genes, and in how many ``cohorts`` each has an estimate."""
    log_hr, se = (pd.concat([each[column] for each in screens], axis=1) for column in ("log_hr", "se"))
    pooled = meta_analyses(log_hr.to_numpy().T, se.to_numpy().T)["fixed_effect"].set_axis(se.index)
    return pooled[["log_hr", "se"]].assign(cohorts=se.count(axis=1))


@dataclass(frozen=True)
class Choice:
    """A fitted score.

    Attributes:
        weights: Log hazard ratios for one standard deviation, shrunk or stretched to fit held-out patients.
        held_out: Each of its training patients' risk, from the fold that left them out.
    """

    family: str
    weights: pd.Series
    held_out: pd.Series


class Learner:
    """Fits every candidate without given folds. Nested validation needs each pair of folds twice, so fits are cached.

    Attributes:
        scheme: Folds are whole cohorts if there are three, and else patients. ``folds`` has each patient's.
        recorded: The covariates that count, which whole cohorts decide, as they do the genes' scale.
    """

    def __init__(self, patients: Patients, settings: PrognosticSettings) -> None:
        self.values, self.samples, self._max_genes = patients.standardised(), patients.samples, settings.max_genes
        self.recorded = recorded(patients.samples, patients.covariates)
        self.by_cohort = len(self.values) >= FEWEST_COHORTS
        self._outcome = settings.target
        self._screens: dict[tuple[int, ...], pd.DataFrame] = {}
        self._split(Folds(MOST_COHORT_FOLDS, by="cohort") if self.by_cohort else settings.patient_folds)

    def for_folds(self, scheme: Folds) -> Self:
        """One with all the fits that nested validation needs in these folds."""
        other = copy(self)
        other._split(scheme)
        other.prepare(frozenset({fold}) for fold in set(other.folds))
        return other

    def _split(self, scheme: Folds) -> None:
        self.scheme = scheme
        self.folds = pd.Series(np.argmax(scheme.masks(self.samples, self._outcome), axis=0), self.samples.index)
        self._candidates: dict[frozenset[int], pd.DataFrame] = {}

    def prepare(self, withouts: Iterable[frozenset[int]]) -> None:
        """Make, side by side, the fits that `choices` needs for each of these."""
        needed = dict.fromkeys(
            each | other for each in withouts for other in (set(), *({it} for it in set(self.folds)))
        )
        if not (missing := [each for each in needed if each not in self._candidates]):
            return
        if self.by_cohort and not self._screens:  # All fits then share the screens of whole cohorts.
            cohorts = self._by_cohort(self.samples.index)
            screens = in_parallel(
                lambda it: screen(self.values[it[0]].loc[it[1].index], self.samples), cohorts, "cohort"
            )
            self._screens = dict(zip((tuple(at.index) for _, at in cohorts), screens, strict=True))
        # A fit that screens the genes itself spends its time in NumPy, and a process would need a copy of them.
        fits = in_parallel(self._fitted, missing, "fit", python_bound=self.by_cohort)
        self._candidates |= dict(zip(missing, fits, strict=True))

    def choices(self, without: frozenset[int] = frozenset()) -> dict[str, Choice]:
        """Each family's best candidate, and as ``final`` the best of all, by leaving out each other fold in turn."""
        self.prepare([without])
        folds = self.folds[~self.folds.isin(without)]
        held_out = pd.concat(
            self.risks(self._candidates[without | {fold}], rows.index) for fold, rows in folds.groupby(folds)
        ).sort_index()
        days, events, adjusted, strata = compared(self.samples.loc[held_out.index], held_out.to_numpy())
        # Scores of different fits have different scales, so patients are compared within a fold.
        within = folds.groupby([strata, folds]).ngroup().to_numpy()
        merits = np.nan_to_num(c_indices(days, events, adjusted, within))

        def choice(among: np.ndarray) -> Choice:
            best = int(np.where(among, merits, -1).argmax())
            risks, weights = held_out[best], self._candidates[without][best]
            sd = risks.std() or 1
            fit = CoxLikelihood(adjusted[:, [best]] / sd, days, events, within).path([1e-6])
            slope = max(fit.item(), _LEAST_SLOPE) / sd
            return Choice(str(FAMILIES[best]), slope * weights[weights != 0], slope * risks)

        return {"final": choice(FAMILIES != "")} | {
            str(name): choice(name == FAMILIES) for name in dict.fromkeys(FAMILIES)
        }

    def risks(self, weights: pd.DataFrame | pd.Series, rows: pd.Index) -> pd.DataFrame | pd.Series:
        return self._design(weights.index, rows) @ weights

    def ridge(self, rows: pd.Index) -> pd.Series:
        """The weights of one fixed candidate, for the given patients."""
        genes = self._best_genes(rows).index
        return pd.Series(self._likelihood(genes, rows).path([1.0])[:, 0], genes)

    def _design(self, genes: pd.Index, rows: pd.Index) -> pd.DataFrame:
        parts = [self.values[name].reindex(index=at.index, columns=genes) for name, at in self._by_cohort(rows)]
        return as_terms(pd.concat(parts)).loc[rows]

    def _by_cohort(self, rows: pd.Index) -> list[tuple[str, pd.Series]]:
        cohorts = self.samples.cohort[rows]
        return list(cohorts.groupby(cohorts, sort=False))

    def _screen(self, cohort: str, rows: tuple[int, ...]) -> pd.DataFrame:
        known = self._screens.get(rows)
        return screen(self.values[cohort].loc[list(rows)], self.samples) if known is None else known

    def _best_genes(self, rows: pd.Index) -> pd.Series:
        """The pooled log hazard ratios of the most significant genes, of those in half of the cohorts."""
        screens = [self._screen(name, tuple(at.index)) for name, at in self._by_cohort(rows)]
        pooled = pooled_screen(screens).sort_index()
        if (pooled := pooled[pooled.cohorts > (len(screens) - 1) / 2]).empty:
            examples = "; ".join(f"{name} has {listed(values.columns, 2)}" for name, values in self.values.items())
            raise InputError(f"No gene is in half of the training cohorts: {examples}. Probes need a map, as `probes`.")
        return pooled.log_hr[(pooled.log_hr / pooled.se).abs().nlargest(self._max_genes).index]

    def _likelihood(self, genes: pd.Index, rows: pd.Index) -> CoxLikelihood:
        days, events, design, strata = compared(self.samples.loc[rows], self._design(genes, rows).to_numpy())
        return CoxLikelihood(design, days, events, strata)

    def _fitted(self, without: frozenset[int]) -> pd.DataFrame:
        """Genes by candidates."""
        rows = self.folds.index[~self.folds.isin(without)]
        log_hr = self._best_genes(rows)
        likelihood = self._likelihood(log_hr.index, rows)
        strongest = np.abs(likelihood.derivatives(np.zeros(len(log_hr)))[0]).max() / _L1_SHARE or 1.0
        scores = log_hr.to_numpy()[:, None] * (np.arange(len(log_hr))[:, None] < SIZES)
        nets = likelihood.path([strongest * share for share in NETS], _L1_SHARE)
        return pd.DataFrame(np.hstack([scores, likelihood.path(RIDGES), nets]), log_hr.index)
