"""Bring nodes up to date, reusing every output whose cache key is unchanged."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field

from ov_assets.errors import InputError, explained
from ov_assets.methods.parallel import one_blas_thread
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.outputs import save_output
from ov_assets.orchestration.planner import current_cache_key, why_stale
from ov_assets.orchestration.records import CacheKey, Failure, Records, Success


def compute(node: Node, cache_key: CacheKey, records: Records) -> Success:
    """Compute a node and store its output, without recording it."""
    with one_blas_thread():
        output = node.compute(records)
    if node.watched and node.observe() != cache_key["observed"]:
        raise InputError(f"{node.watched[0].name} is still being written. Run again when it is complete.")
    return Success(cache_key, *save_output(records.store, output))


@dataclass
class Executor:
    """One run's work. The caller holds the project's write lock.

    Attributes:
        forced: Nodes to compute even if their output would serve.
        rechecks: Whether a remote source is asked if it has changed, before its node is refreshed.
        computed: Nodes that this run computed, in order, with the reason.
        failed: Nodes that failed in this run, with the message.
    """

    graph: Graph
    records: Records
    forced: Collection[Key] = ()
    on_start: Callable[[Node], None] = lambda _: None
    rechecks: bool = False
    computed: dict[Key, str] = field(default_factory=dict)
    failed: dict[Key, str] = field(default_factory=dict)
    _current: dict[Key, Success] = field(default_factory=dict)

    def refresh(self, key: Key) -> Success:
        """A node's current output. Its inputs are refreshed first, selected or not: no result mixes old with new."""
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
        return self._current[key]

    def _reused_or_computed(self, node: Node) -> Success:
        cache_key = current_cache_key(node, self.records)
        reason = "forced" if node.key in self.forced else why_stale(node, cache_key, self.records)
        if reason is None and (last := self.records.success(node.key)):
            return last
        self.on_start(node)
        try:
            success = compute(node, cache_key, self.records)
            self.records.write(node.key, success)
        except Exception as error:
            self.failed[node.key] = explained(error)
            with suppress(OSError):  # A full disk may be the very failure.
                self.records.write(node.key, Failure(cache_key, explained(error), isinstance(error, InputError)))
            raise
        self.computed[node.key] = reason or ""
        return success
