"""``ov run`` and ``ov status``."""

import os
import time
from collections.abc import Collection

import typer

from ov_assets.cli.output import DISK_FULL, hiding_full_disk_logs, is_disk_full, print_table, say, showing_progress
from ov_assets.errors import InputError, number_of
from ov_assets.orchestration.champions import moved_champions
from ov_assets.orchestration.damage import require_whole
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import DEFS
from ov_assets.orchestration.nodes.features import FEATURES_STEP
from ov_assets.orchestration.notices import notices, take_notices
from ov_assets.orchestration.pages import page_path
from ov_assets.orchestration.planner import Status, plan
from ov_assets.orchestration.records import Records
from ov_assets.orchestration.runner import run_project
from ov_assets.project.folder import Folder
from ov_assets.warehouse.manifests import manifest_path, published

_WORST_FIRST = ("failed", "blocked", "stale", "fresh")


def run_and_report(folder: Folder, names: Collection[str] = (), force: bool = False, recheck: bool = False) -> None:
    began = time.time_ns()
    try:
        with showing_progress() as step, hiding_full_disk_logs():
            outcome = run_project(folder, names, force, recheck, lambda node, total: step(str(node.key), total))
    finally:
        for notice in take_notices(folder):
            say(notice)
    owners = {key: outcome.graph[key].owner for key in outcome.statuses}
    behind = {owners[key] for key, status in outcome.statuses.items() if status.state != "fresh"}
    current = set(owners.values()) - behind if outcome.computed else set()
    for name, manifest in published(folder, "cohorts").items():
        if manifest.page and name in current:
            print(f"{name}: {manifest.page.summary}")
    for name, manifest in published(folder, "studies").items():
        if manifest.study and name in current:
            print(f"{name}: {manifest.study.summary}\nReport: {os.path.relpath(folder.reports / f'{name}.html')}\n")
    fresh = {(owners[key], key.step) for key, status in outcome.statuses.items() if status.state == "fresh"}
    for name, manifest in published(folder, "features").items():
        if manifest.page and name in behind and (name, FEATURES_STEP) in fresh:
            path = os.path.relpath(folder.reports / page_path("features", name))
            print(f"{name}: {manifest.page.summary}\nScans: {path}\n")

    failures = [(owners[key], status.reason) for key, status in outcome.statuses.items() if status.state == "failed"]
    if any(is_disk_full(reason) for _, reason in failures):
        raise InputError(DISK_FULL)
    for owner, reason in dict.fromkeys(failures):
        say(f"{owner} failed: {reason}")
    if failures:
        if held := sorted(behind - {owner for owner, _ in failures}):
            say(f"Not run, for that reason: {', '.join(held)}.")
        paths = {name: manifest_path(folder, "studies", name) for name in behind & published(folder, "studies").keys()}
        if new := sorted(name for name, path in paths.items() if path.stat().st_mtime_ns > began):
            say(f"The new results of {', '.join(new)} are partly published, and the next run finishes that.")
        else:
            say("Their earlier results, if any, are untouched.")
        raise typer.Exit(1)
    index = os.path.relpath(folder.reports / "index.html")
    steps = number_of(outcome.computed, "step")
    print(f"Computed {steps}. All reports: {index}" if outcome.computed else "Nothing to do.")


def report_status(folder: Folder) -> None:
    project = load_project(folder)
    require_whole(folder)
    graph, studies = build_graph(project), published(folder, "studies")
    worst: dict[tuple[str, str], Status] = {}
    owners: dict[str, str] = {}
    for key, status in plan(graph, Records(folder)).items():
        row = (key.group, graph[key].owner if key.group == DEFS else owners.setdefault(key.group, graph[key].owner))
        known = worst.setdefault(row, Status("fresh"))
        if _WORST_FIRST.index(status.state) < _WORST_FIRST.index(known.state):
            reason = status.reason if status.state == "blocked" or key.group == DEFS else f"{key.step}: {status.reason}"
            worst[row] = Status(status.state, reason)
    versions = {name: manifest.study.version for name, manifest in studies.items() if manifest.study}
    rows = [(name, status.state, versions.get(name), status.reason) for (_, name), status in worst.items()]
    print_table(["name", "state", "model_version", "reason"], rows)
    for notice in dict.fromkeys([*notices(folder), *moved_champions(Records(folder)).values()]):
        say(notice)
    if any(status.state == "failed" for status in worst.values()):
        raise typer.Exit(1)
