"""A project's defs.py."""

import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

import dagster as dg
import pytest

from ov_assets.definitions import build_definitions
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.planner import plan
from ov_assets_tests.orchestration.screens import QUIET
from ov_assets_tests.projects import edit, not_fresh, ov, ov_table, query, value

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_assets"
SHOUT = """
@dg.asset(ins={"word": dg.AssetIn(["a", "word"])})
def shout(word):
    return word.text.upper()

@dg.asset
def echo(shout):
    (HERE / "echo.txt").write_text(shout)
"""


def declare(screens, text):
    opening = "import pathlib\nimport dagster as dg\nHERE = pathlib.Path(__file__).parent\n"
    (screens.folder.root / "defs.py").write_text(opening + dedent(text))
    screens.reload()


def states(trivial):
    statuses = plan(build_graph(load_project(trivial.folder)), trivial.records).items()
    return {key.step: f"{it.state}: {it.reason}" for key, it in statuses if it.state != "fresh"}


def has_limma():
    command = ["Rscript", "-e", "library(limma); library(jsonlite)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def test_the_example_makes_tables_for_sql_and_a_file_that_does_not_import_stops_nothing_else(project):
    if not has_limma():
        pytest.skip("R with limma and jsonlite is not installed")
    shutil.copytree(EXAMPLE, project, dirs_exist_ok=True)
    ov(project, "run")
    means = query(project, "SELECT gene, avg(value) AS mean FROM expression WHERE cohort = 'lab' GROUP BY 1")
    assert set(query(project, "FROM abundant_genes").gene) == set(means.nlargest(10, "mean").gene)
    assert query(project, "FROM cohort_sizes").to_numpy().tolist() == [["lab", 28], ["other", 28]]
    both = query(project, "FROM limma_table JOIN differential_expression USING (gene)")
    assert len(both) == 300
    assert both.log2_fc.corr(both.log2_fc_1) > 0.95
    assert "Nothing to do" in ov(project, "run").stdout
    edit(project / "limma.R", "0.05", "0.01")
    assert set(not_fresh(project)) == {"defs/limma_table"}

    edit(project / "defs.py", "import tempfile", "import tempfil")
    edit(project / "ov.toml", "[cohorts.lab]", 'title = "Renamed"\n[cohorts.lab]')
    assert "defs.py, line 3: ModuleNotFoundError" in ov(project, "run", fails=True).stderr
    assert "Renamed" in (project / "reports" / "index.html").read_text()
    assert value(project, "SELECT count(*) FROM abundant_genes") == 10
    assert list(ov_table(project, "status", fails=True).query("state != 'fresh'").name) == ["defs.py"]


def test_an_asset_follows_its_inputs_and_its_own_code_and_nothing_else(trivial, screens):
    declare(screens, SHOUT)
    assert screens.settle() == "All is fresh."
    assert (trivial.folder.root / "echo.txt").read_text() == "ONE"
    trivial.a.write_text(" one ")
    screens.settle()
    assert "shout" not in {key.path[-1] for key in screens.last_run().asset_selection}
    trivial.a.write_text("three")
    screens.settle()
    assert (trivial.folder.root / "echo.txt").read_text() == "THREE"

    declare(screens, SHOUT.replace("(shout)\n", "(shout + '!')  # Louder.\n"))
    assert states(trivial) == {"echo": "stale: its code or a library changed"}
    declare(screens, "# A remark.\n" + SHOUT)
    assert not states(trivial)


def test_a_module_beside_it_and_a_declared_file_count_too(trivial, screens):
    helper, list_file = trivial.folder.root / "lab_helper.py", trivial.folder.root / "genes.txt"
    helper.write_text("WORD = 'first'")
    list_file.write_text("TP53")
    text = "import lab_helper\n@dg.asset(metadata={'ov/files': ['genes.txt']})\n"
    declare(screens, text + "def mine(): (HERE / 'mine.txt').write_text(lab_helper.WORD)")
    screens.settle()
    list_file.write_text("BRCA1")
    assert states(trivial) == {"mine": "stale: what it reads changed"}
    helper.write_text("WORD = 'the second'")
    screens.reload()
    screens.settle()
    assert (trivial.folder.root / "mine.txt").read_text() == "the second"


def test_a_failing_asset_and_a_mistyped_input_fail_alone(trivial, screens):
    others = """
@dg.asset
def broken():
    return 1 / 0

@dg.asset
def below(broken): ...

@dg.asset(ins={"word": dg.AssetIn(["a", "wrod"])})
def mistyped(word): ...

@dg.asset_check(asset=["a", "word"])
def is_long():
    return dg.AssetCheckResult(passed=False)

nightly = dg.ScheduleDefinition(name="nightly", cron_schedule="0 0 * * *", target=shout)
"""
    declare(screens, SHOUT + others)
    assert "broken failed" in screens.settle()
    assert states(trivial) == {
        "broken": "failed: defs.py, line 15: ZeroDivisionError: division by zero",
        "below": "blocked: defs/broken failed",
        "mistyped": 'failed: defs.py: There is no asset "a/wrod". Did you mean "a/word"?',
    }
    assert screens.red() == {"broken", "mistyped"}
    assert "is_long, of defs.py, did not pass" in ov(trivial.folder.root, "status", fails=True).stderr
    assert screens.definitions.resolve_schedule_def("nightly")


def test_what_waits_for_a_failed_asset_keeps_its_last_result_and_is_not_red(trivial, screens):
    declare(screens, SHOUT)
    screens.settle()
    declare(screens, SHOUT.replace("upper()", "uper()"))
    screens.settle()
    assert screens.red() == {"shout"}
    assert "it waits" in screens.metadata("echo")["computed because"]
    declare(screens, SHOUT)
    assert screens.settle() == "All is fresh."
    assert not screens.red()
    assert "it waits" not in str(screens.metadata("echo"))


def test_a_blocking_check_holds_what_reads_its_asset(trivial, screens):
    text = """
    @dg.asset_check(asset=["a", "word"], blocking=True)
    def is_short(word):
        return dg.AssetCheckResult(passed=len(word.text) < 4)
    """
    declare(screens, text)
    trivial.a.write_text("three")
    screens.settle()
    assert trivial.result() == "one two"
    trivial.a.write_text("six")
    assert screens.settle() == "All is fresh."
    assert trivial.result() == "six two"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("def f(:", "defs.py, line 4: SyntaxError"),
        ("raise SystemExit(3)", "defs.py, line 4: SystemExit"),
        ("@dg.asset(key=['a', 'word'])\ndef f(): ...", "Duplicate asset key"),
        ("@dg.asset(required_resource_keys={'lims'})\ndef f(): ...", "lims"),
        ("@dg.asset(deps=['g'])\ndef f(): ...\n@dg.asset(deps=['f'])\ndef g(): ...", "defs.py"),
        ("@dg.job\ndef refresh(): ...", 'named "refresh" already'),
    ],
)
def test_definitions_that_dagster_refuses_fail_one_node(trivial, screens, text, reason):
    declare(screens, text)
    graph = build_graph(load_project(trivial.folder))
    assert {str(key) for key in graph.keys() - trivial.graph.keys()} == {"defs/defs_py"}
    with pytest.raises(ValueError, match=reason):
        graph["defs", "defs_py"].compute(trivial.records)


def test_another_deployment_merges_the_project_and_keeps_its_own_runs_and_assets(trivial, screens):
    @dg.asset(ins={"joined": dg.AssetIn(["study", "joined"])})
    def theirs(joined):
        return joined.text

    merged = dg.Definitions.merge(dg.Definitions([theirs]), build_definitions(str(trivial.folder.root)))
    running = screens.instance.add_run(dg.DagsterRun("other", status=dg.DagsterRunStatus.STARTED))
    trivial.a.write_text("three")
    result = merged.resolve_implicit_global_asset_job_def().execute_in_process(QUIET, screens.instance)
    assert result.output_for_node("theirs") == "three two"
    trivial.b.write_text("four")
    assert screens.settle() == "All is fresh."
    assert screens.instance.has_asset_key(theirs.key)
    assert not screens.instance.get_run_by_id(running.run_id).is_finished
