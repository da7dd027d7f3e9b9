"""Subtype studies of simulated tumours, run step by step."""

from dataclasses import replace

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.demo.simulator import simulate_biology
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.subtypes import KIND
from ov_assets.studies.subtypes.settings import SubtypeSettings
from ov_assets_tests.studies.cohorts import step_outputs

_FULL = simulate_biology(n_genes=600, n_markers=0)
BIOLOGY = replace(_FULL, modules=_FULL.modules.iloc[:, :2])
NOISE = replace(_FULL, modules=0 * _FULL.modules)
QUICK = {"variable_genes": 300, "split_genes": 30, "starts": 30, "resamples": 6}
DISCOVERY = {"patients", "training_set", "variable_genes", "candidate_splits", "splits", "classifiers", "model"}


def read(folder, simulated):
    return local(folder, simulated.name, **simulated.write(folder))


def local(folder, name, **files):
    declared = CohortSettings(**files)
    return assemble_cohort(folder, name, declared, read_measurements(folder, name, declared))


def run(train=(), validation=(), only=None, given=None, **keys):
    """The steps' outputs by name, all of them as `whole`, and the report's `page` if all steps ran."""
    names = {"train": [each.name for each in train], "validate": [each.name for each in validation]}
    settings = SubtypeSettings(kind="subtypes", **names, **keys)
    given = {"train": list(train), "validation": list(validation), "settings": settings} | (given or {})
    outputs = step_outputs([step for step in KIND.steps(settings) if only is None or step.name in only], given)
    return outputs if only else outputs | {"page": KIND.page("study", outputs["whole"], settings)}


def agreement(results, model, truth):
    """With a series of two values by sample id, whichever group is which."""
    calls = results.table("predictions", model=model).set_index("sample_id").call.filter(truth.dropna().index)
    same = ((calls == calls.iloc[0]) == (truth[calls.index] == truth[calls.index[0]])).mean()
    return max(same, 1 - same)
