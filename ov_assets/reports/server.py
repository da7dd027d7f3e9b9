"""Serve the reports and the explorer on loopback, since a page of Dagster's cannot link to a file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from threading import Thread
from typing import Any

from ov_assets.errors import explained
from ov_assets.project.addresses import HOST

EXPLORE = "/explore"
_LINK = f'<main>\n<p><a id="explore" href="{EXPLORE}">Explore any gene, score or column →</a></p>'.encode()


@dataclass(frozen=True)
class Reply:
    """With a ``file`` name, it is saved and not shown."""

    content: bytes
    type: str
    status: HTTPStatus = HTTPStatus.OK
    file: str = ""


Explore = Callable[[str, str], Reply]
"""Answers ``/explore.KIND?QUERY``, given the kind, which is empty for the page itself, and the query."""


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments: Any, explore: Explore, directory: str) -> None:
        self._explore = explore
        super().__init__(*arguments, directory=directory)

    def send_head(self) -> Any:
        # Under any other name, the request comes from a web page that has pointed its own name at this machine.
        if self.headers.get("Host", "").partition(":")[0] not in (HOST, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        path, _, query = self.path.partition("?")
        page, _, kind = path.removesuffix("/").partition(".")
        if page == EXPLORE:
            return self._sent(self._explored(kind, query))
        file = Path(self.translate_path("/index.html" if path == "/" else path))
        if file.suffix == ".html" and file.is_file():
            # The file itself has no such link, since it is also read without a server.
            return self._sent(Reply(file.read_bytes().replace(b"<main>", _LINK, 1), "text/html"))
        return super().send_head()

    def _explored(self, kind: str, query: str) -> Reply:
        if self._is_from_elsewhere():
            refusal = (
                b"The explorer answers no other site. To follow a link to it, paste the link into the address bar."
            )
            return Reply(refusal, "text/plain", HTTPStatus.FORBIDDEN)
        try:
            return self._explore(kind, query)
        except Exception as error:
            return Reply(explained(error).encode(), "text/plain", HTTPStatus.INTERNAL_SERVER_ERROR)

    def _is_from_elsewhere(self) -> bool:
        """Another site could not read an answer, but could tell something from its time or its size."""
        own = f"http://{self.headers['Host']}/"
        sources = [f"{self.headers[name]}/" for name in ("Origin", "Referer") if name in self.headers]
        is_foreign = self.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        return is_foreign or not all(source.startswith(own) for source in sources)

    def _sent(self, reply: Reply) -> BytesIO:
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.type + "; charset=utf-8" * reply.type.startswith("text/"))
        self.send_header("Content-Length", str(len(reply.content)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        if reply.file:
            self.send_header("Content-Disposition", f'attachment; filename="{reply.file}"')
        self.end_headers()
        return BytesIO(reply.content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving_reports(reports: Path, port: int, explore: Explore) -> Iterator[None]:
    reports.mkdir(exist_ok=True)
    with ThreadingHTTPServer((HOST, port), partial(_Handler, explore=explore, directory=str(reports))) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
