"""Run R as an independent reference."""

import shutil
import subprocess

import pandas as pd
import pytest


def run_r(folder, code, **tables):
    """Run `code` with each table bound to a data frame of its name, and return the data frame that it ends with."""
    if shutil.which("Rscript") is None:
        pytest.skip("R is not installed")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    reads = "".join(f'{name} <- read.csv("{name}.csv", row.names = 1, check.names = FALSE)\n' for name in tables)
    (folder / "reference.R").write_text(f'{reads}write.csv(local({{\n{code}\n}}), "result.csv")\n')
    finished = subprocess.run(["Rscript", "reference.R"], cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return pd.read_csv(folder / "result.csv", index_col=0)
