"""Where ``ov ui`` serves a project. The ports are remembered, so that links in past runs keep working."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from ov_assets.project.folder import Folder

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Ports:
    dagster: int = 3000
    mlflow: int = 5000
    reports: int = 8000

    @classmethod
    def of(cls, folder: Folder) -> Self:
        path = folder.state / "ports.json"
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def remember(self, folder: Folder) -> None:
        folder.write(folder.state / "ports.json", json.dumps(asdict(self)).encode())


def address(port: int) -> str:
    return f"http://{HOST}:{port}"
