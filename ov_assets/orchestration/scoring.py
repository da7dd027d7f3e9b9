"""Score a file of new samples: `score_file` reads it, and `ov_assets.studies.shared.scoring` does the rest.

The model is read directly, since going through MLflow takes seconds.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import pandas as pd

from ov_assets.cohorts.assays.cycles import resembles_cycles
from ov_assets.cohorts.assays.new_samples import Reader, read_new_samples, read_unscaled
from ov_assets.cohorts.clinical.new_sheets import sheet_ids
from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.features import faults_of
from ov_assets.errors import InputError, suggestion
from ov_assets.findings import Finding
from ov_assets.orchestration.graph import declared_graph, group_names, last_valid_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP
from ov_assets.orchestration.nodes.genes import last_nomenclature
from ov_assets.orchestration.nodes.inputs import InputFile
from ov_assets.orchestration.records import Records
from ov_assets.project.cohort_settings import EXPRESSION, CohortSettings
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.matrix_settings import NOT_GENES
from ov_assets.sources.matrices import read_annotations
from ov_assets.sources.tables.table import Table
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.scoring.assays import AssaysModel
from ov_assets.studies.shared.scoring.cohort_model import CohortModel
from ov_assets.studies.shared.scoring.explanation import Explanation
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin
from ov_assets.studies.shared.survival.settings import TumourSettings
from ov_assets.studies.versions import load_model, read_model, read_version
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.query import reading
from ov_assets.warehouse.store import Store

Given: TypeAlias = str | pd.DataFrame
"""New samples: the path of their file, or samples by features."""


@dataclass(frozen=True)
class ProjectModel:
    """A study's model in its project, any of whose cohorts can be the reference of new samples."""

    model: Model
    folder: Folder
    study: str
    version: int

    @classmethod
    def of(cls, folder: Folder, study: str, version: int) -> Self:
        return cls(load_model(read_model(folder, study, version)), folder, study, version)

    @property
    def is_champion(self) -> bool:
        manifest = published(self.folder, "studies", self.study).get(self.study)
        return bool(manifest and manifest.study and manifest.study.version == self.version)

    def results(self) -> Results:
        """What the study publishes, if this is its champion; else the results of the version's training."""
        if not self.is_champion:
            return read_version(self.folder, self.study, self.version)
        files = published(self.folder, "studies", self.study)[self.study].tables
        tables = {name: Store(self.folder).frame(file) for name, file in files.items()}
        findings = tables.pop("findings", pd.DataFrame()).drop(columns="study", errors="ignore")
        return Results(tables=tables, findings=[Finding(**row) for row in findings.to_dict("records")])

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN, **said: Any) -> pd.DataFrame:
        """As `Model.predict`."""
        model, origin = self.prepared(replace(origin, **said))
        return model.predict(matrix, origin)

    def prepared(self, origin: Origin) -> tuple[Model, Origin]:
        """The model with its reference cohort, and the origin with what ov.toml says of sheets."""
        model, reference = self.with_reference_of(origin)
        if origin.has_sheet or isinstance(model, AssaysModel):
            project = last_valid_project(self.folder)
            study = project.studies.get(self.study)
            cohorts = [it for it in (reference, *(study.cohorts if study else ())) if it in project.cohorts]
            origin = replace(origin, mappings={name: project.cohorts[name].fields for name in cohorts})
            model = model.validated(self.results)
        return model, replace(origin, reference=reference)

    def with_reference_of(self, origin: Origin) -> tuple[Model, str]:
        """The model with the statistics of the reference cohort, and that cohort's name, if one is named."""
        if isinstance(self.model, AssaysModel):
            return _assays_against(last_valid_project(self.folder), self.study, self.model, origin)
        if not (origin.cohort or isinstance(self.model, CohortModel)):
            return self.model, ""
        project = last_valid_project(self.folder)
        settings = it if isinstance(it := project.studies.get(self.study), TumourSettings) else None
        name = origin.cohort or ((settings.reference or "") if settings and not origin.as_cohort else "")
        if not isinstance(self.model, CohortModel):
            _require_declared(project, name)
        elif name in self.model.scaler.references:
            return self.model.with_default(name), name
        elif name:
            return self.model.against(last_cohort(project, name), settings.diagnoses if settings else None), name
        return self.model, name


