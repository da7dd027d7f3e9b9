"""Digests of the content of users' files."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ov_assets.project.folder import Folder

UNREADABLE = "unreadable"
_CLOCK_TICK = 3
"""Seconds, of the coarsest file systems. A file that changed more recently could change again and look the same."""

# Digests of files' content, by a digest of how they look from outside.
_recalled: dict[str, str] = {}
_seen: dict[str, str] = {}
_unsettled: set[str] = set()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, or of a folder's files and their names, so that touching changes nothing."""
    try:
        if not path.is_dir():
            return _content_digest(path)
        files = [(file.relative_to(path).as_posix(), _content_digest(file)) for file in files_below(path)]
        return hashlib.sha256(repr(files).encode()).hexdigest()
    except OSError:
        return UNREADABLE


def content_size(path: Path) -> int:
    return sum(file.stat().st_size for file in (files_below(path) if path.is_dir() else [path]))


def files_below(folder: Path) -> Iterator[Path]:
    return map(Path, entries_below(folder))


def entries_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[os.DirEntry[str]]:
    """In order, without hidden ones. Pipelines publish results as links, so those are followed, but not in rings."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted((each for each in os.scandir(folder) if each.name[0] != "."), key=lambda each: each.name):
        if entry.is_dir():
            yield from entries_below(Path(entry), above | {real})
        elif entry.is_file():
            yield entry


def _content_digest(file: Path) -> str:
    status = file.stat()
    looks = digest(str(file), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if looks in _recalled:
        _seen[looks] = _recalled[looks]
    elif looks not in _seen:
        if time.time() - status.st_ctime < _CLOCK_TICK:
            _unsettled.add(looks)
        with file.open("rb") as content:
            _seen[looks] = hashlib.file_digest(content, "sha256").hexdigest()
    return _seen[looks]


def recall_digests(folder: Folder) -> None:
    """Trust the last run's digest of each file whose path, inode, size and two times are the same, as Git does."""
    with suppress(OSError, ValueError):
        _recalled.update(json.loads((folder.state / "digests.json").read_bytes()))


def keep_digests(folder: Folder) -> None:
    """For `recall_digests`. The caller holds the write lock."""
    settled = {looks: found for looks, found in sorted(_seen.items()) if looks not in _unsettled}
    with suppress(OSError):  # They only save time, and a full disk must not fail a run for them.
        folder.write(folder.state / "digests.json", json.dumps(settled).encode())
