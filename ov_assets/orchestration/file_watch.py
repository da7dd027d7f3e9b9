"""Whether a file has finished copying."""

import os
import time
from collections.abc import Collection
from functools import cache
from math import inf
from pathlib import Path

import psutil

from ov_assets.orchestration.digests import digest, entries_below, files_below

Sighting = tuple[str, float | None]
"""A digest of how a file or folder looks from outside, and since when it has looked so; None once it is complete."""


def arriving(
    paths: Collection[Path], sightings: dict[str, Sighting], quiet_seconds: float, last_look: float = inf
) -> set[Path]:
    """The paths that changed within ``quiet_seconds``, or that a program is writing to. Updates ``sightings``.

    A file's own time says when it changed, if that lies after the ``last_look``: a file server may have another clock.
    """
    now, earlier, written = time.time(), dict(sightings), cache(_open_for_writing)
    sightings.clear()
    keys = {path: digest(str(path)) for path in paths}  # Dagster stores them, and a scan's path may name its patient.
    for path, key in keys.items():
        statuses, (last_seen, since) = _statuses(path), earlier.get(key, (None, now))
        if (seen := _digest_of(statuses)) != last_seen:
            changed = max((it.st_ctime for it in statuses.values()), default=now)
            since = changed if last_look <= changed <= now else now
        is_at_rest = since is not None and now - since >= quiet_seconds
        if is_at_rest and written().isdisjoint(file.resolve() for file in _files(path)):
            since = None
        sightings[key] = (seen, since)
    return {path for path, key in keys.items() if sightings[key][1] is not None}


def have_changed(paths: Collection[Path], sightings: dict[str, Sighting]) -> bool:
    """Whether one looks otherwise than when `arriving` saw it."""
    return any(looks(path) != sightings[digest(str(path))][0] for path in paths)


def seconds_until_quiet(sightings: dict[str, Sighting], quiet_seconds: float) -> float:
    """Until every file will have been at rest for long enough, if none changes again."""
    began = [since for _, since in sightings.values() if since is not None]
    return max(began, default=-inf) + quiet_seconds - time.time()


def _files(path: Path) -> list[Path]:
    """Those whose content counts, behind links too."""
    try:
        return list(files_below(path)) if path.is_dir() else [path]
    except OSError:
        return []


def looks(path: Path) -> str:
    """A digest of the names, sizes and times of a file or folder. It changes whenever the content does."""
    return _digest_of(_statuses(path))


def _statuses(path: Path) -> dict[str, os.stat_result]:
    try:
        return {str(path): path.stat()} | {it.path: it.stat() for it in (entries_below(path) if path.is_dir() else ())}
    except OSError:
        return {}


def _digest_of(statuses: dict[str, os.stat_result]) -> str:
    return digest([(name, it.st_size, it.st_ctime_ns) for name, it in statuses.items()]) if statuses else ""


def _open_for_writing() -> set[Path]:
    """This tells a stalled copy from a whole one. A spreadsheet opens its file to read too, and is left out."""
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "") in ("w", "a")  # Only Linux gives the mode.
    }