def _assays_against(project: Project, study: str, model: AssaysModel, origin: Origin) -> tuple[AssaysModel, str]:
    """As `ProjectModel.with_reference_of`. The reference serves each assay that it has."""
    declared = project.studies[study].roles.get("reference", ()) if study in project.studies else ()
    if not (name := origin.cohort or ("" if origin.as_cohort else next(iter(declared), ""))):
        return model, ""
    unmet = [assay for assay, it in model.inputs.items() if it.is_scaled and name not in it.scaler.references]
    if len(unmet) == sum(it.is_scaled for it in model.inputs.values()):
        _require_declared(project, name)
    own = {it.casefold(): it for it in project.cohorts[name].assay_names} if name in project.cohorts else {}
    assays = [replace(last_cohort(project, name, own[it.casefold()]), assay=it) for it in unmet if it.casefold() in own]
    return model.against(name, assays), name


def _require_declared(project: Project, cohort: str) -> None:
    if cohort not in project.cohorts:
        raise InputError(f'--cohort: ov.toml has no cohort "{cohort}". {suggestion(cohort, project.cohorts)}')


def last_cohort(project: Project, name: str, assay: str = EXPRESSION) -> Cohort:
    """As the project's last run read it."""
    _require_declared(project, name)
    step = COHORT_STEP if assay == EXPRESSION else f"assay_{assay}"
    records, key = Records(project.folder), Key(group_names(project)[1][name], step)
    if not records.success(key):
        raise InputError(f'Cohort "{name}" has not been read yet. Run `ov run`.')
    return records.load(key, Cohort)


def score_file(
    folder: Folder, study: str, version: int, file: Given, probes: str | None, origin: Origin
) -> pd.DataFrame:
    """``sample_id``, ``score``, ``call`` and ``note``, and what the model adds with a sample sheet."""
    return scores_of(file, *_opened(ProjectModel.of(folder, study, version), file, probes, origin))


def scores_of(
    file: Given, model: Model, matrix: pd.DataFrame, origin: Origin, scored: pd.DataFrame | None
) -> pd.DataFrame:
    """From what `read_for` gives."""
    with faults_of(file if isinstance(file, str) else ""):
        return model.predict(matrix, origin) if scored is None else scored


def explain_file(
    stored: ProjectModel, file: str, probes: str | None, origin: Origin
) -> tuple[Model, str, list[Explanation]]:
    """The model with its reference, that cohort's name, and each row of `score_file` with what its page says."""
    model, matrix, origin, scored = _opened(stored, file, probes, origin)
    with faults_of(file):
        found = model.explanations(matrix, origin)
    if scored is not None:
        found = [replace(it, result=scored.loc[at]) for at, it in enumerate(found)]
    return model, origin.reference, found


def _opened(
    stored: ProjectModel, file: Given, probes: str | None, origin: Origin
) -> tuple[Model, pd.DataFrame, Origin, pd.DataFrame | None]:
    folder, study, (model, origin) = stored.folder, stored.study, stored.prepared(origin)
    project = last_valid_project(folder)
    return read_for(model, project, study, lambda: read_version(folder, study, stored.version), file, probes, origin)


def read_for(
    model: Model,
    project: Project,
    study: str,
    trained: Callable[[], Trained],
    file: Given,
    probes: str | None,
    origin: Origin,
) -> tuple[Model, pd.DataFrame, Origin, pd.DataFrame | None]:
    """What is to be scored, and how; and the result, for a kind that gets it as it reads a sheet."""
    folder, reference = project.folder, origin.reference
    training = project.studies[study].train if study in project.studies else ()
    if isinstance(model, AssaysModel):
        return model, *_assay_files(project, training, file, probes, model, origin), None
    require_one_file(study, file, origin)
    if isinstance(file, pd.DataFrame):
        return model, file, origin, None
    if score_sheet := kinds()[model.kind].score_sheet:
        cohort = project.cohorts.get(reference or next(iter(training), ""), CohortSettings(samples=file))
        scored, inputs = score_sheet(trained(), folder.root, file, cohort, origin)
        return model, inputs, origin, scored
    matrix = read_in_project(project, training, file, probes, model, reference, origin.scale)
    # The reader has already changed the sign of ΔCt.
    return model, matrix, replace(origin, scale=origin.scale.replace("delta_ct", "relative")), None


