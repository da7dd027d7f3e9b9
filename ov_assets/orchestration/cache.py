"""The pieces of work that steps keep between runs, such as one patient's features."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ov_assets.orchestration.code_versions import code_version
from ov_assets.orchestration.digests import digest, file_digest
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.studies.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Cache(Workspace):
    """All steps share the pieces. A step's claim lies among its records, and is removed with them."""

    step: Key

    def code_version(self, function: Callable[..., object]) -> str:
        return code_version(function)

    def claim(self, keys: Collection[str]) -> None:
        names, folder = sorted(self._path(key).name for key in keys), Folder(self.root)
        folder.write(Records(folder).note(self.step, "claim"), json.dumps(names).encode())

    def get(self, key: str) -> bytes | None:
        return path.read_bytes() if (path := self._path(key)).exists() else None

    def put(self, key: str, content: bytes) -> None:
        Folder(self.root).write(self._path(key), content)

    def has_changed(self, path: str, sha256: str) -> bool:
        return file_digest(self.root / path) != sha256

    def _path(self, key: str) -> Path:
        return _pieces(Folder(self.root)) / digest(key)


def remove_unclaimed(records: Records) -> None:
    claimed = {name for claim in records.root.glob("*/*.claim.json") for name in json.loads(claim.read_bytes())}
    for path in _pieces(records.folder).glob("*"):
        if path.name not in claimed:
            path.unlink()


def _pieces(folder: Folder) -> Path:
    return folder.state / "cache"
