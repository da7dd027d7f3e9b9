"""Cut runs of every kind of study short, and see that results stay whole: ``python -m ov_assets_tests.kills 50``.

With ``--disk DIR``, a folder on a small file system of its own, runs are cut short by filling that instead.
"""

import argparse
import multiprocessing
import os
import random
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import count, cycle
from pathlib import Path

import duckdb

from ov_assets.project.folder import Folder
from ov_assets.studies.kind import kinds
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.schema import TABLES
from ov_assets.warehouse.store import Store
from ov_assets_tests.projects import below_the_title, champion, in_this_process, not_fresh, ov, report
from ov_assets_tests.studies.test_contract import CASES, two_classes

_BYTES_OF_A_RUN = 8e6
_BEFORE_COMMITS = ("lab/cohort", "markers/report", "markers/mlflow_run", "markers/published")
_APART = ("features", "leaderboards")
_PARTS = ("study", *_APART)
_STUDIES = {kind: CASES[kind][:2] for kind in kinds().keys() & CASES.keys()}
_STUDIES["compare"] = (two_classes, 'by = "diagnosis"')
# A run's imports write nothing and take half of its time, so each is forked from a process that has made them.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["ov_assets_tests.studies.test_contract", "ov_assets.orchestration.dagster.launch", "ov_assets.tracking.registry"]
)


def _published_apart(root):
    """The tables, and the messages among the findings, that a study publishes by manifests of their own."""
    folder, owners = Folder(root), {}
    for section in _APART:
        for manifest in published(folder, section, "markers").values():
            for table, file in manifest.tables.items():
                names = Store(folder).frame(file).message if table == "findings" else [table]
                owners |= dict.fromkeys(names, section)
    return owners


def _by_manifest(seen, owners):
    rows = {part: [row for name, row in seen["study"] if owners.get(name, "study") == part] for part in _PARTS}
    return seen | {part: its or None for part, its in rows.items()}


def what_users_see(root):
    """Each thing that must be all old or all new. Reading it fails if it is damaged."""
    from mlflow.exceptions import MlflowException
    from mlflow.pyfunc import load_model

    seen = dict.fromkeys(["cohort", "report", "champion"]) | {"study": []}
    if (root / "ov.duckdb").exists():
        with duckdb.connect() as connection:
            connection.execute(f"ATTACH $${root}/ov.duckdb$$ AS ov (READ_ONLY); USE ov")

            def rows(table, where):
                name = "message" if table == "findings" else f"'{table}'"
                found = connection.execute(f"SELECT {name}, * FROM {table} WHERE {where} ORDER BY ALL").fetchall()
                return [(row[0], repr(row)) for row in found]

            seen["cohort"] = [*rows("samples", "cohort = 'lab'"), *rows("expression", "cohort = 'lab'")] or None
            of_studies = [name for name, table in TABLES.items() if "study" in [each.name for each in table.columns]]
            seen["study"] = [row for table in of_studies for row in rows(table, "study = 'markers'")]
    if (root / "reports" / "markers.html").exists():
        seen["report"] = below_the_title(report(root))
    version = None
    if (root / ".ov" / "mlflow.db").exists():
        with suppress(MlflowException):  # There is no champion yet.
            version = champion(root)
    if version:
        seen["champion"] = load_model(version.source)._model_impl.model.to_json()
    return seen


def trial(root, change, cut_short):
    """Change the data, and cut a run short. Returns whether each thing was then old or new; None if the run ended."""
    before, owners = what_users_see(root), _published_apart(root)
    change(root)
    was_cut = cut_short(root)
    between = what_users_see(root)
    ov(root, "run")
    after, owners = what_users_see(root), owners | _published_apart(root)
    assert not not_fresh(root)
    before, between, after = (_by_manifest(it, owners) for it in (before, between, after))
    absent = set(_APART) - set(owners.values()) | (set() if (root / ".ov" / "versions").exists() else {"champion"})
    for name in (present := [it for it in before if it not in absent]):
        assert after[name] not in (None, before[name]), f"the next run did not renew the {name}"
        assert between[name] in (before[name], after[name]), f"the {name} was neither old nor new"
    return {name: "old" if between[name] == before[name] else "new" for name in present} if was_cut else None


def _run(root):
    status, _, errors = in_this_process(root, ["run"])
    print(f"  {errors.strip()[-300:]!r}", flush=True)
    is_noisy = any(word in errors for word in ("Traceback", "Unexpected", "Exception", "[SQL"))
    raise SystemExit(2 if is_noisy else status)


def killing(seconds, after_step):
    """Kill a run so long after it has finished a step."""

    def cut_short(root):
        record = root / ".ov" / "steps" / f"{after_step}.success.json"
        last = record.exists() and record.read_bytes()
        (process := _FORKS.Process(target=_run, args=[root])).start()
        while (record.exists() and record.read_bytes()) == last and process.is_alive():
            time.sleep(0.01)
        time.sleep(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return bool(process.exitcode)

    return cut_short


def _killing_anywhere(chance, root):
    """Registering and publishing take a small part of a run, and do all that could mix old with new."""
    steps = _BEFORE_COMMITS if chance.random() < 0.5 else list(not_fresh(root))
    return killing(chance.uniform(0, 0.6), chance.choice(steps))(root)


def _filling(chance, root):
    with tempfile.NamedTemporaryFile(dir=root.parent) as ballast:
        os.posix_fallocate(ballast.fileno(), 0, shutil.disk_usage(root).free - int(chance.random() * _BYTES_OF_A_RUN))
        (process := _FORKS.Process(target=_run, args=[root])).start()
        process.join()
    assert process.exitcode in (0, 1), "the run did not say plainly what was wrong"
    return bool(process.exitcode)


def _simulate(kind, seed, root):
    write, keys = _STUDIES[kind]
    shutil.rmtree(root / "data", ignore_errors=True)
    cohorts = f'{"train" if kinds()[kind].model else "cohorts"} = ["lab"]'
    (root / "ov.toml").write_text(f'{write(root, seed)[0]}\n[studies.markers]\nkind = "{kind}"\n{cohorts}\n{keys}\n')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", type=int)
    parser.add_argument("--disk", type=Path)
    options, done = parser.parse_args(), 0
    with tempfile.TemporaryDirectory(dir=options.disk) as folder:
        # Each kind has a project, whose first run makes the databases, and is cut short too.
        for seed, kind in zip(count(), cycle(kinds())):
            (root := Path(folder) / kind).mkdir(exist_ok=True)
            cut_short = partial(_filling if options.disk else _killing_anywhere, random.Random(seed))
            found = trial(root, partial(_simulate, kind, seed), cut_short)
            done += bool(found)
            print(done, kind, found or "was not cut short", flush=True)
            if done == options.trials:
                break


if __name__ == "__main__":
    main()
