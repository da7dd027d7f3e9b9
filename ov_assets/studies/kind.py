"""What a kind of study supplies. A folder of this package is a kind if it defines ``KIND``."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import pandas as pd

import ov_assets.studies
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.study_settings import StudySettings
from ov_assets.reports.page import Page
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.scoring.model import Model, Origin


@dataclass
class Step:
    """A typed function that becomes one asset, named after it and described by its docstring.

    Its parameters name what it needs:

    - an earlier step, or ``settings``;
    - the cohorts of one of the settings' ``roles``, such as ``train`` or ``validation``;
    - ``KEY_file``, a `StudyFile`, for one of the settings' ``files``; ``KEY_files`` for ``KEY_1`` and so on;
    - ``ROLE_scans``, if the settings say ``reads_scans``; and a ``workspace``;
    - the settings' ``sheet_columns``;
    - the project's ``gene_names``, ``gene_sets`` or ``cell_signature``.

    Where something is not declared, a parameter with a default goes without. Otherwise the step is left out, with
    those that need it.

    Attributes:
        checks: For each kind of warning that it can give, a description of the asset check.
        validates: Its results concern validation cohorts, so they are not kept with a model version.
        is_quick: ``ov check`` runs it, to find problems in the inputs.
        publishes: Its tables, findings and ``files`` are published at once, even if a later step fails.
        name: In place of the function's, where the settings choose between functions for one step.
    """

    function: Callable[..., Results]
    checks: Mapping[str, str] = field(default_factory=dict)
    validates: bool = False
    is_quick: bool = False
    name: str = ""
    publishes: bool = False

    def __post_init__(self) -> None:
        self.name = self.name or self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @property
    def types(self) -> dict[str, Any]:
        """Of each parameter, and of ``return``."""
        return get_type_hints(self.function)

    @property
    def parameters(self) -> dict[str, bool]:
        """Whether each is required."""
        return {name: it.default is it.empty for name, it in inspect.signature(self.function).parameters.items()}


@dataclass(frozen=True)
class ProjectResults:
    """What a leaderboard reads of the project. A study or cohort without results is missing from it.

    Attributes:
        studies: Each one's settings, and its tables of panels, predictions and patients.
        expression: A cohort's matrix, if it has one.
    """

    studies: Mapping[str, tuple[StudySettings, Results]]
    shared_patients: pd.DataFrame
    expression: Callable[[str], pd.DataFrame | None]


@dataclass(frozen=True)
class Kind:
    """A kind of study.

    Attributes:
        steps: In order, for given settings. One is named ``model`` and returns ``Trained``, unless the study is
            frozen: then the pinned version takes that name, and brings the results that were kept with it.
        page: The report, from the study's results alone.
        headline: The metric that leads the report.
        model: What ``Trained.model`` is the JSON of.
        methods: What the study did, as one paragraph for a paper; ``shared/reporting`` has common sentences. The
            report adds the cohorts' sources, the seed and the software. A frozen study gets its version's settings.
        feature_tables: The tables of the steps that are marked ``publishes``.
        feature_page: A report of those steps alone, if they give something to show. It needs no model.
        score_sheet: What ``ov predict`` calls, if new samples come as a sheet and not as a matrix. It gets the version,
            the project's folder, the file, and the cohort that the sheet is written like.
        leaderboard: A second page, and its tables, that set a study beside the others. It runs after them all.
    """

    settings: type[StudySettings]
    steps: Callable[[Any], list[Step]]
    page: Callable[[str, Results, Any], Page]
    headline: str
    model: type[Model]
    methods: Callable[[Results, Any], str]
    feature_tables: tuple[str, ...] = ()
    feature_page: Callable[[str, Results], Page | None] = lambda name, results: None
    score_sheet: Callable[[Trained, Path, str, CohortSettings, Origin], pd.DataFrame] | None = None
    leaderboard: Callable[[str, Any, ProjectResults], tuple[Page, Results]] | None = None


@cache
def kinds() -> dict[str, Kind]:
    folders = [module.name for module in pkgutil.iter_modules(ov_assets.studies.__path__) if module.ispkg]
    packages = {name: import_module(f"ov_assets.studies.{name}") for name in folders}
    return {name: package.KIND for name, package in packages.items() if hasattr(package, "KIND")}
