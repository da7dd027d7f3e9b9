"""The linear models of one cohort's samples: their terms and contrasts, and the samples that count as one."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from ov_assets.advice import line
from ov_assets.errors import InputError, listed, number_of
from ov_assets.findings import Finding
from ov_assets.methods.differential.least_squares import are_estimable, independent_columns, indicators
from ov_assets.methods.differential.linear_models import matched_blocks
from ov_assets.studies.compare.variables import Variable, is_number
from ov_assets.studies.shared.reporting.sentences import series

BY, MODIFIER, SUBJECT = "by", "modifier", "subject"
"""Columns of the samples: the values of `by` and of `interaction`, and a code for those that are not independent."""
ANY = "any"
_CORRELATION, _MOST_UNDERSTATED = 0.8, 1.15
"""Of one patient's samples, and of a contrast's variance. At this ratio, 7% of p-values on noise are under 0.05."""


def covariate(name: str) -> str:
    """Its column among the samples."""
    return f"covariate:{name}"


@dataclass(frozen=True)
class Question:
    by: Variable
    modifier: Variable | None
    paired_by: str | None
    covariates: list[str]

    @property
    def variables(self) -> dict[str, Variable]:
        return {BY: self.by} | ({MODIFIER: self.modifier} if self.modifier else {})


@dataclass(frozen=True)
class Contrast:
    """``weights`` are over a design's columns. ``higher_in`` ends the phrase "a gene is higher in"."""

    weights: np.ndarray
    higher_in: str


@dataclass(frozen=True)
class Design:
    """One linear model.

    Attributes:
        units: For each of ``rows``, its row of ``matrix``. A subject's samples in one condition share one.
        matrix: Of full rank.
        joint: The contrasts of the F-test, if there are several.
        terms: What the contrasts are adjusted for.
        blocks: For each of ``rows``, the subject within which it is compared, or -1.
    """

    rows: pd.DataFrame
    units: np.ndarray
    matrix: np.ndarray
    contrasts: dict[str, Contrast]
    joint: list[str]
    terms: list[str]
    blocks: np.ndarray
    findings: list[Finding]

    def averaged(self, values: np.ndarray) -> np.ndarray:
        """From a row for each sample to one for each unit, with the mean of what was measured."""
        return _averaged(values, self.units)


def designs(rows: pd.DataFrame, question: Question, place: str) -> list[Design]:
    """One for all groups, unless some contrasts lie within patients and others between them.

    Those have different variances, so each pair of groups is then fitted by itself.

    Raises:
        InputError: a contrast cannot be estimated, or has no variance of its own level to be tested against.
    """
    by, is_matched = question.by, _matched(rows, list(question.variables)) >= 0
    if question.paired_by == "patient_id" and rows[SUBJECT].is_unique:
        raise InputError(
            f"{place}: no two samples have the same patient_id, so there are no pairs. If a column of the sheet names "
            'the patients, write in the cohort\'s table of ov.toml: fields.patient_id = "COLUMN". '
            "If each sample is of another patient, remove `paired_by`."
        )
    if question.paired_by and not is_matched.any():
        raise InputError(
            f'{place}: "{by.name}" is confounded with "{question.paired_by}", since no value of that has samples that '
            f"differ in {series(each.name for each in question.variables.values())}. To compare between patients, "
            "remove `paired_by`. The samples of each patient_id are then averaged."
        )
    pairs = by.pairs(rows[BY]).values()
    if len(pairs) > 1 and not question.modifier and is_matched.any():
        within = np.column_stack([indicators(rows[SUBJECT].to_numpy()), by.basis(rows[BY])])
        contrasts = _padded(by.contrasts(rows[BY]).values(), within.shape[1])
        if not ((question.paired_by or is_matched.all()) and are_estimable(within, contrasts).all()):
            return [_design(rows[rows[BY].isin(pair)], question, place) for pair in pairs]
    return [_design(rows, question, place)]


