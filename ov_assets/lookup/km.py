"""Survival by any variable, for ``ov km`` and ``project.km``."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.errors import InputError, listed, number_of, suggestion
from ov_assets.lookup.km_answer import km_answer
from ov_assets.lookup.samples import TUMOUR, followed, notes_on, with_outcome
from ov_assets.lookup.variables import Variable, Variables
from ov_assets.methods.survival.meta import pooled_ratio
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.reports.colours import Colours
from ov_assets.reports.picture import Picture
from ov_assets.studies.shared.survival.comparison import POOLED, Endpoint
from ov_assets.studies.shared.survival.links import with_linked_reference
from ov_assets.studies.shared.survival.markers import PER_SD, QUANTILES, Cut, Marker, cut_groups, read_cut, z_scores
from ov_assets.studies.shared.survival.section import ENDPOINTS
from ov_assets.studies.shared.survival.terms import MOST_LEVELS, clinical_covariates

MIN_PATIENTS, MIN_EVENTS = 10, 5
"""A smaller cohort's own estimate is too rough for a meta-analysis."""
_LEAST_OF_SHARE = 0.2
"""A quantile's group under `MIN_PATIENTS` needs this much of the size that it would have without ties."""
_COLUMNS = [
    *("cohort", "endpoint", "analysis", "term", "hr", "ci_low", "ci_high", "p_value", "n", "events", "variable"),
    *("population", "lost", "log_hr", "se", "log_rank_p", "ph_p_value"),
]
_HETEROGENEITY = ["tau_squared", "i_squared", "heterogeneity_p"]
_RANDOM = {name: f"random_{name}" for name in ("hr", "ci_low", "ci_high", "p_value")}
_IN_UNITS = ("age", "stage", "grade", "debulking")
_LATER = ("os_", "rfs_", "pfs_", "platinum_")


@dataclass(frozen=True)
class Question:
    """The options of ``ov km``. Without a ``cut``, a variable keeps its own groups, or is cut at the median."""

    name: str
    cohorts: tuple[str, ...] = ()
    where: str | None = None
    endpoint: str = "os"
    cut: Cut | None = None
    adjust: tuple[str, ...] = ()
    reference: str | None = None


@dataclass(frozen=True)
class KaplanMeier:
    """Survival by one variable. docs/survival.md describes the tables.

    Attributes:
        hazard_ratios: What ``ov km`` prints: a row for each cohort, analysis and term of the variable.
        covariate_ratios: The covariates' terms in the adjusted models. ``model`` is ``groups`` or ``continuous``.
        answer: The result in sentences.
        notes: On who was left out, and what limits the result.
    """

    variable: str
    hazard_ratios: pd.DataFrame
    covariate_ratios: pd.DataFrame = field(repr=False)
    answer: list[str]
    notes: list[str]
    question: Question = field(repr=False)
    marker: Marker = field(repr=False)
    colours: Colours = field(repr=False)

    @property
    def patients(self) -> pd.DataFrame:
        """Each patient's sample, outcome, value and group."""
        return self.marker.patients[["cohort", "sample_id", "days", "event", "value", "group"]].reset_index(drop=True)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Rows as in ``survival_curves``, of each cohort and ``pooled``."""
        return self.marker.curves().reset_index(drop=True).assign(population=self.question.where or "all")

    def picture(self, years: float | None = None) -> Picture:
        """The curves of all patients, with the numbers at risk and the tests. ``years`` ends the axis, not a test."""
        from ov_assets.reports.figures import survival_plot

        if years is not None and not 0 < years < np.inf:
            raise InputError(f"The axis cannot end at {years:g} years.")
        curves, lines = self.marker.panel(self.hazard_ratios)
        cohorts, question = self.marker.patients.dropna(subset="group").cohort.unique(), self.question
        title = f"{self.variable} in {cohorts[0] if len(cohorts) == 1 else number_of(len(cohorts), 'cohort')}"
        about = [f"Adjusted for {', '.join(question.adjust)}"] * bool(question.adjust)
        about += [f"Patients with {question.where}"] * bool(question.where)
        drawn = survival_plot({title: (curves, [*lines, *about])}, ENDPOINTS[self.marker.endpoint], years, exact=True)
        return drawn.painted(self.colours)

    def save(self, file: str | Path, years: float | None = None) -> None:
        """Write `picture` as PDF, SVG or PNG, by the file's ending."""
        self.picture(years).save(Path(file).expanduser())


