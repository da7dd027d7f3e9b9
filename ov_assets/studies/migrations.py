"""Brings what an earlier release stored up to date. No other module knows of an earlier release.

A stored model is never rewritten, since its digest identifies it in MLflow. It is migrated each time that it is read.
"""

import hashlib
import json
from collections.abc import Callable
from statistics import median, pstdev
from typing import Any

from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.project.folder import FORMAT, Folder

Fields = dict[str, Any]
"""A model's JSON, parsed."""


def up_to_date(model: Fields) -> Fields:
    """The model as this release would have stored it."""
    stored_in = model.get("format", 1)
    if stored_in > FORMAT:
        raise InputError(
            f"The model is stored in format {stored_in}, and this release of ov-assets reads formats up to {FORMAT}. "
            "Upgrade ov-assets to use it."
        )
    for number in range(stored_in, FORMAT):
        for migrate in _MIGRATIONS[number]:
            model = migrate(model)
    return _name_plain_medians(_name_part_means(model))


def is_earlier_data_version(folder: Folder, model: str, data_version: str, cohort: Cohort, files: set[str]) -> bool:
    """Whether a model's ``data_version`` is how an earlier format recorded this cohort.

    The same ``files``, by their SHA-256, count though they may now be read otherwise.
    """
    from ov_assets.tracking.database import logged_inputs

    return json.loads(model).get("format", 1) == 1 and (
        files in logged_inputs(folder, cohort.name, data_version) or data_version in _data_versions_of_format_1(cohort)
    )


def _data_versions_of_format_1(cohort: Cohort) -> set[str]:
    """What a model version of format 1 may record of a training cohort: its expression and three of its fields.

    The genes had their approved names only if the project asked for that.
    """
    labels, versions = cohort.samples[["patient_id", "diagnosis", "batch"]].to_csv(lineterminator="\n"), set()
    for expression in (cohort.expression, cohort.as_written()):
        content = hashlib.sha256((labels + "\n".join(expression.columns)).encode())
        content.update(expression.round(6).fillna(0).to_numpy(dtype="<f4").tobytes())
        versions.add(content.hexdigest()[:16])
    return versions


def _name_part_means(model: Fields) -> Fields:
    """The first outcome models of format 2 called the ``means`` of a part its ``centre``."""
    for part in model["predictor"]["parts"].values() if model["kind"] == "outcome" else ():
        if "centre" in part:
            part["means"] = part.pop("centre")
    return model


def _name_plain_medians(model: Fields) -> Fields:
    """A subtype model that does not say how it takes a cohort's medians takes plain ones."""
    for predictor in model["predictors"].values() if model["kind"] == "subtypes" else ():
        predictor.setdefault("blends_medians", False)
    return model


def _name_itk_bias_correction(model: Fields) -> Fields:
    """Release 0.1.0 had only ITK's N4, and wrote ``bias_correction = true`` for it."""
    if model["kind"] == "imaging" and not model.get("has_own_n4") and model["extraction"]["bias_correction"] is True:
        model["extraction"]["bias_correction"] = "itk"
    return model


def _nest_forests(fields: Fields) -> Fields:
    """Format 1 held a classifier's trees, a booster's too, directly in its ``numbers``. They score as a forest."""
    if isinstance(numbers := fields.get("numbers"), dict) and "roots" in numbers:
        return fields | {"numbers": {"forest": numbers}}
    return {name: _nest_forests(part) if isinstance(part, dict) else part for name, part in fields.items()}


def _name_body_normalisation(model: Fields) -> Fields:
    """``normalize = true`` meant standard scores within the body."""
    if model["kind"] == "imaging" and model["extraction"]["normalize"] is True:
        model["extraction"]["normalize"] = "body"
    return model


def _name_means_and_sds(part: Any) -> Any:
    """Format 1 had other words in a classifier, in a term of an imaging model's risk, and in its scanners' scaler."""
    if isinstance(part, list):
        return [_name_means_and_sds(each) for each in part] if part and isinstance(part[0], dict) else part
    if not isinstance(part, dict):
        return part
    is_one = any(
        marks <= part.keys() for marks in ({"numbers", "spread"}, {"floor", "centre"}, {"scanners", "spreads"})
    )
    names = {"centre": "mean", "spread": "sd", "spreads": "sds"} if is_one else {}
    return {names.get(name, name): _name_means_and_sds(each) for name, each in part.items()}