def _design(rows: pd.DataFrame, question: Question, place: str) -> Design:
    conditions = _conditions(rows, question)
    units = rows.groupby([SUBJECT, *conditions], sort=False).ngroup().to_numpy()
    blocks, terms = _matched(rows, conditions), {}
    if (blocks >= 0).any():
        blocks = rows[SUBJECT].to_numpy() if question.paired_by else blocks
        terms[question.paired_by or "patient_id"] = indicators(blocks)
    for name in question.covariates:
        if (values := rows[covariate(name)]).nunique() > 1:
            terms[name] = _covariate_columns(values)
    terms = {name: _averaged(columns, units) for name, columns in terms.items()}
    tested, contrasts, effects = _tested(rows, question)
    tested = _averaged(np.column_stack([np.ones(len(rows)), tested]), units)

    def estimable(names: Collection[str], of: dict[str, Contrast] = contrasts) -> np.ndarray:
        matrix = np.column_stack([*(terms[name] for name in names), tested])
        return are_estimable(matrix, _padded([each.weights for each in of.values()], matrix.shape[1]))

    if not estimable(terms).all():
        culprits = list(terms)
        for name in reversed(terms):
            culprits = others if not estimable(others := [it for it in culprits if it != name]).all() else culprits
        raise _confounded(rows, question, culprits, place)
    joint = [name for name, is_new in zip(contrasts, _independent_rows(contrasts), strict=True) if is_new]
    # The effect of `by` in one group would lie between patients, where only `interaction` varies within them.
    if effects and ((blocks < 0).all() or (BY in conditions and (_matched(rows, [BY]) >= 0).any())):
        contrasts = contrasts | {
            it: effects[it] for it, ok in zip(effects, estimable(terms, effects), strict=True) if ok
        }

    matrix = np.column_stack([*terms.values(), tested])
    is_independent = independent_columns(matrix)
    if is_independent.sum() >= len(matrix):
        raise InputError(
            f"{place}: {number_of(len(matrix), 'independent sample')} leave no variance to test against, after "
            f"{series([*terms, *(each.name for each in question.variables.values())])}. Add samples, or drop a term."
        )
    weights = _padded([each.weights for each in contrasts.values()], len(is_independent))[:, is_independent]
    contrasts = {name: Contrast(row, it.higher_in) for (name, it), row in zip(contrasts.items(), weights, strict=True)}
    findings = _notes(rows, units, terms, is_independent, place)
    if (blocks >= 0).any() and not question.paired_by:
        subjects = rows[SUBJECT].groupby(units).first().to_numpy()
        if understated := _understated(matrix[:, is_independent], subjects, contrasts):
            if untestable := [name for name in understated if name not in effects]:
                return _within_patients(rows, question, untestable, place)
            contrasts = {name: it for name, it in contrasts.items() if name not in understated}
            message = f"{place}: {series(understated)} was not tested, since it lies mostly between patients."
            findings.append(Finding("design", "warning", f"{message} Test it in a study of its own, with `where`."))
    for column, variable in question.variables.items():
        if column not in conditions and (_matched(rows, [column]) >= 0).any():
            message = (
                f"{place}: {variable.name} varies mostly between patients, and is compared between them. "
                f"For its change within patients, write {line('paired_by', 'patient_id')}."
            )
            findings.append(Finding("design", "info", message))
    return Design(
        rows, units, matrix[:, is_independent], contrasts, joint * (len(joint) > 1), list(terms), blocks, findings
    )


def _tested(rows: pd.DataFrame, question: Question) -> tuple[np.ndarray, dict[str, Contrast], dict[str, Contrast]]:
    """The design's last columns; the contrasts; and with an interaction, the effects of `by` in each of its groups."""
    by, modifier = question.by, question.modifier
    basis, contrasts = by.basis(rows[BY]), by.contrasts(rows[BY])
    sides = {name: pair[0] for name, pair in by.pairs().items()} | {by.name: f"high {by.name}"}
    if not modifier:
        return basis, {name: Contrast(weights, sides[name]) for name, weights in contrasts.items()}, {}
    other = modifier.basis(rows[MODIFIER])
    crossed = (basis[:, :, None] * other[:, None, :]).reshape(len(rows), -1)
    interactions = {
        f"{name}: {second}": Contrast(np.kron(weights, across), f"{name}: {second}")
        for (name, weights), (second, across) in product(contrasts.items(), modifier.contrasts(rows[MODIFIER]).items())
    }
    effects = {
        f"{name} in {level}": Contrast(np.r_[weights, np.kron(weights, only)], f"{sides[name]} ({level})")
        for name, weights in contrasts.items()
        for level, only in zip(modifier.levels, np.eye(len(modifier.levels)), strict=True)
    }
    return np.column_stack([other, basis, crossed]), interactions, effects


def _conditions(rows: pd.DataFrame, question: Question) -> list[str]:
    """The columns that tell a patient's samples apart. A number that varies mostly between patients does not."""

    def lies_between(values: pd.Series) -> bool:
        means = values.groupby(rows[SUBJECT]).transform("mean")
        return bool(means.var() > (values - means).var())

    return [
        at for at, it in question.variables.items() if it.levels or question.paired_by or not lies_between(rows[at])
    ]


