"""Bring nodes up to date, reusing every output whose cache key is unchanged."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ov_assets.errors import InputError, explained
from ov_assets.methods.parallel import one_blas_thread
from ov_assets.orchestration.interrupts import stop_if_interrupted
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.outputs import save_output
from ov_assets.orchestration.planner import current_cache_key, why_stale
from ov_assets.orchestration.records import CacheKey, Failure, Records, Success

if TYPE_CHECKING:
    from ov_assets.orchestration.ahead import Ahead


def compute(node: Node, cache_key: CacheKey, records: Records) -> Success:
    """Compute a node and store its output, without recording it."""
    began = time.monotonic()
    try:
        with one_blas_thread():
            output = node.compute(records)
    finally:
        stop_if_interrupted()
    if node.watched and node.observe() != cache_key["observed"]:
        raise InputError(f"{node.watched[0].name} is still being written. Run again when it is complete.")
    return Success(cache_key, *save_output(records.store, output), seconds=round(time.monotonic() - began, 3))


@dataclass
class Executor:
    """One run's work. The caller holds the project's write lock.

    Attributes:
        forced: Nodes to compute even if their output would serve.
        rechecks: Whether a remote source is asked if it has changed, before its node is refreshed.
        is_unattended: Whether nobody asked for the run. It then holds back a result that has lost much of its data.
        ahead: Other processes, which may have computed a node by the time that the run comes to it.
        computed: Nodes that this run computed, in order, with the reason.
        failed: Nodes that failed in this run, with the message.
    """

    graph: Graph
    records: Records
    forced: Collection[Key] = ()
    on_start: Callable[[Node], None] = lambda _: None
    rechecks: bool = False
    is_unattended: bool = False
    ahead: "Ahead | None" = None
    computed: dict[Key, str] = field(default_factory=dict)
    failed: dict[Key, str] = field(default_factory=dict)
    _current: dict[Key, Success] = field(default_factory=dict)

    def refresh(self, key: Key) -> Success:
        """A node's current output. Its inputs are refreshed first, selected or not: no result mixes old with new."""
        stop_if_interrupted()
        if key in self.failed:
            raise InputError(self.failed[key])
        if key not in self._current:
            node = self.graph[key]
            for needed in node.inputs:
                self.refresh(needed)
            if self.rechecks and node.recheck:
                try:
                    node.recheck()
                except (InputError, OSError) as error:
                    self.failed[key] = explained(error)
                    raise
            self._current[key] = self._reused_or_computed(node)
            if self.ahead:
                self.ahead.tell(key, self._current[key])
        return self._current[key]

    def record(self, key: Key, observed: str, failure: str = "", is_lasting: bool = True) -> None:
        """The outcome of one of the project's own steps, which Dagster has run on files that looked as ``observed``."""
        node = self.graph[key]
        cache_key = current_cache_key(node, self.records) | {"observed": observed}
        if failure:
            self.failed[key] = failure
            self.records.forget_success(key)
            self.records.write(key, Failure(cache_key, failure, is_lasting))
        else:
            self._current[key] = Success(cache_key, *save_output(self.records.store, node.compute(self.records)))
            self.records.write(key, self._current[key])
            self.computed[key] = ""

    def _reused_or_computed(self, node: Node) -> Success:
        cache_key = current_cache_key(node, self.records)
        reason = "forced" if node.key in self.forced else why_stale(node, cache_key, self.records)
        if reason is None and (last := self.records.success(node.key)):
            return last
        if node.own:
            raise InputError(f"{node.owner}, of defs.py, is not up to date. Materialize it too.")
        self.on_start(node)
        try:
            success = (self.ahead and self.ahead.take(node, cache_key)) or compute(node, cache_key, self.records)
            self._require_no_loss(node, success)
            self.records.write(node.key, success)
        except Exception as error:
            self.failed[node.key] = explained(error)
            with suppress(OSError):  # A full disk may be the very failure.
                self.records.write(node.key, Failure(cache_key, explained(error), isinstance(error, InputError)))
            raise
        self.computed[node.key] = reason or ""
        return success

    def _require_no_loss(self, node: Node, new: Success) -> None:
        """An edit of its settings is a person's word too."""
        last = self.records.success(node.key) if self.is_unattended and self.records.is_stored(node.key) else None
        if not (node.loss and last and last.cache_key["settings"] == new.cache_key["settings"]):
            return
        if loss := node.loss(self.records.store, last.version, new.version):
            raise InputError(
                f"{loss} A file may have been saved in part, so the sensor and the schedule hold the last good "
                "results. If the change is meant, use `ov run` or Materialize."
            )
