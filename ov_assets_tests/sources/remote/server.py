"""A real HTTP server on loopback that stands in for every service, with the faults that their users have met."""

import base64
import hashlib
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

HUMAN_CHECK = b"\xef\xbb\xbf\n <!DOCTYPE html><html><title>Checking your browser</title></html>"


@dataclass
class Reply:
    """How one request is answered. By default: the file, or the part of it that was asked for."""

    status: int = 200
    body: bytes | None = None
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None
    hangs: bool = False
    has_length: bool = True
    has_validators: bool = True
    takes_ranges: bool = True


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    sent: int = 0


class Mirror(ThreadingHTTPServer):
    """Files are named by the address that the live service gives them, and served as ``OV_MIRROR`` lays them out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.usual, self.queued, self.requests = {}, {}, defaultdict(list), []
        self.login, self.takes_head, self.released = None, True, threading.Event()

    def serve(self, address, body, *first_replies, usually=None):
        path = unquote("/" + address.removeprefix("https://").lstrip("/"))
        self.files[path], self.queued[path] = body.encode() if isinstance(body, str) else body, list(first_replies)
        self.usual[path] = usually or Reply()
        return self.url + path

    def asked(self, method="GET"):
        """The last part of each path that was requested."""
        return [request.path.rpartition("/")[2] for request in self.requests if request.method == method]


@contextmanager
def running():
    with Mirror() as mirror:
        threading.Thread(target=mirror.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.released.set()
            mirror.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        mirror, path = self.server, unquote(self.path)
        request = Request(self.command, path, dict(self.headers))
        mirror.requests.append(request)
        reply = self._reply(path)
        body = mirror.files.get(path, b"") if reply.body is None else reply.body
        status, headers = reply.status, {"Connection": "close"}
        if reply.has_validators:
            headers["ETag"] = f'"{hashlib.sha1(body).hexdigest()}"'
            headers["Last-Modified"] = "Wed, 21 Mar 2012 10:00:00 GMT"
        asked = self.headers.get("Range")
        if status == 200 and asked and reply.takes_ranges and self.headers.get("If-Range") == headers.get("ETag"):
            start = int(asked.removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206 if start < len(body) else 416, body[start:]
        if reply.has_length:
            headers["Content-Length"] = len(body)
        self.send_response(status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        body = body[: reply.cut_at] if self.command == "GET" else b""
        request.sent = len(body)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)
        if reply.hangs:
            mirror.released.wait(60)

    do_HEAD = do_GET

    def _reply(self, path):
        mirror = self.server
        if mirror.login and self.headers["Authorization"] != f"Basic {base64.b64encode(mirror.login).decode()}":
            return Reply(401, b"")
        if self.command == "HEAD" and not mirror.takes_head:
            return Reply(405, b"")
        if path not in mirror.files and "/biostudies/files/" in path:
            return Reply(200, b"")
        if path not in mirror.files:
            return Reply(403 if "xenahubs" in path else 404, b"<html>No such file</html>")
        return mirror.queued[path].pop(0) if mirror.queued[path] else mirror.usual[path]

    def log_message(self, *_):
        pass
