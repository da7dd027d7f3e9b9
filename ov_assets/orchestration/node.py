"""The unit of work. Each node is one Dagster asset, but knows nothing of Dagster, so that planning is quick."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

T = TypeVar("T")

WAREHOUSE = "warehouse"
"""The group of what spans cohorts and studies."""
REFERENCE = "reference"
"""The group of what ``[reference]`` declares."""
DEFS = "defs"
"""The group of what a project's ``defs.py`` declares."""

AssetPath = tuple[str, ...]


class Key(NamedTuple):
    group: str
    step: str

    def __str__(self) -> str:
        return f"{self.group}/{self.step}"


class Context(Protocol):
    """What a node is given to compute with."""

    @property
    def run_id(self) -> str:
        """Dagster's id of the run."""

    def load(self, key: Key, kind: type[T]) -> T:
        """An input's output. ``kind`` may be a base class of what was stored: only its fields are read."""


@dataclass(frozen=True)
class OwnStep:
    """An asset, a multi-asset or a check in ``defs.py``. Only Dagster can run it.

    Attributes:
        checks: The assets that it checks, and ``blocks`` those whose readers wait for it to pass.
        files: Scripts and data that it reads.
    """

    name: str
    makes: tuple[AssetPath, ...]
    reads: tuple[AssetPath, ...]
    checks: tuple[AssetPath, ...]
    blocks: tuple[AssetPath, ...]
    code: str
    files: tuple[Path, ...]


@dataclass(frozen=True)
class Node:
    """One step, of a cohort, a study or the warehouse.

    Attributes:
        owner: The cohort or study, by its name in ``ov.toml``.
        compute: Returns an ``output``, which is a dataclass.
        settings: With the code, the inputs and what ``observe`` returns, all that the output depends on.
        code: The version of the project's own code that it runs.
        noted: Inputs that it only keeps a record of. They come first, but a change in them alone computes nothing.
        observe: A digest of what it reads besides its inputs, such as a user's file.
        watched: The files or folders that ``observe`` reads. The sensor waits until they are at rest.
        listed: More such files, which only one of its inputs names.
        recheck: Asks a remote source whether it has changed, so that ``observe`` knows. The schedule calls it.
        is_intact: Whether what it wrote outside the store is still there.
        after: Nodes that run first, but whose failure does not hold this one back.
        checks: For each kind of warning, a description of the asset check.
        is_quick: ``ov check`` runs it.
        is_pure: It only reads its inputs and the files that they name, and returns its output. So any process can.
        quickly: What ``ov check`` runs in place of ``compute``, for its findings.
        loss: From its last version and a new one, what was lost, if that looks like an accident.
        own: What Dagster runs in its place. ``compute`` then only describes the outcome.
        definitions: Dagster's, on the node of a ``defs.py`` that loads.
    """

    key: Key
    owner: str
    description: str
    compute: Callable[[Context], Any]
    output: type
    inputs: tuple[Key, ...] = ()
    after: tuple[Key, ...] = ()
    settings: str = ""
    observe: Callable[[], str] = str
    watched: tuple[Path, ...] = ()
    listed: Callable[[], list[Path]] = list
    recheck: Callable[[], None] | None = None
    is_intact: Callable[[Context], bool] = lambda _: True
    checks: Mapping[str, str] = field(default_factory=dict)
    tools: tuple[str, ...] = ("python",)
    is_quick: bool = False
    is_pure: bool = False
    quickly: Callable[[Context], Any] | None = None
    code: str = ""
    noted: tuple[Key, ...] = ()
    loss: Callable[[Any, str, str], str] | None = None
    own: OwnStep | None = None
    definitions: object = None


Graph = dict[Key, Node]
"""Nodes by key, each after all that it depends on."""
