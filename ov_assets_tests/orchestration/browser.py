"""`ov ui` on free ports, and Chromium to look at it."""

import shutil
import signal
import socket
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import psutil
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from ov_assets_tests.projects import start


@dataclass
class Ui:
    process: Popen
    log: Path
    dagster: str
    mlflow: str
    reports: str
    mlflow_runs: str


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def port_options(ports):
    return ["--port", ports[0], "--mlflow-port", ports[1], "--reports-port", ports[2]]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.5)
    return result


@contextmanager
def serving(root, **options):
    log = root.with_name("ui.log")
    with log.open("w") as errors, start(root, "ui", *port_options(free_ports(3)), stderr=errors, **options) as process:
        try:
            lines = [process.stdout.readline().split() for _ in range(3)]
            assert all(lines), log.read_text()
            yield Ui(process, log, *(line[1].partition("/#")[0] for line in lines), lines[1][1])
        finally:
            process.send_signal(signal.SIGINT)


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


@contextmanager
def browsing(requested):
    """A page that can reach only this machine. Every address that it asks for is added to `requested`."""
    with sync_playwright() as playwright:
        no_others = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[no_others, "--no-proxy-server"]
        )
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(120_000)
        page.on("request", lambda request: requested.append(request.url))
        yield page
        browser.close()


def serious_barriers(page):
    """What axe finds that keeps somebody from using the page."""
    found = Axe().run(page).response["violations"]
    return [(it["id"], it["nodes"][0]["html"]) for it in found if it["impact"] in ("serious", "critical")]
