"""What a kind of study supplies. A folder of this package is a kind if it defines ``KIND``."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

import ov_assets.studies
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.study_settings import StudySettings
from ov_assets.reports.page import Page
from ov_assets.studies.core import Analysis, Dataset, Opening, Step
from ov_assets.studies.core.analysis import in_dependency_order
from ov_assets.studies.results import Results, Trained
from ov_assets.studies.shared.reporting.sections import findings_section, predictions_sections
from ov_assets.studies.shared.reporting.sentences import paragraph
from ov_assets.studies.shared.scoring.model import Model, Origin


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
        analyses: For given settings, in the order of the report. Of their steps that do not validate, the first that
            returns a `Dataset` gives the study's data version.
        opening: The top of the report, from the study's results and settings.
        model: What the step named ``model`` returns the JSON of, as `Trained`. In a frozen study the pinned version
            takes that step's place. A kind without a model has `DescriptiveSettings`, and registers nothing.
        headline: The metric that leads the report, or what gives it from the settings.
        feature_tables: The tables of the steps that are marked ``publishes``.
        feature_page: A report of those steps alone, if they give something to show. It needs no model.
        score_sheet: What ``ov predict`` calls, if new samples come as a sheet and not as a matrix. It gets the version,
            the project's folder, the file, and the cohort that the sheet is written like. It returns the result, and
            the inputs that it gave the model.
        leaderboard: A second page, and its tables, that set a study beside the others. It runs after them all.
        counts: Further metrics for its MLflow run.
        other_models: Further classes that ``model`` may return, by the ``form`` that their JSON has.
        paper: The one that it follows, which its report then names.
    """

    settings: type[StudySettings]
    analyses: Callable[[Any], Sequence[Analysis]]
    opening: Callable[[Results, Any], Opening]
    model: type[Model] | None = None
    headline: str | Callable[[Any], str] = ""
    feature_tables: tuple[str, ...] = ()
    feature_page: Callable[[str, Results], Page | None] = lambda name, results: None
    score_sheet: Callable[[Trained, Path, str, CohortSettings, Origin], tuple[pd.DataFrame, pd.DataFrame]] | None = None
    leaderboard: Callable[[str, Any, ProjectResults], tuple[Page, Results]] | None = None
    counts: Callable[[Results], dict[str, float]] = lambda results: {}
    other_models: Mapping[str, type[Model]] = field(default_factory=dict)
    paper: str = ""

    def steps(self, settings: StudySettings) -> list[Step]:
        """Those that the study runs, in order."""
        return [step for step in self._all_steps(settings) if step.validates or not settings.freeze]

    def dataset_step(self, settings: StudySettings) -> Step | None:
        """The step that assembles the training data, whether or not the study is frozen."""
        training = (step for step in self._all_steps(settings) if not step.validates)
        return next((step for step in training if issubclass(step.types["return"], Dataset)), None)

    def page(self, name: str, results: Results, settings: StudySettings) -> Page:
        """The report: the opening, each analysis's sections, the predictions and the findings."""
        sections = [each for analysis in self.analyses(settings) for each in analysis.sections(results, settings)]
        shown = [section for section in sections if section.blocks]
        shown += [*predictions_sections(results), findings_section(results)]
        subtitle, summary, facts, trust, advice = self.opening(results, settings)
        found = [text for text in summary if text]
        return Page(name, subtitle, found, facts, shown, trust=trust, advice=advice, paper=self.paper)

    def methods(self, results: Results, settings: StudySettings) -> str:
        """What the study did, as one paragraph for a paper. The report adds the sources, the seed and the software."""
        return paragraph(*(analysis.methods(results, settings) for analysis in self.analyses(settings)))

    def _all_steps(self, settings: StudySettings) -> list[Step]:
        return in_dependency_order([step for analysis in self.analyses(settings) for step in analysis.steps])


@cache
def kinds() -> dict[str, Kind]:
    folders = [module.name for module in pkgutil.iter_modules(ov_assets.studies.__path__) if module.ispkg]
    packages = {name: import_module(f"ov_assets.studies.{name}") for name in folders}
    return {name: package.KIND for name, package in packages.items() if hasattr(package, "KIND")}
