"""Compute a run's pure steps in other processes, side by side, before Dagster comes to them.

Dagster still takes every step in turn, and only then is a result recorded. A process stores nothing but files that are
named by their content, so whatever becomes of it costs only time: the run then computes that step itself.
"""

import sys
from collections.abc import Collection
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import ExitStack, suppress
from pathlib import Path

from ov_assets.methods.parallel import submitting
from ov_assets.methods.processes import keeping_processes, process_queue
from ov_assets.orchestration.digests import digest, recall_digests
from ov_assets.orchestration.executor import Executor, compute
from ov_assets.orchestration.interrupts import stop_if_interrupted, was_interrupted
from ov_assets.orchestration.node import Key, Node
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.orchestration.planner import current_cache_key, why_stale
from ov_assets.orchestration.preloading import FOR_REGISTERING, preload
from ov_assets.orchestration.records import CacheKey, Records, Success
from ov_assets.progress import listener
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder

MOST_PROCESSES = 4
"""Each has its own copy of the libraries, and a study has few steps that do not need each other."""
MOST_BYTES = 400_000_000
"""Of the inputs of all steps at a time. One with more than a process's share needs the memory, and ends them all."""
_MOST_WAITING = 32
_OF_STEPS = tuple(f"ov_assets.{name}." for name in ("cohorts", "methods", "reports", "studies"))
_SECONDS_BETWEEN_LOOKS = 0.2


class _Expected(Records):
    """The records as they will be once the run has come to these inputs."""

    def __init__(self, folder: Folder, inputs: dict[Key, Success]) -> None:
        super().__init__(folder)
        self.inputs = inputs

    def success(self, key: Key) -> Success | None:
        return self.inputs.get(key) or super().success(key)


class Ahead(ExitStack):
    """Begins at once, and ends when it is closed. The caller holds the write lock.

    Each step waits for its inputs in a thread, and then joins the queue of joblib's processes. These are forked
    if the caller ``forks``, and then have all that it has imported.
    """

    def __init__(self, project: Project, executor: Executor, keys: Collection[Key], forks: bool = False) -> None:
        from joblib import cpu_count
        from joblib.parallel import ThreadingBackend

        super().__init__()
        self._executor, self._folder = executor, executor.records.folder
        self._outputs = {key: Future[Success]() for key in keys}
        self._attempts: dict[Key, Future[Success | None]] = {}
        self._to_import = iter(FOR_REGISTERING if project.studies else ())
        self._width = min(cpu_count(), MOST_PROCESSES)
        nodes = [node for key, node in executor.graph.items() if key in keys and node.is_pure]
        if not nodes or project.cluster.scheduler or self._width == 1:
            return
        with suppress(Exception):  # Where no process can be started, the run does it all.
            self._folder.scratch.mkdir(exist_ok=True)
            self._queue = self.enter_context(process_queue(self._width, forks))
            # The run does not wait for a process that has yet to import what it has itself, as in a notebook.
            imported = [name for name in sys.modules if name.startswith(_OF_STEPS)]
            self._ready = [self._queue.submit(preload, imported) for _ in range(self._width)]
            start = self.enter_context(submitting(ThreadingBackend(), _MOST_WAITING))
            self._attempts = {node.key: Future() for node in nodes}
            self.callback(self._give_up)
            for node in nodes:
                start(self._attempt, node)

    def tell(self, key: Key, output: Success) -> None:
        """A node's current output, for the steps that wait for it."""
        with suppress(KeyError, InvalidStateError):
            self._outputs[key].set_result(output)

    def take(self, node: Node, cache_key: CacheKey) -> Success | None:
        """What a process has made for this cache key. One that is at work is waited for, and none begins after this."""
        if self._attempts and self._is_large(node, self._executor.records):
            self.close()
        if node.key not in self._attempts or (attempt := self._attempts[node.key]).cancel():
            return None
        while not (attempt.done() or was_interrupted()):
            if module := next(self._to_import, None):
                preload([module])
            elif not wait([attempt], _SECONDS_BETWEEN_LOOKS).done:
                with suppress(OSError):
                    if text := self._note(node.key).read_text():
                        listener.get()(text)
        stop_if_interrupted()
        made, store = attempt.result(), self._executor.records.store
        if made and made.cache_key == cache_key and all(store.path(file).exists() for file in made.files):
            return made
        return None

    def _give_up(self) -> None:
        for futures in (self._outputs, self._attempts):
            for future in futures.values():
                future.cancel()

    def _attempt(self, node: Node) -> None:
        inputs = {key: self._outputs[key].result() for key in node.inputs if key in self._outputs}
        records = _Expected(self._folder, inputs)
        cache_key, last = current_cache_key(node, records), records.success(node.key)
        if last and node.key not in self._executor.forced and not why_stale(node, cache_key, records):
            self.tell(node.key, last)
            return
        wait(self._ready, return_when=FIRST_COMPLETED)
        if not self._is_large(node, records) and self._attempts[node.key].set_running_or_notify_cancel():
            made = None
            try:
                made = self._queue.submit(_compute, node, cache_key, records, self._note(node.key)).result()
                self.tell(node.key, made)
            finally:
                self._attempts[node.key].set_result(made)

    def _is_large(self, node: Node, records: Records) -> bool:
        def size(key: Key) -> int:
            if self._executor.graph[key].output is InputFile:
                return records.load(key, InputFile).size
            return (
                sum(records.store.path(it).stat().st_size for it in made.files) if (made := records.success(key)) else 0
            )

        with suppress(OSError):  # The step itself names a file that is gone.
            return sum(map(size, node.inputs)) > MOST_BYTES / self._width
        return False

    def _note(self, key: Key) -> Path:
        """Where a process writes its progress."""
        return self._folder.scratch / f"{digest(key)}.progress"


def _compute(node: Node, cache_key: CacheKey, records: Records, note: Path) -> Success:
    def announce(text: str) -> None:
        note.write_text(text)

    recall_digests(records.folder)
    token = listener.set(announce)
    try:
        with keeping_processes():
            return compute(node, cache_key, records)
    finally:
        listener.reset(token)
