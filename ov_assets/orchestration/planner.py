"""The one notion of stale, for the commands, the sensor, the schedule and runs from Dagster's UI."""

from collections.abc import Iterable
from dataclasses import dataclass
from inspect import unwrap
from typing import Literal

from ov_assets.orchestration.code_versions import Reaching, code_version
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import Graph, Key, Node
from ov_assets.orchestration.outputs import save_output
from ov_assets.orchestration.records import CacheKey, Records


@dataclass(frozen=True)
class Status:
    """``blocked`` is stale below a failure, so that running it would only repeat that failure."""

    state: Literal["fresh", "stale", "failed", "blocked"]
    reason: str = ""


def code_of(node: Node) -> Reaching:
    """With what loads its inputs and stores its output. A wrapper that only says where it runs does not count."""
    return unwrap(node.compute), Records, save_output


def current_cache_key(node: Node, records: Records) -> CacheKey:
    counted = [key for key in node.inputs if key not in node.noted]
    versions = {str(key): success.version for key in counted if (success := records.success(key))}
    code = ("" if node.own else code_version(code_of(node))) + node.code
    return {"code": code, "settings": digest(node.settings), "observed": node.observe()} | versions


def why_stale(node: Node, cache_key: CacheKey, records: Records) -> str | None:
    """Why the node's last output does not serve for this cache key; None if it does."""
    last = records.success(node.key)
    if last is None:
        return "not made yet"
    if cache_key != (then := last.cache_key):
        changed = next(part for part in (*cache_key, *then) if cache_key.get(part) != then.get(part))
        causes = {"code": "its code or a library", "settings": "ov.toml", "observed": "what it reads"}
        return f"{causes.get(changed, changed)} changed"
    if not records.is_stored(node.key) or not node.is_intact(records):
        return "a stored file is missing"
    return None


def plan(graph: Graph, records: Records) -> dict[Key, Status]:
    statuses: dict[Key, Status] = {}
    for key, node in graph.items():
        statuses[key] = _status(node, statuses, records)
    return statuses


def _status(node: Node, earlier: dict[Key, Status], records: Records) -> Status:
    for key in node.inputs:
        if earlier[key].state == "failed":
            return Status("blocked", f"{key} failed")
        if earlier[key].state == "blocked":
            return earlier[key]
    for key in node.inputs + node.after:
        if earlier[key].state == "stale":
            return Status("stale", f"{key} is stale")
    cache_key = current_cache_key(node, records)
    if (reason := why_stale(node, cache_key, records)) is None:
        return Status("fresh")
    failure = records.failure(node.key)
    return Status("failed", failure.message) if failure and failure.cache_key == cache_key else Status("stale", reason)


def with_ancestors(graph: Graph, keys: Iterable[Key]) -> set[Key]:
    found = set(keys)
    for key in reversed(graph):
        if key in found:
            found.update(graph[key].inputs)
    return found


def with_descendants(graph: Graph, keys: Iterable[Key], needing: bool = False) -> set[Key]:
    """If ``needing``, without those that only come after them."""
    found = set(keys)
    for key, node in graph.items():
        if found.intersection(node.inputs if needing else node.inputs + node.after):
            found.add(key)
    return found


def first_stage(graph: Graph, due: set[Key]) -> list[Key]:
    """The project's own steps get a later run: they cannot stop the others, and may turn out to be fresh."""
    later = with_descendants(graph, (key for key in due if graph[key].own))
    return [key for key in graph if key in (due - later or due)]
