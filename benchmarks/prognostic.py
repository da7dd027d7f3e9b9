"""Time the Cox screen beside a loop of R's `coxph.fit`, in CPU seconds on simulated data. It fails if they differ."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ov_assets.methods.cox_screen import cox_screen

PATIENTS, GENES, TARGET = 500, 20_000, 6
PEER = f"""library(survival)
d <- matrix(readBin("data", "double", {PATIENTS * (GENES + 2)}), {PATIENTS}, byrow = TRUE)
y <- Surv(d[, 1], d[, 2]); control <- coxph.control()
fit <- function(gene) with(coxph.fit(d[, gene, drop = FALSE], y, NULL, NULL, NULL, control, NULL, "efron", NULL, FALSE),
    c(coefficients, sqrt(var)))
seconds <- system.time(found <- vapply(3:ncol(d), fit, numeric(2)))
writeBin(c(sum(seconds[1:2]), found), "result")
"""


def main() -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (PATIENTS, GENES))
    days, events = rng.exponential(1000 / np.exp(0.5 * (values[:, 0] - 8))).round(), rng.random(PATIENTS) < 0.6
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([days, events, values]).tofile(Path(folder) / "data")
        subprocess.run(["Rscript", "-e", PEER], cwd=folder, check=True)
        peer, *expected = np.fromfile(Path(folder) / "result")
    cox_screen(values[:, :2], days, events)
    began = time.process_time()
    found = cox_screen(values, days, events)
    ours = time.process_time() - began
    np.testing.assert_allclose(np.transpose(found).ravel(), expected, atol=1e-6)
    print(f"{PATIENTS} × {GENES:,}: coxph.fit {peer:.2f} s, ours {ours:.2f} s, {peer / ours:.1f}× (target {TARGET}×).")
    sys.exit(bool(peer / ours < TARGET))


if __name__ == "__main__":
    main()
