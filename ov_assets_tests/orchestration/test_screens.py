"""Dagster's UI, `ov status`, the warehouse and MLflow tell one story."""

import random
import signal
import threading
import time
from dataclasses import dataclass

import dagster as dg
import duckdb
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.orchestration.dagster import launch as launching
from ov_assets.orchestration.dagster.instance import open_instance
from ov_assets.orchestration.dagster.names import INPUTS_TAG
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Node
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.planner import plan
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.runner import run_project
from ov_assets.orchestration.shown import culprit
from ov_assets.project.lock import writing
from ov_assets.warehouse.manifests import published
from ov_assets_tests.orchestration.screens import Screens
from ov_assets_tests.orchestration.trivial import Text, Trivial, key
from ov_assets_tests.projects import champion, edit, mlflow_client, ov, refreshed, report, value, write_cohort


@pytest.fixture
def real(project):
    edit(project / "ov.toml", "[cohorts.lab]", "[refresh]\nquiet_seconds = 0\n[cohorts.lab]")
    with dg.DagsterInstance.ephemeral() as instance:
        yield Screens(open_folder(project), instance)


def cancel(screens):
    """The sensor's next run, stopped while it is still queued."""
    if isinstance(request := screens.tick(), str):
        return False
    job = screens.definitions.resolve_job_def("refresh").get_subset(asset_selection=set(request.asset_selection))
    run = screens.instance.create_run_for_job(
        job, tags=job.tags | request.tags, asset_selection=set(request.asset_selection)
    )
    screens.instance.report_run_canceled(run)
    return True


def failures(folder):
    """The assets that are at fault, by the planner."""
    graph = build_graph(load_project(folder))
    failed = {at: it.reason for at, it in plan(graph, Records(folder)).items() if it.state == "failed"}
    return [{str(at), str(culprit(graph, at, reason))} for at, reason in failed.items()]


def assert_agreement(screens):
    red, at_fault = screens.red(), failures(screens.folder)
    assert len(red) == len(at_fault)
    assert all(red & each for each in at_fault), (red, at_fault)


def refusing(_):
    raise InputError("No sample is positive.")


def test_the_file_at_fault_is_red_and_says_why_and_the_rest_wait(trivial, screens):
    screens.materialize()
    trivial.a.write_text(" ")
    assert "a.txt is empty." in screens.settle()
    assert screens.red() == {"a/file"}
    assert screens.last_run().tags["ov/failed"] == "a/file: a.txt is empty."
    assert screens.last_run().tags["ov/because"] == "a/file: what it reads changed"
    assert "waits, since a/file failed" in screens.metadata("study/joined")["computed because"]


@dataclass(frozen=True)
class Checked:
    findings: list[Finding]


@pytest.mark.parametrize("name", ["a/checked", "b/checked"], ids=["it succeeded", "it waits"])
def test_a_failed_run_leaves_the_checks_of_other_assets_as_they_were(trivial, screens, name):
    checks = dict.fromkeys(["outliers", "few_genes", "qpcr"], "It holds.")
    output, word = Checked([Finding("outliers", "warning", "One is unlike the others.")]), key(f"{name[0]}/word")
    trivial.graph[key(name)] = Node(key(name), name[0], name, lambda _: output, Checked, (word,), checks=checks)
    screens.reload()
    screens.materialize()
    trivial.a.write_text("three")
    trivial.b.write_text(" ")
    screens.settle()
    assert screens.red() == {"b/file"}
    assert screens.checks(name) == {"arrays_alike": "FAILED", "enough_genes": "SUCCEEDED"}


def test_undoing_a_setting_turns_all_green_and_repeating_it_red_again(trivial, screens):
    good = trivial.graph[key("b/word")]
    for _ in range(2):
        trivial.change("b/word", compute=refusing, settings="wrong")
        screens.reload()
        screens.settle()
        assert screens.red() == {"b/word"}
        trivial.graph[good.key] = good
        screens.reload()
        assert not trivial.not_fresh()
        assert screens.settle() == "All is fresh."
        assert not screens.red()


