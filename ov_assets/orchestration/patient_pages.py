"""The pages of a file's patients under a study's model, with what the project knows of that model."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError, number_of
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.orchestration.scoring import ProjectModel, explain_file, last_cohort
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.reports.page import TRUST
from ov_assets.reports.patient_page import PatientPage, render_patients
from ov_assets.studies.core.verdict import is_found
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.patients import once
from ov_assets.studies.shared.reporting.estimates import with_interval
from ov_assets.studies.shared.reporting.patient_pages import ModelCard, Peers, patient_page
from ov_assets.studies.shared.reporting.sentences import samples_used
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.explanation import results_of
from ov_assets.studies.shared.scoring.model import Model, Origin
from ov_assets.studies.shared.survival.patients import primary_tumours
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.warehouse.manifests import published

_UNPROVEN = "Do not rely on this result: in its training cohorts, the model was not clearly better than chance."


def patient_pages(
    in_project: ProjectModel, file: str, probes: str | None, origin: Origin
) -> tuple[pd.DataFrame, list[PatientPage]]:
    """What `score_file` gives, and a page for each of its rows."""
    project, study, version = last_valid_project(in_project.folder), in_project.study, in_project.version
    model, named, explanations = explain_file(in_project, file, probes, origin)
    results = in_project.results()
    scored = results.table("predictions", model=model.placed_among)
    held_out = scored[scored.protocol.isin(["nested", "external"])]

    def peers(reference: str) -> Peers:
        if cohort := reference or named:
            with suppress(InputError):  # An old version still scores against a cohort that is gone.
                if (found := _cohort_scores(project, study, model, cohort)) is not None:
                    return Peers.by_call(f"patients of {cohort}", found)
        elif origin.as_cohort:
            own = [(it.placed[1], "") if it.placed else (it.result.score, it.result.call) for it in explanations]
            return Peers.by_call("samples of this file", pd.DataFrame(own, columns=["score", "call"]))
        role, rows = ("held-out", held_out) if len(held_out) else ("training", scored[scored.protocol == "training"])
        place, rows = (cohort, rows[rows.cohort == cohort]) if cohort in set(rows.cohort) else ("the study", rows)
        if rows.truth.notna().any():
            return Peers(f"{role} samples of {place}", rows.assign(group=rows.truth), "true class")
        return Peers.by_call(f"{role} samples of {place}", rows)

    by_reference = {reference: peers(reference) for reference in {it.reference for it in explanations}}
    about, warning = _about(project, in_project, results), _UNPROVEN * (not is_found(results))
    metric, alone = _headline(project, in_project), {}
    for name in {name for it in explanations for name in it.inputs}:
        if (estimate := results.estimate(metric, "nested", name)) is not None:
            alone[name] = f"By itself, {name} has a nested {METRICS.get(metric, metric)} of {with_interval(estimate)}."
    card = ModelCard(f"{study}, version {version}", about, by_reference, held_out, warning, alone)
    return results_of(explanations), [patient_page(it, card) for it in explanations]


def _cohort_scores(project: Project, study: str, model: Model, name: str) -> pd.DataFrame | None:
    """Of those that give a reference its statistics: one primary tumour of each patient."""
    cohort = last_cohort(project, name)
    if not isinstance(model, CohortModel):
        return model.scores_in(cohort, cohort.expression.index)
    diagnoses = it.diagnoses if isinstance(it := project.studies.get(study), TumourSettings) else None
    settings = TumourSettings(kind=model.kind, train=(name,), diagnoses=diagnoses)
    return model.scores_in(cohort, pd.Index(once(primary_tumours([cohort], settings)[0]).sample_id))


def _headline(project: Project, model: ProjectModel) -> str:
    if isinstance(headline := kinds()[model.model.kind].headline, str):
        return headline
    return headline(project.studies[model.study]) if model.study in project.studies else ""


def _about(project: Project, model: ProjectModel, results: Results) -> list[str]:
    name, headline = model.study, _headline(project, model)
    sentences = [f"This is version {model.version} of the {model.model.kind.replace('_', ' ')} study {name}."]
    sentences.append(samples_used(results))
    if model.is_champion and (outputs := published(model.folder, "studies", name)[name].study):
        return [*sentences, *(it.removeprefix(f"{TRUST}: ") for it in outputs.summary.splitlines()[:2])]
    sentences.append("It is not the study's champion, and only its validation in training is known.")
    if (estimate := results.headline(headline)) is not None:
        sentences.append(f"Its nested {METRICS.get(headline, headline)} is {with_interval(estimate)}.")
    return sentences


def require_page_path(path: Path) -> None:
    """Checked before any work. It also keeps a slip of the hand from overwriting a data file."""
    if path.suffix.casefold() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--report {path}: give a file that ends in .html. A browser prints it, or saves it as PDF.")


def write_pages(path: Path, pages: Sequence[PatientPage], folder: Folder | None) -> str:
    """Returns a sentence that says so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    notice, colours = (last_valid_project(folder).notice, project_colours(folder)) if folder else (None, None)
    path.write_text(render_patients(pages, notice, colours), encoding="utf-8")
    return f"Wrote {number_of(len(pages), 'page')} to {path}."
