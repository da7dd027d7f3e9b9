"""Whether a file is data, and all of it. Nothing enters the cache, or stands in for a download, without passing."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ov_assets.sources import limits
from ov_assets.sources.files import DAMAGE, unpacked
from ov_assets.sources.remote.faults import RETRIES, Unfit

_BLOCK = 2**20
_ZIP = b"PK\x03\x04"
_PACKED = (_ZIP, b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_BEGIN, _END = b"_table_begin", b"_table_end"


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def is_zip(path: Path) -> bool:
    return _magic(path).startswith(_ZIP)


def is_packed(path: Path) -> bool:
    return _magic(path).startswith(_PACKED)


@contextmanager
def unpacking() -> Iterator[None]:
    """Turns the libraries' many complaints about a broken stream into one fault."""
    try:
        yield
    except DAMAGE as error:
        if getattr(error, "errno", None):  # The disk's fault, not the file's.
            raise
        raise Unfit("it is cut off or damaged", RETRIES) from None
    except (NotImplementedError, RuntimeError):
        raise Unfit("it is encrypted, or packed by a method that Python cannot read") from None


def blocks(streams: Iterable[IO[bytes] | io.BufferedIOBase]) -> Iterator[bytes]:
    """The streams' bytes. Declared sizes can lie, so the limit is held against what comes out."""
    size = 0
    for stream in streams:
        with stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                refuse_unpacked_size(size)
                yield block


def refuse_unpacked_size(size: int) -> None:
    if size > limits.MAX_BYTES:
        raise Unfit(f"it has more than {limits.MAX_BYTES:,} bytes when unpacked, which is the limit")


def check_body(path: Path, name: str, md5: str = "") -> None:
    """Raises `Unfit`. The bytes, not the name, say whether the file is compressed."""
    with unpacking():
        if is_zip(path):
            with zipfile.ZipFile(path) as archive:
                refuse_unpacked_size(sum(member.file_size for member in archive.infolist()))
                for _ in blocks(map(archive.open, archive.infolist())):
                    pass
        else:
            with unpacked(path, name) as (stream, _share):
                _check_text(blocks([stream]))
    if name.endswith(".json"):
        try:
            json.loads(path.read_bytes())
        except ValueError:
            raise Unfit("it is cut off, or not JSON", RETRIES) from None
    if md5 and (found := checksum(path, "md5")) != md5:
        raise Unfit(f"its MD5 is {found}, and the published one is {md5}", retries=1)


def _check_text(content: Iterator[bytes]) -> None:
    first = next(content, b"")
    start = first.removeprefix(b"\xef\xbb\xbf").lstrip()[:100].lower()
    if not start:
        raise Unfit("it is empty", retries=1)
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<script", b"<!--", b"<?xml")):
        raise Unfit("the service sent a web page instead of data, perhaps a login or a check that you are human")
    if start.startswith(b"version https://git-lfs"):
        raise Unfit("it is a Git LFS pointer instead of data")
    is_matrix, is_soft = start.startswith(b"!series_"), start.startswith((b"^platform", b"^annotation", b"^database"))
    begins, ends, tail = first.rfind(_BEGIN), first.rfind(_END), first
    has_table, is_open = begins >= 0, begins > ends
    for block in content:
        if is_matrix or is_soft:
            tail = tail[-len(_BEGIN) :] + block
            if (begins := tail.rfind(_BEGIN)) != (ends := tail.rfind(_END)):
                has_table, is_open = True, begins > ends
    if (is_matrix and not has_table) or ((is_matrix or is_soft) and is_open):
        raise Unfit("it is cut off before the line that ends its table", RETRIES)