def require_one_file(model: str, file: Given, origin: Origin) -> None:
    if origin.assays or (isinstance(file, str) and not file):
        raise InputError(f"{model} takes one file of new samples, after its name, and no --assay.")


def _assay_files(
    project: Project, training: tuple[str, ...], file: Given, probes: str | None, model: AssaysModel, origin: Origin
) -> tuple[pd.DataFrame, Origin]:
    """The matrix of the model's leading assay, perhaps without features, and the origin with the others' matrices."""

    def read(name: str, path: str, probes: str | None = None, scale: str = "") -> pd.DataFrame:
        own, nomenclature = model.inputs[name], last_nomenclature(project)
        if not own.is_scaled:
            return read_unscaled(path, own, own.type, own.unit, nomenclature)
        if name == EXPRESSION and own.type not in NOT_GENES:
            return read_in_project(project, training, path, probes, own, origin.reference, scale)
        cohorts = (project.cohorts[it] for it in (origin.reference, *training) if it in project.cohorts)
        alike = (it.of_assay(assay) for it in cohorts for assay in it.assays if assay.casefold() == name.casefold())
        keys = declared_scale(path, scale) or next(alike, None) or CohortSettings(expression=path)
        maps, names = read_annotations(Path(), probes) if probes else [], own.features.harmonises
        keys = keys.model_copy(update={"assay": own.type})
        return read_new_samples(path, own, maps, list, nomenclature if names else None, None, keys)

    others = {
        name: it if isinstance(it, pd.DataFrame) else read(model.named(name), str(it))
        for name, it in origin.assays.items()
    }
    if isinstance(file, pd.DataFrame):
        return file, replace(origin, assays=others)
    origin, scale = replace(origin, assays=others, scale=origin.scale.replace("delta_ct", "relative")), origin.scale
    if file and model.inputs:
        return read(model.lead, file, probes, scale), origin
    if not (file or others or origin.has_sheet):
        raise InputError("There are no samples to score. Give a file, --assay NAME=FILE, or --samples SHEET.")
    origin = origin if origin.has_sheet or not file else replace(origin, samples=file)
    ids = sheet_ids(file or origin.samples, origin.mappings) if origin.samples is not None and not others else []
    return pd.DataFrame(index=pd.Index(ids, dtype="str")), origin


def read_in_project(
    project: Project,
    training: tuple[str, ...],
    file: str,
    probes: str | None,
    model: Reader,
    reference: str,
    scale: str,
) -> pd.DataFrame:
    """Read the file with the gene names and the probe maps that the project's last run used."""
    folder, records = project.folder, Records(project.folder)

    def project_maps() -> list[Table]:
        keys = [key for key in declared_graph(project) if key.step == "probes_file" and records.success(key)]
        tables = []
        for path in dict.fromkeys(records.load(key, InputFile).path for key in keys):
            with suppress(InputError):  # Another cohort's fault is no reason to refuse this file.
                tables += read_annotations(folder.root, path)
        return tables

    nomenclature = last_nomenclature(project)
    on_counts = any(project.cohorts[name].scale == "counts" for name in training)
    maps = read_annotations(Path(), probes) if probes else []
    # Logs that resemble Ct values, as a proteome's do, are not ambiguous to a study that learned from such logs.
    alike = (name for name in training if project.cohorts[name].scale == "log2" and _resembles_cycles(folder, name))
    cohort = declared_scale(file, scale) or project.cohorts.get(reference or next(alike, ""))
    return read_new_samples(file, model, maps, project_maps, nomenclature, "counts" if on_counts else None, cohort)


def declared_scale(file: str, scale: str) -> CohortSettings | None:
    """The keys that ``--scale`` stands for, if it is given."""
    declared = {"delta_ct": True} if scale == "delta_ct" else {"scale": scale}
    return CohortSettings.model_validate({"expression": file, **declared}) if scale else None


def _resembles_cycles(folder: Folder, cohort: str) -> bool:
    if not folder.own_catalogue.exists():
        return False
    with reading(folder) as warehouse:
        query = "SELECT value FROM expression WHERE cohort = ? LIMIT 100000"
        return resembles_cycles(warehouse.execute(query, [cohort]).df())
