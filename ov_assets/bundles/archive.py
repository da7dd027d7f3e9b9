"""The zip file. It may come from a stranger, so it is read in memory, checked whole, and never unpacked."""

import hashlib
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, ValidationError

from ov_assets.errors import InputError, listed
from ov_assets.project.settings import Settings

FORMAT = 1
RECORD, SETTINGS, MODEL, PAGE = "bundle.json", "ov.toml", "model.json", "index.html"
_MOST_BYTES = 2**30


class Input(Settings):
    """A file, a folder, a download or a cohort's scans. Only the first two have a ``path``, as in the settings."""

    role: str
    name: str
    path: str = ""
    source: str = ""
    sha256: str
    size: int | None = None


class Record(Settings):
    """``bundle.json``.

    Attributes:
        left_out: Why, by name.
        sealed: What only a holder of the inputs can read: see `ov_assets.bundles.seal`.
        sheet_forms: For a model that reads sheets, the rows of tables that say what kinds of value it learned from.
        files: The SHA-256 of each other member.
    """

    format: int = FORMAT
    study: str
    kind: str
    made: str
    is_patient_level: bool
    software: dict[str, str]
    inputs: list[Input]
    left_out: dict[str, str]
    sealed: str
    sheet_forms: dict[str, dict[str, list[str | float | None]]]
    files: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Bundle:
    path: Path
    record: Record
    members: Mapping[str, bytes]

    @contextmanager
    def reading(self, member: str) -> Iterator[str]:
        """Its text. Whatever the block cannot make sense of is the bundle's fault."""
        try:
            yield self.members[member].decode()
        except (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError) as error:
            detail = f" {error}" if isinstance(error, InputError) else ""
            raise InputError(
                f"{self.path}: this release of ov-assets cannot read its {member}. The file is damaged, or needs the "
                f"release that made it, {self.record.software.get('ov-assets', 'which it does not name')}.{detail}"
            ) from None


def is_bundle(name: object) -> bool:
    return str(name).casefold().endswith(".zip")


def write_archive(path: Path, record: Record, members: Mapping[str, bytes]) -> None:
    record = record.model_copy(update={"files": {name: _sha256(content) for name, content in members.items()}})
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {**members, RECORD: record.model_dump_json(indent=1).encode()}.items():
            archive.writestr(name, content)


def read_bundle(path: Path) -> Bundle:
    def damaged(problem: str) -> InputError:
        return InputError(f"{path} is damaged: {problem}. Ask its authors for another copy.")

    if not path.expanduser().is_file():
        raise InputError(f"{path}: there is no such file.")
    members, name = dict[str, bytes](), ""
    with path.expanduser().open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if RECORD not in archive.namelist():
                raise InputError(f"{path} is no bundle, since it has no {RECORD}. `ov bundle` makes one.")
            if sum(entry.file_size for entry in entries) > _MOST_BYTES:
                raise damaged("it would unpack to more than 1 GB")
            for entry in entries:
                if (name := entry.filename) in members:
                    raise damaged(f"it has {name} twice")
                with archive.open(entry) as member:
                    members[name] = member.read(entry.file_size + 1)
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError):
            raise damaged(f"its {name} cannot be unpacked" if name else "it is no whole zip file") from None
    try:
        fields = json.loads(members.pop(RECORD))
        if (found := fields["format"]) != FORMAT:
            raise InputError(f"{path} is in format {found}, and this release reads format {FORMAT}. Upgrade ov-assets.")
        record = Record.model_validate(fields)
    except InputError:
        raise
    except (ValidationError, ValueError, LookupError, TypeError, RecursionError):
        raise damaged(f"its {RECORD} cannot be read") from None
    if absent := [name for name in dict.fromkeys([SETTINGS, *record.files]) if name not in members]:
        raise damaged(f"it lacks {listed(absent)}")
    if changed := [name for name, content in members.items() if record.files.get(name) != _sha256(content)]:
        raise damaged(f"{listed(changed)} changed or came in after it was made")
    return Bundle(path, record, members)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
