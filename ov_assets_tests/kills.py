"""Cut runs short, and see that results stay whole: ``python -m ov_assets_tests.kills 50``.

With ``--disk DIR``, a folder on a small file system of its own, runs are cut short by filling that instead.
"""

import argparse
import os
import random
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import duckdb

from ov_assets.warehouse.schema import TABLES
from ov_assets_tests.projects import champion, make_project, not_fresh, ov, start, write_cohort

_BYTES_OF_A_RUN = 18e6
_BEFORE_COMMITS = ("lab/cohort", "markers/report", "markers/external_validation", "markers/report", "markers/published")


def what_users_see(root):
    """Each thing that must be all old or all new. Reading it fails if it is damaged."""
    from mlflow.exceptions import MlflowException
    from mlflow.pyfunc import load_model

    seen = dict.fromkeys(["cohort", "study", "report", "champion"])
    if (root / "ov.duckdb").exists():
        with duckdb.connect() as connection:
            connection.execute(f"ATTACH $${root}/ov.duckdb$$ AS ov (READ_ONLY); USE ov")

            def rows(tables, where):
                found = [connection.execute(f"FROM {table} WHERE {where} ORDER BY ALL").fetchall() for table in tables]
                return repr(found) if any(found) else None

            seen["cohort"] = rows(["samples", "expression"], "cohort = 'lab'")
            of_studies = [name for name, table in TABLES.items() if "study" in [each.name for each in table.columns]]
            seen["study"] = rows(of_studies, "study = 'markers'")
    if (root / "reports" / "markers.html").exists():
        seen["report"] = (root / "reports" / "markers.html").read_text()
    version = None
    if (root / ".ov" / "mlflow.db").exists():
        with suppress(MlflowException):  # There is no champion yet.
            version = champion(root)
    if version:
        seen["champion"] = load_model(version.source)._model_impl.model.to_json()
    return seen


def trial(root, seed, cut_short):
    """Change the data, and cut a run short. Returns whether each thing was then old or new."""
    before = what_users_see(root)
    write_cohort(root, "lab", 16 + seed % 3, seed=seed)
    cut_short(root)
    between = what_users_see(root)
    ov(root, "run")
    after = what_users_see(root)
    assert not not_fresh(root)
    for name in before:
        assert after[name] not in (None, before[name]), f"the next run did not renew the {name}"
        assert between[name] in (before[name], after[name]), f"the {name} was neither old nor new"
    return {name: "new" if between[name] == after[name] else "old" for name in before}


def killing(seconds, after_step=None):
    """Kill a run so long after its start, or after it has finished a step."""

    def cut_short(root):
        record = root / ".ov" / "steps" / f"{after_step}.success.json"
        last = after_step and record.read_bytes()
        process = start(root, "run")
        while after_step and record.read_bytes() == last and process.poll() is None:
            time.sleep(0.01)
        time.sleep(seconds)
        process.kill()
        process.communicate()

    return cut_short


def filling(free_bytes):
    def cut_short(root):
        with tempfile.NamedTemporaryFile(dir=root.parent) as ballast:
            os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(root).free - free_bytes)
            errors = start(root, "run").communicate()[1]
        assert "Traceback" not in errors, errors
        assert "Unexpected" not in errors, errors
        print(f"  {errors.strip()[-300:]!r}")

    return cut_short


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int)
    parser.add_argument("--disk", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.disk) as folder:
        for seed in range(1, options.trials + 1):
            share = random.Random(seed).random()
            if seed % 10 == 1:  # A project's first run makes its databases, so it is cut short too.
                root = make_project(Path(folder) / f"timed{seed}")
                began = time.monotonic()
                ov(root, "run", own_process=True)
                seconds = time.monotonic() - began
                root = make_project(Path(folder) / f"project{seed}")
            if options.disk:
                cut_short = filling(int(share * _BYTES_OF_A_RUN))
            elif seed % 2:
                cut_short = killing(share * seconds * (1 if seed % 10 == 1 else 0.8))
            else:  # Registering and publishing take a small part of a run, and do all that could mix old with new.
                cut_short = killing(share * seconds / 30, _BEFORE_COMMITS[seed // 2 % len(_BEFORE_COMMITS)])
            print(seed, f"{share:.2f}", trial(root, seed, cut_short), flush=True)


if __name__ == "__main__":
    main()
