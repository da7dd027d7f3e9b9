"""Every proxy here is on loopback, and leads to the tests' own mirror alone."""

import gc
import os
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from ov_assets.errors import InputError
from ov_assets.sources.remote import transfer
from ov_assets.sources.remote.downloads import Remote

FILE = Remote("table.txt", "https://data.broadinstitute.org/table.txt")


@pytest.fixture(autouse=True)
def own_client(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    transfer._client.cache_clear()
    yield
    transfer._client.cache_clear()


@contextmanager
def socks_proxy(mirror, greeting=b"\x05\x00"):
    """Its address, and the port that each client asked for (RFC 1928)."""
    ports = []

    class Handler(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(greeting)
            if not (request := self.rfile.read(10)):
                return
            ports.append(int.from_bytes(request[-2:]))
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(mirror.server_address) as onward, onward.makefile("rb") as reply:
                onward.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.write(reply.read())

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{proxy.server_address[1]}", ports
        finally:
            proxy.shutdown()


def test_a_download_passes_through_a_socks_proxy(mirror, downloads, monkeypatch):
    mirror.serve(FILE.url, "gene\ta\n")
    with socks_proxy(mirror) as (address, ports):
        monkeypatch.setenv("ALL_PROXY", address)
        assert downloads.get(FILE).read_text() == "gene\ta\n"
    assert ports == [mirror.server_port]


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # httpcore leaves the socket of a failed handshake open.
@pytest.mark.parametrize("greeting", [b"\x05\xff", b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_a_proxy_that_refuses_or_speaks_no_socks_is_named(mirror, downloads, monkeypatch, greeting):
    with socks_proxy(mirror, greeting) as (address, _):
        monkeypatch.setenv("ALL_PROXY", address)
        with pytest.raises(InputError, match="the proxy did not pass the request on"):
            downloads.get(FILE)
    gc.collect()


def test_an_unknown_kind_of_proxy_is_refused_without_its_password(mirror, downloads, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://user:hidden@127.0.0.1:{mirror.server_port}")
    with pytest.raises(InputError, match=r"ALL_PROXY take an address that starts with .* socks5://") as error:
        downloads.get(FILE)
    assert ("hidden" in str(error.value), mirror.requests) == (False, [])


def test_a_missing_file_of_certificates_is_named(mirror, downloads, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    with pytest.raises(InputError, match="SSL_CERT_FILE names no file"):
        downloads.get(FILE)
