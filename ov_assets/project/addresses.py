"""Where ``ov ui`` serves a project. The ports are remembered, so that links in past runs keep working."""

import json
import os
import socket
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from typing import Self

from ov_assets.errors import InputError
from ov_assets.project.folder import Folder

HOST = "127.0.0.1"
_OPTIONS = {"dagster": "--port", "mlflow": "--mlflow-port", "reports": "--reports-port"}


@dataclass(frozen=True)
class Ports:
    dagster: int = 3000
    mlflow: int = 5000
    reports: int = 8000

    @classmethod
    def of(cls, folder: Folder) -> Self:
        path = folder.state / "ports.json"
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def free(self, named: dict[str, int], unused: Collection[str] = ()) -> Self:
        """With the ports that a user has named, which must be free. Any other that is taken gives way to a free one."""
        wanted, taken = asdict(self) | named, []
        with ExitStack() as held:
            for name in dict.fromkeys(it for it in (*named, *wanted) if it not in unused):
                try:
                    held.enter_context(socket.create_server((HOST, wanted[name])))
                except OSError as error:
                    if name in named:
                        raise InputError(
                            f"Port {named[name]}, for {name}, cannot be used ({os.strerror(error.errno or 0).lower()})."
                            f" Stop what is there, or give another with {_OPTIONS[name]}."
                        ) from None
                    taken.append(name)
            for name in taken:
                wanted[name] = held.enter_context(socket.create_server((HOST, 0))).getsockname()[1]
        return replace(self, **wanted)

    def remember(self, folder: Folder) -> None:
        folder.write(folder.state / "ports.json", json.dumps(asdict(self)).encode())


def address(port: int) -> str:
    return f"http://{HOST}:{port}"
