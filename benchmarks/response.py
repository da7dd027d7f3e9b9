"""Time the response study at the paper's size: its random panels against libsvm, and `ov run` with and without signal.

Exits non-zero when a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
from sklearn.svm import _libsvm
from study import GIGABYTE, MOST_GIGABYTES, OV

from ov_assets.demo.screen import DRUG, Screen
from ov_assets.methods.genetic import random_panels
from ov_assets.methods.kruskal import kruskal_wallis
from ov_assets.methods.ordered_svm import leave_one_out

GENES, GROUPS, PANELS, PEER_PANELS, LEAST_RATIO = 18_000, np.repeat([0, 1, 2], [9, 8, 8]), 100_000, 5_000, 10
CASES = {"noise": (0.0, 180), "signal": (1.2, 600)}
"""The planted effect, and the most seconds."""


def libsvm_loop(values: np.ndarray, panels: np.ndarray) -> np.ndarray:
    """libsvm by scikit-learn's bare binding, without the checks that make `SVC` several times slower."""
    _libsvm.set_verbosity_wrap(0)
    classes, is_right = GROUPS.astype(float), np.empty((len(panels), len(GROUPS)), dtype=bool)
    trainings = ~np.eye(len(GROUPS), dtype=bool)
    for panel, hits in zip(panels, is_right, strict=True):
        part = np.ascontiguousarray(values[:, panel])
        for line, rows in enumerate(trainings):
            fitted = _libsvm.fit(part[rows], classes[rows], gamma=0.1)
            hits[line] = _libsvm.predict(part[line : line + 1], *fitted[:7], gamma=0.1)[0] == classes[line]
    return is_right


def time_panels() -> bool:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(len(GROUPS), GENES))
    values = values[:, kruskal_wallis(values, GROUPS)[1] < 0.01]
    values, panels = (values - values.mean(0)) / values.std(0, ddof=1), random_panels(values.shape[1], 10, PANELS, rng)
    leave_one_out(values, GROUPS, panels[:1], 1, 0.1)
    start = process_time()
    ours = leave_one_out(values, GROUPS, panels, 1, 0.1)
    middle = process_time()
    theirs = libsvm_loop(values, panels[:PEER_PANELS])
    own, peer = middle - start, (process_time() - middle) * PANELS / PEER_PANELS
    print(
        f"{PANELS:,} panels: {own:.1f} CPU s; libsvm {peer:.0f}, from {PEER_PANELS:,} of them; {peer / own:.1f} times."
    )
    print(
        f"{(ours[:PEER_PANELS] == theirs).mean():.3%} of calls agree; {ours.all(axis=1).mean():.1%} are perfect panels."
    )
    return peer / own >= LEAST_RATIO


def time_study(case: str) -> bool:
    effect, most = CASES[case]
    screen = Screen.of(GENES, effect=effect)
    lines, responses = screen.lines("lines", len(GROUPS))
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        responses.to_csv(root / "screen.csv", index=False)
        study = (
            f'kind = "response"\ntrain = "lines"\nvalidate = "tumours"\ndrug_response = "screen.csv"\ndrug = "{DRUG}"'
        )
        cohorts = lines.declare(root) + screen.patients("tumours", 300).declare(root)
        (root / "ov.toml").write_text(f"{cohorts}[studies.{case}]\n{study}\n")
        start = perf_counter()
        _, status, used = os.wait4(subprocess.Popen([OV, "run"], cwd=root).pid, 0)
        seconds, gigabytes = perf_counter() - start, used.ru_maxrss / GIGABYTE
        subprocess.run([OV, "sql", "SELECT n AS shuffles FROM performance WHERE metric = 'permutation_p'"], cwd=root)
    print(f"{case}: {seconds:.0f} s (target {most}), {used.ru_utime + used.ru_stime:.0f} CPU s, {gigabytes:.2f} GB.")
    return not status and seconds <= most and gigabytes <= MOST_GIGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["panels", *CASES])
    only = parser.parse_args().only
    cases = [only] if only else ["panels", *CASES]
    met = [time_panels() if case == "panels" else time_study(case) for case in cases]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
