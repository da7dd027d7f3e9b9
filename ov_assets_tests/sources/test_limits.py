import gzip
import subprocess
import sys

import h5py
import openpyxl
import pytest

from ov_assets.errors import InputError
from ov_assets.sources import limits
from ov_assets.sources.matrices import read_matrix
from ov_assets_tests.formats import log_matrix, series_matrix, write

UNDER_A_CAP = """
import resource, sys, time
from pathlib import Path
from ov_assets.errors import InputError
from ov_assets.sources.matrices import read_matrix
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, used + 2**31))
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        read_matrix(Path(), name)
    except InputError as error:
        print(error, time.process_time() - start)
"""


def repeated(start, piece, times):
    """A gzip file may be many members, which makes a huge one quickly."""
    return gzip.compress(start) + gzip.compress(piece) * times


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's")
def test_small_files_that_unpack_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    header = "\t".join(["gene", *(f"S{at}" for at in range(1_000))]).encode() + b"\n"
    row = b"A" + b"\t1" * 1_000 + b"\n"
    series = series_matrix(log_matrix(0, 1_000)).removesuffix("!series_matrix_table_end\n").encode()
    files = {
        "line.tsv.gz": (repeated(b"", b"0" * 2**24, 400), "bytes in one line"),
        "rows.tsv.gz": (repeated(b"gene\tS1\n", b"A\t1\n" * 2**20, 400), "5,000,000 rows"),
        "cells.tsv.gz": (repeated(header, row * 2_000, 800), "250,000,000 cells"),
        "series.txt.gz": (repeated(series, row * 2_000, 800), "250,000,000 cells"),
        "zeros.rds": (repeated(b"X\n", bytes(2**24), 400), "bytes when unpacked"),
        "announced.gct": (b"#1.2\n4000000\t9000\nName\tDescription\tS1\n", "250,000,000 cells"),
    }
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "gene", 1
    book.save(tmp_path / "stray.xlsx")
    with h5py.File(tmp_path / "cells.h5ad", "w") as store:
        store.create_dataset("X", (1_000_000, 30_000), "f4", chunks=True)
    causes = {write(tmp_path, name, content): cause for name, (content, cause) in files.items()}
    causes |= {"stray.xlsx": "reaches XFD1048576", "cells.h5ad": "250,000,000 cells"}

    output = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, *causes], cwd=tmp_path, text=True)
    for (name, cause), line in zip(causes.items(), output.splitlines(), strict=True):
        assert line.startswith(f"{name} has more than")
        assert cause in line
        assert float(line.split()[-1]) < 10


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "m.tsv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="more than 4,294,967,296 bytes"):
        read_matrix(tmp_path, "m.tsv")


def test_single_cells_are_too_many_samples(tmp_path):
    name = write(tmp_path, "m.tsv", log_matrix(2, [f"GSM{at}" for at in range(limits.MAX_SAMPLES + 1)]))
    with pytest.raises(InputError, match="more than 12,000 samples"):
        read_matrix(tmp_path, name)
