"""Predictors that give the outcome away: a copy of it, a later measurement, another outcome, or an id.

A validation in folds cannot see these, since the held-out patients give their outcome away too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.headings import words_of
from ov_assets.cohorts.clinical.personal import is_identifier_header
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.sources.tables.cells import name_key
from ov_assets.studies.core.gains import CLINICAL
from ov_assets.studies.outcome.settings import PredictionSettings

ALLOWED = "allowed_predictor"

_NEARLY, _NEARLY_AUC = 0.9, 0.98
"""For covariates and ready features: a correlation, and the AUC of two classes."""
_COPY, _COMPANY, _COMPANIONS = 0.97, 0.85, 5
"""For molecules, which may well separate classes: a correlation, unless so many others come so near."""
_BY_CHANCE = 0.001
_FOLLOW_UP = (
    r"os|[prd]fs|dss|pfi|surv(ival)?|censor(ed|ing)?|dea(d|th)|deceased|alive|recurrence|relapse|progression|followup"
)
_OUTCOME_WORDS = re.compile(rf"{_FOLLOW_UP}|crs|(non)?responder|response|debulk(ing)?")
_TIME_OR_EVENT = re.compile(
    rf"\b({_FOLLOW_UP}|efs|dfi|tt[pr]|died|progressed|relapsed|recurred|follow up|vital status|free interval)\b"
)
"""Among covariates, where the result of surgery or of an earlier treatment may well be known in time."""
_VAGUE_WORDS = re.compile(r".{,3}|status|score|class|group|type|value|level|total")
_MOST_NAMESAKES = 8
"""More features than that with a word of the outcome's name are a family of measurements, such as volumes."""
_ID = re.compile(r"(.* )?ids?|(patient|sample|case|subject|study) ?(id|n[or]|number|code)|index|row|n[or]|unnamed.*")
_TIME = re.compile(r"\d+|pre|post|before|after|baseline|first|second|initial|final")
_MOST_TIMES, _MOST_SHOWN = 4, 30


class Leak(NamedTuple):
    model: str
    name: str
    reason: str


def is_listed(model: str, name: str, names: tuple[str, ...]) -> bool:
    """By its own name, or as ``ASSAY:FEATURE``."""
    return any(each.strip().casefold() in (name.casefold(), f"{model}:{name}".casefold()) for each in names)


def checked(leaks: list[Leak], settings: PredictionSettings) -> list[Finding]:
    """Refuse those that `allow_predictors` does not list, and give a warning for each of the others."""
    leaks = list({leak[:2]: leak for leak in reversed(leaks)}.values())[::-1]
    if not (refused := [it for it in leaks if not is_listed(it.model, it.name, settings.allow_predictors)]):
        message = "{1} ({0}) {2}. It is used because `allow_predictors` lists it."
        return [Finding(ALLOWED, "warning", message.format(*leak)) for leak in leaks]
    names = list(dict.fromkeys(it.name for it in refused))
    reasons = "".join(f"\n  {it.name} ({it.model}) {it.reason}" for it in refused[:_MOST_SHOWN])
    options = {
        "to leave them out": line("exclude_predictors", [*settings.exclude_predictors, *names]),
        "they are known when the prediction is needed": line("allow_predictors", [*settings.allow_predictors, *names]),
    }
    raise InputError(
        f"These predictors may give {settings.outcome} away, so that the model would look better than it is:{reasons}\n"
        f"Write one of these in the study's table of ov.toml, or share the names between them:{choices(options)}"
    )


def by_name(model: str, values: pd.DataFrame, outcome: str) -> Iterator[Leak]:
    """Among covariates as they were read, or ready features. Covariates are named on purpose: fewer words stop them."""
    telling = {word for word in words_of(outcome) if not _VAGUE_WORDS.fullmatch(word)}
    namesakes = [name for name in values.columns if model != CLINICAL and telling.intersection(words_of(name))]
    for name in values.columns:
        words = words_of(name)
        if name_key(name) == name_key(outcome):
            yield Leak(model, name, "is the outcome itself")
        elif model != CLINICAL and any(map(_OUTCOME_WORDS.fullmatch, words)):
            yield Leak(model, name, "is headed like an outcome, which is known only later")
        elif model == CLINICAL and _TIME_OR_EVENT.search(" ".join(words)):
            yield Leak(model, name, "is headed like a time or event of survival or progression, known only later")
        elif name in namesakes and len(namesakes) <= _MOST_NAMESAKES:
            yield Leak(model, name, "is named like the outcome, and may be a part of it")
        elif (_ID.fullmatch(" ".join(words)) or is_identifier_header(name)) and _is_mostly_distinct(values[name]):
            yield Leak(model, name, "is an id")
        elif model == CLINICAL and _is_mostly_distinct(values[name]) and _are_codes(values[name]):
            yield Leak(model, name, "has a value of its own for most patients, as an id has")


def _is_mostly_distinct(column: pd.Series) -> bool:
    return bool(column.nunique() > max(column.count() / 3, 8))