def _understated(matrix: np.ndarray, subjects: np.ndarray, contrasts: dict[str, Contrast]) -> list[str]:
    """The contrasts that hold more of the differences between patients than the residuals do, which test them."""
    members, inverse = indicators(pd.factorize(subjects)[0]), np.linalg.pinv(matrix)
    in_residuals = np.square(members - matrix @ (inverse @ members)).sum() / (len(matrix) - matrix.shape[1])
    influences = np.array([each.weights for each in contrasts.values()]) @ inverse
    in_contrasts = np.square(influences @ members).sum(axis=1) / np.square(influences).sum(axis=1)
    ratios = (1 + _CORRELATION * (in_contrasts - 1)) / (1 + _CORRELATION * (in_residuals - 1))
    return [name for name, ratio in zip(contrasts, ratios, strict=True) if ratio > _MOST_UNDERSTATED]


def _within_patients(rows: pd.DataFrame, question: Question, contrasts: list[str], place: str) -> Design:
    """The design with every patient as a term, if those ``contrasts`` can do without the differences between them."""
    problem = (
        f"{place}: {listed(contrasts)} draws on differences between patients, whose variance the model understates"
    )
    with suppress(InputError):
        design = _design(rows, replace(question, paired_by="patient_id"), place)
        message = f"{problem}. It was tested within patients only, so a patient with one sample adds nothing."
        return replace(design, findings=[*design.findings, Finding("design", "warning", message)])
    advice = "To compare between patients only, keep one sample of each with `where`."
    if (modifier := question.modifier) and modifier.levels:
        advice += (
            f' To test "{question.by.name}" in one group of "{modifier.name}", replace `interaction` by a `where`.'
        )
    raise InputError(f"{problem}, so its p-values would be too small. It cannot be tested within patients. {advice}")


def _matched(rows: pd.DataFrame, conditions: list[str]) -> np.ndarray:
    if not conditions:
        return np.full(len(rows), -1)
    return matched_blocks(rows[SUBJECT].to_numpy(), rows.groupby(conditions).ngroup().to_numpy())


def _covariate_columns(values: pd.Series) -> np.ndarray:
    if is_number(values):
        return ((values - values.mean()) / values.std()).to_numpy(float)[:, None]
    return indicators(pd.factorize(values)[0])


def _averaged(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    return values if units.max() + 1 == len(units) else pd.DataFrame(values).groupby(units).mean().to_numpy()


def _padded(contrasts: Collection[np.ndarray], width: int) -> np.ndarray:
    """Weights of the last columns, with zeros for those before them."""
    return np.array([np.pad(weights, (width - len(weights), 0)) for weights in contrasts])


def _independent_rows(contrasts: dict[str, Contrast]) -> np.ndarray:
    return independent_columns(np.transpose([each.weights for each in contrasts.values()]))


def _confounded(rows: pd.DataFrame, question: Question, culprits: list[str], place: str) -> InputError:
    names = [f'"{each.name}"' for each in question.variables.values()]
    columns = [*question.variables, *(covariate(name) for name in culprits if name in question.covariates)]
    cells = rows.groupby([name for name in columns if not is_number(rows[name])] or "cohort").size()
    counts = listed((f"{' and '.join(np.atleast_1d(cell))} ({count})" for cell, count in cells.items()), 12)
    if not culprits and not question.modifier:
        return InputError(f"{place}: {names[0]} has one value in all samples that are left.")
    others = series([*names[1:], *(f'"{name}"' for name in culprits)])
    advice = "Add samples that tell them apart, or remove a column from the study."
    if "batch" in culprits:
        advice += f" If that column holds no batches, write {line('fields.batch', False)} in the cohort's table."
    return InputError(
        f"{place}: {names[0]} is confounded with {others}, so their effects cannot be told apart. The samples are: "
        f"{counts}. {advice}"
    )


def _notes(
    rows: pd.DataFrame, units: np.ndarray, terms: dict[str, np.ndarray], is_independent: np.ndarray, place: str
) -> list[Finding]:
    notes = [
        Finding(
            "replicates", "info", f"{listed(ids)} are of one patient or pair, and were averaged.", None, ids.iloc[0]
        )
        for _, ids in rows.sample_id[np.bincount(units)[units] > 1].groupby(units[np.bincount(units)[units] > 1])
    ]
    parts = np.split(is_independent, np.cumsum([columns.shape[1] for columns in terms.values()], dtype=int))
    if absorbed := [name for name, own_columns in zip(terms, parts, strict=False) if not own_columns.any()]:
        message = f"{place}: the other terms already allow for {series(absorbed)}, as a patient does for her age."
        notes.append(Finding("design", "info", message))
    return notes
