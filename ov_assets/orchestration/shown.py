"""Where Dagster's UI differs from the planner. Kept in a file, so that finding out needs no import of Dagster.

The UI shows an asset as failed when a failed run had planned it, and has not reported it. Undoing the mistake makes
the node fresh and tells Dagster nothing, so such a node is due for a run that reuses its result.
"""

import json
from contextlib import suppress
from typing import Literal

from ov_assets.orchestration.node import Graph, Key
from ov_assets.orchestration.planner import Status, with_descendants
from ov_assets.project.folder import Folder

Shown = dict[Key, Literal["unreported", "waiting", "failed"]]
"""The nodes that the UI does not show with their current result."""


def recall_shown(folder: Folder, graph: Graph) -> Shown:
    path = folder.state / "shown.json"
    rows = json.loads(path.read_bytes()) if path.exists() else []
    return {key: state for group, step, state in rows if (key := Key(group, step)) in graph}


def keep_shown(folder: Folder, shown: Shown) -> None:
    with suppress(OSError):  # A full disk may be the very failure.
        folder.write(folder.state / "shown.json", json.dumps([[*key, state] for key, state in shown.items()]).encode())


def culprit(graph: Graph, key: Key, message: str) -> Key:
    """The node to show as failed: the input file that the failure of its reader names, else the node itself."""
    files = [it for it in graph[key].inputs if it.group == key.group and is_file(graph, it)] * graph[key].is_quick
    places = {it: message.find(graph[it].watched[0].name) for it in files}
    return min((it for it in files if places[it] >= 0), key=places.__getitem__, default=key)


def is_file(graph: Graph, key: Key) -> bool:
    node = graph[key]
    return bool(node.watched) and not (node.inputs or node.recheck or node.own)


def misshown(graph: Graph, statuses: dict[Key, Status], shown: Shown) -> set[Key]:
    """The nodes to run so that the UI has the planner's failures, and no others."""
    failures = {key: culprit(graph, key, it.reason) for key, it in statuses.items() if it.state == "failed"}
    red = {key for key in graph if shown.get(key) == "failed"}
    hidden = [
        file
        for key, file in failures.items()
        if red.isdisjoint([key, file]) or red & with_descendants(graph, [key], needing=True) - {key}
    ]
    mended = {key for key, it in statuses.items() if it.state == "fresh" and key in shown} - set(failures.values())
    return mended | with_descendants(graph, hidden)
