"""The results of a study's watched folder. They are stored for good, as model versions are, and only ever added to."""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ov_assets.project.folder import Folder

_ROWS, _PAGES = "rows.parquet", "pages.json"
_KEYS = ["sample_id", "model_version", "page"]


@dataclass(frozen=True)
class Ledger:
    """An entry for each file that was scored, under a digest of its content, with the rows and pages that it added."""

    folder: Folder
    study: str

    @property
    def root(self) -> Path:
        return self.folder.state / "predictions" / self.study

    @property
    def entries(self) -> list[Path]:
        return sorted(self.root.glob("*.zip"))

    def has(self, digest: str) -> bool:
        return any(self.root.glob(f"*-{digest}.zip"))

    def add(self, digest: str, rows: pd.DataFrame, pages: Mapping[str, str]) -> None:
        """The caller holds the write lock."""
        last = max((int(it.name.partition("-")[0]) for it in self.entries), default=0)
        target = self.root / f"{last + 1:06}-{digest}.zip"
        with self.folder.replacing(target) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_ROWS, rows.to_parquet(index=False))
            archive.writestr(_PAGES, json.dumps(pages))

    def rows(self) -> pd.DataFrame:
        """Those of ``predictions``, the earliest first, each with the file name of its ``page``."""
        parts = [pd.read_parquet(io.BytesIO(_member(entry, _ROWS))) for entry in self.entries]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_KEYS, dtype="str")

    def pages(self, entry: Path) -> dict[str, str]:
        """By their file names."""
        return dict(json.loads(_member(entry, _PAGES)))


def _member(entry: Path, name: str) -> bytes:
    with zipfile.ZipFile(entry) as archive:
        return archive.read(name)
