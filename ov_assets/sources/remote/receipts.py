"""Provenance: what is recorded of each file. No field holds a credential."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError


class _Record(BaseModel, frozen=True):
    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if there is no record, or a process died while writing it."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None


class Stamp(_Record, frozen=True):
    """What the server said of a file. ``length`` is of the bytes on the wire, and 0 if it gave none."""

    final_address: str
    etag: str
    modified: str
    length: int

    @property
    def validator(self) -> str:
        """What ``If-Range`` takes, which a weak ETag is not."""
        return self.etag if self.etag and not self.etag.startswith("W/") else self.modified

    def is_same_file(self, other: "Stamp") -> bool:
        pairs = ((self.etag, other.etag), (self.modified, other.modified), (self.length, other.length))
        return any(ours and theirs for ours, theirs in pairs[:2]) and all(
            ours == theirs for ours, theirs in pairs if ours and theirs
        )


@dataclass(frozen=True)
class Origin:
    """Where a file came from.

    Attributes:
        name: Its path below the cache, or below ``downloads/`` if it was placed by hand.
        address: The one that was asked, which may be a mirror's; for a file placed by hand, the one it stands in for.
        retrieved: When these bytes first arrived, in UTC. It is empty for a file placed by hand.
    """

    name: str
    address: str
    retrieved: str
    size: int
    sha256: str


class Receipt(_Record, frozen=True):
    """``url`` is the service's own, and empty for a file that never changes."""

    origin: Origin
    stamp: Stamp
    url: str
