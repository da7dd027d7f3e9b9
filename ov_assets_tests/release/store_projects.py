"""Store two small simulated projects as this release writes them, for `test_stored_projects.py`.

Run `python -m ov_assets_tests.release.store_projects` when a release has a new format. Never replace an archive: it
stands for what users have on disk. Paths are stored too, so install into a neutral place first. With the argument
`whole` or `versions`, only that archive is made.
"""

import gzip
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

from ov_assets.api import open_project
from ov_assets.demo import project as demo
from ov_assets.demo import references
from ov_assets.demo.simulator import simulate_biology, with_immune_cells
from ov_assets.project.folder import FORMAT
from ov_assets_tests.projects import STUDY, make_project, ov

STORED = Path(__file__).with_name("stored")
STUDIES = f"""{STUDY}
[studies.changes]
kind = "compare"
cohorts = ["lab"]
by = "diagnosis"
groups = ["healthy", "tumor"]
covariates = ["age"]

[studies.tissue]
kind = "outcome"
train = ["lab"]
validate = ["other"]
outcome = "diagnosis"
classes = ["healthy", "tumor"]
covariates = ["age"]
folds = 3
repeats = 1
"""


def whole(root):
    """A study with a panel, one with covariates and one without a model, with all that a run leaves."""
    ov(unzipped(make_project(root, STUDIES)), "run")
    shutil.rmtree(root / ".ov" / "readers", ignore_errors=True)
    expect(root, "samples", "panels", "performance", "predictions", "gains", "differential_expression")


def versions(root):
    """Every kind of study, with only what no run can make again: inputs and model versions."""
    demo.BIOLOGY = references.BIOLOGY = with_immune_cells(simulate_biology(n_genes=220, n_markers=12, effect=1.5))
    ov(unzipped(demo.write_demo(root)), "run")
    expect(root, "panels", "performance", "predictions")
    for path in [root / "reports", root / "habitats", root / "ov.duckdb", *(root / ".ov").iterdir()]:
        if path.name not in ("versions", "format"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    keep_few_scans(root)


def unzipped(root):
    """The matrices stay gzip files, but uncompressed ones, which the archive's xz packs more tightly."""
    for path in (root / "data").glob("*.tsv.gz"):
        path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()), compresslevel=0, mtime=0))
    return root


def expect(root, *tables):
    (root / "expected").mkdir()
    for name in tables:
        open_project(root).table(name).to_parquet(root / "expected" / f"{name}.parquet", compression="zstd")


def keep_few_scans(root):
    """Scans would be most of the archive. The results that need the others are no longer expected."""
    for cohort in ("mri_patients", "later_mri_patients"):
        sheet = pd.read_csv(root / "data" / f"{cohort}.csv", dtype=str)
        sheet[:4].to_csv(root / "data" / f"{cohort}.csv", index=False)
        for path in sheet[4:].filter(regex="image|mask").stack().dropna():
            (root / "data" / path).unlink()
    for name in ("performance", "predictions"):
        rows = pd.read_parquet(path := root / "expected" / f"{name}.parquet")
        is_kept = rows.sample_id.isin(sheet.sample_id[:4]) if "sample_id" in rows else False
        rows[(rows.study != "mri") | (rows.protocol != "external") | is_kept].to_parquet(path, compression="zstd")


if __name__ == "__main__":
    for make in [it for it in (whole, versions) if it.__name__ in sys.argv or len(sys.argv) == 1]:
        with tempfile.TemporaryDirectory() as folder:
            make(root := Path(folder) / "project")
            with tarfile.open(STORED / f"{make.__name__}-{FORMAT}.tar.xz", "x:xz", preset=9) as archive:
                archive.add(root, root.name)
