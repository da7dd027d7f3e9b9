"""The IO manager: it hands cohorts, results and the warehouse to a lab's own assets, and keeps what they return."""

from typing import Any

import dagster as dg

from ov_assets.errors import InputError, suggestion
from ov_assets.orchestration.dagster.names import RUN
from ov_assets.orchestration.dagster.run import Run
from ov_assets.orchestration.nodes.own import Values
from ov_assets.orchestration.nodes.warehouse import View
from ov_assets.orchestration.out_of_date import CATALOGUE
from ov_assets.warehouse.query import quoted, reading


class ProjectStore(dg.IOManager):
    def __init__(self, run: Run) -> None:
        self._run, self._values = run, Values(run.project.folder)
        self._between_ops: dict[tuple[str, ...], object] = {}

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if not context.has_asset_key:
            self._between_ops[tuple(context.get_identifier())] = obj
        elif context.has_asset_partitions:
            raise InputError("A partitioned asset needs an IO manager of its own, under its `io_manager_key`.")
        else:
            context.add_output_metadata(self._values.put(tuple(context.asset_key.path), obj))

    def load_input(self, context: dg.InputContext) -> Any:
        if not context.has_asset_key:
            return self._between_ops[tuple(context.get_identifier())]
        run = self._run
        if (key := run.nodes.get(context.asset_key)) is None:
            name, known = "/".join(context.asset_key.path), ["/".join(it.path) for it in run.nodes]
            raise InputError(f'There is no asset "{name}". {suggestion(name, known)}')
        run.record_own_steps()
        run.executor.refresh(key)
        node = run.graph[key]
        if node.own:
            return self._values.get(tuple(context.asset_key.path))
        if key == CATALOGUE:
            return run.open.enter_context(reading(run.project.folder))
        if node.output is View:
            with reading(run.project.folder) as warehouse:
                return warehouse.execute(f"FROM {quoted(key.step)}").df()
        return run.executor.records.load(key, node.output)


@dg.io_manager(required_resource_keys={RUN}, description="The project's stored results. A data frame becomes a table.")
def project_store(context: dg.InitResourceContext) -> ProjectStore:
    return ProjectStore(getattr(context.resources, RUN))
