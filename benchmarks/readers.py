"""Time the series-matrix reader beside GEOquery and GEOparse: `python benchmarks/readers.py [PEER_PYTHON]`.

The series is simulated: 54,675 probes, as on GPL570, written as GEO writes them. Each reader runs in a fresh process
on one thread, and its CPU seconds leave out its imports. Memory is the growth of the process's peak resident size
while it reads. GEOparse cannot read a series matrix, so it gets the same series as a family SOFT file. PEER_PYTHON is
an interpreter that has GEOparse and six; a peer that is not installed is left out.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PROBES, SAMPLES = 54_675, 300
REPEATS = 3

MEASURED = """
import sys, time
from pathlib import Path
{imports}
file = Path(sys.argv[1])
def peak():
    return int(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]) * 1024
before, start = peak(), time.process_time()
values = {call}
print(time.process_time() - start, peak() - before, values.size)
"""
READER = MEASURED.format(
    imports="from ov_assets.sources.matrices import read_matrix", call="read_matrix(file.parent, file.name)"
)
GEOPARSE = MEASURED.format(
    imports="import GEOparse", call="GEOparse.get_GEO(filepath=str(file), silent=True).pivot_samples('VALUE')"
)
GEOQUERY = """
suppressMessages({library(GEOquery); library(data.table); library(readr); library(dplyr); library(tidyr)})
setDTthreads(1)
peak <- function() 1024 * as.numeric(gsub("[^0-9]", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
before <- peak()
took <- system.time(values <- exprs(suppressMessages(getGEO(filename = commandArgs(TRUE)[1], getGPL = FALSE))))
cat(sum(took[c(1, 2, 4, 5)]), peak() - before, length(values))
"""


def write_series(folder: Path, samples: int, with_soft: bool = False) -> Path:
    rng = np.random.default_rng(0)
    probes, accessions = [f"{200_000 + at}_at" for at in range(PROBES)], [f"GSM{at + 1}" for at in range(samples)]
    # Drawing from a pool of written numbers is far quicker than formatting each.
    pool = np.array([f"{value:.9f}" for value in rng.normal(7, 2, 2**20)], dtype=object)
    drawn = rng.integers(len(pool), size=(PROBES, samples), dtype=np.int32)
    facts = {
        "title": [f"simulated {at}" for at in range(samples)],
        "geo_accession": accessions,
        "channel_count": ["1"] * samples,
        "characteristics_ch1": [f"tissue: {'tumor' if at % 4 else 'healthy'}" for at in range(samples)],
        "platform_id": ["GPL1"] * samples,
    }
    path = folder / f"GSE{samples}_series_matrix.txt.gz"
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.write('!Series_title\t"Simulated"\n!Series_geo_accession\t"GSE1"\n!Series_platform_id\t"GPL1"\n\n')
        for key, cells in facts.items():
            file.write("\t".join([f"!Sample_{key}", *(f'"{cell}"' for cell in cells)]) + "\n")
        file.write("!series_matrix_table_begin\n" + "\t".join(f'"{it}"' for it in ["ID_REF", *accessions]) + "\n")
        file.writelines("\t".join([f'"{probe}"', *pool[row]]) + "\n" for probe, row in zip(probes, drawn, strict=True))
        file.write("!series_matrix_table_end\n")
    if with_soft:
        with gzip.open(folder / "GSE1_family.soft.gz", "wt", compresslevel=1) as file:
            file.write("^SERIES = GSE1\n!Series_title = Simulated\n")
            for at, accession in enumerate(accessions):
                file.write(f"^SAMPLE = {accession}\n")
                file.writelines(f"!Sample_{key} = {cells[at]}\n" for key, cells in facts.items())
                file.write("#ID_REF = \n#VALUE = log2\n!sample_table_begin\nID_REF\tVALUE\n")
                file.write("\n".join(map("\t".join, zip(probes, pool[drawn[:, at]], strict=True))))
                file.write("\n!sample_table_end\n")
    return path


def measure(name: str, command: list[str], file: Path, samples: int, repeats: int = REPEATS) -> float | None:
    """Print the fastest run, and return its CPU seconds."""
    runs = []
    for _ in range(repeats):
        try:
            output = subprocess.check_output([*command, file], text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        except (FileNotFoundError, subprocess.CalledProcessError):
            print(f"{name:<28} did not run")
            return None
        runs.append(tuple(map(float, output.split()[-3:])))
    seconds, memory, cells = min(runs)
    assert cells == PROBES * samples, f"{name} read {cells:,.0f} values"
    print(f"{name:<28} {samples:>7,} {seconds:>11.2f} {memory / 1e6:>6.0f} {memory / (8 * cells):>12.1f}", flush=True)
    return seconds


def main(peer_python: str) -> None:
    ours = [sys.executable, "-c", READER]
    print(f"{'Reader':<28} Samples CPU seconds     MB × the matrix")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        matrix, soft = write_series(folder, SAMPLES, with_soft=True), folder / "GSE1_family.soft.gz"
        own = measure("ov-assets, series matrix", ours, matrix, SAMPLES)
        measure("ov-assets, SOFT", ours, soft, SAMPLES)
        peers = [
            measure("GEOquery, series matrix", ["Rscript", "-e", GEOQUERY], matrix, SAMPLES),
            measure("GEOparse, SOFT", [peer_python, "-c", GEOPARSE], soft, SAMPLES, repeats=1),
        ]
        fewer, more = (
            measure("ov-assets, series matrix", ours, write_series(folder, samples), samples)
            for samples in (SAMPLES // 10, SAMPLES * 10)
        )
    assert own
    if any(peers):
        print(f"{min(filter(None, peers)) / own:.1f} times as fast as the faster peer (target: 2)")
    if fewer and more:
        print(f"Ten times the samples cost {own / fewer:.1f}, then {more / own:.1f} times as much (target: 12)")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else sys.executable)
