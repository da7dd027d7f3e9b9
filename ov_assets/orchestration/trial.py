"""One step of a study that ``ov.toml`` does not declare, computed in memory and stored nowhere."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ov_assets.errors import InputError
from ov_assets.orchestration.graph import build_graph, group_names, last_valid_project
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.planner import plan, with_ancestors
from ov_assets.orchestration.records import Records
from ov_assets.project.config import parse_study
from ov_assets.project.folder import Folder
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Results, combined

T = TypeVar("T")


@dataclass
class _Context:
    """Reads what the last run stored where that is still fresh, and computes the rest."""

    graph: Graph
    records: Records
    fresh: set[Key]
    outputs: dict[Key, Any] = field(default_factory=dict)
    run_id: str = ""

    def load(self, key: Key, kind: type[T]) -> T:
        if key in self.fresh:
            return self.records.load(key, kind)
        if key not in self.outputs:
            self.outputs[key] = self.graph[key].compute(self)
        output: T = self.outputs[key]
        return output


def trial_results(folder: Folder, name: str, table: Mapping[str, Any], step: str) -> Results:
    """Of the step, and of the study's steps that it needs. ``table`` has the study's keys, and errors give ``name``."""
    project = last_valid_project(folder)
    settings = parse_study(table, name, project.cohorts, {kind: it.settings for kind, it in kinds().items()})
    project = replace(project, studies=project.studies | {name: settings})
    graph, group = build_graph(project), group_names(project)[0][name]
    needed, records = with_ancestors(graph, [target := Key(group, step)]), Records(folder)
    graph = {key: replace(node, after=()) for key, node in graph.items() if key in needed}
    context = _Context(graph, records, {key for key, it in plan(graph, records).items() if it.state == "fresh"})
    try:
        context.load(target, Results)
    except InputError as error:
        raise InputError(str(error).replace(f"ov.toml, [studies.{name}]", name)) from None
    return combined(it for key, it in context.outputs.items() if key.group == group and isinstance(it, Results))
