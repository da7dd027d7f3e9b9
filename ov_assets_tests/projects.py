"""Small simulated projects, and the ways to run and read them."""

import io
import os
import shlex
import socket
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

from ov_assets.cli.main import main
from ov_assets.demo.simulator import simulate_biology, simulate_cohort
from ov_assets.errors import InputError
from ov_assets.orchestration.cleanup import collect_garbage
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.opening import open_folder
from ov_assets.orchestration.planner import plan
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing
from ov_assets.warehouse.query import reading

OV = str(Path(sys.executable).with_name("ov"))
BIOLOGY = simulate_biology(n_genes=300, n_markers=12, effect=2.5)
QUICK = "trees = 40\nresamples = 2\nfolds = 3\nmax_panel = 6\nshortlist = 20\nrandom_panels = 50\n"
STUDY = f'[studies.markers]\nkind = "diagnostic"\ntrain = ["lab"]\nvalidate = ["other"]\n{QUICK}'
_TAKE_OVER_THEIR_PROCESS = ("ui",)  # It handles signals.


def write_cohort(root, name, n_tumor=16, n_normal=12, **options):
    """Write a simulated cohort's files, and return its table for ov.toml."""
    return simulate_cohort(BIOLOGY, name, n_tumor, n_normal, **options).declare(root).lstrip()


def make_project(root, study=STUDY):
    tables = [write_cohort(root, "lab"), write_cohort(root, "other", platform="rnaseq"), study]
    (root / "ov.toml").write_text("\n".join(tables))
    return root


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def environment(root):
    """A user's, in which MLflow does not silence its telemetry for a test, and no other machine can be reached."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in ("PATH", "HOME", "LANG", "LD_PRELOAD", "MLFLOW_TRACKING_URI", "OV_MIRROR", "PGPASSWORD")
    }
    guard = {
        "PYTHONPATH": str(Path(__file__).with_name("loopback_only")),
        "OV_TEST_CONNECTIONS": str(connections(root)),
    }
    return kept | guard


def connections(root):
    """The file that lists the other machines that a project's processes tried to reach."""
    return root.with_name(f"{root.name}.connections")


def start(root, *arguments, program=(OV,), **options):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([*program, *map(str, arguments)], cwd=root, env=environment(root), text=True, **output)


def ov(root, *arguments, fails=False, own_process=False, **options):
    """Run the command, and hold it to what every command promises.

    It runs in this process, which saves seconds of imports, unless `own_process` or an option of `start` is given.
    """
    if own_process or options or arguments[0] in _TAKE_OVER_THEIR_PROCESS:
        process = start(root, *arguments, **options)
        stdout, stderr = process.communicate()
        status = process.returncode
    else:
        status, stdout, stderr = in_this_process(root, arguments)
    assert (status != 0) == fails, stdout + stderr
    assert "Traceback" not in stdout + stderr, stderr
    assert not connections(root).exists(), connections(root).read_text()
    return subprocess.CompletedProcess(arguments, status, stdout, stderr)


def in_this_process(root, arguments):
    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", "::1", "localhost", None):
            connections(root).write_text(f"{host}\n")
            raise OSError(f"{host} is not this machine")
        return look_up(host, *rest, **options)

    with (
        chdir(root),
        patch("sys.argv", ["ov", *map(str, arguments)]),
        patch("socket.getaddrinfo", only_loopback),
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return ended.value.code or 0, stdout.getvalue(), stderr.getvalue()


def follow(root, script):
    """Do a shell script's lines, each `ov` in this process, and return all that `ov` printed."""
    said = ""
    for line in script.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case ["cd", folder]:
                root = root / folder
            case ["ov", *arguments, ">", file]:
                done = ov(root, *arguments)
                (root / file).write_text(done.stdout)
                said += done.stderr
            case ["ov", *arguments]:
                done = ov(root, *arguments)
                said += done.stdout + done.stderr
            case _:
                ov(root, line, program=["/bin/sh", "-ec"])
    return said


def ov_table(root, *arguments, **options):
    return pd.read_csv(io.StringIO(ov(root, *arguments, **options).stdout))


def refresh(root):
    """What a run does, without the seconds that Dagster takes. Returns its executor."""
    folder = open_folder(root)
    return refresh_graph(folder, build_graph(load_project(folder)))


def refresh_graph(folder, graph, **options):
    with writing(folder):
        executor = Executor(graph, Records(folder), **options)
        for key in executor.graph:
            with suppress(InputError):
                executor.refresh(key)
        collect_garbage(executor.graph, executor.records)
    return executor


def refreshed(root):
    """The steps that a successful run computed."""
    executor = refresh(root)
    assert not executor.failed
    return set(map(str, executor.computed))


def not_fresh(root):
    folder = open_folder(root)
    statuses = plan(build_graph(load_project(folder)), Records(folder))
    return {str(key): status for key, status in statuses.items() if status.state != "fresh"}


def query(root, sql):
    with reading(open_folder(root)) as warehouse:
        return warehouse.execute(sql).df()


def value(root, sql):
    return query(root, sql).iloc[0, 0]


def report(root, study="markers"):
    return (root / "reports" / f"{study}.html").read_text()


def below_the_title(page):
    """A report without its date and its warning."""
    return page.partition("</header>")[2]


def mlflow_client(root):
    from ov_assets.tracking.registry import MlflowClient

    uri = f"sqlite:///{root}/.ov/mlflow.db"
    return MlflowClient(uri, uri)


def champion(root, study="markers"):
    return mlflow_client(root).get_model_version_by_alias(study, "champion")


class InMemory:
    """A project's steps, each computed when it is first asked for."""

    def __init__(self, root):
        self.project = load_project(Folder(root))
        self.graph, self.output = build_graph(self.project), cache(lambda key: self.graph[key].compute(self))

    def load(self, key, kind):
        return self.output(key)

    def __getitem__(self, step):
        return self.output(Key("study", step))
