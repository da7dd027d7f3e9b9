"""Commit manifests, and make the catalogue, the reports and the champions follow them."""

import errno
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

import pandas as pd

from ov_assets.findings import Finding
from ov_assets.orchestration.champions import set_champion
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.opening import settle
from ov_assets.orchestration.out_of_date import Behind, last_behind
from ov_assets.orchestration.pages import page_path, write_pages
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.own_code import DEFS_FILE
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results
from ov_assets.warehouse.ledger import Ledger
from ov_assets.warehouse.manifests import Manifest, Section, commit, manifest_path, published
from ov_assets.warehouse.store import Store

PUBLISHED_STEP = "published"


@dataclass(frozen=True)
class Published:
    """Stored files, and how many rows each table has from them."""

    files: list[str]
    rows: dict[str, int]


def findings_table(findings: list[Finding]) -> pd.DataFrame:
    columns = [it.name for it in fields(Finding) if it.name != "subject"]
    return pd.DataFrame(map(asdict, findings), columns=columns, dtype="str")


def stored_tables(store: Store, study: str, results: Results) -> dict[str, str]:
    """The stored file of each of a study's tables, its findings among them."""
    tables = results.tables | ({"findings": findings_table(results.findings)} if results.findings else {})
    return {table: store.put_frame(rows.assign(study=study)) for table, rows in tables.items()}


def is_published(folder: Folder, section: Section, name: str, files: list[str]) -> bool:
    """Whether the current manifest is the one with these files, and they are all there."""
    manifest = published(folder, section, name).get(name)
    return manifest is not None and manifest.files == files and manifest.is_whole(folder)


def publishing_node(
    project: Project,
    section: Section,
    name: str,
    group: str,
    inputs: tuple[Key, ...],
    make_manifest: Callable[[Context], Manifest],
    step: str = PUBLISHED_STEP,
) -> Node:
    folder, key, store = project.folder, Key(group, step), Store(project.folder)

    def publish(context: Context) -> Published:
        manifest = make_manifest(context)
        _require_writable(folder, section)
        before = [it.study.version for it in published(folder, section, name).values() if it.study]
        commit(folder, manifest, section)
        if manifest.study and manifest.study.version:
            set_champion(folder, name, manifest.study.version, next(iter(before), None))
        if section != "cohorts":
            catch_up(project, page_path(section, name))
        return Published(manifest.files, {table: store.rows(file) for table, file in manifest.tables.items()})

    def is_intact(context: Context) -> bool:
        return is_published(folder, section, name, context.load(key, Published).files)

    outputs = (
        "tables, report and champion model" if section == "studies" else "samples, expression, findings and report"
    )
    description = f"Its {outputs}, made current in one step."
    return Node(
        key, name, description, publish, Published, inputs, settings=name, is_intact=is_intact, tools=("duckdb",)
    )


def _require_writable(folder: Folder, section: Section) -> None:
    """Before the commit, or the tables and the champion would be new beside an old report."""
    for place in (folder.root, folder.reports, (folder.reports / page_path(section, "any")).parent):
        if place.exists() and not os.access(place, os.W_OK):
            raise OSError(errno.EACCES, "Nothing was published, since this folder is read-only", str(place))


def _declared(project: Project) -> dict[Section, list[str]]:
    extracting = [name for name, settings in project.studies.items() if settings.reads_scans]
    return {
        "cohorts": list(project.cohorts),
        "studies": list(project.studies),
        "leaderboards": [name for name, it in project.studies.items() if kinds()[it.kind].leaderboard],
        "features": extracting,
        "patients": [name for name, it in project.studies.items() if it.watch or Ledger(project.folder, name).entries],
    }


def declared_manifests(project: Project) -> list[Manifest]:
    return [
        manifest
        for section, names in _declared(project).items()
        for name, manifest in published(project.folder, section).items()
        if name in names
    ] + list(published(project.folder, "project").values())


def missing_files(project: Project) -> list[str]:
    """The cohorts and studies whose published files were deleted from the store."""
    return [each.name for each in declared_manifests(project) if not each.is_whole(project.folder)]


def catch_up(project: Project, renewed: str = "") -> None:
    """After each study, and once for all of a run's cohorts, since it takes longer with every one that is published.

    The pages but the ``renewed`` one keep their warnings until the end of the run.
    """
    # While another manifest lacks a file, the last catalogue stays; the step that restores the file renews it.
    if not missing_files(project):
        last = last_behind(project.folder)
        follow_manifests(project, {page: failed for page, failed in last.items() if page != renewed})


def follow_manifests(project: Project, behind: Behind) -> None:
    """Withdraw what ``ov.toml`` no longer declares; renew the catalogue, the reports and their index."""
    folder = project.folder
    for section, names in _declared(project).items():
        for name in published(folder, section).keys() - names:
            (folder.reports / page_path(section, name)).unlink(missing_ok=True)
            if section == "patients":
                shutil.rmtree(folder.reports / section / name, ignore_errors=True)
            manifest_path(folder, section, name).unlink()
    for name in () if (folder.root / DEFS_FILE).exists() else published(folder, "defs"):
        manifest_path(folder, "defs", name).unlink()
    settle(folder)
    write_pages(project, behind)
