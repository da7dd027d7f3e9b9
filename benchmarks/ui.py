"""`ov ui` on free ports of loopback, driven through the GraphQL that Dagster's pages use."""

import json
import signal
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, sleep, time
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from benchmarks.harness import OV, cpu_seconds_of, variables_of

_REPOSITORY = 'repositoryLocationName: "ov", repositoryName: "__repository__"'
_PATIENCE = 600


def wait_until(condition: Callable[[], object], pause: float = 1) -> None:
    """Each question to Dagster takes CPU time from the run, so few are asked."""
    deadline = perf_counter() + _PATIENCE
    while not condition():
        if perf_counter() > deadline:
            raise TimeoutError(f"Dagster did not get there in {_PATIENCE} s.")
        sleep(pause)


@dataclass
class Ui:
    address: str
    reports: str
    pid: int

    def ask(self, query: str) -> Any:
        """The answer's one field."""
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        with build_opener(ProxyHandler({})).open(Request(f"{self.address}/graphql", body, headers)) as response:
            return next(iter(json.load(response)["data"].values()))

    def get(self, path: str) -> bytes:
        """A page of the reports' server."""
        with build_opener(ProxyHandler({})).open(self.reports + path) as response:
            return response.read()

    def is_loaded(self) -> bool:
        return bool(
            self.ask(f"{{ repositoryOrError(repositorySelector: {{{_REPOSITORY}}}) {{ ... on Repository {{ id }} }} }}")
        )

    def rest(self) -> None:
        """Until the servers use under half a core for a second, or for half a minute at most."""
        for _ in range(30):
            with suppress(psutil.NoSuchProcess):
                before = cpu_seconds_of(self.pid)
                sleep(1)
                if cpu_seconds_of(self.pid) - before < 0.5:
                    return

    def stop_sensor(self) -> None:
        chosen = f'sensorSelector: {{{_REPOSITORY}, sensorName: "new_data"}}'
        state = self.ask(f"{{ sensorOrError({chosen}) {{ ... on Sensor {{ sensorState {{ id }} }} }} }}")["sensorState"]
        self.ask(f'mutation {{ stopSensor(id: "{state["id"]}") {{ __typename }} }}')

    def launch(self) -> None:
        """As "Materialize all" does."""
        chosen = f'executionParams: {{selector: {{{_REPOSITORY}, jobName: "refresh"}}}}'
        if (answer := self.ask(f"mutation {{ launchRun({chosen}) {{ __typename }} }}")) != {
            "__typename": "LaunchRunSuccess"
        }:
            raise RuntimeError(f"The launch gave {answer}.")

    def last_run(self) -> dict[str, Any]:
        runs = self.ask("{ runsOrError(limit: 1) { ... on Runs { results { id status endTime } } } }")["results"]
        return runs[0] if runs else {}

    def end_of_run(self, before: dict[str, Any]) -> float:
        """When the run that follows `before` succeeded, by Dagster's record."""
        wait_until(lambda: (run := self.last_run()).get("id") != before.get("id") and run["endTime"])
        if (run := self.last_run())["status"] != "SUCCESS":
            raise RuntimeError(f"The run ended as {run['status']}.")
        return run["endTime"]

    def materialize(self) -> float:
        """The seconds from the click to the run's success."""
        self.rest()
        before, start = self.last_run(), time()
        self.launch()
        return self.end_of_run(before) - start


@contextmanager
def serving(root: Path, ov: Path = OV, variables: Mapping[str, str] | None = None) -> Iterator[Ui]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(3)]
    options = [f"--{name}={port}" for name, port in zip(("port", "mlflow-port", "reports-port"), ports, strict=True)]
    program, env = [ov, "ui", *options], variables_of(variables)
    with (
        tempfile.TemporaryFile("w+") as news,
        subprocess.Popen(program, cwd=root, env=env, stdout=subprocess.PIPE, stderr=news, text=True) as server,
    ):
        try:
            if not server.stdout.readline():
                news.seek(0)
                raise RuntimeError(f"`ov ui` ended before it gave its addresses:\n{news.read()}")
            ui = Ui(f"http://127.0.0.1:{ports[0]}", f"http://127.0.0.1:{ports[2]}", server.pid)
            wait_until(ui.is_loaded)
            yield ui
        finally:
            server.send_signal(signal.SIGINT)
