"""Time `ov run` on a simulated study of the diagnostic paper's size, with the given gene sets and 22 cell types.

The simulated genes stand in for the 13,000 that are in the most sets. Exits non-zero when a target is missed.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import pandas as pd

from ov_assets.demo.references import write_references
from ov_assets.demo.simulator import simulate_biology, simulate_cohort, with_immune_cells
from ov_assets.sources.gene_sets import read_gene_sets

GENES, CELL_TYPES, GENES_A_TYPE = 13_000, 22, 25
# Tumours and normals: 363 samples in training, and a cohort to validate on.
TRAINING = {"a": (185, 10), "b": (32, 6), "c": (18, 12), "d": (30, 10), "e": (16, 6), "f": (28, 10)}
VALIDATION = {"new": (40, 10)}
MOST_SECONDS, MOST_GIGABYTES = 180, 2


def write_project(root: Path, files: list[Path]) -> None:
    biology = simulate_biology(GENES - CELL_TYPES * GENES_A_TYPE, n_markers=380)
    biology = with_immune_cells(biology, CELL_TYPES, GENES_A_TYPE)
    collections = {file.stem: read_gene_sets(Path(), str(file))[0].astype("str") for file in files}
    commonest = pd.concat(collections.values()).gene.value_counts().index
    stand_ins = dict(zip(commonest, biology.baseline.index, strict=False))
    lines = ["[reference]", f'cell_signature = "{write_references(biology, root)[1]}"']
    for name, rows in collections.items():
        sets = rows.gene.map(stand_ins).fillna(rows.gene).groupby(rows.gene_set).agg("\t".join)
        (root / f"{name}.gmt").write_text("".join(f"{title}\t\t{genes}\n" for title, genes in sets.items()))
        lines.append(f'gene_sets."{name}" = "{name}.gmt"')
    for name, sizes in (TRAINING | VALIDATION).items():
        written = simulate_cohort(biology, name, *sizes).write(root)
        lines += [f"[cohorts.{name}]", *(f'{key} = "{file}"' for key, file in written.items())]
    lines += ["[studies.markers]", 'kind = "diagnostic"', f"train = {list(TRAINING)}", f"validate = {list(VALIDATION)}"]
    (root / "ov.toml").write_text("\n".join(lines))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gmt", nargs="+", type=Path, help="GMT files, such as the Gene Ontology's three")
    files = parser.parse_args().gmt
    with tempfile.TemporaryDirectory() as root:
        write_project(Path(root), files)
        start = perf_counter()
        subprocess.run([Path(sys.executable).with_name("ov"), "run"], cwd=root, check=True)
        seconds, used = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    gigabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    print(f"{seconds:.0f} s (target {MOST_SECONDS}), of which {used.ru_utime + used.ru_stime:.0f} s of CPU.")
    print(f"{gigabytes:.2f} GB at the peak (target {MOST_GIGABYTES}).")
    return int(seconds > MOST_SECONDS or gigabytes > MOST_GIGABYTES)


if __name__ == "__main__":
    sys.exit(main())
