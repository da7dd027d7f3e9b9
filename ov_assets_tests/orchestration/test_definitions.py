import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

from ov_assets.orchestration.dagster import history
from ov_assets.orchestration.dagster.code_location import build_definitions
from ov_assets.orchestration.dagster.instance import PRIVATE, open_instance
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.opening import open_folder
from ov_assets.project.lock import writing
from ov_assets_tests.projects import edit, environment, not_fresh, value, write_cohort


def key(name):
    return dg.AssetKey(name.split("/"))


@pytest.fixture
def instance(project):
    folder = open_folder(project)
    with writing(folder), open_instance(load_project(folder)) as opened:
        yield opened


def materialize(definitions, instance, *names):
    job = definitions.resolve_job_def("refresh")
    return job.execute_in_process(instance=instance, asset_selection=list(map(key, names)), raise_on_error=False)


def test_every_edge_is_declared(finished):
    specs = {
        spec.key.to_user_string(): spec for spec in build_definitions(open_folder(finished)).resolve_all_asset_specs()
    }
    arrows = {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()}
    assert arrows["lab/measurements"] == {"lab/expression_file"}
    assert {"markers/svm_rfe", "markers/hsic_lasso", "markers/mrmr"} <= arrows["markers/panel"]
    graph = build_graph(load_project(open_folder(finished)))
    assert arrows == {str(at): set(map(str, node.inputs + node.after)) for at, node in graph.items()}
    assert {spec.group_name for spec in specs.values()} == {"lab", "other", "markers", "warehouse"}
    assert all(spec.description for spec in specs.values())


def test_workspace_yaml_loads_the_project_of_the_folder(project):
    workspace = Path(__file__).parents[2] / "workspace.yaml"
    command = [sys.executable, "-m", "dagster", "job", "list", "-w", workspace]
    own = environment(project) | PRIVATE
    assert "markers__svm_rfe" in subprocess.run(command, cwd=project, env=own, capture_output=True, text=True).stdout


def test_assets_show_counts_schemas_previews_figures_metrics_links_and_checks(instance):
    def shown(name):
        return instance.get_latest_materialization_event(key(name)).asset_materialization.metadata

    tests = shown("markers/differential_expression")
    assert tests["dagster/row_count"].value == 300
    assert "log2_fc" in [column.name for column in tests["dagster/column_schema"].schema.columns]
    assert len(tests["differential_expression preview"].records) == 10
    assert tests["volcano figure"].value.startswith("![volcano](data:image/svg+xml")
    run = shown("markers/mlflow_run")
    assert run["external_auc"].value > 0.9
    assert run["run_id"].value in run["MLflow run"].value
    assert run["report"].value.endswith("/markers.html")
    check = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key("lab/cohort"), "samples_matched"))
    assert check.evaluation.passed
    for name in ("qpcr_ok", "probes_mapped"):
        check = instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key("lab/measurements"), name))
        assert check.status.value == "PLANNED"


def test_materializing_one_asset_brings_its_stale_inputs_along(project, instance):
    write_cohort(project, "lab", 20, 12)
    result = materialize(build_definitions(open_folder(project)), instance, "lab/published")
    assert value(project, "SELECT count(*) FROM samples WHERE cohort = 'lab'") == 32
    assert instance.get_latest_materialization_event(key("lab/measurements")).run_id == result.run_id


def test_a_run_of_older_settings_overwrites_nothing(project, instance):
    older = build_definitions(open_folder(project))
    edit(project / "ov.toml", "[cohorts.other]", 'where = "age > 55"\n[cohorts.other]')
    assert materialize(build_definitions(open_folder(project)), instance, "lab/published").success
    assert not materialize(older, instance, "lab/published").success
    assert value(project, "SELECT min(age) FROM samples WHERE cohort = 'lab'") > 55
    assert "lab/published" not in not_fresh(project)


def test_old_runs_are_forgotten_but_for_each_assets_last(project, instance, monkeypatch):
    monkeypatch.setattr(history, "KEPT_RUNS", 1)
    (first,), definitions = instance.get_runs(), build_definitions(open_folder(project))
    last = [materialize(definitions, instance, "lab/samples_file").run_id for _ in range(3)][-1]
    assert {run.run_id for run in instance.get_runs()} == {first.run_id, last}
    assert {path.stem for path in (project / ".ov/dagster/history/runs").glob("*.db")} == {first.run_id, last, "index"}