def test_a_broken_ov_toml_is_a_failed_run_and_no_person_can_materialize_the_old_settings(trivial, screens):
    screens.materialize()
    edit(trivial.folder.config, "quiet_seconds", "quite_seconds")
    screens.settle()
    assert (screens.last_run().job_name, screens.last_run().is_failure) == ("read_ov_toml", True)
    assert not screens.materialize().success
    assert 'ov.toml: unknown key "refresh.quite_seconds"' in screens.last_run().tags["ov/failed"]
    trivial.a.write_text("three")
    screens.reload()
    assert 'unknown key "refresh.quite_seconds"' in screens.settle()
    assert trivial.result() == "three two"
    edit(trivial.folder.config, "quite_seconds", "quiet_seconds")
    assert screens.settle() == "All is fresh."
    assert not screens.red()


def test_a_cancelled_run_stays_cancelled_until_something_changes_or_a_person_asks(trivial, screens):
    trivial.a.write_text("three")
    assert cancel(screens)
    assert "cancelled" in screens.tick()
    screens.fire_schedule()
    screens.materialize("b/word")
    assert "cancelled" in screens.tick()
    assert trivial.result() == "one two"
    trivial.b.write_text("four")
    screens.settle()
    assert trivial.result() == "three four"


def test_the_schedule_asks_the_sources_again(trivial, screens):
    trivial.change("a/file", recheck=lambda: trivial.a.write_text("newer"))
    screens.reload()
    screens.fire_schedule()
    assert trivial.result() == "newer two"


def test_a_run_logs_what_it_reused_and_the_ui_can_force_one(trivial, screens):
    run_id = screens.materialize().run_id
    assert any("Reused: a/file, a/word" in each.user_message for each in screens.instance.all_logs(run_id))
    screens.materialize("a/word", job="recompute")
    assert screens.metadata("a/word")["computed because"] == "forced"
    assert screens.metadata("a/file")["computed because"].startswith("not computed")


