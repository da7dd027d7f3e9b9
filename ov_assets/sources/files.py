"""A user's file as a stream of unpacked bytes, and its faults as sentences."""

import csv
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Self

import pyarrow as pa
from isal import isal_zlib
from xopen import xopen

from ov_assets.errors import InputError, listed
from ov_assets.sources import limits

_PACKED = {".gz", ".bz2", ".xz", ".zip"}
DAMAGE: tuple[type[Exception], ...] = (
    pa.ArrowInvalid,
    OSError,
    EOFError,
    zlib.error,
    isal_zlib.error,  # type: ignore[assignment]  # Its stub declares an instance.
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    csv.Error,
    # From zipfile for a flag or a name that it cannot read, and from HDF5.
    RuntimeError,
    UnicodeDecodeError,
)


File = Path | bytes
"""A file on disk, or the content of one in an archive."""


class Member(str):
    """The path of a file in an open archive, which readers take as they take any other."""

    content: Callable[[], bytes]

    @classmethod
    def of(cls, path: str, content: Callable[[], bytes]) -> Self:
        member = cls(path)
        member.content = content
        return member


def locate(root: Path, path: str) -> Path:
    """The file or folder that a path in ``ov.toml`` names."""
    found = root / Path(path).expanduser()
    if not found.exists():
        raise InputError(f"{path} does not exist. Check the path, which starts from {root}.")
    return found


def plain_name(path: str | Path) -> PurePosixPath:
    """A file's name without the suffix of its compression."""
    name = PurePosixPath(Path(path).name)
    return name.with_suffix("") if name.suffix.lower() in _PACKED else name


@contextmanager
def reading(root: Path, path: str) -> Iterator[File]:
    """A file within the size limit. What goes wrong while the block reads it becomes an `InputError`."""
    if not isinstance(path, Member):
        file = locate(root, path)
        if not file.is_file():
            raise InputError(f"{path} is a folder, not a file. Name a file in it.")
        limits.check_limit(path, file.stat().st_size, limits.MAX_BYTES, "bytes")
    try:
        yield path.content() if isinstance(path, Member) else file
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in the memory that this process may use.") from None
    except DAMAGE as error:
        raise damaged(path, error) from None


def damaged(path: str, cause: object) -> InputError:
    return InputError(f"{path} is damaged or cut off ({cause}). Save or download it again.")


def opened(file: File) -> IO[bytes]:
    """A stream without a name, so that xopen goes by the content. Browsers unpack a .gz and keep its name."""
    return io.BytesIO(file) if isinstance(file, bytes) else os.fdopen(os.open(file, os.O_RDONLY), "rb")


def zipped_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [it for it in archive.infolist() if not it.filename.endswith("/") and Path(it.filename).name[:1] != "."]


@contextmanager
def unpacked(file: File, path: str) -> Iterator[tuple[IO[bytes], Callable[[], float]]]:
    """The content of a plain, gzip, bzip2 or xz file, or of a zip archive's only file, and the share read so far."""
    with ExitStack() as stack:
        stream = packed = stack.enter_context(opened(file))
        size = len(file) if isinstance(file, bytes) else file.stat().st_size
        if (path if isinstance(file, bytes) else file.name).lower().endswith(".zip"):
            archive = stack.enter_context(zipfile.ZipFile(packed))
            if len(members := zipped_files(archive)) != 1 or members[0].flag_bits & 1:
                names = listed(it.filename for it in members)
                raise InputError(f"{path} holds {names or 'no file'}. Unpack it, and name one file.")
            packed = stack.enter_context(archive.open(members[0]))
        yield stack.enter_context(xopen(packed, "rb", threads=0)), lambda: stream.tell() / size


def whole(file: File, path: str, limit: int) -> bytes:
    """The unpacked content, for a library that reads to and fro in it."""
    survey(file, path, most_bytes=limit)
    with unpacked(file, path) as (stream, _):
        return stream.read()


def survey(file: File, path: str, width: int = 0, most_bytes: int | None = None) -> None:
    """Refuse a file that unpacks past the limits, in one quick pass that keeps nothing.

    Args:
        width: The cells in each line, if the file is one table.
    """
    size = lines = 0
    with unpacked(file, path) as (stream, _):
        while block := stream.read(2**22):
            size += len(block)
            limits.check_limit(path, size, most_bytes or limits.MAX_BYTES, "bytes when unpacked")
            if width:
                lines += block.count(b"\n") or block.count(b"\r")
                limits.check_table(path, lines - 1, width)
