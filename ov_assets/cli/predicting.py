"""``ov predict``."""

from pathlib import Path

import pandas as pd

from ov_assets.api import Project
from ov_assets.cli.output import print_frame, say
from ov_assets.errors import InputError, listed
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.patient_pages import patient_pages, require_page_path, write_pages
from ov_assets.orchestration.scoring import ProjectModel
from ov_assets.project.folder import Folder
from ov_assets.studies.core.verdict import NOTHING_FOUND
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.warehouse.manifests import published


def assay_files(options: list[str]) -> dict[str, str]:
    """By name, from each ``--assay NAME=FILE``."""
    files: dict[str, str] = {}
    for option in options:
        name, _, file = (part.strip() for part in option.partition("="))
        if not (name and file) or name.casefold() in files:
            raise InputError(f"--assay {option}: give each assay once, as in --assay copy_number=FILE.")
        files[name.casefold()] = file
    return files


def predict_file(
    folder: Folder,
    study: str,
    file: str,
    version: int | None,
    probes: str | None,
    origin: Origin,
    report: Path | None = None,
) -> None:
    project = Project(folder)
    champions = project.champions
    version = champions.get(study) if version is None else version
    if report:
        require_page_path(report)
        scored, pages = patient_pages(project.model(study, version), file, probes, origin)
        say(write_pages(report, pages, folder))
    else:
        scored = project.predict(study, file, version, probes, origin)

    say(f"Scored with version {version} of {study}{', the champion' * (version == champions.get(study))}.")
    for sentence in verdict_of(project.model(study, version)):
        say(sentence)
    declared = last_valid_project(folder).studies.get(study)
    for name in declared.own_names if declared else ():
        say(f"The model of defs:{name} is not stored, so it had no part in these scores.")
    if origin.has_sheet and not project.model(study, version).model.covariates:
        say(f"{study} takes no covariates from --samples, so the sheet was not read.")
    print_scores(scored, file, origin)


def verdict_of(model: ProjectModel) -> list[str]:
    """The opening of the champion's report. Of another version, only whether it beat chance in training is known."""
    if model.is_champion and (outputs := published(model.folder, "studies", model.study)[model.study].study):
        return outputs.summary.splitlines()
    return [f"Do not rely on these scores. {it}" for it in model.results().messages(NOTHING_FOUND)]


def print_scores(scored: pd.DataFrame, file: str, origin: Origin) -> None:
    for note, count in scored.note.value_counts().items():
        say(f"{count} of {len(scored)} samples. {note}")
    # Without --samples, programs can count on three columns.
    printed = list(scored.columns.drop("note")) if origin.has_sheet else ["sample_id", "score", "call"]
    for column in scored.columns.difference([*printed, "note"]):
        values = scored.set_index("sample_id")[column].dropna()
        say(f"{column}: {listed((f'{sample} {value:.3f}' for sample, value in values.items()), 50) or 'none'}.")
    print_frame(scored[printed])
    if scored.score.isna().all():
        raise InputError(f"{file}: no sample could be scored." if file else "No sample could be scored.")
