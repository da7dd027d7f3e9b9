"""On the path of every process that a test starts: refuse, and note, each attempt to reach another machine."""

import os
import sys
from pathlib import Path


def _refuse_others(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", None):
        with Path(os.environ["OV_TEST_CONNECTIONS"]).open("a") as log:
            log.write(f"{host}: {' '.join(sys.orig_argv)[:200]}\n")
        raise OSError(f"{host} is not this machine")


sys.addaudithook(_refuse_others)
