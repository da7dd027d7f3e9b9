import random
import resource
import sqlite3
import sys

import dagster as dg
import pytest

from ov_assets.cli.output import DISK_FULL
from ov_assets_tests.kills import killing, trial
from ov_assets_tests.orchestration.trivial import Text
from ov_assets_tests.projects import not_fresh, ov, start, value, write_cohort


def new_samples(root):
    write_cohort(root, "lab", 17, seed=1)


@pytest.mark.parametrize("step", ["lab/cohort", "markers/external_validation", "markers/report"])
def test_a_kill_leaves_results_whole_and_the_next_run_finishes(project, step):
    assert trial(project, new_samples, killing(random.Random(step).uniform(0, 0.1), after_step=step))


def test_writes_that_fail_leave_results_whole_and_the_next_run_finishes(project):
    def with_small_files(root):
        limit = (300_000, 300_000)
        errors = ov(root, "run", fails=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)).stderr
        assert len(errors) < 1000
        return True

    assert trial(project, new_samples, with_small_files)["study"] == "old"


def test_two_runs_at_once_both_end_well_while_a_reader_sees_whole_tables(project):
    write_cohort(project, "other", 20, 12)
    runs, seen = [start(project, "run") for _ in range(2)], set()
    counts = "SELECT (SELECT count(*) FROM samples) || ' ' || count(DISTINCT sample_id) FROM expression"
    while any(run.poll() is None for run in runs):
        seen.add(value(project, counts))
    assert sorted("Nothing to do" in run.communicate()[0] for run in runs) == [False, True]
    assert [run.returncode for run in runs] == [0, 0]
    assert seen == {"56 56", "60 60"}
    assert not not_fresh(project)


def test_on_a_full_disk_only_our_own_message_is_printed(trivial, monkeypatch):
    """The disk fills up when a step has started, so that Dagster cannot log that step's end."""

    def refuse(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    def filling(_):
        print("A step's own words.", file=sys.stderr)
        monkeypatch.setattr(dg.DagsterInstance, "handle_new_event", refuse)
        return Text("word")

    monkeypatch.setattr("ov_assets.orchestration.graph.declared_graph", lambda _: trivial.graph)
    trivial.folder.config.write_text("")
    trivial.change("a/word", compute=filling, settings="other")
    assert ov(trivial.folder.root, "run", fails=True).stderr == f"A step's own words.\n{DISK_FULL}\n"