def kaplan_meier(variables: Variables, question: Question) -> KaplanMeier:
    endpoint, cut = _endpoint(question.endpoint), None if question.cut is None else read_cut(question.cut)
    question = replace(question, adjust=variables.separated(question.adjust))
    variable, is_chosen = variables.find(question.name), variables.in_cohorts(question.cohorts)
    samples = variables.samples.assign(value=variable.values)
    measured = samples[is_chosen & variable.is_known]
    wanted = measured[variables.meeting(question.where)[measured.index]]
    notes = [*variable.notes, *variables.notes_on(question.where), *notes_on(variables.folder, measured)]
    if (patients := followed(wanted, endpoint)).empty:
        raise InputError(" ".join([_nobody(variable.name, endpoint, measured, wanted), *notes]))
    notes += _left_out(variable.name, endpoint, samples[is_chosen], measured, wanted, patients)
    if variable.groups is None or cut is not None:
        cut = "median" if cut is None else cut
        notes += _on_cut(variable, patients, cut)
    patients = patients.assign(group=_groups(variable, patients, cut, question.reference))
    if cut is not None:
        notes += _undivided(patients)
    if variable.inflation is not None:
        patients = patients.assign(inflation=variable.inflation)
    if not patients.event.any():
        raise InputError(f"None of the {number_of(len(patients), 'patient')} had an event ({endpoint}).")

    marker = Marker(variable.name, endpoint, patients)
    names = [name for name in question.adjust if name.casefold() != "batch"]
    covariates = _covariates(variables, names, variable, patients, notes) if question.adjust else None
    fits = marker.ratios(covariates, by_batch=len(names) < len(question.adjust))
    rows = fits.table("hazard_ratios").assign(population=question.where or "all")
    is_own = rows.term.str.startswith(f"{variable.name}: ") | (rows.term == variable.name + PER_SD)
    ratios, is_pooled = _with_random_effects(rows[is_own][_COLUMNS]), patients.cohort.nunique() > 1
    notes += [it.message for it in fits.findings if it.kind == "no_estimate" or not (is_pooled and it.cohort)]
    if variable.name in SAMPLE_DTYPES and variable.name.startswith(_LATER):
        notes.append(f"{variable.name} is known only after follow-up has begun, so these curves predict nothing.")
    answer = km_answer(marker, ratios, cut, question.where, question.adjust)
    others = rows[~is_own][[*_COLUMNS[:3], "model", *_COLUMNS[3:]]].reset_index(drop=True)
    notes, colours = list(dict.fromkeys(notes)), project_colours(variables.folder)
    return KaplanMeier(variable.name, ratios, others, answer, notes, question, marker, colours)


def _endpoint(typed: str) -> Endpoint:
    if (name := typed.strip().casefold()) not in ENDPOINTS:
        raise InputError(f'There is no endpoint "{typed}". The choices are {listed(ENDPOINTS)}.')
    return cast(Endpoint, name)


def _nobody(name: str, endpoint: str, measured: pd.DataFrame, wanted: pd.DataFrame) -> str:
    if measured.empty:
        return f"No sample of these cohorts has a value of {name}."
    if wanted.empty:
        return f"No sample with a value of {name} meets the condition."
    others = [it for it in ENDPOINTS if len(with_outcome(wanted, it))]
    hint = f" `--endpoint` can be {' or '.join(others)}." * bool(others)
    return f"No primary tumour with a value of {name} has {endpoint}_days and {endpoint}_event.{hint}"


def _left_out(
    name: str, endpoint: str, chosen: pd.DataFrame, measured: pd.DataFrame, wanted: pd.DataFrame, patients: pd.DataFrame
) -> list[str]:
    """The samples that each step lost, by cohort."""
    steps = {
        f"have no value of {name}": measured,
        "do not meet the condition": wanted,
        "are no primary tumour": wanted[wanted.tissue == TUMOUR],
        f"have no {ENDPOINTS[endpoint].lower()}": with_outcome(wanted, endpoint),
        "are of a patient who counts already": patients,
    }
    has_none = ~chosen.cohort.isin(measured.cohort.unique())
    notes = [f"{name} has no value in {listed(chosen.cohort[has_none].unique(), 12)}."] * bool(has_none.any())
    for (reason, remaining), before in zip(steps.items(), [chosen[~has_none], *steps.values()], strict=False):
        if len(lost := before.cohort.drop(remaining.index).value_counts()):
            counts = listed((f"{count:,} of {cohort}" for cohort, count in lost.items()), 8)
            notes.append(f"Left out, as samples that {reason}: {counts}.")
    return notes


def _on_cut(variable: Variable, patients: pd.DataFrame, cut: Cut) -> list[str]:
    if not variable.is_number:
        raise InputError(f"{variable.name} has groups of its own, and no number to cut. Leave out the cut.")
    is_unlike = variable.is_relative and patients.cohort.nunique() > 1 and not isinstance(cut, str)
    return [
        f"Each cohort has its own scale of {variable.name}, so one number may not mean the same in all."
    ] * is_unlike


