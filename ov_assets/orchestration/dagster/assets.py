"""The graph as Dagster assets: one for each node, with its checks."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dagster as dg

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.code_versions import code_version
from ov_assets.orchestration.dagster.checks import MAY_NOT_APPLY, check_results, check_specs
from ov_assets.orchestration.dagster.metadata import BECAUSE, described
from ov_assets.orchestration.dagster.names import JOB, PROJECT_TAG, RUN, STORE, asset_key, nodes_by_asset
from ov_assets.orchestration.dagster.own_definitions import own_definitions
from ov_assets.orchestration.dagster.run import Run, run_resource
from ov_assets.orchestration.dagster.store import project_store
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.planner import code_of, with_descendants
from ov_assets.orchestration.shown import culprit, is_file
from ov_assets.progress import listener
from ov_assets.project.config import Project

_SECONDS_BETWEEN_LOGS = 5


def asset_definitions(project: Project, graph: Graph, make_executor: Callable[[], Executor]) -> dg.Definitions:
    """The assets and checks, the project's own among them, with their resources and the job that refreshes them."""
    own = own_definitions(graph) or dg.Definitions()
    assets = [_asset(graph, node, -position) for position, node in enumerate(graph.values()) if not node.own]
    resources = {RUN: run_resource(project, make_executor), STORE: project_store}
    description = "Everything. A step whose cache key is unchanged reuses its result."
    return dg.Definitions(
        [*assets, *(own.assets or ())],
        jobs=[asset_job(project, graph, JOB, description)],
        resources=resources | ({"io_manager": project_store} if own.assets else {}) | dict(own.resources or {}),
        asset_checks=own.asset_checks,
    )


def asset_job(project: Project, graph: Graph, name: str, description: str, tags: dict[str, str] | None = None) -> Any:
    return dg.define_asset_job(
        name,
        dg.AssetSelection.assets(*nodes_by_asset(graph)),
        description=description,
        tags={PROJECT_TAG: project.folder.identity, **(tags or {})},
        # Starting a process for each asset takes longer than most of them do.
        executor_def=dg.in_process_executor,
    )


def _asset(graph: Graph, node: Node, priority: int) -> dg.AssetsDefinition:
    earlier = [graph[key] for key in dict.fromkeys(node.inputs + node.after)]

    key, has_optional_checks = asset_key(node.key), not MAY_NOT_APPLY.isdisjoint(node.checks)
    out = dg.AssetOut(
        key=key,
        io_manager_key=STORE,
        is_required=not has_optional_checks,
        description=node.description,
        group_name=node.key.group,
        kinds=set(node.tools),
        code_version=digest(code_version(code_of(node)), node.code, node.settings)[:12],
    )

    @dg.multi_asset(
        name=re.sub(r"[-.]", "_", "__".join(node.key)),
        outs={"result": out},
        deps=[dg.AssetKey(list(path)) for it in earlier for path in (it.own.makes if it.own else [it.key])],
        check_specs=check_specs(node),
        can_subset=has_optional_checks,  # Only such an asset may leave a check without a result.
        required_resource_keys={RUN},
        op_tags={"dagster/priority": priority},
    )
    def materialize(context: dg.AssetExecutionContext) -> Any:
        run: Run = getattr(context.resources, RUN)
        if any(it.own for it in earlier):
            run.record_own_steps()
        error = _refresh(run, node, context.log)
        yield from _brought_along(run)
        if error:
            yield from _failing(run, node.key, error, context.log)
        executor = run.executor
        output: Any = executor.records.load(node.key, node.output)
        selected = {check.name for check in context.selected_asset_check_keys}
        checks = [it for it in check_results(node, output, run.is_shared) if it.check_name in selected]
        if not context.selected_asset_keys:
            yield from checks
            return
        # A step that another process has computed takes no time on Dagster's timeline.
        seconds = {"seconds to compute": executor.refresh(node.key).seconds} if node.key in executor.computed else {}
        yield dg.MaterializeResult(
            metadata=described(run.project, node, output, executor.computed.get(node.key), run.is_shared) | seconds,
            check_results=checks,
            data_version=dg.DataVersion(executor.refresh(node.key).version),
        )
        run.show(node.key)

    return materialize


def _refresh(run: Run, node: Node, log: dg.DagsterLogManager) -> Exception | None:
    """A file is good only if it can be read, so its step takes on the steps that read it, and the blame."""
    graph, executor = run.graph, run.executor
    readers = [it for it in graph.values() if node.key in it.inputs and it.key.group == node.key.group and it.is_quick]
    with _logging_progress(log):
        try:
            executor.refresh(node.key)
        except Exception as error:
            return error
        for reader in readers if is_file(graph, node.key) else ():
            if reader.key in run.selection:
                with suppress(Exception):  # Its own step reports that.
                    executor.refresh(reader.key)
                if (message := executor.failed.get(reader.key)) and culprit(graph, reader.key, message) == node.key:
                    return InputError(message)
    return None


@contextmanager
def _logging_progress(log: dg.DagsterLogManager) -> Iterator[None]:
    before, logged = listener.get(), time.monotonic()

    def listen(text: str) -> None:
        nonlocal logged
        before(text)
        if time.monotonic() - logged > _SECONDS_BETWEEN_LOGS:
            logged = time.monotonic()
            log.info(text)

    token = listener.set(listen)
    try:
        yield
    finally:
        listener.reset(token)


def _brought_along(run: Run) -> Iterator[dg.AssetMaterialization]:
    """The records of stale inputs that had to be computed, although the run did not select them."""
    executor = run.executor
    for key in executor.computed.keys() - run.selection - run.reported:
        node = run.graph[key]
        output: Any = executor.records.load(key, node.output)
        metadata = described(run.project, node, output, executor.computed[key], run.is_shared)
        tags = {"dagster/data_version": executor.refresh(key).version}
        yield dg.AssetMaterialization(asset_key(key), metadata=metadata, tags=tags)
        run.show(key)


def _failing(run: Run, key: Key, error: Exception, log: dg.DagsterLogManager) -> Iterator[dg.AssetMaterialization]:
    """Dagster shows all that it skips as failed too, unless the run repeats their last results. Then this raises."""
    told = run.tell_failure(key, explained(error))
    log.error(told)
    run.show(key, "failed")
    skipped = (with_descendants(run.graph, [key]) & run.selection) - run.reported
    needing, never_made = with_descendants(run.graph, [key], needing=True), []
    for asset, other in run.nodes.items():
        if other in skipped:
            event = run.instance.get_latest_materialization_event(asset)
            if last := event and event.asset_materialization:
                because = {BECAUSE: f"not computed: it waits, since {key} failed. This is its last result"}
                yield dg.AssetMaterialization(asset, metadata={**last.metadata, **because}, tags=last.tags)
            else:
                never_made.append(asset)
            run.show(other, "waiting" if other in needing or not last else None)
    if never_made:
        run.instance.wipe_assets(never_made)
    if run.is_shared or isinstance(error, InputError):  # Dagster would store even the context of a message.
        raise dg.Failure(told, allow_retries=False)
    raise error
