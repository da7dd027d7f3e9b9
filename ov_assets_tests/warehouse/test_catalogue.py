import shutil
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest

from ov_assets.warehouse.schema import TABLES
from ov_assets_tests.projects import not_fresh, ov, query, refresh, refreshed, value, write_cohort

pytestmark = pytest.mark.slow
NOTEBOOK = """
import duckdb, sys
connection = duckdb.connect("ov.duckdb")
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""


def cohort_only(root, n_tumor=16, **options):
    (root / "ov.toml").write_text(write_cohort(root, "lab", n_tumor, **options))
    return root


def test_every_table_exists_and_every_column_has_a_comment(finished):
    with duckdb.connect(finished / "ov.duckdb", read_only=True) as warehouse:
        columns = warehouse.execute("SELECT table_name, comment FROM duckdb_columns() WHERE NOT internal").df()
    declared = columns[columns.table_name.isin(list(TABLES))]
    assert set(declared.table_name) == set(TABLES)
    assert declared.comment.notna().all()


def test_expression_holds_the_files_values_and_no_row_for_a_gap(tmp_path):
    root = cohort_only(tmp_path / "a [1]*", missing=0.03)
    refreshed(root)
    written = pd.read_csv(root / "data" / "lab_expression.tsv.gz", sep="\t", index_col=0)
    long = query(root, "FROM expression")
    assert len(long) == written.count().sum()
    stored = long.pivot(index="gene", columns="sample_id", values="value")
    np.testing.assert_array_equal(stored.loc[written.index, written.columns], written)


def test_a_notebook_keeps_its_whole_old_warehouse_while_runs_go_on(tmp_path):
    refreshed(cohort_only(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, **pipes) as notebook:

        def ask(sql):
            print(sql, file=notebook.stdin)
            return notebook.stdout.readline().strip()

        ask("CREATE TABLE scratch AS SELECT 1")
        for n_tumor in (17, 18):
            refreshed(cohort_only(tmp_path, n_tumor))
        assert ask("SELECT count(DISTINCT sample_id), (SELECT count(*) FROM samples) FROM expression") == "[(28, 28)]"
        assert ov(tmp_path, "sql", "SELECT count(*) AS n FROM samples").stdout == "n\n30\n"
    with duckdb.connect(tmp_path / "ov.duckdb", read_only=True) as warehouse:
        assert warehouse.execute("SELECT count(DISTINCT sample_id) FROM expression").fetchall() == [(30,)]


def test_a_projects_own_models_join_the_graph_and_a_broken_one_fails_alone(tmp_path):
    (cohort_only(tmp_path) / "sql").mkdir()
    (tmp_path / "sql" / "late.sql").write_text("FROM stg_samples WHERE stage_group = 'late'")
    (tmp_path / "sql" / "broken.sql").write_text("SELECT nothing FROM samples")
    run = refresh(tmp_path)
    assert ("warehouse", "stg_samples") in run.graph["warehouse", "late"].inputs
    assert "sql/broken.sql" in run.failed["warehouse", "broken"]
    assert list(not_fresh(tmp_path)) == ["warehouse/broken"]
    assert value(tmp_path, "SELECT count(*) FROM late") == value(
        tmp_path, "SELECT count(*) FROM samples WHERE stage > 2"
    )


def test_duckdb_fetches_no_extension(finished):
    settings = "SELECT current_setting('autoinstall_known_extensions') OR current_setting('autoload_known_extensions')"
    assert ov(finished, "sql", f"{settings} AS fetches").stdout == "fetches\nFalse\n"
    assert "read-only" in ov(finished, "sql", "INSTALL './no.duckdb_extension'", fails=True).stderr


def test_misnamed_and_circular_models_hold_up_nothing_else(tmp_path):
    (cohort_only(tmp_path) / "sql").mkdir()
    for name, sql in {"my query": "FROM samples", "samples": "SELECT 1", "hen": "FROM egg", "egg": "FROM hen"}.items():
        (tmp_path / "sql" / f"{name}.sql").write_text(sql)
    for errors in (ov(tmp_path, "check", fails=True).stderr, ov(tmp_path, "run", fails=True).stderr):
        assert "sql/my query.sql: a model's name has only" in errors
        assert 'sql/samples.sql: the warehouse has a table or model "samples"' in errors
        assert "read each other in a circle" in errors
    assert value(tmp_path, "SELECT count(*) FROM stg_samples") == 28


def test_a_copy_without_its_store_is_made_whole_by_a_run(tmp_path):
    refreshed(cohort_only(tmp_path / "first"))
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", ignore=shutil.ignore_patterns("store"))
    shutil.rmtree(tmp_path / "first")
    refreshed(copy)
    assert value(copy, "SELECT count(*) FROM expression") == 28 * 300


@pytest.mark.parametrize("name", ["why?", "my%20lab"])
def test_a_folder_whose_databases_would_land_elsewhere_is_refused(tmp_path, name):
    assert "Rename the folder" in ov(cohort_only(tmp_path / name), "run", fails=True).stderr
    assert [path.name for path in tmp_path.iterdir()] == [name]
