"""Serve the reports on loopback, since a page of Dagster's cannot link to a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from ov_assets.project.addresses import HOST


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> Any:
        # Under any other name, the request comes from a web page that has pointed its own name at this machine.
        if self.headers.get("Host", "").partition(":")[0] not in (HOST, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        return super().send_head()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving_reports(reports: Path, port: int) -> Iterator[None]:
    reports.mkdir(exist_ok=True)
    with ThreadingHTTPServer((HOST, port), partial(_Handler, directory=str(reports))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
