"""What a kind of study supplies. A folder of this package is a kind if it defines ``KIND``."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any, Protocol, get_type_hints

import pandas as pd

import ov_assets.studies
from ov_assets.project.study_settings import StudySettings
from ov_assets.reports.page import Page
from ov_assets.studies.results import Results


@dataclass
class Step:
    """A typed function that becomes one asset, named after it and described by its docstring.

    Its parameters name what it needs: an earlier step, ``settings``, or the ``train`` or ``validation`` cohorts.
    It may ask for the project's ``gene_sets`` or ``cell_signature`` too. Where those are not declared, it is left out
    with the steps that need it.

    Attributes:
        checks: For each kind of warning that it can give, a description of the asset check.
        validates: Its results concern validation cohorts, so they are not kept with a model version.
        is_quick: ``ov check`` runs it, to find problems in the inputs.
        name: In place of the function's, where the settings choose between functions for one step.
    """

    function: Callable[..., Results]
    checks: Mapping[str, str] = field(default_factory=dict)
    validates: bool = False
    is_quick: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        self.name = self.name or self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split())

    @property
    def types(self) -> dict[str, Any]:
        """Of each parameter, and of ``return``."""
        return get_type_hints(self.function)


class Model(Protocol):
    """A registered model, with its own preprocessing."""

    @property
    def features(self) -> list[str]:
        """Every identifier that it can read."""

    def predict(self, matrix: pd.DataFrame, *, same_reference: bool = False) -> pd.DataFrame:
        """``sample_id``, ``score``, ``call`` and ``note`` for each row of a samples-by-features matrix."""


@dataclass(frozen=True)
class Kind:
    """A kind of study.

    Attributes:
        steps: In order, for given settings. One is named ``model`` and returns ``Trained``, unless the study is
            frozen: then the pinned version takes that name, and brings the results that were kept with it.
        page: The report, from the study's results alone.
        headline: The metric that leads the report.
        load_model: From the JSON that ``Trained.model`` holds.
    """

    settings: type[StudySettings]
    steps: Callable[[Any], list[Step]]
    page: Callable[[str, Results, Any], Page]
    headline: str
    load_model: Callable[[dict[str, Any]], Model]


@cache
def kinds() -> dict[str, Kind]:
    folders = [module.name for module in pkgutil.iter_modules(ov_assets.studies.__path__) if module.ispkg]
    packages = {name: import_module(f"ov_assets.studies.{name}") for name in folders}
    return {name: package.KIND for name, package in packages.items() if hasattr(package, "KIND")}
