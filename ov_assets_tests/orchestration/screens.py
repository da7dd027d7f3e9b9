"""A project under its sensor and schedule, with Dagster in this process, and what Dagster's UI would show of it."""

import asyncio
from unittest.mock import patch

import dagster as dg
from dagster._core.loader import LoadingContextForTest
from dagster._core.storage.asset_check_execution_record import AssetCheckExecutionRecord

from ov_assets.orchestration.dagster.code_location import build_definitions
from ov_assets.orchestration.dagster.names import nodes_by_asset
from ov_assets.orchestration.graph import build_graph, last_valid_project

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Screens:
    def __init__(self, folder, instance):
        self.folder, self.instance, self.cursor = folder, instance, None
        self.reload()

    def reload(self):
        self.definitions = build_definitions(self.folder)

    def tick(self):
        """The sensor's request, or its reason for making none."""
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("new_data").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick.skip_message or tick.run_requests[0]

    def settle(self):
        """Run all that the sensor asks for. Returns its reason for asking no more."""
        for _ in range(5):
            if isinstance(request := self.tick(), str):
                return request
            self.run(request.job_name, request.asset_selection, request.tags)
        raise AssertionError("the sensor does not come to rest")

    def fire_schedule(self):
        schedule = self.definitions.resolve_schedule_def("recheck_sources")
        context = dg.build_schedule_context(self.instance, repository_def=self.definitions.get_repository_def())
        with patch.object(type(context), "instance", self.instance):  # It takes only one that is on disk.
            requests = schedule.evaluate_tick(context).run_requests
        for request in requests:
            self.run("refresh", request.asset_selection, request.tags)

    def materialize(self, *names, job="refresh"):
        return self.run(job, [dg.AssetKey(name.split("/")) for name in names] or None)

    def run(self, job, selection, tags=None):
        return self.definitions.resolve_job_def(job).execute_in_process(
            QUIET, self.instance, raise_on_error=False, asset_selection=selection, tags=tags
        )

    def red(self):
        """By the UI's rule: the last run that planned the asset failed, and it was not materialized in it or since."""
        found, runs = set(), {it.dagster_run.run_id: it for it in self.instance.get_run_records()}
        assets = list(nodes_by_asset(build_graph(last_valid_project(self.folder))))
        for entry in (record.asset_entry for record in self.instance.get_asset_records(assets)):
            planned = self.instance.get_latest_planned_materialization_info(entry.asset_key)
            run, last = runs.get(planned and planned.run_id), entry.last_materialization
            is_failed = run and run.dagster_run.status == dg.DagsterRunStatus.FAILURE
            if is_failed and not (last and (last.run_id == planned.run_id or last.timestamp > run.end_time)):
                found.add(entry.asset_key.to_user_string())
        return found

    def checks(self, name):
        """The state of each check that the UI shows beside the asset, by the web server's own methods."""

        async def states(context):
            found = {}
            for key in self.definitions.resolve_asset_graph().get(dg.AssetKey(name.split("/"))).check_keys:
                record = await AssetCheckExecutionRecord.gen(context, key)
                if record and await record.targets_latest_materialization(context):
                    found[key.name] = (await record.resolve_status(context)).value
            return found

        return asyncio.run(states(LoadingContextForTest(self.instance)))

    def metadata(self, name):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(name.split("/")))
        return {label: entry.value for label, entry in event.asset_materialization.metadata.items()}

    def last_run(self):
        return self.instance.get_run_records(limit=1)[0].dagster_run
