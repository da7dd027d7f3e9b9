"""What a step gets as ``workspace``: the project's files, and a cache for work that it does patient by patient."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    """This one keeps nothing. A run gives a step one that does."""

    root: Path = Path()

    def code_version(self, function: Callable[..., object]) -> str:
        """Of all that the function can reach. It belongs in the key of each piece that the function makes."""
        return ""

    def claim(self, keys: Collection[str]) -> None:
        """Name all that the step needs now. What no step claims is removed."""

    def get(self, key: str) -> bytes | None:
        """What any step has put under the key."""
        return None

    def put(self, key: str, content: bytes) -> None:
        """Keep a piece of work, even if the step then fails."""

    def has_changed(self, path: str, sha256: str) -> bool:
        """Whether a file or folder no longer has this content."""
        return False


NO_CACHE = Workspace()
