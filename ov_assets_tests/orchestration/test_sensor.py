import subprocess
import sys
import time

import dagster as dg
import pytest

from ov_assets.orchestration.dagster import automation, code_location
from ov_assets.orchestration.dagster.code_location import build_definitions
from ov_assets.orchestration.dagster.names import COMMAND_TAG, PROJECT_TAG, RECHECK_TAG
from ov_assets.orchestration.file_watch import arriving
from ov_assets.orchestration.opening import open_folder
from ov_assets_tests.projects import write_cohort

BELOW_A = {"a/file", "a/word", "study/joined", "warehouse/last"}


class Sensor:
    """A project's sensor, ticked by hand."""

    def __init__(self, folder, quiet_seconds=0):
        with folder.config.open("a") as config:
            config.write(f"\n[refresh]\nquiet_seconds = {quiet_seconds}\n")
        self.definitions, self.instance = build_definitions(folder), dg.DagsterInstance.ephemeral()
        self.cursor = None

    def tick(self):
        """The assets asked for, or the reason for asking for none."""
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("new_data").evaluate_tick(context)
        self.cursor = tick.cursor
        return tick.skip_message or {key.to_user_string() for key in tick.run_requests[0].asset_selection}


@pytest.fixture
def trivial(trivial, monkeypatch):
    monkeypatch.setattr(code_location, "build_graph", lambda _: trivial.graph)
    return trivial


@pytest.fixture
def sensor(trivial):
    return Sensor(trivial.folder)


def test_in_a_real_project_it_asks_for_what_depends_on_a_changed_file_and_not_for_a_touched_one(project):
    sensor = Sensor(open_folder(project))
    (project / "data" / "lab_samples.csv").touch()
    assert sensor.tick() == "All is fresh."
    write_cohort(project, "other", seed=1)
    asked = sensor.tick()
    assert {"other/published", "markers/external_validation", "warehouse/study_summary"} <= asked
    assert not {"lab/cohort", "markers/differential_expression"} & asked


def test_it_waits_until_a_file_has_been_at_rest(trivial, monkeypatch):
    monkeypatch.setattr(automation, "_TICK_SECONDS", 0)
    sensor = Sensor(trivial.folder, quiet_seconds=1)
    trivial.a.write_text("three")
    assert "Waiting for" in sensor.tick()
    time.sleep(1)
    assert sensor.tick() == BELOW_A


def test_a_file_that_changes_during_a_tick_starts_no_run_in_that_tick(trivial, sensor, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(automation, "close_dead_runs", lambda *_: trivial.a.write_text("thr"))
        assert "Waiting for" in sensor.tick()
    trivial.a.write_text("three")
    assert sensor.tick() == BELOW_A


def test_a_quiet_period_that_ends_before_the_next_tick_is_waited_out(trivial):
    sensor, began = Sensor(trivial.folder, quiet_seconds=1), time.time()
    trivial.a.write_text("three")
    assert sensor.tick() == BELOW_A
    assert time.time() - began >= 1


@pytest.mark.parametrize(("last_look", "is_arriving"), [(-1, False), (1, True)])
def test_a_files_own_time_counts_only_if_it_lies_after_the_last_look(tmp_path, monkeypatch, last_look, is_arriving):
    (path := tmp_path / "sheet.csv").write_text("id")
    written = path.stat().st_ctime
    monkeypatch.setattr(time, "time", lambda: written + 61)
    assert bool(arriving([path], {}, 60, written + last_look)) == is_arriving


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how a file is open")
def test_it_waits_for_a_copy_that_has_stalled(trivial, sensor):
    with trivial.a.open("w") as file, subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=file):
        assert "Waiting for a.txt" in sensor.tick()
        trivial.b.write_text("four")
        assert sensor.tick() == {"b/file", "b/word"}
    assert sensor.tick() >= BELOW_A


def test_a_file_that_grows_behind_a_link_is_still_arriving(tmp_path):
    (tmp_path / "work").mkdir()
    (folder := tmp_path / "samples").mkdir()
    (folder / "S1").symlink_to(tmp_path / "work")
    (tmp_path / "work" / "quant.sf").write_text("half")
    sightings = {}
    assert not arriving([folder], sightings, 0)
    (tmp_path / "work" / "quant.sf").write_text("half, and more")
    assert arriving([folder], sightings, 60) == {folder}


def test_it_does_not_retry_a_failing_input(trivial, screens):
    trivial.a.write_text(" ")
    assert screens.settle() == "a/word failed, and waits for a change. a.txt is empty."
    trivial.a.write_text("three")
    assert screens.settle() == "All is fresh."


def test_it_retries_a_failure_whose_cause_lies_outside_the_inputs(trivial, sensor):
    def compute(_):
        raise OSError("No space left on device")

    trivial.change("a/file", compute=compute, settings="other")
    with pytest.raises(OSError, match="No space"):
        trivial.run()
    assert sensor.tick() == BELOW_A


def test_it_waits_longer_after_a_run_that_died(trivial, sensor, monkeypatch):
    trivial.a.write_text("three")
    assert sensor.tick() == BELOW_A
    assert "waits longer" in sensor.tick()
    monkeypatch.setattr(automation, "_FIRST_RETRY_SECONDS", 0)
    assert sensor.tick() == BELOW_A


def test_a_killed_command_does_not_hold_it_up(trivial, sensor):
    tags = {COMMAND_TAG: "true", PROJECT_TAG: trivial.folder.identity}
    dead = sensor.instance.add_run(dg.DagsterRun("refresh", status=dg.DagsterRunStatus.STARTED, tags=tags))
    assert sensor.tick() == "All is fresh."
    assert sensor.instance.get_run_by_id(dead.run_id).is_failure


def test_the_schedule_is_weekly_and_on_unless_ov_toml_says_otherwise(trivial):
    schedule = build_definitions(trivial.folder).resolve_schedule_def("recheck_sources")
    assert (schedule.cron_schedule, schedule.default_status.value) == ("0 3 * * 1", "RUNNING")
    assert RECHECK_TAG in schedule.tags
    trivial.folder.config.write_text('[refresh]\nschedule = "never"\nsensor = false\n')
    definitions = build_definitions(trivial.folder)
    assert not [*definitions.schedules, *definitions.sensors]
