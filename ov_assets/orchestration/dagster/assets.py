"""The graph as Dagster assets: one for each node, with its checks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import dagster as dg

from ov_assets.errors import InputError, explained
from ov_assets.methods.processes import keeping_processes
from ov_assets.methods.warm_up import compile_kernels, import_libraries
from ov_assets.orchestration.cleanup import collect_garbage
from ov_assets.orchestration.code_versions import code_version, keep_versions
from ov_assets.orchestration.dagster.instance import RECHECK_TAG, forget_old_runs
from ov_assets.orchestration.dagster.metadata import check_results, described
from ov_assets.orchestration.digests import digest, keep_digests
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP, catch_up
from ov_assets.orchestration.nodes.warehouse import CATALOGUE
from ov_assets.orchestration.planner import code_of, with_ancestors
from ov_assets.project.config import Project
from ov_assets.project.lock import writing
from ov_assets.tracking.database import prepare_database

JOB = "refresh"


def asset_key(key: Key) -> dg.AssetKey:
    return dg.AssetKey(list(key))


def run_resource(project: Project, make_executor: Callable[[], Executor]) -> dg.ResourceDefinition:
    """What a run's assets compute through. It holds the write lock from the run's start to its end."""
    folder = project.folder

    @dg.resource
    def executor(context: dg.InitResourceContext) -> Iterator[Executor]:
        assert context.run is not None
        assert context.instance is not None
        with writing(folder):
            # Otherwise a run that waited for the lock could put older settings' results over newer ones.
            if last_valid_project(folder).text != project.text:
                raise dg.Failure("ov.toml has changed since this run was launched, so it did nothing. Run again.")
            folder.write(folder.last_valid_config, project.text.encode())
            made = make_executor()
            made.records.run_id = context.run.run_id
            made.rechecks = RECHECK_TAG in context.run.tags
            selection = [Key(*key.path) for key in context.run.asset_selection or ()] or made.graph
            studies = {made.graph[key].owner for key in selection} & project.studies.keys()
            with keeping_processes() as processes, ThreadPoolExecutor(1) as background:
                if len(studies) > 1 and not project.cluster.scheduler:
                    processes.prepare(compile_kernels, import_libraries)
                if project.studies:  # It takes seconds the first time. Registering tries again, and reports an error.
                    background.submit(prepare_database, folder)
                yield made
            if CATALOGUE not in made.computed and any(key.step == PUBLISHED_STEP for key in made.computed):
                catch_up(project)
            keep_digests(folder)
            keep_versions(folder)
            collect_garbage(made.graph, made.records)
            forget_old_runs(context.instance, project, [asset_key(key) for key in made.graph])

    return executor


def build_assets(project: Project, graph: Graph) -> list[dg.AssetsDefinition]:
    return [_asset(project, graph, node, priority=-position) for position, node in enumerate(graph.values())]


def refresh_job() -> Any:
    return dg.define_asset_job(JOB, description="Everything. A step whose cache key is unchanged reuses its result.")


def build_job(project: Project, graph: Graph, resource: dg.ResourceDefinition) -> dg.JobDefinition:
    definitions = dg.Definitions(build_assets(project, graph), jobs=[refresh_job()], resources={"executor": resource})
    return definitions.resolve_job_def(JOB)


def _asset(project: Project, graph: Graph, node: Node, priority: int) -> dg.AssetsDefinition:
    key = asset_key(node.key)
    # An arrow that a longer path implies is left out, so that the graph reads like a flow chart.
    implied = with_ancestors(graph, (far for near in node.inputs for far in graph[near].inputs))

    @dg.asset(
        key=key,
        deps=[asset_key(each) for each in dict.fromkeys(node.inputs + node.after) if each not in implied],
        group_name=node.key.group,
        description=node.description,
        kinds=set(node.tools),
        code_version=digest(code_version(code_of(node)), node.settings)[:12],
        check_specs=[dg.AssetCheckSpec(kind, asset=key, description=text) for kind, text in node.checks.items()],
        required_resource_keys={"executor"},
        op_tags={"dagster/priority": priority},
    )
    def materialize(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        executor: Executor = context.resources.executor
        before = set(executor.computed)
        try:
            success = executor.refresh(node.key)
        except Exception as error:
            if project.dagster.database:  # The message may name a patient, and Dagster would store even its context.
                success = None
            elif isinstance(error, InputError):
                raise dg.Failure(explained(error), allow_retries=False) from None
            else:
                raise
        if success is None:
            raise dg.Failure("It failed, and `ov status` says why.", allow_retries=False)
        for other in executor.computed.keys() - before - {node.key}:
            context.log_event(_unselected(project, executor, other))
        output: Any = executor.records.load(node.key, node.output)
        return dg.MaterializeResult(
            metadata=described(project, node, output, executor.computed.get(node.key)),
            check_results=check_results(project, node, output),
            data_version=dg.DataVersion(success.version),
        )

    return materialize


def _unselected(project: Project, executor: Executor, key: Key) -> dg.AssetMaterialization:
    """The record of a stale input that had to be computed, although the run did not select it."""
    node = executor.graph[key]
    metadata = described(project, node, executor.records.load(key, node.output), executor.computed[key])
    return dg.AssetMaterialization(
        asset_key(key), metadata=metadata, tags={"dagster/data_version": executor.refresh(key).version}
    )
