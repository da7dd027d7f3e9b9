"""Unpack zip and tar archives. Only plain files are written, and only below the given folder."""

import re
import shutil
import tarfile
import uuid
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from ov_assets.errors import InputError
from ov_assets.sources.remote.downloads import Downloads, safe_name, short_digest
from ov_assets.sources.remote.faults import Fault, Unfit
from ov_assets.sources.remote.integrity import blocks, checksum, is_zip, refuse_unpacked_size, unpacking

MAX_MEMBERS = 100_000

_Member = tuple[str, Callable[[], IO[bytes] | None]]


def is_archive(name: str) -> bool:
    return re.search(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", name, re.IGNORECASE) is not None


def unpack(downloads: Downloads, archive: Path, only: frozenset[str] = frozenset()) -> Path:
    """A folder of the cache with the archive's files or, if ``only`` names some, with those at its top."""
    versions = downloads.cache / "unpacked" / short_digest(downloads.shown(archive), *sorted(only))
    target = versions / checksum(archive)[:12]
    draft = downloads.folder.scratch / uuid.uuid4().hex
    draft.mkdir(parents=True)
    try:
        with unpacking():
            _write_members(archive, draft, only)
        shutil.rmtree(versions, ignore_errors=True)
        versions.mkdir(parents=True)
        return draft.rename(target)
    except (Fault, tarfile.TarError) as fault:
        reason = fault if isinstance(fault, Fault) else "it is not a whole zip or tar archive"
        raise InputError(
            f"{downloads.shown(archive)} cannot be unpacked: {reason}. Unpack what you need by hand, and give its path."
        ) from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write_members(archive: Path, folder: Path, only: frozenset[str]) -> None:
    size = 0
    for count, (name, opened) in enumerate(_members(archive), start=1):
        if count > MAX_MEMBERS:
            raise Unfit(f"it has more than {MAX_MEMBERS:,} files, which is the limit")
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:", name):
            raise Unfit(f"its member {name!r} points outside the archive")
        is_litter = any(part.startswith((".", "__MACOSX")) for part in parts)
        if not parts or is_litter or (only and safe_name(name) not in only):
            continue
        path = folder / safe_name(name) if only else folder.joinpath(*parts)
        if path.exists():
            raise Unfit(f"it holds {name!r} twice")
        if (stream := opened()) is None:
            raise Unfit(f"its member {name!r} is a link or a device")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            for block in blocks([stream]):
                size += file.write(block)
                refuse_unpacked_size(size)


def _members(archive: Path) -> Iterator[_Member]:
    """Each member but the folders, with how to open it."""
    if is_zip(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield from ((each.filename, partial(zipped.open, each)) for each in zipped.infolist() if not each.is_dir())
    else:
        with tarfile.open(archive) as tar:
            for each in tar:
                if not each.isdir():
                    yield each.name, partial(tar.extractfile, each) if each.isfile() else lambda: None
