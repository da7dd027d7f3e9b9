"""Reporting checklists, filled in from what ran. ``checklists.toml`` has the items."""

import tomllib
from collections.abc import Collection
from fnmatch import fnmatch
from importlib.resources import files

import pandas as pd

from ov_assets.bundles.archive import MODEL
from ov_assets.bundles.study import Study
from ov_assets.errors import listed
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting.estimates import with_interval
from ov_assets.studies.shared.reporting.sentences import paragraph, samples_used, series

GUIDELINES = tomllib.loads(files("ov_assets.bundles").joinpath("checklists.toml").read_text("utf-8"))
_ENDPOINTS = {"os": "overall survival", "rfs": "recurrence-free survival", "pfs": "progression-free survival"}


def checklists(study: Study, data: str, members: Collection[str]) -> dict[str, pd.DataFrame]:
    """TRIPOD+AI for a model of an outcome; REMARK for markers and survival, and for a study that predicts nothing."""
    results, facts = study.results, _facts(study, data, members)
    predicts = bool(study.settings.train and facts["performance"]) and study.kind.headline != "stability"
    fits = {"TRIPOD+AI": predicts, "REMARK": not predicts or bool(len(results.table("hazard_ratios")))}

    def row(number: str, item: dict[str, str]) -> tuple[str, ...]:
        found = [name for pattern in item.get("see", "").split() for name in members if fnmatch(name, pattern)]
        answer = paragraph(
            *map(facts.__getitem__, item.get("facts", "").split()), f"See {listed(found, 6)}." * bool(found)
        )
        rest = item.get("open", "") if answer else "All of it."
        return number, item["asks"], "open" if not answer else "partly filled" if rest else "filled", answer, rest

    columns = ["Item", "Asks for", "Status", "From this study", "Left to the authors"]
    return {
        name: pd.DataFrame([row(*each) for each in GUIDELINES[name]["items"].items()], columns=columns)
        for name in GUIDELINES
        if fits[name]
    }


def _facts(study: Study, data: str, members: Collection[str]) -> dict[str, str]:
    """Each is empty where the study has nothing to say."""
    results, settings = study.results, study.settings
    keys, protocols = settings.model_dump(), set(results.table("performance", model="final").protocol)
    headline = study.kind.headline if isinstance(study.kind.headline, str) else study.kind.headline(settings)
    estimates = {it: results.estimate(headline, it) for it in ("nested", "external")}
    conditions = {f"cohort {it}": study.project.cohorts[it].where for it in settings.cohorts} | {
        "the study": settings.where
    }
    covariates, panel = [*keys.get("covariates", ()), *keys.get("markers", ())], results.panel
    endpoints = [_ENDPOINTS.get(it, it) for it in results.table("hazard_ratios").endpoint.dropna().unique()]
    calls = sorted(results.table("predictions", model="final").call.dropna().unique())
    metrics = results.table("performance", model="final").metric.unique()
    return {
        "data": data,
        "methods": "The Methods section describes it.",
        "aim": paragraph(
            f"A model was developed on {series(settings.train)}." * bool(settings.train and study.kind.model),
            f"The evaluation used {series(settings.validation)}." * bool(settings.validation),
            f"Groups of {keys.get('by')} were compared in {series(settings.cohorts)}." * ("by" in keys),
        ),
        "eligibility": paragraph(*(f"In {name}, samples had to meet: {it}." for name, it in conditions.items() if it)),
        "outcome": _outcome(keys, results),
        "endpoints": f"Survival was analysed as {series(endpoints)}." * bool(endpoints),
        "adjusted": "The adjusted estimates are in tables/hazard_ratios.csv."
        * bool(results.table("hazard_ratios").analysis.str.contains("adjusted").any()),
        "candidates": paragraph(
            f"The measurements were {series(['image features'] if settings.reads_scans else settings.assay_names)}."
            * bool(settings.assay_names),
            f"The clinical variables were {series(covariates)}." * bool(covariates),
        ),
        "panel": f"The final features are {listed(panel, 12)}." * bool(panel),
        "numbers": samples_used(results),
        "validation": paragraph(
            "The procedure was repeated inside cross-validation of the training data." * ("nested" in protocols),
            f"The final model was then applied to {series(settings.validation)}." * ("external" in protocols),
            "There was no external validation." * ("nested" in protocols and "external" not in protocols),
        ),
        "measures": f"The measures are {series(METRICS.get(it, it.replace('_', ' ')) for it in metrics)}."
        * bool(len(metrics)),
        "performance": paragraph(
            *(
                f"The {protocol} {METRICS.get(headline, headline)} is {with_interval(it)}."
                for protocol, it in estimates.items()
                if it is not None
            )
        ),
        "output": f"The model gives a score{f', and one of the calls {series(calls)}' * bool(calls)}.",
        "scoring": "`ov predict BUNDLE.zip FILE` computes the predictions from model.json." * (MODEL in members),
        "flags": "`ov predict` withholds a score or a call that a sample's data cannot support, and says why.",
        "code": "The analysis is ov-assets with the settings of ov.toml, and `ov verify` runs it again.",
        "hashes": "The Inputs section identifies each input by its hash.",
    }


def _outcome(keys: dict[str, object], results: Results) -> str:
    if drug := keys.get("drug"):
        return f"The outcome in training is the response of cell lines to {drug}."
    if "years" in keys:
        return f"The outcome is {_ENDPOINTS[str(keys['endpoint'])]}, and calibration is at {keys['years']:g} years."
    classes = sorted(results.table("predictions", model="final").truth.dropna().unique())
    column = keys.get("outcome") or ("diagnosis" if "positive" in keys and classes else "")
    named = f", with the classes {series(classes)}" * bool(classes and ("positive" in keys or keys.get("classes")))
    return f"The outcome is the column {column}{named}." * bool(column)