def _groups(variable: Variable, patients: pd.DataFrame, cut: Cut | None, reference: str | None) -> pd.Series:
    if cut is None and variable.groups is not None:
        groups = variable.groups[patients.index]
    else:
        # Where nothing varies, no one is below or above a quantile.
        varies = z_scores(patients.value, patients.cohort).notna() | (not isinstance(cut, str))
        groups = cut_groups(patients.value.where(varies), patients.cohort, "median" if cut is None else cut)
    groups = groups.cat.remove_unused_categories()
    if len(levels := list(groups.cat.categories)) > MOST_LEVELS:
        raise InputError(f"{variable.name} has {len(levels):,} different values, and curves can show {MOST_LEVELS}.")
    if len(levels) < 2:
        low, high = patients.value.min(), patients.value.max()
        span = f" Its values run from {low:.4g} to {high:.4g}." * bool(low < high)
        raise InputError(f"{variable.name} does not divide these {number_of(len(patients), 'patient')}.{span}")
    if isinstance(cut, str):
        _check_ties(variable, patients, groups, cut)
    if reference is None:
        return with_linked_reference(groups, patients)
    if (first := {it.casefold(): it for it in levels}.get(reference.strip().casefold())) is None:
        raise InputError(f'{variable.name} has no group "{reference}". {suggestion(reference, levels)}')
    return groups.cat.reorder_categories(sorted(levels, key=lambda level: level != first))


def _check_ties(variable: Variable, patients: pd.DataFrame, groups: pd.Series, cut: str) -> None:
    sizes = groups.value_counts(sort=False)
    if sizes.min() >= min(MIN_PATIENTS, _LEAST_OF_SHARE * sizes.sum() / len(QUANTILES[cut])):
        return
    above = patients.value.value_counts(normalize=True).sort_index(ascending=False).cumsum()
    evenest = (above.iloc[:-1] - 0.5).abs().idxmin()
    own = ", or leave out the cut to compare its own groups" * (variable.groups is not None)
    raise InputError(
        f"So many patients share a value of {variable.name} that a cut at the {cut} leaves the group "
        f'"{sizes.idxmin()}" with {sizes.min():,} of {number_of(len(patients), "patient")}. Give the number from '
        f"which a value is high, such as `--cut {evenest:g}`{own}."
    )


def _undivided(patients: pd.DataFrame) -> list[str]:
    """On the cohorts that a cut puts in one group, or in none."""
    counts = patients.cohort[patients.groupby("cohort").group.transform("nunique") < 2].value_counts()
    whose = listed((f"{count:,} of {cohort}" for cohort, count in counts.items()), 8)
    note = f"The cut does not divide some cohorts, whose patients add nothing to the groups' hazard ratios: {whose}."
    return [note] * bool(len(counts))


def _covariates(
    variables: Variables, names: Sequence[str], variable: Variable, patients: pd.DataFrame, notes: list[str]
) -> pd.DataFrame:
    """Fields are in the units that studies use, and what has a scale in each cohort is standardised there."""
    columns = []
    for found in {it.name: it for it in map(variables.find, names)}.values():
        if found.name == variable.name:
            raise InputError(f"{found.name} cannot be adjusted for itself.")
        if not found.is_known[patients.index].any():
            problem = f"None of these patients has a value of {found.name}, so it cannot be adjusted for."
            raise InputError(" ".join([problem, *found.notes]))
        notes += found.notes
        values = found.values[patients.index]
        if found.name in _IN_UNITS:
            columns.append(clinical_covariates(patients, [found.name]).iloc[:, 0])
        elif found.is_number and found.is_relative:
            columns.append(z_scores(values, patients.cohort).rename(found.name + PER_SD))
        elif found.is_number or found.groups is None:
            columns.append(values.rename(found.name))
        elif (count := found.groups[patients.index].nunique()) > MOST_LEVELS:
            raise InputError(f"{found.name} has {count:,} different values, and a covariate can have {MOST_LEVELS}.")
        else:
            columns.append(found.groups[patients.index].rename(found.name))
    return pd.DataFrame({column.name: column for column in columns}, patients.index)


def _with_random_effects(rows: pd.DataFrame) -> pd.DataFrame:
    """Each pooled row gains the meta-analysis of its cohorts' own estimates."""
    rows = rows.reset_index(drop=True).reindex(columns=[*rows, *_HETEROGENEITY, *_RANDOM.values()])
    usable = rows[(rows.cohort != POOLED) & (rows.n >= MIN_PATIENTS) & (rows.events >= MIN_EVENTS) & rows.se.notna()]
    for at, pooled in rows[rows.cohort == POOLED].iterrows():
        if len(own := usable[(usable.analysis == pooled.analysis) & (usable.term == pooled.term)]) > 1:
            found = pooled_ratio(own.log_hr.to_numpy(float), own.se.to_numpy(float))
            rows.loc[at, [*_HETEROGENEITY, *_RANDOM.values()]] = found[[*_HETEROGENEITY, *_RANDOM]].to_numpy(float)
    return rows
