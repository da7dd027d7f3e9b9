"""The asset that records what a study runs with. Its rows are kept with the model version, like any step's."""

import json
import platform
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ov_assets.errors import number_of
from ov_assets.orchestration.code_versions import NUMERICAL_LIBRARIES, library_version, package_version
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.cohorts import Members
from ov_assets.orchestration.nodes.genes import GENES_FILE, gene_setting
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.nodes.references import reference_keys
from ov_assets.orchestration.nodes.study_inputs import taken_cohorts
from ov_assets.project.config import Project
from ov_assets.project.study_settings import StudySettings
from ov_assets.sources.citations import file_name, named_reference, public_source
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import series

_DIGITS = 12


def provenance_node(project: Project, name: str, group: str, steps: list[Node], groups: Mapping[str, str]) -> Node:
    """``steps`` tell which references the study reads, and ``groups`` has each cohort's group."""
    settings = project.studies[name]
    taken = taken_cohorts(project, name, group, groups)
    cohorts = {cohort: it.main for cohort, it in taken.items()}
    sources = {cohort: list(it.files.values()) for cohort, it in taken.items()}
    paths = {cohort: it.paths for cohort, it in taken.items()}
    files = {key.replace("_", " "): (Key(group, f"{key}_file"), path) for key, path in settings.files.items()}
    files |= _references(project, {key for step in steps for key in step.inputs})
    packaged = "" if settings.reads_scans else gene_setting(project)

    def record(context: Context) -> Results:
        def cohort_text(cohort: str) -> str:
            inputs = [context.load(key, InputFile) for key in sources[cohort]]
            return _cohort(project, cohort, context.load(cohorts[cohort], Members).samples, inputs, paths[cohort])

        parts = {
            "setting": {key: json.dumps(it, ensure_ascii=False) for key, it in shown_settings(settings).items()},
            "software": software(NUMERICAL_LIBRARIES),
            "cohort": {cohort: cohort_text(cohort) for cohort in cohorts},
            "file": {label: _file(path, context.load(key, InputFile)) for label, (key, path) in files.items()},
        }
        parts["file"] |= {"gene names": packaged} if packaged else {}
        run = "validation" if settings.freeze else "training"
        rows = [(run, kind, *item) for kind, items in parts.items() for item in items.items()]
        return Results(tables={"provenance": pd.DataFrame(rows, columns=["run", "kind", "name", "value"])})

    declared = [project.cohorts[cohort].cache_key() for cohort in cohorts]
    return Node(
        Key(group, "provenance"),
        name,
        "The settings, software, cohorts and files behind the report's methods section.",
        record,
        Results,
        (*cohorts.values(), *(key for keys in sources.values() for key in keys), *(key for key, _ in files.values())),
        settings=repr((settings.model_dump_json(), declared, paths, files, packaged)),
        observe=lambda: repr(software(NUMERICAL_LIBRARIES)),
    )


def software(libraries: Iterable[str]) -> dict[str, str]:
    own = {
        "ov-assets": f"{library_version('ov-assets')} (code {package_version()})",
        "Python": platform.python_version(),
    }
    return own | {library: library_version(library) for library in libraries}


def _references(project: Project, read: set[Key]) -> dict[str, tuple[Key, str]]:
    """The node and the declared path of each reference file behind the study, by what it is for."""
    reference = project.reference
    found = {"gene names": (GENES_FILE, reference.genes_file)} if reference.genes_file else {}
    for parameter, keys in reference_keys(project).items():
        given = getattr(reference, parameter)
        paths = given if isinstance(given, dict) else {"": given} if given else {}
        for key, (name, path) in zip(keys, paths.items(), strict=True):
            if key in read:
                found[f"{name} {parameter.replace('_', ' ')}".strip()] = Key(key.group, f"{key.step}_file"), path
    return found


def shown_settings(settings: StudySettings) -> dict[str, Any]:
    """With only the name of each file."""
    paths = set(settings.files.values())

    def shown(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: shown(item) for key, item in value.items()}
        if isinstance(value, list):
            return [shown(item) for item in value]
        return file_name(value) if value in paths else value

    return dict(shown(settings.model_dump(mode="json", by_alias=True)))


def _cohort(project: Project, name: str, samples: pd.DataFrame, inputs: list[InputFile], paths: list[str]) -> str:
    settings = project.cohorts[name]
    text = f"{number_of(len(samples), 'sample')} of {number_of(samples.patient_id.nunique(), 'subject')}"
    text += f" where {settings.where}" * bool(settings.where)
    source = public_source(settings, project.folder.root, [file.path for file in inputs if file.path])
    own = dict.fromkeys(map(file_name, paths))
    origin = f"{source}, with {series(own)}" if source and own else source or series(own)
    return f"{text}, from {origin}{_retrieved(inputs)}"


def _file(declared: str, file: InputFile) -> str:
    named = named_reference(declared) if file.origins else None
    return f"{named or f'{file_name(declared)} (SHA-256 {file.sha256[:_DIGITS]})'}{_retrieved([file])}"


def _retrieved(files: list[InputFile]) -> str:
    day = max((origin.retrieved[:10] for file in files for origin in file.origins), default="")
    return f", retrieved on {day}" * bool(day)
