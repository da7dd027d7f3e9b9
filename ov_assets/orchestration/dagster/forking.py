"""Under ``ov ui``, a run is forked from a process that has imported everything."""

import multiprocessing
import os
import sys
from threading import Thread

VARIABLE = "OV_FORK_RUNS"
"""``ov ui`` sets it, so that no code server but its own is changed."""
_WARM = "ov_assets.orchestration.dagster.warm_process"


def fork_runs() -> None:
    """Called in the code server, where Dagster starts each run with Python's spawn context, and has no setting for it.

    That context is given the processes of Python's fork server. Were Dagster to start runs in another way, they would
    only be slower. Only on Linux is it safe to fork with the system's libraries loaded.
    """
    if VARIABLE not in os.environ or sys.platform != "linux" or multiprocessing.parent_process():
        return
    forking = multiprocessing.get_context("forkserver")
    forking.set_forkserver_preload([_WARM])
    multiprocessing.get_context("spawn").Process = forking.Process  # type: ignore[assignment, misc]
    Thread(target=forking.Process().start, daemon=True).start()  # The first process starts the server.


def is_forked() -> bool:
    """Whether this process is such a run."""
    return _WARM in sys.modules
