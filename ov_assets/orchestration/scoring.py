"""Score a file of new samples. The model is read directly, since going through MLflow takes seconds."""

import json
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ov_assets.cohorts.cycles import resembles_cycles
from ov_assets.cohorts.new_samples import read_new_samples
from ov_assets.errors import InputError, suggestion
from ov_assets.model import load_model
from ov_assets.orchestration.graph import build_graph, last_valid_project
from ov_assets.orchestration.nodes.genes import last_nomenclature
from ov_assets.orchestration.nodes.inputs import InputFile
from ov_assets.orchestration.records import Records
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.sources.matrices import read_annotations
from ov_assets.sources.tables import Table
from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.studies.versions import read_model, read_version
from ov_assets.warehouse.query import reading


def score_file(folder: Folder, study: str, version: int, file: str, probes: str | None, origin: Origin) -> pd.DataFrame:
    """``sample_id``, ``score``, ``call`` and ``note``."""
    project, text = last_valid_project(folder), read_model(folder, study, version)
    if origin.cohort and origin.cohort not in project.cohorts:
        raise InputError(
            f'--cohort: ov.toml has no cohort "{origin.cohort}". {suggestion(origin.cohort, project.cohorts)}'
        )
    training = project.studies[study].train if study in project.studies else ()
    if score_sheet := kinds()[json.loads(text)["kind"]].score_sheet:
        cohort = project.cohorts.get(origin.cohort or next(iter(training), ""), CohortSettings(samples=file))
        return score_sheet(read_version(folder, study, version), folder.root, file, cohort, origin)
    model = load_model(text)
    matrix = _new_samples(project, training, file, probes, model.features, origin)
    try:
        return model.predict(matrix, origin)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _new_samples(
    project: Project, training: tuple[str, ...], file: str, probes: str | None, known: list[str], origin: Origin
) -> pd.DataFrame:
    """Read the file with the gene names and the probe maps that the project's last run used."""
    folder, records = project.folder, Records(project.folder)

    def project_maps() -> list[Table]:
        keys = [key for key in build_graph(project) if key.step == "probes_file" and records.success(key)]
        tables = []
        for path in dict.fromkeys(records.load(key, InputFile).path for key in keys):
            with suppress(InputError):  # Another cohort's fault is no reason to refuse this file.
                tables += read_annotations(folder.root, path)
        return tables

    nomenclature = last_nomenclature(project)
    on_counts = any(project.cohorts[name].scale == "counts" for name in training)
    maps = read_annotations(Path(), probes) if probes else []
    # Logs that resemble Ct values, as a proteome's do, are not in doubt for a study that learned from such logs.
    alike = (name for name in training if project.cohorts[name].scale == "log2" and _resembles_cycles(folder, name))
    cohort = project.cohorts.get(origin.cohort or next(alike, ""))
    return read_new_samples(file, known, maps, project_maps, nomenclature, "counts" if on_counts else None, cohort)


def _resembles_cycles(folder: Folder, cohort: str) -> bool:
    with reading(folder) as warehouse:
        query = "SELECT value FROM expression WHERE cohort = ? LIMIT 100000"
        return resembles_cycles(warehouse.execute(query, [cohort]).df())
