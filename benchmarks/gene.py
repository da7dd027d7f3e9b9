"""Time `ov gene` on twelve simulated cohorts of 20,000 genes and 300 samples, which are published without a run."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from ov_assets.orchestration.opening import open_folder, settle
from ov_assets.warehouse.manifests import Manifest, commit
from ov_assets.warehouse.store import Store

COHORTS, GENES, SAMPLES, NORMALS = 12, 20_000, 300, 20


def publish(root: Path) -> None:
    (root / "ov.toml").touch()
    folder, rng = open_folder(root), np.random.default_rng(0)
    store = Store(folder)
    for name in (f"cohort{number}" for number in range(COHORTS)):
        ids = [f"{name}_{number}" for number in range(SAMPLES)]
        samples = pd.DataFrame({"cohort": name, "sample_id": ids, "patient_id": ids})
        samples["diagnosis"] = np.where(samples.index < NORMALS, "healthy", "tumor")
        for endpoint in ("os", "rfs"):
            samples[f"{endpoint}_days"] = rng.exponential(1000, SAMPLES).round()
            samples[f"{endpoint}_event"] = rng.random(SAMPLES) < 0.6
        matrix = pd.DataFrame(rng.normal(8, 1, (SAMPLES, GENES)), ids).add_prefix("GENE")
        commit(folder, Manifest(name, {"samples": store.put_frame(samples), "expression": store.put_matrix(matrix)}))
    settle(folder)


if __name__ == "__main__":
    with TemporaryDirectory() as root:
        publish(Path(root))
        for gene in ("GENE7", "GENE12345", "GENE19999"):
            start = time.perf_counter()
            command = [Path(sys.executable).with_name("ov"), "gene", gene]
            process = subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            print(
                f"{gene}: {used.ru_utime + used.ru_stime:.1f} CPU s, {time.perf_counter() - start:.1f} s on the clock"
            )
