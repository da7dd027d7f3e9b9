import re
import shutil
import signal
import socket
import sqlite3
from contextlib import closing, suppress
from unittest.mock import ANY

import psutil
import pytest
from playwright.sync_api import expect

from ov_assets.project.addresses import Ports
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing
from ov_assets_tests.orchestration.browser import browsing, family, free_ports, port_options, serving, wait_until
from ov_assets_tests.projects import champion, connections, edit, mlflow_client, not_fresh, ov, value, write_cohort


def run_states(root, column="status"):
    with closing(sqlite3.connect(root / ".ov/dagster/history/runs.db")) as history:
        return [status for (status,) in history.execute(f"SELECT {column} FROM runs ORDER BY id")]


def is_at_rest(root):
    return {"SUCCESS", "FAILURE", "CANCELED"} >= set(run_states(root))


@pytest.mark.slow
def test_a_taken_port_gives_way_to_a_free_one_unless_it_was_named(tmp_path):
    (tmp_path / "ov.toml").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, (first, last) = taken.getsockname()[1], free_ports(2)
        usual = Ports(first, port, last)
        chosen = usual.free({"reports": first})
        assert (chosen.reports, len({port, first, chosen.dagster, chosen.mlflow})) == (first, 4)
        assert usual != usual.free({}) == Ports(first, ANY, last)
        assert usual.free({}, unused=["mlflow"]) == usual
        errors = ov(tmp_path, "ui", *port_options([first, port, last]), fails=True).stderr
    assert re.search(f"Port {port}, for mlflow, cannot be used .* --mlflow-port", errors)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_lab_leaves_ov_ui_running(project):
    """One story, since starting the servers takes most of a minute."""
    edit(project / "ov.toml", "[cohorts.lab]", "[refresh]\nquiet_seconds = 2\n[cohorts.lab]")
    requested = []
    with serving(project) as ui, browsing(requested) as page:
        assert "serving this project already" in ov(project, "ui", fails=True).stderr
        listening = [each for member in family(ui.process) for each in member.net_connections() if not each.raddr]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

        look_at_the_assets(page, ui)
        drop_a_file(project)
        sheet = project / "data" / "lab_samples.csv"
        sheet.write_bytes(sheet.read_bytes())  # The runs that follow are counted, and this adds none.
        compare_runs_in_mlflow(page, ui)
        break_ov_toml(page, ui, project)
        mend_it_beside_a_sheet_with_a_repeated_id(page, ui, project)

        page.goto(ui.reports)
        page.get_by_role("link", name="markers").click()
        page.get_by_text("Samples added: 4").wait_for()
        with page.expect_download() as download:
            page.get_by_role("link", name="Save as SVG").first.click()
        assert "<svg" in download.value.path().read_text()

        save_half_of_a_sheet(page, ui, project)
        cancel_the_sensors_run(page, ui, project)
        move_the_champion_and_materialize_only_the_study(page, ui, project)

        servers = family(ui.process)
        ui.process.send_signal(signal.SIGINT)
        assert ui.process.wait(60) == 0
        assert not [each for each in psutil.wait_procs(servers, 5)[1] if each.status() != psutil.STATUS_ZOMBIE]
    assert not [url for url in requested if url.startswith("http") and not url.startswith("http://127.0.0.1:")]
    assert not connections(project).exists(), connections(project).read_text()


def look_at_the_assets(page, ui):
    """`ov run` made them, before anyone had chosen these ports."""
    page.goto(f"{ui.dagster}/assets/markers/differential_expression")
    page.get_by_role("row", name=re.compile("volcano figure")).get_by_text("Show Markdown").click()
    page.wait_for_function("document.querySelector('img[alt=volcano]')?.naturalWidth > 0")
    page.goto(f"{ui.dagster}/assets/markers/mlflow_run")
    for server in (ui.mlflow, ui.reports):
        page.locator(f"a[href^='{server}']").first.wait_for()
    page.goto("about:blank")


def drop_a_file(project):
    write_cohort(project, "lab", 20, 12, seed=1)
    wait_until(lambda: run_states(project) == ["SUCCESS"] * 2)
    assert value(project, "SELECT count(*) FROM samples WHERE cohort = 'lab'") == 32
    assert not not_fresh(project)
    assert mlflow_client(project).get_run(champion(project).run_id).data.metrics["training_samples"] == 32


def compare_runs_in_mlflow(page, ui):
    page.goto(ui.mlflow_runs)
    for name in ("refresh 1", "refresh 2"):
        page.get_by_role("link", name=name).wait_for()
    for row in (0, 1):
        page.locator(f".ag-row[row-index='{row}'] input[type=checkbox]").first.click()
    page.get_by_role("button", name="Compare").click()
    page.get_by_text("Comparing 2 Runs").first.wait_for()
    for name in ("external_auc", "sha256.lab.expression", "ov.what_changed", "ov.panel.mrmr"):
        page.get_by_text(name, exact=True).first.wait_for(state="attached")
    page.goto("about:blank")


