import queue

import dagster as dg

from ov_assets.orchestration.dagster.instance import open_instance
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.opening import open_folder
from ov_assets.project.lock import writing


def test_the_ui_hears_of_each_event_while_the_run_goes_on(tmp_path):
    (tmp_path / "ov.toml").touch()
    heard, folder = queue.SimpleQueue(), open_folder(tmp_path)

    @dg.op
    def step(context):
        ui.watch_event_logs(context.run.run_id, None, lambda event, _: heard.put(event.message))
        for number in range(3):
            context.instance.report_engine_event(f"Event {number}", context.run)
            while heard.get(timeout=20) != f"Event {number}":
                pass

    with writing(folder), open_instance(load_project(folder)) as run, open_instance(load_project(folder)) as ui:
        result = dg.GraphDefinition("one", node_defs=[step]).execute_in_process(instance=run)
        assert ui.all_logs(result.run_id)[-1].dagster_event_type == dg.DagsterEventType.RUN_SUCCESS
