"""The study's figures, by name. Importing this module imports matplotlib."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.reports import figures
from ov_assets.reports.picture import Picture
from ov_assets.studies.results import Results
from ov_assets.studies.shared.scoring.subtyper import Classifier
from ov_assets.studies.shared.survival import pictures
from ov_assets.studies.shared.survival.patients import LATE_SEROUS
from ov_assets.studies.shared.survival.section import ENDPOINTS
from ov_assets.studies.subtypes.answer import overall_cohort
from ov_assets.studies.subtypes.model import SubtypeModel
from ov_assets.studies.subtypes.settings import SubtypeSettings


def modules(
    name: str, cohorts: list[Cohort], scored: dict[str, pd.DataFrame], model: SubtypeModel
) -> dict[str, Picture]:
    """The cohorts' patients in the order of the leading score, under each of the ``scored`` splits."""
    lead = scored[model.lead]
    patients = lead[lead.cohort.isin([cohort.name for cohort in cohorts])]
    if patients.empty:
        return {}
    order = (patients.score * model.splits[model.lead].direction).sort_values(ascending=False).index
    panels = {}
    for split, rows in scored.items():
        classifier, parts = model.splits[split], []
        genes = pd.Series(classifier.weights).mul(classifier.direction).sort_values(ascending=False).index
        for cohort in cohorts:
            ids = patients.sample_id[patients.cohort == cohort.name]
            values = model.expression_of(cohort).reindex(ids, columns=genes).set_axis(ids.index)
            parts += [(values - values.mean()) / values.std().replace(0, np.nan)] if len(ids) else []
        is_smaller = (rows.call == classifier.groups[1]).reindex(order)
        panels[split] = (pd.concat(parts).loc[order].dropna(axis=1, how="all"), is_smaller)
    return {name: figures.module_plot(panels, model.splits[model.lead].groups)}


def distributions(scores: dict[str, pd.Series], fits: pd.DataFrame, classifier: Classifier) -> Picture:
    grid = np.linspace(-1.7, 1.7, 120)
    densities = pd.DataFrame(np.exp(classifier.mixture.log_densities(grid)), grid, classifier.groups)
    best = fits.loc[fits.groupby("cohort").bic.idxmin()].set_index("cohort").groups
    panels = {
        cohort: (values, classifier.calls(values), f"BIC prefers {best[cohort]} group{'s' * int(best[cohort] > 1)}")
        for cohort, values in list(scores.items())[: pictures.MOST_PANELS]
    }
    return figures.mixture_plot(panels, densities)


def survival(everyone: Results, late_serous: Results, settings: SubtypeSettings) -> dict[str, Picture]:
    """The overall curves of both populations, each cohort's curves, and a forest plot for each term."""
    panels, cohorts = {}, [str(name) for name in everyone.table("survival_curves").cohort.unique()]
    for population, results in (("all patients", everyone), (LATE_SEROUS, late_serous)):
        if present := set(results.table("survival_curves").cohort):
            overall = overall_cohort(present, settings)
            panels[f"{overall}: {population}"] = pictures.curve_panel(results, overall)
    drawn = {"survival": figures.survival_plot(panels, ENDPOINTS[settings.endpoint])}
    if len(cohorts) > 1:
        roles = {name: "training" if name in settings.train else "validation" for name in cohorts if name != "pooled"}
        drawn["survival_cohorts"] = pictures.curves(everyone, {name: name for name in roles})
        sizes, typical = (it.table("survival_curves").groupby("cohort").at_risk.sum() for it in (everyone, late_serous))
        if len(typical) and not typical.equals(sizes):
            names = {name: name for name in roles if name in typical.index}
            drawn["survival_cohorts_late_serous"] = pictures.curves(late_serous, names)
        for number, term in enumerate(sorted(everyone.table("hazard_ratios").term.unique()), 1):
            drawn["forest" + f"_{number}" * (number > 1)] = pictures.forest(everyone, term, roles)
    return drawn
