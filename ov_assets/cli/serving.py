"""``ov ui``."""

import signal
from contextlib import suppress
from functools import partial

from ov_assets.cli.output import say
from ov_assets.orchestration.dagster.servers import running_servers
from ov_assets.orchestration.damage import mend
from ov_assets.orchestration.notices import notices
from ov_assets.progress import listener
from ov_assets.project.addresses import address
from ov_assets.project.folder import Folder
from ov_assets.reports.server import EXPLORE, Reply


def serve(folder: Folder, chosen: dict[str, int | None]) -> None:
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    say("Starting…")
    listener.set(say)
    mend(folder)
    for notice in notices(folder):
        say(notice)
    named = {name: port for name, port in chosen.items() if port}
    with suppress(KeyboardInterrupt), running_servers(folder, named, partial(_explore, folder)) as servers:
        ports = servers.ports
        print(f"Dagster  {address(ports.dagster)}")
        print(f"MLflow   {servers.mlflow or 'at MLFLOW_TRACKING_URI'}")
        print(f"Reports  {address(ports.reports)}")
        print(f"Explorer {address(ports.reports)}{EXPLORE}", flush=True)
        say("Ctrl-C stops them.")
        for news in servers.watch():
            say(news)
    say("Stopped.")


def _explore(folder: Folder, kind: str, query: str) -> Reply:
    from ov_assets.explorer.page import explore

    return explore(folder, kind, query)