def materialize_the_study(page, ui):
    page.goto(f"{ui.dagster}/locations/ov/asset-groups/markers/lineage")
    page.get_by_text("published", exact=True).first.wait_for()  # Dagster draws only the assets that are in view.
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_text("Launched run").wait_for()
    page.goto("about:blank")


def break_ov_toml(page, ui, project):
    table = write_cohort(project, "third")
    edit(project / "ov.toml", "[studies.markers]", table.replace("samples =", "sampels =") + "[studies.markers]")
    materialize_the_study(page, ui)
    wait_until(lambda: run_states(project)[2:] == ["FAILURE"] * 2)
    assert value(project, "SELECT count(*) FROM study_summary") == 1
    page.goto(f"{ui.dagster}/runs")
    for text in ("read_ov_toml", "new_data", "ov run", "sampels"):
        page.get_by_text(text).first.wait_for()
    page.goto("about:blank")


def mend_it_beside_a_sheet_with_a_repeated_id(page, ui, project):
    """The study turns green again, and of the new cohort only the sheet is red."""
    sheet = project / "data" / "third_samples.csv"
    sheet.write_text(sheet.read_text() + sheet.read_text().splitlines()[1].replace("tumor", "healthy") + "\n")
    edit(project / "ov.toml", "sampels =", "samples =")
    wait_until(lambda: "FAILURE" in run_states(project)[4:] and is_at_rest(project))
    for group, asset, count in (("third", "samples_file", 1), ("markers", "svm_rfe", 0)):
        page.goto(f"{ui.dagster}/locations/ov/asset-groups/{group}/list")
        page.get_by_text(asset).first.wait_for()
        page.get_by_text("Materialized", exact=True).first.wait_for()
        expect(page.get_by_text("Failed", exact=True)).to_have_count(count, timeout=60_000)
    assert ui.log.read_text().count("unknown key") == 1
    assert int(champion(project).version) == 2


def other_samples(project):
    return value(project, "SELECT count(*) FROM samples WHERE cohort = 'other'")


def save_half_of_a_sheet(page, ui, project):
    sheet = project / "data" / "other_samples.csv"
    sheet.write_text("".join(sheet.read_text().splitlines(keepends=True)[:20]))
    wait_until(lambda: "other/cohort" in not_fresh(project) and not_fresh(project)["other/cohort"].state == "failed")
    wait_until(lambda: is_at_rest(project))
    page.goto(f"{ui.dagster}/runs")
    page.get_by_text("hold the last good results").first.wait_for()
    page.goto("about:blank")
    assert other_samples(project) == 28


def is_warm(process):
    with suppress(psutil.NoSuchProcess):
        return process and "warm_process" in " ".join(process.cmdline())


def cancel_the_sensors_run(page, ui, project):
    """It waits for the lock meanwhile, or it might end before the button is pressed."""
    before = len(run_states(project))
    write_cohort(project, "other", 20, 12, platform="rnaseq")
    wait_until(lambda: run_states(project)[before:])
    with writing(Folder(project)):
        wait_until(lambda: run_states(project)[before:] == ["STARTED"])
        assert any(is_warm(each) and is_warm(each.parent()) for each in family(ui.process)), "The run was not forked."
        page.goto(f"{ui.dagster}/runs/{run_states(project, 'run_id')[before]}")
        page.get_by_role("button", name="Terminate").click()
        page.get_by_role("button", name="Terminate 1 run").click()
        wait_until(lambda: is_at_rest(project))
    page.goto("about:blank")
    wait_until(lambda: "A run was cancelled" in last_tick(project))
    assert (run_states(project)[before:], other_samples(project)) == (["CANCELED"], 28)


def last_tick(root):
    with closing(sqlite3.connect(root / ".ov/dagster/schedules/schedules.db")) as ticks:
        return ticks.execute("SELECT tick_body FROM job_ticks ORDER BY id DESC").fetchone()[0]


def move_the_champion_and_materialize_only_the_study(page, ui, project):
    before = len(run_states(project))
    mlflow_client(project).set_registered_model_alias("markers", "champion", "1")
    materialize_the_study(page, ui)
    wait_until(lambda: run_states(project)[before : before + 1] == ["SUCCESS"])
    page.goto(f"{ui.dagster}/runs/{run_states(project, 'run_id')[before]}?logs=freeze")
    page.get_by_text("was moved to version 1").first.wait_for()
    page.goto("about:blank")
    scored = "SELECT count(DISTINCT sample_id) FROM predictions WHERE cohort = 'other'"
    assert (int(champion(project).version), other_samples(project), value(project, scored)) == (2, 32, 32)
