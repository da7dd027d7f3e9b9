"""Print Markdown tables of time and memory. Exits non-zero if a row fails, a result differs or a target is missed."""

import argparse
import sys
import traceback
from importlib import import_module
from pathlib import Path
from time import perf_counter

from benchmarks.harness import Bench

PARTS = [
    "methods",
    "libraries",
    "readers",
    "radiomics",
    "baseline",
    "features",
    "public",
    "studies",
    "verdicts",
    "outcome",
    "published",
    "designs",
    "imaging_size",
    "laboratory",
    "scale",
]
"""Modules of this package, each with a function `run(bench: Bench) -> None`."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="the rows whose name holds such a word")
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the sizes; targets hold only at 1")
    parser.add_argument("--data", type=Path, help="the folder of public data; rows that need it are otherwise left out")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    bench = Bench(options.scale, options.only, options.data and options.data.resolve())
    for part in options.parts or PARTS:
        print(f"\n## {part}", flush=True)
        start = perf_counter()
        try:
            import_module(f"benchmarks.{part}").run(bench)
        except Exception:
            traceback.print_exc()
            bench.faults.append(f"{part} failed")
        print(f"\nThe part took {perf_counter() - start:.0f} s.", flush=True)
    if not bench.rows and not bench.faults:
        parser.error("no row was chosen")
    print("".join(f"\n- {fault}" for fault in bench.faults))
    return bool(bench.faults)


if __name__ == "__main__":
    sys.exit(main())
