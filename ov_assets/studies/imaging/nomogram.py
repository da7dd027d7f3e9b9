"""The registered model's last stage, as a nomogram and as its equation."""

import numpy as np
import pandas as pd

from ov_assets.studies.imaging.model import ImagingModel
from ov_assets.studies.imaging.risk import Risk, Term
from ov_assets.studies.results import Results

INTERCEPT = "(intercept)"
_RISKS = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99])


def nomogram(model: ImagingModel) -> Results:
    from ov_assets.reports.figures import nomogram_plot

    risk = model.risks[model.lead]
    results = Results(tables={"risk_terms": _equation(risk)})
    if risk.terms:
        results.pictures["nomogram"] = nomogram_plot(*points(risk), f"Risk of {model.classes[0]}")
    return results


def points(risk: Risk) -> tuple[dict[str, pd.Series], pd.Series]:
    """Each term's points at round values, up to 100 for the strongest term, and the total points of round risks."""
    effects = {term.name: term.effects(pd.Series(marks := _marks(term), marks)) for term in risk.terms}
    unit = max(1e-9, *(each.max() - each.min() for each in effects.values())) / 100
    least = risk.intercept + sum(each.min() for each in effects.values())
    totals = pd.Series((np.log(_RISKS / (1 - _RISKS)) - least) / unit, _RISKS)
    return {name: (each - each.min()) / unit for name, each in effects.items()}, totals


def _marks(term: Term) -> list[str] | list[float]:
    """Round values that span those of training."""
    from matplotlib.ticker import MaxNLocator

    if term.levels is not None:
        return list(term.levels)
    if term.floor is None:
        locator = MaxNLocator(10, steps=[1, 2, 5, 10], integer=term.low % 1 == term.high % 1 == 0)
        return [round(float(value), 12) for value in locator.tick_values(term.low, term.high)]
    steps, low = np.outer(10.0 ** np.arange(-12, 13), [1, 2, 5]).ravel(), max(term.low, term.floor)
    return list(steps[max(steps.searchsorted(low, "right") - 1, 0) : steps.searchsorted(term.high) + 1])


def _equation(risk: Risk) -> pd.DataFrame:
    intercept = risk.intercept - sum(term.weight * term.mean for term in risk.terms)
    rows: list[tuple[str, str | None, float]] = [(INTERCEPT, None, intercept)]
    for term in risk.terms:
        if term.levels is None:
            rows.append((term.name, "value" if term.floor is None else "log2 of the value", term.weight))
        else:
            rows += [(term.name, f"is {level}", effect) for level, effect in term.levels.items()]
    return pd.DataFrame(rows, columns=["term", "form", "coefficient"])