def _are_codes(column: pd.Series) -> bool:
    """Text, or a running number."""
    if not pd.api.types.is_numeric_dtype(column):
        return True
    return bool(column.count() >= 20 and (np.diff(np.sort(column.dropna().to_numpy(float))) == 1).all())


def by_value(model: str, values: pd.DataFrame, targets: pd.DataFrame, are_molecules: bool) -> Iterator[Leak]:
    """``targets`` has an indicator of each class, or the outcome's ``number``, or both."""
    if are_molecules:
        closeness = _closeness(values, targets)
        if (closeness >= _COMPANY).sum() <= _COMPANIONS:
            for name, near in closeness[closeness >= _COPY].items():
                yield Leak(model, str(name), f"nearly equals the outcome (correlation {near:.2f})")
        return
    for name, near in _near(values, targets).items():
        yield Leak(model, str(name), f"nearly equals the outcome ({near})")
    changes, with_others = _changes(values), _near(values, targets)
    for (first, second, how), near in (_near(changes, targets) if changes.size else {}).items():
        if first not in with_others and second not in with_others:
            yield Leak(model, second, f"gives the outcome by its {how} {first} ({near})")


def by_levels(terms: pd.DataFrame, sources: dict[str, str], targets: pd.DataFrame) -> Iterator[Leak]:
    """Each text covariate as a whole, by the mean outcome of the other samples that have a sample's value.

    Args:
        sources: The covariate of each of the ``terms``, which are as `Coding` gives them.
    """
    for name in dict.fromkeys(source for term, source in sources.items() if term != source):
        indicators = terms[[term for term in terms if sources[term] == name]].dropna()
        own = targets.loc[indicators.index]
        levels = own.groupby(indicators.to_numpy().argmax(axis=1))
        means = (levels.transform("sum") - own) / (levels.transform("count") - 1)
        # Leaving a sample out moves the mean away from her outcome, so a useless covariate runs against the outcome.
        agrees = (_products(means, own) > 0) & (_products(means.rank(), own.rank()) > 0)
        if agrees.any() and (near := _near(means.loc[:, agrees].reindex(targets.index), targets)):
            yield Leak(CLINICAL, name, f"gives the outcome by its values taken together ({next(iter(near.values()))})")


def _products(one: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Of like-named columns, with the sign of their correlation."""
    return ((one - one.mean()) * (other - other.mean())).sum()


def _near(values: pd.DataFrame, targets: pd.DataFrame) -> dict[Any, str]:
    ranks, classes = values.rank(), targets.drop(columns="number", errors="ignore")
    closeness = np.fmax(_closeness(values, targets), _closeness(ranks, targets.rank()))
    found = {name: f"correlation {near:.2f}" for name, near in closeness[closeness >= _NEARLY].items()}
    if classes.shape[1] == 2:
        is_first = classes.iloc[:, 0] > 0
        first, second = ranks[is_first].count(), ranks[~is_first].count()
        areas = 0.5 + ((ranks[is_first].sum() - first * (first + 1) / 2) / (first * second) - 0.5).abs()
        is_sure = _closeness(ranks, classes) > 0
        found = {name: f"AUC {area:.2f}" for name, area in areas[(areas >= _NEARLY_AUC) & is_sure].items()} | found
    return found


def _changes(values: pd.DataFrame) -> pd.DataFrame:
    """The ratios and differences of columns whose names differ only in a number or a time, as volume_1 and volume_2."""
    alike = defaultdict(list)
    for name in values.columns:
        alike[_TIME.sub("", name_key(name))].append(name)
    pairs = [pair for names in alike.values() if len(names) <= _MOST_TIMES for pair in combinations(names, 2)]
    changes = {(one, other, "ratio to"): values[other] / values[one].replace(0, np.nan) for one, other in pairs}
    return pd.DataFrame(
        changes | {(one, other, "difference from"): values[other] - values[one] for one, other in pairs}
    )


@np.errstate(divide="ignore", invalid="ignore")
def _closeness(values: pd.DataFrame, targets: pd.DataFrame) -> pd.Series:
    """Each feature's correlation with a target, or with all classes together; 0 where chance could explain it."""
    known, wanted = values.notna().to_numpy(float), (targets - targets.mean()).to_numpy(float)
    count, centred = known.sum(axis=0)[:, None], (values - values.mean()).fillna(0).to_numpy(float)
    squares, sums, products = (centred**2).sum(axis=0)[:, None], known.T @ wanted, centred.T @ wanted
    shares = np.nan_to_num(products**2 / squares / (known.T @ wanted**2 - sums**2 / count), posinf=0)
    members = (targets > targets.min()).to_numpy(float)[:, targets.columns != "number"]
    by_classes = np.nan_to_num((centred.T @ members) ** 2 / (known.T @ members) / squares).sum(axis=1)
    near, freedom = np.sqrt(np.maximum(shares.max(axis=1), by_classes).clip(0, 1)), count[:, 0] - targets.shape[1] - 1
    chance = 2 * stdtr(freedom.clip(1), -near * np.sqrt(freedom.clip(1) / (1 - near**2))) * values.shape[1]
    return pd.Series(np.where((chance < _BY_CHANCE) & (freedom >= 6), near, 0), values.columns)
