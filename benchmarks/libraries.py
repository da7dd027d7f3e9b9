"""What each hand-written solver saves of a whole study, against the library that could take its place.

A study runs on one core while the solver's calls are recorded. A sample of those calls is then repeated by both sides.
"""

import json
import subprocess
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial, wraps
from pathlib import Path
from pkgutil import resolve_name
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks import projects, simulated
from benchmarks.harness import ONE_THREAD, Bench, Table, figure, scratch, variables_of

TARGET = 0.1


def _lifelines_cox(days, events, covariates, strata=None, **penalty):
    from lifelines import CoxPHFitter
    from lifelines.statistics import proportional_hazard_test

    rows = pd.DataFrame(covariates).rename(columns=str).assign(_days=days, _events=events)
    rows = (rows if strata is None else rows.assign(_strata=strata)).dropna()
    fitted = CoxPHFitter(**penalty).fit(rows, "_days", "_events", strata=None if strata is None else "_strata")
    return fitted if penalty else proportional_hazard_test(fitted, rows, "km")


def _lifelines_path(ours, penalties, l1_share=0.0):
    """Only the first fit of the path, and as a ridge, since the rest would take hours. The saving is at least this."""
    design, days, events, strata = ours.given
    _lifelines_cox(days, events, design, strata, penalizer=penalties[0])


def _liblinear_path(ours, penalties):
    """A large scale all but frees the intercept from its penalty."""
    from sklearn.linear_model import LogisticRegression

    values, is_positive, weights = ours.given
    standard = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-9)
    for penalty in penalties:
        model = LogisticRegression(C=1 / penalty, l1_ratio=1, solver="liblinear", intercept_scaling=100)
        model.fit(standard, is_positive, weights / weights.sum())


def _kmeans(values, subsets, k, draws):
    from sklearn.cluster import KMeans

    for subset in subsets:
        KMeans(k, n_init=draws.shape[1], random_state=0).fit(values[subset]).predict(values)


def _forest(grower, values, targets, weights, trees, seed, bootstrap=True):
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    forest = (RandomForestClassifier if bootstrap else ExtraTreesClassifier)(trees, random_state=seed)
    classes = targets.argmax(axis=1) if targets.ndim > 1 else targets
    forest.set_params(min_samples_leaf=grower.min_samples_leaf).fit(values, classes, weights)


class Solver(NamedTuple):
    name: str
    place: str
    """In `ov_assets.methods`, as `module:function` or `module:Class.method`."""
    library: str
    rival: Callable[..., Any]
    sample: int
    """How many of its calls are repeated."""
    alone_equals_r: bool = False


_COX = Solver("Cox model", "survival.cox:cox", "lifelines", _lifelines_cox, 8, alone_equals_r=True)
_FOREST = Solver("Forests", "classifiers.forest:grown_trees", "scikit-learn", _forest, 12)
SOLVERS = {
    "imaging": [Solver("Logistic LASSO", "classifiers.lasso:Lasso.path", "scikit-learn", _liblinear_path, 12), _FOREST],
    "consensus": [Solver("k-means", "clustering.kmeans:partitions", "scikit-learn", _kmeans, 7)],
    "prognostic": [
        _COX,
        Solver("Penalised Cox", "survival.penalised_cox:CoxLikelihood.path", "lifelines", _lifelines_path, 4),
    ],
}


def run(bench: Bench) -> None:
    table = bench.table(
        "Solver", "Size", "Study's seconds", "Calls", "Ours", "Library", "Its seconds", "Saved", "Target"
    )
    measured = cache(partial(_measured, bench))
    for kind, solvers in SOLVERS.items():
        for solver in solvers:
            table.row(f"{solver.name} in {kind}", partial(_cells, table, measured, kind, solver))


def _cells(table: Table, measured: Callable[[str], Any], kind: str, solver: Solver) -> list[object]:
    size, study, found = measured(kind)
    calls, ours, theirs = found[solver.name]
    share = (theirs - ours) / (study + theirs - ours)
    target = "alone equals R" if solver.alone_equals_r else table.target(f"{TARGET:.0%}", share >= TARGET)
    return [size, figure(study), f"{calls:,}", figure(ours), solver.library, figure(theirs), f"{share:.0%}", target]


def _measured(bench: Bench, kind: str) -> tuple[str, float, dict[str, list[float]]]:
    with scratch() as root:
        if kind == "consensus":
            simulated.write_study(root, kind, [300], [60], genes := bench.sized(12_000, 2000))
            size = f"300 + 60 patients, {genes:,} genes"
        else:
            size = getattr(projects, kind)(root, bench)
        output = subprocess.check_output([sys.executable, "-m", __name__, kind], cwd=root, env=variables_of(ONE_THREAD))
    return size, *json.loads(output.splitlines()[-1])


def _record(solver: Solver, calls: list[Any]) -> Callable[..., Any]:
    """Put a recorder in the solver's place, wherever it has been imported, and give the solver."""
    path = f"ov_assets.methods.{solver.place}"
    original = resolve_name(path)

    @wraps(original)
    def recorder(*arguments: Any, **options: Any) -> Any:
        calls.append((arguments, options))
        return original(*arguments, **options)

    owners = [module for name, module in sys.modules.items() if name.startswith("ov_assets.")]
    if "." in solver.place.partition(":")[2]:
        owners = [owner := resolve_name(path.rpartition(".")[0])]
        create = owner.__init__
        owner.__init__ = lambda self, *given: vars(self).update(given=given) or create(self, *given)
    for owner in owners:
        if vars(owner).get(original.__name__) is original:
            setattr(owner, original.__name__, recorder)
    return original


def _seconds(function: Callable[..., Any], calls: list[Any]) -> list[float]:
    """Of each call. One that the library cannot solve counts with the time until it gives up."""
    seconds = []
    for arguments, options in [calls[0], *calls]:  # The first may import a library.
        start = process_time()
        try:
            function(*arguments, **options)
        except ValueError as error:
            if type(error).__name__ != "ConvergenceError":
                raise
        seconds.append(process_time() - start)
    return seconds[1:]


def main(kind: str) -> None:
    from ov_assets.collector import collect_seldom
    from ov_assets.orchestration.opening import open_folder
    from ov_assets.orchestration.runner import run_project

    collect_seldom()
    calls, found = defaultdict(list), {}
    originals = {solver: _record(solver, calls[solver]) for solver in SOLVERS[kind]}
    outcome = run_project(open_folder(Path()))
    assert all(status.state == "fresh" for status in outcome.statuses.values())
    study = process_time()
    warnings.simplefilter("ignore")
    for solver, original in originals.items():
        made = calls[solver]
        sample = [made[at] for at in np.random.default_rng(0).permutation(len(made))[: solver.sample]]
        seconds = [len(made) * np.mean(_seconds(side, sample)) for side in (original, solver.rival)]
        found[solver.name] = [len(made), *seconds]
    print(json.dumps([study, found]))


if __name__ == "__main__":
    main(sys.argv[1])
