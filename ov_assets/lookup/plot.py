"""One variable's values by the groups of another, or against its values, for ``ov plot`` and ``project.plot``."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed, number_of
from ov_assets.lookup.samples import TUMOUR, notes_on
from ov_assets.lookup.variables import Variable, Variables
from ov_assets.methods.differential.strata import kruskal_test, rank_correlations, rank_sum_test
from ov_assets.methods.evaluation.folds import Labels
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.reports.colours import Colours
from ov_assets.reports.picture import Picture
from ov_assets.studies.core.verdict import SIGNIFICANT
from ov_assets.studies.shared.patients import strata_of, with_pooled
from ov_assets.studies.shared.survival.markers import z_scores
from ov_assets.studies.shared.survival.section import p_text
from ov_assets.studies.shared.survival.terms import MOST_LEVELS

_OF_SPECIMENS = ("diagnosis", "specimen_type")
_LEAST_PATIENTS = 4


@dataclass(frozen=True)
class Plot:
    """docs/reference/lookups.md describes the tables.

    Attributes:
        statistics: What ``ov plot`` prints: a row for each cohort and ``pooled``.
        points: ``cohort``, ``sample_id``, ``x`` and ``y``, as measured.
        drawn: The values of the figure, indexed by those that they stand against. Both are named for their axes.
    """

    statistics: pd.DataFrame
    answer: list[str]
    notes: list[str]
    points: pd.DataFrame = field(repr=False)
    drawn: pd.Series = field(repr=False)
    where: str | None = field(repr=False)
    colours: Colours = field(repr=False)

    def picture(self) -> Picture:
        from ov_assets.reports.figures.expression.values import against_plot, group_plot

        row, cohorts = self.statistics.iloc[-1], self.points.cohort.unique()
        title = cohorts[0] if len(cohorts) == 1 else number_of(len(cohorts), "cohort")
        lines = [_tested(row, len(cohorts))] * bool(pd.notna(row.p_value))
        lines += [f"Samples with {self.where}"] * bool(self.where)
        return (against_plot if "rho" in row else group_plot)(self.drawn, title, lines).painted(self.colours)

    def save(self, file: str | Path) -> None:
        """Write `picture` as PDF, SVG or PNG, by the file's ending."""
        self.picture().save(Path(file).expanduser())


def plot(variables: Variables, name: str, by: str, cohorts: Sequence[str] = (), where: str | None = None) -> Plot:
    y, x = variables.find(name), variables.find(by)
    y, x = (y, x) if y.is_number else (x, y)
    if not y.is_number or x.name == y.name:
        raise InputError(f"Give two different names, of which one is a number. {x.name} and {y.name} are not such.")
    samples = variables.samples.assign(y=y.values, x=x.values if x.groups is None else x.groups)
    samples = samples[variables.in_cohorts(cohorts) & variables.meeting(where)].dropna(subset=["x", "y"])
    notes = [*y.notes, *x.notes, *variables.notes_on(where)]
    notes += notes_on(variables.folder, samples) * (x.name not in _OF_SPECIMENS)
    points = _points(samples[~samples.is_repeat & ((samples.tissue == TUMOUR) | (x.name in _OF_SPECIMENS))], x)
    if points.empty:
        problem = f"No chosen cohort has {_LEAST_PATIENTS} patients among whom both {y.name} and {x.name} vary."
        raise InputError(" ".join([problem, *notes]))
    if len(others := set(samples.cohort.unique()) - set(points.cohort.unique())):
        notes.append(f"{listed(sorted(others), 12)}: too few patients of its own, or nothing to compare.")
    if x.groups is not None and points.x.nunique() > MOST_LEVELS:
        raise InputError(f"{x.name} has {points.x.nunique():,} different values, and a figure can show {MOST_LEVELS}.")

    has_batches = x.name != "batch" and (points.groupby("cohort").batch.nunique() > 1).any()
    rows = []
    for cohort, part in with_pooled(points, points.cohort.unique()).items():
        rows.append({"cohort": cohort, "n": part.patient.nunique(), **_test(part, part.cohort)})
        if has_batches:
            rows[-1]["p_within_batches"] = _test(part, strata_of(part.cohort, part.batch))["p_value"]
    statistics, axes = pd.DataFrame(rows), [_axis(*it, points.cohort) for it in ((y, points.y), (x, points.x))]
    groups = axes[0].groupby(points.x, observed=True)
    answer = _answer(statistics, y.name, x.name, groups.median()[groups.size() >= _LEAST_PATIENTS], where)
    points = points[["cohort", "sample_id", "x", "y"]].reset_index(drop=True)
    drawn = axes[0].set_axis(pd.Index(axes[1]))
    return Plot(statistics, answer, notes, points, drawn, where, project_colours(variables.folder))


