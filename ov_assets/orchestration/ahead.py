"""A second process, which works through a run's cohorts and studies from the last, on a core that would be idle.

It records and publishes nothing. It stores outputs and offers them, and the run takes an offer whose basis is its own
in place of computing the step. The run never waits for it, so its failure or its death costs only time.
"""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from ov_assets.collector import collect_seldom
from ov_assets.methods.parallel import keep_to_one_core
from ov_assets.orchestration.digests import content_size
from ov_assets.orchestration.executor import compute
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.planner import current_basis, plan, why_stale, with_ancestors
from ov_assets.orchestration.records import Records, Success
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder

NICENESS = 10
_SECONDS_BETWEEN_LOOKS = 0.5
_COHORTS_DURING_A_START = 2
MOST_BYTES = 100e6
"""Of a step's inputs. Larger ones are left to the run, so that its memory does not double."""


@contextmanager
def working_ahead(project: Project, graph: Graph, selection: Collection[Key]) -> Iterator[Records | None]:
    """The offers, if the run has several cohorts or studies to do and no cluster. The caller holds the write lock."""
    from joblib import cpu_count

    steps = [key for key in selection if graph[key].is_pure]
    needed = with_ancestors(graph, steps)
    statuses = plan({key: node for key, node in graph.items() if key in needed}, Records(project.folder))
    owners = {key.group: graph[key].owner for key in steps if statuses[key].state == "stale"}
    stale = [group for group in dict.fromkeys(key.group for key in graph) if group in owners]
    studies = [group for group in stale if owners[group] in project.studies]
    cohorts = [group for group in stale if owners[group] in project.cohorts and group not in studies]
    # The run is through the first cohorts before a process has started, and the first study is its own.
    groups = cohorts[_COHORTS_DURING_A_START:][::-1] + studies[1:][::-1]
    if not groups or cpu_count() < 2 or project.cluster.scheduler:
        yield None
        return
    offers = Records(project.folder, root=project.folder.scratch / uuid.uuid4().hex)
    command = [sys.executable, "-P", "-m", __name__, str(project.folder.root), str(offers.root), *groups]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as it:
        try:
            os.setpriority(os.PRIO_PROCESS, it.pid, os.nice(0) + NICENESS)
            yield offers
        finally:
            it.kill()


class Scout(Records):
    """The outputs as the run will find them: its own where they serve, and else the offered ones."""

    def __init__(self, graph: Graph, offers: Records) -> None:
        super().__init__(offers.folder)
        self._graph, self._offers, self._recorded = graph, offers, Records(offers.folder)
        self._reached: dict[Key, Success | None] = {}
        self._awaited: dict[Key, Success | None] = {}

    def work_through(self, groups: list[str]) -> None:
        """From the last step, towards the run; and again whenever the run has made something that only it can."""
        pure = [key for key, node in reversed(self._graph.items()) if node.is_pure]
        steps = [key for group in groups for key in pure if key.group == group]
        while True:
            for key in steps:
                self.success(key)
            if not self._awaited:
                return
            while all(self._recorded.success(key) == last for key, last in self._awaited.items()):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            self._reached, self._awaited = {key: found for key, found in self._reached.items() if found}, {}

    def success(self, key: Key) -> Success | None:
        if key not in self._reached:
            self._reached[key] = None
            with suppress(Exception):  # The run will meet the same error, and report it.
                self._reached[key] = self._reach(self._graph[key])
        return self._reached[key]

    def _reach(self, node: Node) -> Success | None:
        inputs = [success for key in node.inputs if (success := self.success(key))]
        if len(inputs) < len(node.inputs):
            return None
        last = self._recorded.success(node.key)
        if last and why_stale(node, current_basis(node, self), self._recorded) is None:
            return last
        if not node.is_pure:
            self._awaited[node.key] = last
            return None
        read = {self.store.path(name) for success in inputs for name in success.files}
        read.update(path for key in node.inputs for path in self._graph[key].watched)
        if sum(map(content_size, read)) > MOST_BYTES:
            return None
        self._offers.write(node.key, offer := compute(node, current_basis(node, self), self))
        return offer


def _end_with_the_run() -> None:
    """The pipe closes however the run ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(root: str, offers: str, *groups: str) -> None:
    Thread(target=_end_with_the_run, daemon=True).start()
    collect_seldom()
    keep_to_one_core()
    folder = Folder(Path(root))
    Scout(build_graph(load_project(folder)), Records(folder, root=Path(offers))).work_through(list(groups))


if __name__ == "__main__":
    main(*sys.argv[1:])
