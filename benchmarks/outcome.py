"""The outcome study: its speed beside scikit-learn, what a noise assay costs, and its accuracy on public data."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import OV, ROOT, Bench, Verdict, command, figure, scratch
from benchmarks.plain.stacked_ridge import fitted_stack
from ov_assets.methods.classifiers.ridge import PENALTIES, Task
from ov_assets.methods.parallel import on_one_core
from ov_assets.orchestration.node import Key
from ov_assets.studies.core import Dataset
from ov_assets.studies.core.evaluation import evaluate
from ov_assets.studies.outcome.data_steps import Predictors
from ov_assets.studies.outcome.model_steps import folds_of, without_assays
from ov_assets.studies.outcome.procedure import StackedAssays
from ov_assets.studies.outcome.settings import LEARNER_TITLES, PredictionSettings
from ov_assets.studies.response.tissue_steps import ridge_validation
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.estimates import with_interval
from ov_assets_tests.projects import InMemory

SETTINGS = PredictionSettings(kind="outcome", train=("lab",), outcome="y", cut=0, repeats=1)
SEEDS = range(5)

_VERHAAK = """
[studies.verhaak]
kind = "outcome"
train = {}
outcome = "Verhaak.subtypes"
classes = ["DIF", "IMR", "MES", "PRO"]
"""
_METRICS = {
    "hrd": ("auc", 0.85),
    "subtype": ("balanced_accuracy", 0.82),
    "verhaak": ("accuracy", 0.75),
    "olaparib": ("spearman", 0.40),
    "platinum": ("auc", None),
    "debulking": ("auc", None),
    "histotype": ("balanced_accuracy", None),
    "shrinkage": ("spearman", None),
}
"""Of each study on public data, with its floor."""


def simulated(count: int, widths: list[int], effect: float = 1.0, seed: int = 0) -> Predictors:
    """In each assay, up to 200 features follow a cause of its own, and the causes add up to the outcome."""
    rng, assays, risk = np.random.default_rng(seed), {}, np.zeros(count)
    for width in widths:
        cause, values = rng.normal(size=count), rng.normal(size=(count, width))
        values[:, :200] += 0.5 * cause[:, None]
        assays[f"assay {len(assays)}"], risk = pd.DataFrame(values).add_prefix("f"), risk + effect * cause
    sheet = pd.DataFrame(
        {"y": risk + rng.normal(size=count), "cohort": "lab", "stratum": "lab", "patient": range(count)}
    )
    samples = sheet.assign(sample_id=sheet.index.astype(str)).join(SETTINGS.target.read(sheet))
    return Predictors(samples=samples, assays=assays, covariates=pd.DataFrame(), sources={})


def nested(data: Predictors, settings: PredictionSettings = SETTINGS) -> Results:
    procedure = StackedAssays(data, settings)
    return evaluate(procedure, without_assays(data), settings.target, folds_of(data, settings))


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = process_time()
    result = on_one_core(lambda _: call(), None)
    return process_time() - start, result


def _script(data: Dataset) -> np.ndarray:
    samples, probabilities = data.samples, np.empty(len(data.samples))
    values = [each.to_numpy() for each in data.assays.values()]
    for test in SETTINGS.patient_folds.masks(samples, SETTINGS.target):
        classes = samples.group[~test].to_numpy()
        inner = Task.of_classes(classes, samples.patient[~test].to_numpy(), 0 * classes).folds
        parts = ([each[rows] for each in values] for rows in (~test, test))
        probabilities[test] = fitted_stack(next(parts), next(parts), classes, inner, PENALTIES)[0]
    return probabilities


def _speed(bench: Bench) -> None:
    data = simulated(bench.sized(250, 60), [bench.sized(20_000, 300), bench.sized(800, 50)])
    nested(simulated(40, [5]))  # Imports are not timed.
    table = bench.table("Nested study", "ov-assets", "scikit-learn script", "Ratio", "Largest difference", "Target")

    def beside_script() -> list[object]:
        (ours, results), (theirs, expected) = _timed(partial(nested, data)), _timed(partial(_script, data))
        found = results.table("predictions", model="final").set_index("sample_id").score[data.samples.sample_id]
        gap = np.abs(found.to_numpy() - expected).max()
        cells = (
            f"{figure(ours)} s",
            f"{figure(theirs)} s",
            f"{figure(theirs / ours)}×",
            Verdict(f"{gap:.0e}", gap < 1e-4),
        )
        return [*cells, table.target("10×", theirs > 10 * ours)]

    def with_keys(**keys: object) -> list[str]:
        return [f"{figure(_timed(partial(nested, data, SETTINGS.model_copy(update=keys)))[0])} s"]

    table.row("ridge", beside_script)
    for name in list(LEARNER_TITLES)[1:]:
        table.row(f"with {name}", partial(with_keys, learners=(name,)))
    table.row("with max_features = 20", partial(with_keys, max_features=20))


def _noise(bench: Bench) -> None:
    table = bench.table("150 patients", "AUC", "With a noise assay", "Target")

    def cells(effect: float) -> list[object]:
        areas = []
        for seed in range(bench.sized(20, 2)):
            data = simulated(150, [20], effect, seed)
            noise = pd.DataFrame(np.random.default_rng([seed, 1]).normal(size=(150, bench.sized(20_000, 300))))
            both = Dataset(samples=data.samples, assays=data.assays | {"noise": noise.add_prefix("f")})
            areas.append([nested(each).overall("nested").value["auc"] for each in (data, both)])
        alone, beside = np.mean(areas, axis=0)
        return [f"{alone:.3f}", f"{beside:.3f}", table.target("a cost under 0.02", alone - beside < 0.02)]

    table.row("A strong signal", partial(cells, 1.2))
    table.row("A weak signal", partial(cells, 0.5))


def _public(bench: Bench, data: Path, root: Path) -> None:
    cohorts = {f"s_{it.name.replace('-', '_')}": it for it in sorted((data / "subtype-cohorts").iterdir())}
    text = (ROOT / "benchmarks" / "outcomes.toml").read_text() + _VERHAAK.format(list(cohorts))
    text += "".join(
        f'[cohorts.{name}]\nsamples = "{at}/clinical.tsv.gz"\nexpression = "{at}/expression.tsv.gz"\n'
        for name, at in cohorts.items()
    )
    (root / "ov.toml").write_text(text)
    (root / "data").symlink_to(data)
    project = cache(partial(InMemory, root))
    table = bench.table("Study", "Metric", "Mean of five seeds", "Range", "Each part", "External", "Floor")

    def cells(name: str, metric: str, floor: float | None) -> list[object]:
        def step(step: str) -> Any:
            return project().output(Key(name, step))

        settings = project().project.studies[name]
        seeded = [settings.model_copy(update={"seed": seed}) for seed in SEEDS]
        if settings.kind == "response":
            runs, parts = [ridge_validation(step("all_lines"), step("candidate_genes"), it) for it in seeded], []
        else:
            runs, parts = [nested(step("training_set"), it) for it in seeded], list(step("training_set").assays)
        models = ["final", *parts * (len(parts) > 1)]
        values = pd.DataFrame({it: [run.overall("nested", it).value[metric] for run in runs] for it in models})
        final, each = values.pop("final"), ", ".join(f"{it} {value:.2f}" for it, value in values.mean().items())
        external = step("external_validation").estimate(metric, "external") if settings.validation else None
        return [
            metric,
            f"{final.mean():.3f}",
            f"{final.min():.3f} to {final.max():.3f}",
            each,
            "" if external is None else with_interval(external, 2),
            table.target(str(floor), final.mean() >= floor) if floor else "",
        ]

    for name, metric in _METRICS.items():
        table.row(name, partial(cells, name, *metric))
    runs = bench.table("`ov run` from the files", "On the clock", "CPU", "Memory", "Target")

    def cost() -> list[object]:
        seconds, cpu, gigabytes, _ = command([OV, "run", "platinum"], root)
        target = runs.target("120 s and 2 GB", seconds < 120 and gigabytes < 2)
        return [f"{figure(seconds)} s", f"{figure(cpu)} s", f"{figure(gigabytes)} GB", target]

    runs.row("platinum, four assays", cost)


def run(bench: Bench) -> None:
    _speed(bench)
    _noise(bench)
    if bench.data:
        with scratch() as root:
            _public(bench, bench.data, root)
