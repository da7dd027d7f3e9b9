"""What kind of file a path names, before its tables are looked at. Its first bytes tell, since files get renamed."""

import zipfile
from pathlib import Path
from typing import Literal

from ov_assets.sources.files import Member, locate, opened, plain_name, reading, unpacked, zipped_files

Container = Literal["folder", "archive", "workbook", "r", "anndata", "spss", "stata", "parquet", "text"]

R_STARTS = (b"RDX2\n", b"RDX3\n", b"RDA2", b"RDA3", b"RDB2\n", b"RDB3\n", b"X\n\0\0\0")
_BY_START: dict[Container, tuple[bytes, ...]] = {
    "workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    "r": R_STARTS,
    "spss": (b"$FL2@", b"$FL3@"),
    "stata": (b"<stata_dta>",),
    "parquet": (b"PAR1\x15",),
}
# Stata before version 13, and R's text form, have no first bytes of their own. Other programs write HDF5 too.
_BY_SUFFIX: dict[str, Container] = {".rda": "r", ".rdata": "r", ".rds": "r", ".h5ad": "anndata", ".dta": "stata"}
_TAR_MARK = slice(257, 263)


def container_of(root: Path, path: str) -> Container:
    """An archive is a tar file, or a zip file of several. Compression is looked through."""
    if not isinstance(path, Member) and locate(root, path).is_dir():
        return "folder"
    with reading(root, path) as file:
        if path.lower().endswith(".zip"):
            with opened(file) as stream, zipfile.ZipFile(stream) as archive:
                if len(zipped_files(archive)) > 1:
                    return "archive"
        with unpacked(file, path) as (stream, _):
            start = stream.read(512)
    if start[_TAR_MARK] in (b"ustar\0", b"ustar ") and b"\0" in start[: _TAR_MARK.start]:
        return "archive"
    by_start = (kind for kind, starts in _BY_START.items() if start.startswith(starts))
    return next(by_start, _BY_SUFFIX.get(plain_name(path).suffix.lower(), "text"))
