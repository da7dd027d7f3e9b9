"""Manifests: writing one is the single act that publishes a cohort or a study. All that users see follows them."""

import json
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Literal, get_args

from ov_assets.project.folder import Folder

Section = Literal["cohorts", "studies", "project", "leaderboards", "features", "patients", "defs"]
"""``project`` spans the cohorts, and ``leaderboards`` the studies. ``features`` is what a study measured in scans,
``patients`` what it scored in its watched folder, and ``defs`` what the project's own assets returned."""


@dataclass(frozen=True)
class StudyOutputs:
    """What a study publishes besides tables. ``report`` is a name in the store, ``version`` the champion's, if any."""

    kind: str
    summary: str
    report: str
    version: int | None
    run_id: str


@dataclass(frozen=True)
class PageOutputs:
    """What a cohort or a leaderboard publishes besides tables. ``report`` is a name in the store."""

    summary: str
    report: str


@dataclass(frozen=True)
class Manifest:
    """Stored files by warehouse table. ``saved`` has the paths of what was written into the project for its users.

    ``assays`` has the stored matrix of each of a cohort's assays but ``expression``, and ``types`` the types of all.
    ``value`` is the stored file of what one of the project's own assets returned. ``date`` is the day on which it was
    committed.
    """

    name: str
    tables: dict[str, str]
    study: StudyOutputs | None = None
    page: PageOutputs | None = None
    saved: list[str] = field(default_factory=list)
    assays: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    value: str = ""
    date: str = field(default="", compare=False)

    @property
    def matrices(self) -> dict[str, str]:
        """The stored matrix of every assay."""
        return {name: file for name, file in self.tables.items() if name == "expression"} | self.assays

    @property
    def files(self) -> list[str]:
        pages = [it.report for it in (self.study, self.page) if it]
        return [*self.tables.values(), *self.assays.values(), *pages, *filter(None, [self.value])]

    def is_whole(self, folder: Folder) -> bool:
        return all((folder.store / name).exists() for name in self.files)


def manifest_path(folder: Folder, section: Section, name: str) -> Path:
    return folder.state / "published" / section / f"{name}.json"


def commit(folder: Folder, manifest: Manifest, section: Section | None = None) -> None:
    path = manifest_path(folder, section or ("studies" if manifest.study else "cohorts"), manifest.name)
    folder.write(path, json.dumps(asdict(replace(manifest, date=str(date.today()))), indent=1).encode())


def published(folder: Folder, section: Section, name: str = "*") -> dict[str, Manifest]:
    """Manifests by name: all of a section, or the one with the given name, if there is one."""
    manifests = {}
    for path in sorted((folder.state / "published" / section).glob(f"{name}.json")):
        fields = json.loads(path.read_bytes())
        study = StudyOutputs(**fields["study"]) if fields["study"] else None
        page = PageOutputs(**fields["page"]) if fields.get("page") else None
        manifests[fields["name"]] = Manifest(**fields | {"study": study, "page": page})
    return manifests


def all_published(folder: Folder) -> list[Manifest]:
    return [manifest for section in get_args(Section) for manifest in published(folder, section).values()]
