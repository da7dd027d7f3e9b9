import gzip
import os
import pty
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from ov_assets.demo.simulator import simulate_cohort
from ov_assets.project.folder import Folder
from ov_assets.project.lock import is_busy
from ov_assets_tests.projects import (
    BIOLOGY,
    QUICK,
    below_the_title,
    edit,
    not_fresh,
    ov,
    ov_table,
    query,
    refreshed,
    report,
    start,
    write_cohort,
)


def test_init_makes_a_project_and_replaces_none(tmp_path):
    ov(tmp_path, "init", "lab")
    (tmp_path / "lab" / "data" / "s.csv").write_text("id,FIGO,kind of tissue\nA,III,tumor\nB,I,healthy\n")
    with (tmp_path / "lab" / "ov.toml").open("a") as settings:
        settings.write('[cohorts.a]\nsamples = "data/s.csv"\n')
    first, read, last = ov(tmp_path / "lab", "check").stdout.splitlines()
    assert (first, last) == ("a: 2 samples. Fields: diagnosis, stage, specimen_type.", "No problems, and no warnings.")
    assert 'stage from "FIGO"' in read
    for command in ("init", "demo"):
        assert "holds a project already" in ov(tmp_path, command, "lab", fails=True).stderr
    assert "There is no ov.toml" in ov(tmp_path, "run", fails=True).stderr
    assert "no warehouse yet" in ov(tmp_path / "lab", "sql", "FROM samples", fails=True).stderr


def test_a_run_with_nothing_to_do_imports_nothing_heavy(project):
    code = "import sys; from ov_assets.cli.main import app; app(['run'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], cwd=project, capture_output=True, text=True).stdout
    assert printed.startswith("Nothing to do.")
    assert not {"dagster", "mlflow", "sklearn", "matplotlib", "numba", "scipy.stats"} & set(printed.split())


def test_check_reports_every_problem_at_once_and_changes_nothing(project):
    (project / "data" / "other_samples.csv").write_text("sample_id,diagnosis\nX1,tumor\nX2,healthy\n")
    extra = '[cohorts.gone]\nexpression = "data/lab_expression.tsv"\n[cohorts.typo]\nsample = "x"\n[studies.one]\n'
    edit(
        project / "ov.toml",
        "[studies.markers]",
        f'{extra}kind = "diagnostic"\ntrain = "lab"\nnegative = "x"\n[studies.markers]',
    )
    before = query(project, "FROM performance")
    errors = ov(project, "check", fails=True).stderr
    for cause in ('Did you mean "samples"', 'Did you mean "lab_expression.tsv.gz"', "X1", "one class only"):
        assert cause in errors
    pd.testing.assert_frame_equal(query(project, "FROM performance"), before)


def test_a_failure_stops_only_what_depends_on_it_and_keeps_its_earlier_results(project):
    before, page = query(project, "FROM performance"), report(project)
    assert "out of date" not in ov(project, "gene", "SIM0001", "--page").stderr + report(project, "genes/SIM0001")
    sheet = project / "data" / "lab_samples.csv"
    pd.read_csv(sheet).assign(batch=lambda rows: rows.diagnosis).to_csv(sheet, index=False)
    second = f'[studies.second]\nkind = "diagnostic"\ntrain = "other"\npanel = "SIM0001"\n{QUICK}'
    edit(project / "ov.toml", "[studies.markers]", f"{second}[studies.markers]")

    assert "markers failed: Batch is confounded with class" in ov(project, "run", fails=True).stderr
    pd.testing.assert_frame_equal(query(project, "FROM performance WHERE study = 'markers'"), before)
    assert below_the_title(report(project)) == below_the_title(page)
    assert "Out of date: markers failed" in report(project)
    assert "Out of date" not in page + report(project, "second") + report(project, "cohorts/lab")
    assert report(project, "genes/SIM0001").count("out of date for markers.") == 1
    assert "out of date for markers." in ov(project, "export", "old.duckdb").stderr
    assert 'href="second.html"' in report(project, "index")
    states = ov_table(project, "status", fails=True).set_index("name")
    assert states.state.to_dict() == dict.fromkeys(["lab", "other", "second", "warehouse"], "fresh") | {
        "markers": "failed"
    }
    assert "confounded" in states.reason["markers"]


def test_a_genes_page_says_that_its_numbers_are_old_until_it_is_renewed(project):
    def header():
        return report(project, "genes/SIM0001").partition("</header>")[0]

    ov(project, "gene", "SIM0001", "--page")
    (project / "reports" / "index.html").unlink()
    refreshed(project)
    assert "Out of date" not in header()
    write_cohort(project, "other", seed=1, platform="rnaseq")
    refreshed(project)
    assert header().count("Out of date: data or results have changed since these numbers.") == 1
    ov(project, "gene", "SIM0001", "--page")
    assert "Out of date" not in header()


