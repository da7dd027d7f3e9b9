"""What each node last produced, and from what. This is a cache: losing it costs only time."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TypeVar

from ov_assets.orchestration.node import Key
from ov_assets.orchestration.outputs import load_output
from ov_assets.project.folder import Folder
from ov_assets.warehouse.store import Store

T = TypeVar("T")

CacheKey = dict[str, str]
"""Versions of all that an output depends on: ``code``, ``settings``, ``observed``, and each input by its key."""


@dataclass(frozen=True)
class Success:
    """``seconds`` is how long the step took, in whichever process computed it."""

    cache_key: CacheKey
    version: str
    files: list[str]
    seconds: float = field(default=0, compare=False)


@dataclass(frozen=True)
class Failure:
    """``is_lasting`` if the inputs are at fault, so that trying again is of no use; not so a full disk."""

    cache_key: CacheKey
    message: str
    is_lasting: bool


class Records:
    """A failure is kept beside the last success, which serves again if the mistake is undone."""

    def __init__(self, folder: Folder, run_id: str = "") -> None:
        self.folder, self.store, self.run_id = folder, Store(folder), run_id
        self.root = folder.state / "steps"

    def success(self, key: Key) -> Success | None:
        return self._read(key, Success)

    def failure(self, key: Key) -> Failure | None:
        return self._read(key, Failure)

    def is_stored(self, key: Key) -> bool:
        """Whether it has a last output, with all of its files."""
        return (last := self.success(key)) is not None and all(self.store.path(it).exists() for it in last.files)

    def forget_success(self, key: Key) -> None:
        self._path(key, Success).unlink(missing_ok=True)

    def write(self, key: Key, record: Success | Failure) -> None:
        self.folder.write(self._path(key, type(record)), json.dumps(asdict(record)).encode())
        if isinstance(record, Success):
            self._path(key, Failure).unlink(missing_ok=True)

    def load(self, key: Key, kind: type[T]) -> T:
        success = self.success(key)
        assert success is not None, f"{key} was read before it was made"
        return load_output(self.store, success.version, kind)

    def note(self, key: Key, name: str) -> Path:
        """Where a node keeps something for its next run. It is removed with the node."""
        return self.root / key.group / f"{key.step}.{name}.json"

    def _path(self, key: Key, kind: type) -> Path:
        return self.note(key, kind.__name__.lower())

    def _read(self, key: Key, kind: type[T]) -> T | None:
        """Fields are known by their order, so a stored record does not depend on their names."""
        try:
            return kind(*json.loads(self._path(key, kind).read_bytes()).values())
        except FileNotFoundError:
            return None
