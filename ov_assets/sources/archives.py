"""The files of a folder, or of a tar or zip archive. An archive's files are read in memory, one at a time."""

import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.files import Member, locate, reading, survey, zipped_files

_DEPTHS = ("*", "*/*", "*/*/*")

Entry = tuple[str, int, Callable[[], IO[bytes] | None]]
"""A file's name in its archive, its size, and how to open it."""


@contextmanager
def files_in(root: Path, path: str) -> Iterator[dict[Path, str]]:
    """The visible files by their place inside, each with a path that the readers take while the block lasts.

    An archive's files keep their order, in which a compressed one is read in one pass.
    """
    if (folder := locate(root, path)).is_dir():
        found = sorted(file.relative_to(folder) for depth in _DEPTHS for file in folder.glob(depth) if file.is_file())
        yield {file: str(Path(path, file)) for file in found if _is_visible(file)}
        return
    with reading(root, path) as file, ExitStack() as stack:
        if path.lower().endswith(".zip"):
            archive = stack.enter_context(zipfile.ZipFile(folder))
            if any(it.flag_bits & 1 for it in archive.infolist()):
                raise InputError(f"{path} has a password. Unpack it, and name the folder.")
            yield _members(
                path, ((it.filename, it.file_size, partial(archive.open, it)) for it in zipped_files(archive))
            )
        else:
            survey(file, path)  # Its checksum comes last, and tarfile does not read that far.
            tar = stack.enter_context(tarfile.open(folder, encoding="utf-8", errors="replace"))
            yield _members(path, _entries(tar, path))


def _entries(tar: tarfile.TarFile, path: str) -> Iterator[Entry]:
    for count, it in enumerate(tar, start=1):
        limits.check_limit(path, count, limits.MAX_MEMBERS, "files")
        if it.isfile():
            yield it.name, it.size, partial(tar.extractfile, it)
    # tarfile takes a cut between two files, or a damaged header, for the end. The true end is a block of zeros.
    stream = tar.fileobj
    stream.seek(tar.offset)
    if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise EOFError("its list of files does not end")


def _members(path: str, entries: Iterable[Entry]) -> dict[Path, str]:
    @lru_cache(maxsize=1)
    def content(entry: Entry) -> bytes:
        name, size, open_it = entry
        limits.check_limit(f"{path}/{name}", size, limits.MAX_MEMBER_BYTES, "bytes in one file of an archive")
        stream = open_it()
        return stream.read() if stream else b""

    members: dict[Path, str] = {}
    total = 0
    for entry in entries:
        total += entry[1]
        limits.check_limit(path, total, limits.MAX_BYTES, "bytes when unpacked")
        limits.check_limit(path, len(members) + 1, limits.MAX_MEMBERS, "files")
        if (place := Path(entry[0].lstrip("/"))).parts and _is_visible(place):
            members[place] = Member.of(f"{path}/{place}", partial(content, entry))
    return members


def _is_visible(file: Path) -> bool:
    return not any(part.startswith(".") for part in file.parts)
