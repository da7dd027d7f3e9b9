"""``ov check``: read the project and its inputs, and store nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ov_assets.cohorts.assays.measurements import Measurements
from ov_assets.cohorts.assays.roster import Roster
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, explained
from ov_assets.findings import Finding
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key, Node
from ov_assets.orchestration.nodes.assays import ROSTER_STEP
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP
from ov_assets.project.config import ConfigError
from ov_assets.project.folder import Folder
from ov_assets.warehouse.sql_models import sql_models

T = TypeVar("T")


@dataclass
class Checked:
    """``problems`` would fail a run, ``warnings``, each with the cohort or study that gave it, would not."""

    problems: list[str] = field(default_factory=list)
    warnings: dict[Finding, str] = field(default_factory=dict)
    outputs: dict[Key, Any] = field(default_factory=dict)
    run_id: str = ""

    @property
    def cohorts(self) -> dict[str, Cohort | Roster]:
        """All the samples and findings of each cohort that could be read."""
        groups = {key.group: it.name for key, it in self.outputs.items() if isinstance(it, Cohort)}
        return {
            name: self.outputs.get(Key(group, ROSTER_STEP)) or self.outputs[Key(group, COHORT_STEP)]
            for group, name in groups.items()
            if Key(group, COHORT_STEP) in self.outputs
        }

    def load(self, key: Key, kind: type[T]) -> T:
        output: T = self.outputs[key]
        return output


def check_project(folder: Folder, on_start: Callable[[Node], None]) -> Checked:
    checked = Checked()
    try:
        project = load_project(folder)
    except ConfigError as error:
        project, checked.problems = error.rest, error.problems
    try:
        graph = build_graph(project)
    except InputError as error:
        graph, checked.problems = {}, [*checked.problems, str(error)]
    checked.problems += [f"{model.file}: {model.problem}" for model in sql_models(folder) if model.problem]
    for key, node in graph.items():
        if (node.is_quick or node.quickly) and checked.outputs.keys() >= set(node.inputs):
            on_start(node)
            try:
                checked.outputs[key] = (node.quickly or node.compute)(checked)
            except Exception as error:
                checked.problems.append(f"{node.owner}: {explained(error)}")
            else:
                # An assay repeats the findings of its matrix, under its own name.
                has_own = node.checks or node.output is not Measurements
                findings: list[Finding] = getattr(checked.outputs[key], "findings", []) if has_own else []
                checked.warnings |= {each: node.owner for each in findings if each.severity == "warning"}
    checked.problems = list(dict.fromkeys(checked.problems))
    return checked
