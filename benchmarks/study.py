"""Run the README's study of real cohorts in a new folder, and time each command as a user meets it.

Exits non-zero when a target is missed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OV = Path(sys.executable).with_name("ov")
GIGABYTE = 1e9 / (1 if sys.platform == "darwin" else 1024)  # In the units of ru_maxrss.

COMMANDS = [
    ("first run", ["run"], 60),
    ("run with nothing to do", ["run"], 5),
    ("help", ["--help"], 1),
    ("sql, one gene", ["sql", "SELECT cohort, avg(value) FROM expression WHERE gene = 'REEP1' GROUP BY cohort"], 1),
    ("status", ["status"], None),
    ("check", ["check"], None),
    ("predict, 172 samples", ["predict", "markers", "data/cohorts/GSE51088/expression.tsv.gz"], None),
]
MOST_GIGABYTES = 2


def measure(root: Path, arguments: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and the peak memory in GB of the command's largest process."""
    began = time.perf_counter()
    process = subprocess.Popen([OV, *arguments], cwd=root, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"ov {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss / GIGABYTE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds cohorts/ and reference/")
    data, missed = parser.parse_args().data.resolve(), False
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        shutil.copy(Path(__file__).with_name("ov.toml"), root)
        (root / "data").symlink_to(data)
        print("| Command | Seconds | Target | Share of target | Peak GB |\n|---|---|---|---|---|")
        for name, arguments, target in COMMANDS:
            seconds, gigabytes = measure(root, arguments)
            share = f"{seconds / target:.2f}" if target else ""
            print(f"| {name} | {seconds:.1f} | {target or ''} | {share} | {gigabytes:.2f} |", flush=True)
            missed |= gigabytes > MOST_GIGABYTES or bool(target and seconds > target)
        subprocess.run([OV, "sql", "FROM study_summary"], cwd=root, check=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