def test_a_named_run_leaves_the_others_stale(project):
    write_cohort(project, "lab", seed=1)
    write_cohort(project, "other", seed=1)
    ov(project, "run", "other")
    assert {key.partition("/")[0] for key in not_fresh(project)} == {"lab", "markers", "warehouse"}
    assert 'Did you mean "markers"' in ov(project, "run", "marker", fails=True).stderr


def test_a_forced_run_shows_progress_on_a_terminal(project):
    ours, theirs = pty.openpty()
    process = start(project, "run", "lab", "--force", stderr=theirs)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError, match="Input/output"), os.fdopen(ours, "rb", buffering=0) as terminal:  # noqa: PT012
        while True:
            shown += terminal.read(4096)
    assert "Computed" in process.communicate()[0]
    assert b"lab/" in shown


def test_ctrl_c_ends_a_run_quietly(project):
    write_cohort(project, "lab", seed=1)
    records = project / ".ov" / "steps" / "lab" / "cohort.success.json"
    before, process = records.read_bytes(), start(project, "run")
    while records.read_bytes() == before:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert "Traceback" not in errors
    assert not is_busy(Folder(project))
    assert {status.state for status in not_fresh(project).values()} == {"stale"}


def test_sql_prints_csv_and_cannot_write(project):
    assert ov(project, "sql", "SELECT count(DISTINCT sample_id) AS n FROM expression").stdout == "n\n56\n"
    for statement in ("DROP TABLE samples", "COPY samples TO 'out.csv'", "SELECT 1; ATTACH 'new.db'"):
        assert "read-only" in ov(project, "sql", statement, fails=True).stderr
    assert not [*project.glob("out.csv"), *project.glob("new.db")]
    assert "sampels" in ov(project, "sql", "FROM sampels", fails=True).stderr


def test_text_that_looks_like_a_formula_stays_text(project):
    printed = ov(project, "sql", "SELECT '=1+1' AS a, '-2+3' AS b, -1.5 AS c, '-1.5' AS d, NULL AS e").stdout
    assert printed == "a,b,c,d,e\n'=1+1,'-2+3,-1.5,-1.5,\n"


def test_predict_gives_the_validation_scores_from_either_orientation(project):
    expected = query(
        project, "SELECT sample_id, score, call FROM predictions WHERE model = 'final' AND cohort = 'other'"
    )
    pd.read_csv(project / "data" / "other_expression.tsv.gz", sep="\t", index_col=0).T.to_csv(project / "turned.csv")
    for file in ("data/other_expression.tsv.gz", "turned.csv"):
        pd.testing.assert_frame_equal(ov_table(project, "predict", "markers", file), expected)
    assert "version 1 of markers, the champion" in ov(project, "predict", "markers", "turned.csv").stderr


def test_predict_takes_a_probe_map(project):
    files = simulate_cohort(BIOLOGY, "chip", 3, 3, platform="probes").write(project)
    scored = ov_table(project, "predict", "markers", files["expression"], "--probes", files["probes"])
    assert list(scored.call) == ["tumor"] * 3 + ["healthy"] * 3


def test_predict_refuses_with_the_cause(project):
    gene = query(project, "FROM panel_genes WHERE study = 'markers'").gene[0]
    lines = gzip.decompress((project / "data" / "lab_expression.tsv.gz").read_bytes()).decode().splitlines()
    (project / "short.tsv").write_text("\n".join(line for line in lines if not line.startswith(gene)))
    assert gene in ov(project, "predict", "markers", "short.tsv", fails=True).stderr
    assert 'Did you mean "lab"' in ov(project, "predict", "markers", "short.tsv", "--cohort", "labs", fails=True).stderr
    assert "Its versions are 1." in ov(project, "predict", "markers", "short.tsv", "--version", 7, fails=True).stderr
    assert 'Did you mean "markers"' in ov(project, "predict", "Marker", "short.tsv", fails=True).stderr


def test_a_newer_format_is_refused_untouched(project):
    (project / ".ov" / "format").write_text("99\n")
    before = {path: path.stat().st_mtime_ns for path in project.rglob("*")}
    for command in (["run"], ["sql", "SELECT 1"], ["ui"]):
        assert "format 99" in ov(project, *command, fails=True).stderr
    assert {path: path.stat().st_mtime_ns for path in project.rglob("*")} == before
