"""Simulated cell lines, and the study's steps on them."""

from dataclasses import replace

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.demo.simulator import simulate_biology
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.cell_lines import KIND
from ov_assets.studies.cell_lines.settings import CellLineSettings
from ov_assets_tests.studies.cohorts import step_outputs

BIOLOGY = simulate_biology(n_genes=1500, n_markers=20, effect=2.5)


def read(folder, name, **files):
    declared = CohortSettings(**files)
    return assemble_cohort(folder, name, declared, read_measurements(folder, name, declared))


def cohort(folder, lines, without=()):
    """Simulated lines as a project would read them, without some columns of their sheet."""
    simulated = replace(lines.cohort, sheet=lines.cohort.sheet.drop(columns=list(without)))
    return read(folder, simulated.name, **simulated.write(folder))


def settings(**keys):
    quick = {"positive": "cancer", "negative": "control", "trees": 10, "resamples": 8, "folds": 3, "repeats": 1}
    return CellLineSettings(kind="cell_lines", train="any", **quick | keys)


def study(train, keys, only=None, **given):
    """The outputs of all steps, or of those that are named."""
    steps = [step for step in KIND.steps(keys) if only is None or step.name in [*only, "candidate_genes"]]
    return step_outputs(steps, {"train": [train], "validation": [], "settings": keys} | given)
