"""Debian's Firefox, which Playwright cannot drive, through the few commands of WebDriver BiDi that the tests need."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from ov_assets_tests.orchestration.browser import wait_until

needs_firefox = pytest.mark.skipif(not shutil.which("firefox-esr"), reason="Firefox is not installed")
TAB, ENTER = "\ue004", "\ue007"
# Everything but loopback goes to a proxy that is not there.
_PREFERENCES = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1", "network.proxy.socks_port": 1}
_PREFERENCES |= {"network.proxy.socks5_remote_dns": True, "network.proxy.failover_direct": False}


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count(1)
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, url, width):
        self._ask("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": 800})
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def value(self, expression):
        asked = {"expression": f"JSON.stringify(({expression}) ?? null)", "awaitPromise": False}
        return json.loads(self._ask("script.evaluate", target={"context": self._context}, **asked)["result"]["value"])

    def type(self, selector, keys):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")
        actions = [{"type": move, "value": key} for key in keys for move in ("keyDown", "keyUp")]
        self._ask(
            "input.performActions", context=self._context, actions=[{"type": "key", "id": "k", "actions": actions}]
        )


@contextmanager
def firefox(profile):
    """A tab that can reach only this machine."""
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(it)});" for name, it in _PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = wait_until(lambda: re.search(r"ws://\S+", log.read_text()), 120)[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