def long_query(_):
    connection = duckdb.connect(config={"threads": 1})
    threading.Timer(0.1, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    try:
        for _ in range(50):
            connection.execute("SELECT sum(hash(range)) FROM range(50000000)").fetchall()
    except Exception:  # As a step that reports a user's faulty SQL does.
        return Text("swallowed")


@pytest.mark.parametrize("how", ["Ctrl-C in DuckDB", "Terminate in the UI"])
def test_a_command_can_be_cancelled_and_publishes_nothing_more(trivial, screens, monkeypatch, how):
    def terminated(context):
        with open_instance(load_project(trivial.folder)) as ui:
            ui.run_coordinator.cancel_run(context.run_id)
        time.sleep(30)

    monkeypatch.setattr(launching, "_SECONDS_BETWEEN_LOOKS", 0.1)
    trivial.b.write_text("four")
    trivial.change("a/word", compute=long_query if "DuckDB" in how else terminated, settings="other")
    with pytest.raises(InputError, match="was cancelled"):
        run_project(trivial.folder)
    assert trivial.result() == "one two"
    assert trivial.not_fresh()["a/word"].startswith("stale")
    with writing(trivial.folder), open_instance(load_project(trivial.folder)) as instance:
        watching = Screens(trivial.folder, instance)
        assert (watching.last_run().status.value, watching.last_run().tags["user"]) == ("CANCELED", "ov run")
        assert INPUTS_TAG in watching.last_run().tags
        assert "cancelled" in watching.tick()


def test_dagster_yaml_is_merged_in_a_folder_that_looks_like_a_pattern_and_removed_assets_leave(tmp_path, monkeypatch):
    (root := tmp_path / "study [v2]").mkdir()
    trivial = Trivial(root)
    monkeypatch.setattr("ov_assets.orchestration.graph.declared_graph", lambda _: trivial.graph)
    (root / "dagster.yaml").write_text("retention: {schedule: {purge_after_days: 7}}")
    with writing(trivial.folder), open_instance(load_project(trivial.folder)) as instance:
        assert not instance.telemetry_enabled
        retention = instance.get_settings("retention")
        assert (retention["schedule"], retention["sensor"]["purge_after_days"]["skipped"]) == (
            {"purge_after_days": 7},
            1,
        )
        Screens(trivial.folder, instance).materialize("b/word", "a/file")
        trivial.graph = {it: node for it, node in trivial.graph.items() if it.group == "a"}
        Screens(trivial.folder, instance).materialize("a/file")
        assert [it.to_user_string() for it in instance.get_asset_keys()] == ["a/file"]
    (root / "dagster.yaml").write_text("retension: {}")
    with pytest.raises(InputError, match=r"dagster.yaml: .*retension"):
        run_project(trivial.folder, force=True)


@pytest.mark.slow
def test_after_random_edits_breakages_mends_and_cancels_the_ui_agrees_with_the_planner(trivial, screens):
    chance, good = random.Random(24), dict(trivial.graph)
    screens.materialize()
    for number in range(25):
        file, step = chance.choice([trivial.a, trivial.b]), chance.choice(["a/word", "b/word", "study/joined"])
        match chance.choice(["edit", "edit", "empty", "wrong", "undo", "undo"]):
            case "edit":
                file.write_text(chance.choice(["one", "two", f"word{number}"]))
            case "empty":
                file.write_text(" ")
            case "wrong":
                trivial.change(step, compute=refusing, settings="wrong")
            case "undo":
                trivial.graph.update(good)
        trivial.folder.config.write_text(f"[refresh]\nquiet_seconds = 0\n# Edit {number}\n")
        screens.reload()
        if (then := chance.choice(["wait", "wait", "cancel", "materialize"])) == "materialize":
            screens.materialize(step)
        elif then == "cancel" and cancel(screens):
            before = trivial.result()
            assert "cancelled" in screens.settle()
            assert trivial.result() == before
            continue
        screens.settle()
        assert_agreement(screens)
        assert not [state for state in trivial.not_fresh().values() if state.startswith("stale")]
        if not trivial.not_fresh():
            assert trivial.result() == f"{trivial.a.read_text()} {trivial.b.read_text()}"


def test_in_a_real_project_the_warehouse_and_the_champion_agree_too(project, real):
    """The same, with fewer moves: each is made once, in a seeded order."""
    sheet = project / "data" / "other_samples.csv"

    def add_samples_and_materialize_the_study():
        write_cohort(project, "other", 20, 12, platform="rnaseq")
        real.materialize("markers/published")
        assert value(project, "SELECT count(*) FROM samples WHERE cohort = 'other'") == 32

    def repeat_an_id_and_mend_it():
        whole = sheet.read_text()
        sheet.write_text(whole + whole.splitlines()[1].replace("tumor", "healthy") + "\n")
        real.settle()
        assert real.red() == {"other/samples_file"}
        yield
        sheet.write_text(whole)

    def save_half_of_the_sheet():
        whole = sheet.read_text()
        sheet.write_text("".join(whole.splitlines(keepends=True)[:20]))
        assert "hold the last good results" in real.settle()
        yield
        sheet.write_text(whole)
        assert cancel(real)
        real.materialize()

    def save_the_sheet_unchanged():
        run, page = published(real.folder, "studies")["markers"].study.run_id, report(project)
        sheet.write_bytes(sheet.read_bytes().replace(b"\n", b"\r\n"))
        real.settle()
        assert (published(real.folder, "studies")["markers"].study.run_id, report(project)) == (run, page)

    def assert_all_agree():
        assert_agreement(real)
        status = ov(project, "status", fails=bool(real.red())).stdout
        assert ",stale," not in status
        assert f",{champion(project).version}," in status
        assert not value(project, "SELECT count(*) FROM predictions ANTI JOIN samples USING (cohort, sample_id)")

    moves = [add_samples_and_materialize_the_study, repeat_an_id_and_mend_it, save_half_of_the_sheet]
    for move in random.Random(24).sample([*moves, save_the_sheet_unchanged], 4):
        for _ in move() or ():
            assert_all_agree()
        assert real.settle() == "All is fresh."
        assert_all_agree()


def test_a_lost_field_is_held_back_until_a_person_asks(project, real):
    sheet = project / "data" / "other_samples.csv"
    pd.read_csv(sheet).drop(columns="age").to_csv(sheet, index=False)
    real.run("refresh", [dg.AssetKey(["other", "cohort"])], {"dagster/schedule_name": "recheck_sources"})
    assert "age for 0 samples instead of 28" in ov(project, "status", fails=True).stdout
    assert real.materialize("other/cohort").success


def test_a_champion_that_was_moved_in_mlflow_is_named_with_the_line_that_rolls_back(project):
    write_cohort(project, "lab", seed=1)
    refreshed(project)
    mlflow_client(project).set_registered_model_alias("markers", "champion", "1")
    for command in ("status", "run"):
        said = ov(project, command).stderr
        assert "`champion` of markers was moved to version 1" in said
        assert said.rstrip().endswith("\n    freeze = 1")
    assert int(champion(project).version) == 2
    assert not ov(project, "status").stderr
