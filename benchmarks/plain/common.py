"""What several scripts do: read the cohorts, use all cores, deal the folds, test genes, and draw."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, parallel_config
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pylimma import e_bayes, lm_fit
from scipy.stats import false_discovery_control, zscore

from ov_assets.methods.evaluation.folds import Labels, grouped_folds


@cache
def project() -> dict[str, Any]:
    return tomllib.loads(Path("ov.toml").read_text())


def settings() -> dict[str, Any]:
    return project()["studies"]["study"]


def read_cohorts(names: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Samples by genes, and the sheets with a column `cohort`."""
    files = {name: project()["cohorts"][name] for name in names}
    values = pd.concat(pd.read_csv(each["expression"], sep="\t", index_col=0).T for each in files.values())
    sheet = pd.concat(pd.read_csv(each["samples"], index_col=0).assign(cohort=name) for name, each in files.items())
    return values.sort_index(axis=1), sheet.loc[values.index]


def each(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """A loop on all cores. One inside it keeps to its own core."""
    return Parallel(-1)(delayed(_alone)(work, item) for item in items)


def _alone(work: Callable[[Any], Any], item: Any) -> Any:
    with parallel_config("sequential"):
        return work(item)


def held_out(classes: Any, strata: Any = None, patients: Any = None, seed: int = 0) -> list[np.ndarray]:
    """Masks of five folds."""
    folds = grouped_folds(Labels.of(classes, patients, strata), 5, seed)
    return [folds == fold for fold in range(folds.max() + 1)]


def limma(values: pd.DataFrame, classes: Any, batches: Any = None) -> pd.DataFrame:
    design = np.column_stack([np.ones(len(values)) if batches is None else pd.get_dummies(batches), classes])
    fit = e_bayes(lm_fit(values.to_numpy().T, design.astype(float)))
    tests = pd.DataFrame({name: fit[name][:, -1] for name in ("coefficients", "t", "p_value")}, values.columns)
    return tests.assign(fdr=false_discovery_control(tests.p_value))


@contextmanager
def drawing(name: str) -> Iterator[Axes]:
    figure = Figure(layout="constrained")
    yield figure.subplots()
    figure.savefig(f"{name}.svg")


def heatmap(name: str, values: pd.DataFrame) -> None:
    with drawing(name) as axes:
        axes.imshow(zscore(values).T, aspect="auto", cmap="RdBu_r")
        axes.set_yticks(range(values.shape[1]), values.columns)
