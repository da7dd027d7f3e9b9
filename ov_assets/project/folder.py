"""Where things lie in a project folder, and how they are written safely."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ov_assets.errors import InputError

FORMAT = 2
"""The version of what a project stores under ``.ov/``. docs/reference/runs.md says what it covers."""
DRAFT = ".ov-draft-"


@dataclass(frozen=True)
class Folder:
    """A project folder."""

    root: Path

    @classmethod
    def open(cls, root: Path) -> Self:
        """The project in ``root``, which this release must be able to read."""
        folder = cls(root.resolve())
        if not folder.config.is_file():
            raise InputError(
                f"There is no ov.toml in {folder.root}. Change to a project folder, or start one with "
                "`ov init DIR` or `ov demo`."
            )
        if (found := folder.stored_format) and found not in map(str, range(1, FORMAT + 1)):
            raise InputError(
                f".ov/format: this project is stored in format {found}, and this release of ov-assets reads formats "
                f"up to {FORMAT}. Nothing was changed. Upgrade ov-assets to open it."
            )
        return folder

    @property
    def stored_format(self) -> str:
        """As ``.ov/`` has it written, if it does."""
        marker = self.state / "format"
        return marker.read_text(errors="replace").strip("\0\n ") if marker.exists() else ""

    @property
    def config(self) -> Path:
        return self.root / "ov.toml"

    @property
    def last_valid_config(self) -> Path:
        return self.state / "last-valid.toml"

    @property
    def catalogue(self) -> Path:
        return self.root / "ov.duckdb"

    @property
    def own_catalogue(self) -> Path:
        """The copy that ov-assets reads, since a notebook that opens ``ov.duckdb`` for writing locks others out."""
        return self.state / "catalogue.duckdb"

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def state(self) -> Path:
        return self.root / ".ov"

    @property
    def store(self) -> Path:
        return self.state / "store"

    @property
    def scratch(self) -> Path:
        return self.state / "tmp"

    @property
    def identity(self) -> str:
        """Tells projects apart on a shared server: a copy by its path, and another machine's by its random token."""
        token = self.state / "token"
        return hashlib.sha256(os.fsencode(self.root) + (token.read_bytes() if token.exists() else b"")).hexdigest()[:8]

    def prepare(self) -> None:
        """Make ``.ov/``, ready to be written to."""
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.write(self.state / "format", f"{FORMAT}\n".encode())
        self.write(self.state / ".gitignore", b"*\n")
        if not (self.state / "token").exists():
            self.write(self.state / "token", uuid.uuid4().hex.encode())

    @contextmanager
    def replacing(self, target: Path) -> Iterator[Path]:
        """A scratch path that takes the place of ``target`` in one step, if the block succeeds."""
        # The reports may lie on another disk, and no rename crosses disks.
        place = target.parent if target.is_relative_to(self.reports) else self.scratch
        place.mkdir(parents=True, exist_ok=True)
        draft = place / f"{DRAFT * (place != self.scratch)}{uuid.uuid4().hex}{target.suffix}"
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        except OSError as error:
            if error.filename == str(draft):
                error.filename = str(target)
            raise
        finally:
            draft.unlink(missing_ok=True)

    def write(self, target: Path, content: bytes) -> None:
        """Replace ``target`` in one step, unless it holds this content already."""
        if not (target.exists() and target.read_bytes() == content):
            with self.replacing(target) as draft:
                draft.write_bytes(content)
