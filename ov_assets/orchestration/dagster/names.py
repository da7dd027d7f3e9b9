"""The names of the project's definitions and of its runs' tags, and the asset keys of its nodes."""

from collections.abc import Iterable

import dagster as dg

from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.nodes.own import DEFS_PY

JOB, RECOMPUTE_JOB, SETTINGS_JOB = "refresh", "recompute", "read_ov_toml"
SENSOR, SCHEDULE = "new_data", "recheck_sources"
RUN, STORE = "ov_run", "ov_store"
"""The resource that all assets compute through, and the IO manager that hands on their outputs."""
FILES = "ov/files"
"""The entry of an asset's metadata that lists the files that it reads."""

COMMAND_TAG = "ov/command"
RECHECK_TAG = "ov/recheck"
FORCE_TAG = "ov/force"
CAUSE_TAG = "ov/because"
FAILURE_TAG = "ov/failed"
PROJECT_TAG = "ov/project"
INPUTS_TAG = "ov/inputs"


def asset_key(key: Key) -> dg.AssetKey:
    return dg.AssetKey(list(key))


def nodes_by_asset(graph: Graph) -> dict[dg.AssetKey, Key]:
    paths = {path: key for key, node in graph.items() for path in (node.own.makes if node.own else [key])}
    return {dg.AssetKey(list(path)): key for path, key in paths.items()}


def asset_selection(graph: Graph, keys: Iterable[Key]) -> list[dg.AssetKey]:
    """A check is run by selecting its asset. One asset of ours is always there, so that the run is recorded."""
    known, paths = nodes_by_asset(graph), set[tuple[str, ...]]()
    for key in keys:
        paths.update((*own.makes, *own.checks, DEFS_PY) if (own := graph[key].own) else [key])
    return [asset for path in sorted(paths) if (asset := dg.AssetKey(list(path))) in known]
