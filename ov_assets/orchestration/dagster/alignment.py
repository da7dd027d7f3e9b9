"""Between runs, report an asset's last result again where the UI would show it wrongly.

Its links may name ports that are no longer used. And when a run fails, the UI shows as failed each check to which it
gave no result: those of the assets that wait, and those that do not apply. So it does each asset that
waits for one of ``defs.py``. Only a later result ends that.
"""

import time
from functools import cache
from typing import Any

import dagster as dg

from ov_assets.orchestration.dagster.checks import check_results
from ov_assets.orchestration.dagster.history import is_shared
from ov_assets.orchestration.dagster.links import links
from ov_assets.orchestration.dagster.metadata import BECAUSE
from ov_assets.orchestration.dagster.names import PROJECT_TAG, nodes_by_asset
from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.shown import Shown, keep_shown, recall_shown
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder

_WAITS = "not computed: it waits, since an asset above it failed. This is its last result"


def align(instance: dg.DagsterInstance, project: Project, graph: Graph) -> None:
    """A result that a new history lacks is left for the next run to report. The caller holds the write lock."""
    lacking: Shown = dict.fromkeys(repeat_results(instance, project, graph), "unreported")
    keep_shown(project.folder, lacking | recall_shown(project.folder, graph))


def last_failed_run(instance: dg.DagsterInstance, folder: Folder) -> str:
    failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], tags={PROJECT_TAG: folder.identity})
    return "".join(it.dagster_run.run_id for it in instance.get_run_records(failed, limit=1))


def repeat_results(instance: dg.DagsterInstance, project: Project, graph: Graph) -> list[Key]:
    """Returns the nodes that have a result of which the history knows nothing."""

    @cache
    def has_failed(run_id: str) -> bool:
        return bool(run_id and (run := instance.get_run_by_id(run_id)) and run.is_failure)

    folder, lacking, evaluations = project.folder, [], []
    records, shown, failed_run = Records(folder), recall_shown(folder, graph), last_failed_run(instance, folder)
    for asset, key in nodes_by_asset(graph).items():
        if shown.get(key, "waiting") != "waiting":
            continue
        node, event = graph[key], instance.get_latest_materialization_event(asset)
        if key in shown and not event:  # It was never made, and all that the history has is the plan to make it.
            instance.wipe_assets([asset])
        if not records.is_stored(key):
            continue
        if not (event and (last := event.asset_materialization)):
            lacking.append(key)
            continue
        is_skipped = key in shown and event.run_id != failed_run
        metadata = {**last.metadata, **links(folder, node), **({BECAUSE: _WAITS} if is_skipped else {})}
        if is_skipped or metadata != last.metadata or (node.checks and has_failed(event.run_id)):
            instance.report_runless_asset_event(dg.AssetMaterialization(asset, metadata=metadata, tags=last.tags))
            output: Any = records.load(key, node.output)
            evaluations += [
                dg.AssetCheckEvaluation(asset, str(it.check_name), it.passed, it.metadata, severity=it.severity)
                for it in check_results(node, output, is_shared(instance, project))
            ]
    if evaluations:  # The UI shows a check that is later than its asset's result, and SQLite counts whole seconds.
        time.sleep(1 - time.time() % 1)
    for evaluation in evaluations:
        instance.report_runless_asset_event(evaluation)
    return lacking
