"""Read ``ov.toml``, and say everything that is wrong with it at once."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from pydantic import Field, ValidationError

from ov_assets.errors import InputError, suggestion
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.folder import Folder
from ov_assets.project.key_problems import key_problems
from ov_assets.project.reference_settings import ReferenceSettings
from ov_assets.project.refresh_settings import RefreshSettings
from ov_assets.project.server_settings import ClusterSettings, DagsterSettings
from ov_assets.project.settings import Settings
from ov_assets.project.signatures import training_problems, with_shared_training
from ov_assets.project.study_folders import with_study_files
from ov_assets.project.study_settings import StudySettings

S = TypeVar("S", bound=Settings)
NAME = re.compile(r"\w([\w .+-]{0,62}[\w+])?")


class Document(Settings):
    """The top of ``ov.toml``."""

    title: str | None = Field(None, description="Of the reports' index.")
    notice: str | None = Field(None, description="A line that every page shows, such as a credit for the data.")
    reference: ReferenceSettings = Field(ReferenceSettings(), description="What all cohorts and studies share.")
    refresh: RefreshSettings = Field(RefreshSettings(), description="What starts runs while `ov ui` is up.")
    cluster: ClusterSettings = Field(ClusterSettings(), description="A Dask cluster for the long loops.")
    dagster: DagsterSettings = Field(DagsterSettings(), description="Where Dagster keeps its history.")
    cohorts: dict[str, dict[str, Any]] = Field(default_factory=dict, description="By name.")
    studies: dict[str, dict[str, Any]] = Field(default_factory=dict, description="By name.")


@dataclass(frozen=True)
class Project:
    """A valid ``ov.toml`` and its folder."""

    folder: Folder
    text: str
    title: str
    notice: str | None
    reference: ReferenceSettings
    refresh: RefreshSettings
    cohorts: dict[str, CohortSettings]
    studies: dict[str, StudySettings]
    cluster: ClusterSettings
    dagster: DagsterSettings


class ConfigError(InputError):
    """Problems in some tables of ``ov.toml``. ``rest`` holds the others, so that their files can be checked too.

    ``of_cohorts`` has those of the ``problems`` that are in each cohort's table.
    """

    def __init__(self, problems: list[str], of_cohorts: Mapping[str, list[str]], rest: Project) -> None:
        super().__init__("\n".join(problems))
        self.problems, self.of_cohorts, self.rest = problems, of_cohorts, rest


def read_config(folder: Folder) -> str:
    try:
        return folder.config.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("ov.toml is not UTF-8 text. Save it again as UTF-8.") from None


def parse_project(folder: Folder, text: str, kinds: Mapping[str, type[StudySettings]]) -> Project:
    """The project that ``text`` declares, given the settings of each kind of study."""
    try:
        tables = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"ov.toml is not valid TOML: {error}.") from None
    problems: list[str] = []
    document = _validated(Document, tables, "ov.toml", problems)
    if document is None:
        raise InputError("\n".join(problems))

    cohorts, studies = {}, {}
    of_cohorts = _name_problems("cohorts", list(document.cohorts), reserved="pooled")
    for name, table in document.cohorts.items():
        if cohort := _validated(CohortSettings, table, f"ov.toml, [cohorts.{name}]", of_cohorts[name]):
            cohorts[name] = with_study_files(folder.root, cohort)
            of_cohorts[name] += training_problems(name, cohort, document.cohorts)
    problems += chain(*of_cohorts.values())
    for name, table in document.studies.items():
        try:
            studies[name] = parse_study(table, f"ov.toml, [studies.{name}]", document.cohorts, kinds)
        except InputError as error:
            problems += str(error).splitlines()
    problems += chain(*_name_problems("studies", list(document.studies), reserved="index").values())
    studies = {name: study for name, study in studies.items() if cohorts.keys() >= set(study.cohorts)}
    cohorts, studies = with_shared_training(folder.root, cohorts, studies)
    title = document.title or "Biomarker studies"
    project = Project(
        folder,
        text,
        title,
        document.notice,
        document.reference,
        document.refresh,
        cohorts,
        studies,
        document.cluster,
        document.dagster,
    )
    if problems:
        raise ConfigError(problems, of_cohorts, project)
    return project


def parse_study(
    table: Mapping[str, Any], place: str, cohorts: Collection[str], kinds: Mapping[str, type[StudySettings]]
) -> StudySettings:
    """One study's table. The error has a line for each problem, which starts with ``place``."""
    kind, problems = str(table.get("kind", "")), list[str]()
    if kind not in kinds:
        problem = f'"{kind}" is not a kind of study' if kind else 'the key "kind" is missing'
        raise InputError(f"{place}: {problem}. {suggestion(kind, kinds)}")
    study = _validated(kinds[kind], dict(table), place, problems, kinds)
    problems += [
        f'{place}: there is no cohort "{cohort}". {suggestion(cohort, cohorts)}'
        for cohort in (study.cohorts if study else ())
        if cohort not in cohorts
    ]
    if problems or not study:
        raise InputError("\n".join(problems))
    return study


def _name_problems(section: str, names: list[str], reserved: str) -> dict[str, list[str]]:
    """By name. Names become file names, also on disks that ignore letter case."""
    problems, folded = {name: list[str]() for name in names}, [name.casefold() for name in names]
    for position, name in enumerate(names):
        place = f"ov.toml, [{section}.{name}]"
        if not NAME.fullmatch(name):
            problems[name].append(f"{place}: a name has up to 64 letters, digits, spaces and . _ + - signs. Rename it.")
        elif folded[position] == reserved:
            problems[name].append(f'{place}: the name "{reserved}" has a meaning of its own in the results. Rename it.')
        elif folded[position] in folded[:position]:
            problems[name].append(f"{place}: another name differs from this one only in letter case. Rename one.")
    return problems


def _validated(
    model: type[S],
    table: dict[str, Any],
    place: str,
    problems: list[str],
    kinds: Mapping[str, type[StudySettings]] | None = None,
) -> S | None:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        problems += [f"{place}: {sentence}" for sentence in key_problems(model, table, error, kinds or {})]
        return None
