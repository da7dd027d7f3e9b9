"""What studies find in simulated data whose truth is known: `python -m benchmarks.recovery STUDY`."""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.demo.cell_lines import simulate_lines
from ov_assets.demo.simulator import simulate_biology
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.cell_lines.data_steps import candidate_genes, training_set
from ov_assets.studies.cell_lines.model_steps import as_published, nested_validation
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets.studies.subtypes.consensus.group_steps import groups
from ov_assets.studies.subtypes.data_steps import Searchable
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets.studies.subtypes.split_steps import STABLE, candidate_splits, stable_splits


def splits(draws: int = 20, n: int = 120, genes: int = 120) -> None:
    """Two independent factors of one shape each move 30 genes, as much as the noise does. The search is a short one."""
    rng, keys = np.random.default_rng(0), {"split_genes": 20, "starts": 8, "resamples": 10}
    settings = SubtypeSettings(kind="subtypes", train=("any",), **keys)
    shapes = {
        "Gaussian": rng.standard_normal,
        "Flat": rng.random,
        "Gamma, shape 4": partial(rng.gamma, 4, 1),
        "Exponential": rng.standard_exponential,
        "Log-normal": partial(rng.lognormal, 0, 0.7),
        "t, 3 degrees of freedom": partial(rng.standard_t, 3),
    } | {
        f"Groups {apart} apart": lambda size, apart=apart: rng.normal(size=size) + apart * (rng.random(size) < 0.3)
        for apart in (3, 5)
    }
    held_out = np.arange(n) < n * settings.selection_share
    patients = pd.DataFrame({"patient": range(n), "cohort": "any", "batch": "", "is_selection": held_out})
    for name, draw in shapes.items():
        found = []
        for _ in range(draws):
            factors, values = draw((n, 2)), pd.DataFrame(rng.normal(size=(n, genes)))
            values.iloc[:, :60] += np.repeat(factors / factors.std(axis=0), 30, axis=1)
            searched = Searchable(samples=patients, assays={"expression": (values - values.mean()) / values.std()})
            found.append(stable_splits(searched, candidate_splits(searched, settings), settings).table("splits"))
        stable = sum((rows.status == STABLE).any() for rows in found)
        highest = np.sort([rows.bimodality.max() for rows in found])[-3:].round(1)
        print(f"{name}: a stable split in {stable} of {draws}. The highest bimodalities are {highest}.", flush=True)


def consensus(draws: int = 5, n: int = 150, genes: int = 300) -> None:
    """Patients vary along a few directions, over independent noise with a standard deviation of 1."""
    rng, settings = np.random.default_rng(0), SubtypeSettings(kind="subtypes", train=("any",), method="consensus")
    cases = {
        "Noise": lambda: np.zeros((n, 1)),
        "A Gaussian continuum": lambda: rng.normal(0, 8, (n, 2)),
        "A flat continuum": lambda: rng.uniform(0, 25, (n, 2)),
        "A skewed continuum": lambda: rng.exponential(8, (n, 3)),
    } | {
        f"{k} groups, {apart} apart": partial(np.multiply, np.eye(k)[np.arange(n) % k], apart / np.sqrt(2))
        for k, apart in ((3, 5), (4, 6), (4, 8), (6, 10))
    }
    patients = pd.DataFrame({"patient": range(n), "cohort": "any", "batch": ""})
    for name, draw in cases.items():
        found = []
        for _ in range(draws):
            places = draw()
            axes = np.linalg.qr(rng.normal(size=(genes, places.shape[1])))[0].T
            values = pd.DataFrame(places @ axes + rng.normal(size=(n, genes)))
            searched = Searchable(samples=patients, assays={"expression": (values - values.mean()) / values.std()})
            row = groups(searched, settings).table("group_counts", is_chosen=True).iloc[0]
            found.append(f"{row.groups} {row.status}")
        print(f"{name}: {', '.join(found)}", flush=True)


def cell_lines() -> None:
    """Triplicates of 8 and 8 lines that do not differ, ten times with and ten times without their lines declared."""
    keys = CellLineSettings(kind="cell_lines", train=("lines",), positive=("cancer",), negative=("control",), trees=20)
    biology, figures = simulate_biology(2000), []
    for seed in range(20):
        lines = simulate_lines(biology, groups=[8], n_controls=8, effect=0, group_shift=0, seed=100 + seed).cohort
        with tempfile.TemporaryDirectory() as name:
            sheet, root = lines.sheet.drop(columns=["patient_id"] * (seed >= 10)), Path(name)
            files = CohortSettings(**replace(lines, sheet=sheet).write(root))
            training = training_set(
                [assemble_cohort(root, "lines", files, read_measurements(root, "lines", files))], keys
            )
        genes = candidate_genes(training, [])
        steps = {"nested": nested_validation, "as_published": as_published}
        figures.append([step(training, genes, keys).overall(each).value["auc"] for each, step in steps.items()])
    means = np.reshape(figures, (2, 10, 2)).mean(axis=1)
    print(f"Noise, mean nested and as-published AUC: declared {means[0].round(2)}, undeclared {means[1].round(2)}.")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (splits, consensus, cell_lines)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    studies[parser.parse_args().study]()