def _as_fitted_model(model: Fields) -> Fields:
    """Each kind had its own layout, where now there are features, a scaler and predictors."""
    layouts = {
        "diagnostic": _diagnostic,
        "cell_lines": _cell_lines,
        "prognostic": _prognostic,
        "response": _response,
        "subtypes": _subtypes,
    }
    return model | layouts[model["kind"]](model) if model["kind"] in layouts else model


def _diagnostic(old: Fields) -> Fields:
    midpoints = dict(zip(old["genes"], old["rule"]["midpoint"], strict=True))
    predictors = {
        name: {"panel": it["genes"], "forest": it["forest"], "classes": old["classes"]}
        | {"midpoints": [midpoints[gene] for gene in it["genes"]]}
        for name, it in old["panels"].items()
    }
    features = _ranked_features(old, old)
    return {"features": features, "scaler": {"reference": old["reference"]}, "predictors": predictors}


def _cell_lines(old: Fields) -> Fields:
    shared = {"panel": old["panel"], "classes": old["classes"]}
    predictors = {name: shared | {"classifier": each} for name, each in old["classifiers"].items()}
    return {
        "features": _ranked_features(old, old["normalizer"]),
        "scaler": old["normalizer"],
        "predictors": predictors or {"final": shared | {"mean": old["centre"], "profiles": old["profiles"]}},
        "lead": old["final"] or "final",
    }


def _ranked_features(old: Fields, ranked: Fields) -> Fields:
    genes, reference = ranked["genes"], ranked["reference"]
    profile = dict(zip(genes, reference["profile"], strict=True)) if reference["is_distinct"] else {}
    return {"genes": genes, "probes": old["probes"], "profile": profile}


def _prognostic(old: Fields) -> Fields:
    references = {
        name: {"statistics": {"means": it["means"], "sds": it["spreads"]}, "fingerprints": old["fingerprints"][name]}
        for name, it in old["standards"].items()
    }
    score = {"panel": list(old["weights"]), "weights": list(old["weights"].values())}
    return _with_references(old, old["genes"], old["genes"], references) | {
        "predictors": {"final": score} if old["weights"] else {}
    }


def _response(old: Fields) -> Fields:
    genes = list(old["genes"])
    panel = genes[: len(old["svm"]["vectors"][0])]
    references = {
        name: it
        | {"statistics": {f"{key}s": dict(zip(panel, it[key], strict=True)) for key in ("mean", "sd")}}
        | {"fingerprints": it["prints"]}
        for name, it in old["cohorts"].items()
    }
    model = _with_references(old, genes, genes, references)
    model["features"]["chosen_probes"] = {gene: probe for gene, probe in old["genes"].items() if gene != probe}
    return model | {"predictors": {"final": {"panel": panel, "svm": old["svm"]}}}


def _subtypes(old: Fields) -> Fields:
    predictors = {
        name: it | {"panel": list(it.get("weights") or it["centres"]), "means": list(it.get("centres", {}).values())}
        for name, it in old["classifiers"].items()
    }
    references = {
        name: {
            "statistics": it | {"means": it["centres"], "sds": {gene: span / 2 for gene, span in it["spans"].items()}},
            "fingerprints": old["fingerprints"][name],
            "is_relative": name in old["ratio_cohorts"],
        }
        for name, it in old["scalings"].items()
    }
    panel = predictors[old["lead"]]["panel"]
    genes = list(dict.fromkeys([*panel, *(gene for it in old["scalings"].values() for gene in it["anchors"])]))
    return _with_references(old, genes, panel, references) | {"predictors": predictors}


def _with_references(old: Fields, genes: list[str], telling_genes: list[str], references: Fields) -> Fields:
    """The profile is that of the first cohort, a training one if there was any, whose genes differ in abundance."""
    profiles = (it["statistics"] for it in references.values())
    distinct = (it for it in profiles if pstdev(it["means"].values()) > 0.7 * median(it["sds"].values()))
    features = {"genes": genes, "probes": old["probes"], "profile": next(distinct, {"means": {}})["means"]}
    return {"features": features, "scaler": {"telling_genes": telling_genes, "references": references}}


_MIGRATIONS: dict[int, tuple[Callable[[Fields], Fields], ...]] = {
    1: (_nest_forests, _name_itk_bias_correction, _name_body_normalisation, _name_means_and_sds, _as_fitted_model),
}
"""For each format, the functions that lead to the next one, in order. Each gets the models of every kind."""
