"""Score new samples with a published model, in a project or outside any."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.assays.new_samples import read_new_samples
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.features import faults_of
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.nodes.scores import collections_of
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.scoring import declared_scale, last_cohort, read_in_project, require_one_file
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.reports.patient_page import PatientPage
from ov_assets.sources.matrices import read_annotations
from ov_assets.studies.references import GeneSetCollection
from ov_assets.studies.shared.published.catalogue import OWN_COPY, SHIPPED, PublishedModel
from ov_assets.studies.shared.published.own_copies import find_model
from ov_assets.studies.shared.published.patients import published_pages
from ov_assets.studies.shared.published.scoring import Scored, score_new_samples
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.versions import stored_versions


def is_published(name: str, folder: Folder) -> bool:
    """Whether ``ov predict`` means a published model. A study of that name goes first."""
    project, entry = last_valid_project(folder), ScoreEntry.of(name)
    known = {*SHIPPED, *OWN_COPY, *_declared(project), *collections_of(project)}
    is_file = bool(entry.path) and not entry.path.casefold().endswith(".zip")
    return name not in project.studies and (is_file or (entry.name in known and not stored_versions(folder, name)))


def published_model(name: str, folder: Folder | None) -> PublishedModel:
    """A name may also be one that the project gives, in a cohort's `scores` or among its gene sets."""
    entry, place = ScoreEntry.of(name), "ov predict" if folder else f"There is no ov.toml in {Path.cwd()}, so no study"
    if entry.path or not folder:
        return find_model(entry, Path(), None, place)
    project, records = last_valid_project(folder), Records(folder)
    if (sets := collections_of(project).get(entry.name)) and not records.success(sets):
        raise InputError(f'The gene sets "{name}" have not been read yet. Run `ov run`.')
    members = records.load(sets, GeneSetCollection).members if sets else None
    return find_model(_declared(project).get(entry.name, entry), folder.root, members, place)


def _declared(project: Project) -> dict[str, ScoreEntry]:
    return {it.name: it for cohort in project.cohorts.values() for it in cohort.score_entries if it.path}


def score_samples(
    model: PublishedModel, samples: str | pd.DataFrame, probes: str | None, origin: Origin, folder: Folder | None
) -> pd.DataFrame:
    """`Scored.table` of a file, or of samples by genes."""
    return _scored(model, samples, probes, origin, folder)[0].table()


def patient_pages(
    model: PublishedModel, file: str, probes: str | None, origin: Origin, folder: Folder | None
) -> tuple[pd.DataFrame, list[PatientPage]]:
    """What `score_samples` gives, and a page for each of its rows."""
    scored, cohort = _scored(model, file, probes, origin, folder)
    return scored.table(), published_pages(model, scored, cohort)


def _scored(
    model: PublishedModel, samples: str | pd.DataFrame, probes: str | None, origin: Origin, folder: Folder | None
) -> tuple[Scored, Cohort | None]:
    require_one_file(model.name, samples, origin)
    if origin.has_sheet and model.tissue == "any sample":
        raise InputError(f"--samples: {model.name} is meant for any sample, and takes no sheet. Leave the option out.")
    if origin.cohort and not folder:
        raise InputError("--cohort names a cohort of a project, and there is no ov.toml here. Run it in that folder.")
    project = last_valid_project(folder) if folder else None
    cohort = last_cohort(project, origin.cohort) if project and origin.cohort else None
    if project and origin.cohort:
        mappings = {origin.cohort: project.cohorts[origin.cohort].fields}
        origin = replace(origin, mappings=mappings, reference=origin.cohort)
    if isinstance(samples, pd.DataFrame):
        return score_new_samples(model, samples, origin, cohort), cohort
    reader = _Reader(model)
    if project:
        matrix = read_in_project(project, (), samples, probes, reader, origin.cohort, origin.scale)
    else:
        maps, settings = read_annotations(Path(), probes) if probes else [], declared_scale(samples, origin.scale)
        matrix = read_new_samples(samples, reader, maps, list, packaged_nomenclature(), None, settings)
    with faults_of(samples):
        # The reader has already changed the sign of ΔCt.
        origin = replace(origin, scale=origin.scale.replace("delta_ct", "relative"))
        return score_new_samples(model, matrix, origin, cohort), cohort


class _Reader:
    """Genes are ranked among all others, so every approved symbol counts as known."""

    def __init__(self, model: PublishedModel) -> None:
        self.identifiers = [*model.weights.index, *packaged_nomenclature().symbols()]

    def count_known(self, names: pd.Index) -> int:
        return len(set(names).intersection(self.identifiers))
