"""Start and stop Dagster's and MLflow's own servers, and reload the definitions after an edit of the project."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from ov_assets.errors import InputError, explained
from ov_assets.orchestration.dagster import forking, instance
from ov_assets.orchestration.dagster.alignment import align
from ov_assets.orchestration.dagster.links import mlflow_address
from ov_assets.orchestration.file_watch import Sighting, arriving
from ov_assets.orchestration.graph import build_graph, definition_digest, last_valid_project, load_project
from ov_assets.project.addresses import HOST, Ports, address
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing
from ov_assets.project.own_code import own_modules
from ov_assets.reports.server import Explore, serving_reports
from ov_assets.tracking import database, outside

_RELOAD = 'mutation { reloadRepositoryLocation(repositoryLocationName: "ov") { __typename } }'
_SECONDS_TO_STOP = 15
_QUIET_SECONDS = 2


@dataclass
class Servers:
    project: Project
    ports: Ports
    processes: dict[str, "subprocess.Popen[bytes]"]
    mlflow: str | None

    def require_alive(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                last = _log(self.project.folder, name).read_text(errors="replace").strip().rpartition("\n")[2]
                raise InputError(f"The {name} server has stopped. The last line of .ov/{name}.log is: {last}")

    def watch(self) -> Iterator[str]:
        """For ever, a sentence for each edit: that it was loaded, or what is wrong with it."""
        folder, loaded, complaint = self.project.folder, definition_digest(self.project), ""
        sightings: dict[str, Sighting] = {}
        seen = None
        while True:
            time.sleep(1)
            self.require_alive()
            paths = [folder.config, folder.root / "sql", *own_modules(folder.root)]
            if arriving(paths, sightings, _QUIET_SECONDS) or sightings == seen:
                continue
            seen = dict(sightings)
            try:
                project = load_project(folder)
                state = definition_digest(project)
            except (InputError, OSError) as error:
                if explained(error) != complaint:
                    yield f"{explained(error)}\nThe last valid settings stay in use, and the results stay."
                complaint = explained(error)
                continue
            if state != loaded or complaint:
                with suppress(OSError):  # A full disk must not stop the servers, and the next run writes it too.
                    folder.write(folder.last_valid_config, project.text.encode())
                _answers(self.ports.dagster, "/graphql", json.dumps({"query": _RELOAD}))
                loaded, complaint = state, ""
                yield "Loaded the edited project."


@contextmanager
def running_servers(folder: Folder, named: dict[str, int], explore: Explore) -> Iterator[Servers]:
    """All of them, answering, some on ``named`` ports. When the block ends, so do they and all that they started."""
    project = last_valid_project(folder)
    graph = build_graph(project)
    with ExitStack() as stack:
        folder.state.mkdir(exist_ok=True)
        try:
            stack.enter_context(FileLock(folder.state / "ui.lock", blocking=False))
        except Timeout:
            raise InputError(
                f"`ov ui` is serving this project already, at {address(Ports.of(folder).dagster)}."
            ) from None
        ports = Ports.of(folder).free(named, unused=["mlflow"] if outside.is_served() else [])
        commands = _commands(folder, ports)
        with writing(folder):
            ports.remember(folder)
            folder.write(folder.last_valid_config, project.text.encode())
            with instance.open_instance(project) as history:
                align(history, project, graph)
                database.prepare_database(folder)
        stack.enter_context(serving_reports(folder.reports, ports.reports, explore))
        home = stack.enter_context(instance.plain_path(instance.dagster_home(folder)))
        processes = {name: stack.enter_context(_running(folder, home, name, it)) for name, it in commands.items()}
        servers = Servers(project, ports, processes, mlflow_address(folder, graph))
        for name in commands:
            while not _answers(getattr(ports, name), "/"):
                servers.require_alive()
                time.sleep(0.3)
        yield servers


def _commands(folder: Folder, ports: Ports) -> dict[str, list[str]]:
    workspace = Path(__file__).parents[2] / "project" / "template" / "workspace.yaml"
    commands = {"dagster": ["dev", "--workspace", str(workspace), "--log-level", "warning"]}
    if not outside.is_served():
        artifacts = ["--no-serve-artifacts", "--default-artifact-root", database.artifact_root(folder)]
        commands["mlflow"] = ["server", *artifacts, "--workers", "1", "--uvicorn-opts", "--no-access-log"]
    return {
        name: [sys.executable, "-m", name, *command, "--host", HOST, "--port", str(getattr(ports, name))]
        for name, command in commands.items()
    }


def _log(folder: Folder, name: str) -> Path:
    return folder.state / f"{name}.log"


@contextmanager
def _running(folder: Folder, home: Path, name: str, command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    own = {"DAGSTER_HOME": str(home), "OV_PROJECT": str(folder.root), forking.VARIABLE: "1"}
    if name == "mlflow":  # It may hold a password, and every user of the machine can read a command line.
        own["MLFLOW_BACKEND_STORE_URI"] = database.tracking_uri(folder)
    with _log(folder, name).open("wb") as log:
        process = subprocess.Popen(
            command,
            cwd=folder.state,
            env=os.environ | instance.PRIVATE | database.PRIVATE | own,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
        # Every state that a kill can leave is whole, so only the servers get time to close their connections.
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
        finally:
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()


def _answers(port: int, path: str, query: str | None = None) -> bool:
    """http.client, because it knows of no proxy."""
    connection = HTTPConnection(HOST, port, timeout=300)
    try:
        connection.request("POST" if query else "GET", path, query, {"Content-Type": "application/json"})
        return connection.getresponse().status < 500
    except OSError:
        return False
    finally:
        connection.close()