def _points(samples: pd.DataFrame, x: Variable) -> pd.DataFrame:
    """A patient's first sample, or her first of each group, in her first cohort; of the cohorts that can compare."""
    samples = samples[samples.cohort == samples.groupby("patient").cohort.transform("first")]
    points = samples.drop_duplicates(["patient"] if x.groups is None else ["patient", "x"])
    counts = points.groupby("cohort")[["x", "y", "patient"]].transform("nunique")
    points = points[(counts.x > 1) & (counts.y > 1) & (counts.patient >= _LEAST_PATIENTS)]
    return points if x.groups is None else points.assign(x=points.x.cat.remove_unused_categories())


def _test(points: pd.DataFrame, strata: pd.Series) -> dict[str, object]:
    codes = pd.factorize(strata)[0]
    if not isinstance(points.x.dtype, pd.CategoricalDtype):
        rho, p_value = rank_correlations(points[["y"]], points[["x"]], codes)
        return {"test": "Spearman", "rho": rho.iloc[0, 0], "p_value": p_value.iloc[0, 0]}
    medians = {f"median of {level}": it for level, it in points.y.groupby(points.x, observed=True).median().items()}
    medians = medians if points.cohort.nunique() == 1 else {}
    if points.x.nunique() == 2:
        labels = Labels.of((points.x == points.x.iloc[0]).to_numpy(), points.patient.to_numpy(), codes)
        p_value = rank_sum_test(points[["y"]], labels).p_value.item() if labels.is_comparable.any() else np.nan
        return {"test": "Wilcoxon" + ", within pairs" * (not points.patient.is_unique), "p_value": p_value, **medians}
    p_value = kruskal_test(points.y, points.x, codes) if points.patient.is_unique else np.nan
    return {"test": "Kruskal-Wallis", "p_value": p_value, **medians}


def _axis(variable: Variable, values: pd.Series, cohorts: pd.Series) -> pd.Series:
    """Cohorts with scales of their own share an axis as z-scores."""
    if variable.is_relative and cohorts.nunique() > 1 and not isinstance(values.dtype, pd.CategoricalDtype):
        return z_scores(values, cohorts).rename(f"{variable.name}, z-score in its cohort")
    return values.rename(variable.name)


def _tested(row: pd.Series, cohorts: int) -> str:
    test = f"Spearman's rho = {row.rho:.2f}" if "rho" in row else f"{row.test} test"
    return f"{test}{' within cohorts' * (cohorts > 1)}, {p_text(row.p_value)}"


def _answer(statistics: pd.DataFrame, y: str, x: str, medians: pd.Series, where: str | None) -> list[str]:
    row, count = statistics.iloc[-1], max(len(statistics) - 1, 1)
    place = row.cohort if count == 1 else number_of(count, "cohort")
    opening = f"{y} by {x}{f', where {where}' * bool(where)}: {number_of(row.n, 'patient')} in {place}."
    if pd.isna(row.p_value):
        return [opening, "There is no test, since some patients stand in several groups. A compare study allows that."]
    if row.p_value >= SIGNIFICANT:
        claim = "There is no clear link"
    elif "rho" in row:
        claim = f"More of one goes with {'more' if row.rho > 0 else 'less'} of the other"
    else:
        claim = "The groups differ"
        if medians.nunique() > 1:
            claim += f", with a higher median in {medians.idxmax()} than in {medians.idxmin()}"
    sentences = [opening, f"{claim} ({_tested(row, count)})."]
    if "p_within_batches" in row:
        within = "nothing can be compared" if pd.isna(row.p_within_batches) else p_text(row.p_within_batches)
        sentences.append(f"That takes no account of batches. Within them, {within}.")
    return sentences
