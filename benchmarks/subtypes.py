"""Time ISIS's search beside a direct NumPy version, and a whole subtype study: `python -m benchmarks.subtypes DATA`.

The study finds splits in E-MTAB-386, and validates them on three real cohorts and seven simulated genome-wide ones.
Exits non-zero when a result differs or a target is missed.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.study import measure
from ov_assets.demo.simulator import simulate_biology
from ov_assets.demo.tumours import simulate_tumours
from ov_assets.methods.isis import climb, standardised, starting_splits
from ov_assets_tests.methods import isis_reference

RATIO, SECONDS, GIGABYTES = 15, 180, 2
SIMULATED = (118, 110, 285, 185, 510, 157, 53)
"""Patients, as in seven of the paper's validation cohorts."""
PEER_STARTS = 8


def search_ratio(data: Path) -> float:
    """Both sides climb from the same starts on the 1,000 most variable probes, on one thread."""
    matrix = pd.read_csv(data / "cohorts/E-MTAB-386/expression.tsv.gz", sep="\t", index_col=0)
    values = np.ascontiguousarray(standardised(matrix.loc[matrix.var(axis=1).nlargest(1000).index].to_numpy().T))
    starts = starting_splits(values, 146, 13)
    some = starts[:: len(starts) // PEER_STARTS][:PEER_STARTS]
    climb(values, some[:1], 100, 13)
    with threadpool_limits(1):
        clock = [time.process_time()]
        expected = {isis_reference.peak(values, start, 100, 13).tobytes() for start in some}
        clock.append(time.process_time())
        found = {split.tobytes() for split in climb(values, some, 100, 13)[0]}
        clock.append(time.process_time())
        climb(values, starts, 100, 13)
        peer, ours, whole = np.diff([*clock, time.process_time()])
    if found != expected:
        sys.exit("The searches end at different splits.")
    print(f"{PEER_STARTS} starts: NumPy {peer:.1f} s, ours {ours:.3f} s, {peer / ours:.0f}×. All 146: {whole:.2f} s.")
    return peer / ours


def write_project(root: Path, data: Path) -> None:
    (root / "public").symlink_to(data)
    config = '[reference]\ngene_sets = { go = "public/reference/gene-sets/go_bp.gmt" }\n'
    real = ["E-MTAB-386", "GSE14764", "GSE51088", "GSE8842"]
    for name in real:
        files = {"expression": "expression", "samples": "clinical", "probes": "features"}
        paths = {key: f"cohorts/{name}/{file}.tsv.gz" for key, file in files.items()}
        lines = [f'{key} = "public/{path}"\n' for key, path in paths.items() if (data / path).exists()]
        config += f"[cohorts.{name}]\n{''.join(lines)}"
    genes = pd.read_csv(data / "cohorts/E-MTAB-386/features.tsv.gz", sep="\t").gene.dropna().unique()
    biology = simulate_biology(n_genes=20_000)
    names = dict(zip(biology.baseline.index, genes, strict=False))
    simulated = [f"simulated_{number + 1}" for number in range(len(SIMULATED))]
    for name, size in zip(simulated, SIMULATED, strict=True):
        cohort = simulate_tumours(biology, name, size)
        config += replace(cohort, matrix=cohort.matrix.rename(names)).declare(root)
    config += f'[studies.subtypes]\nkind = "subtypes"\ntrain = {real[:1]}\nvalidate = {real[1:] + simulated}\n'
    (root / "ov.toml").write_text(config)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cohorts/ and reference/")
    data = parser.parse_args().data.resolve()
    ratio = search_ratio(data)
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), data)
        seconds, gigabytes = measure(Path(folder), ["run"])
    print(f"The whole study: {seconds:.0f} s and {gigabytes:.2f} GB, against {SECONDS} s and {GIGABYTES} GB.")
    sys.exit(ratio < RATIO or seconds > SECONDS or gigabytes > GIGABYTES)


if __name__ == "__main__":
    main()
