"""Simulated patients with features of a tumour and two habitats, and the study's steps on them."""

import numpy as np
import pandas as pd

from ov_assets.cohorts.assays.scans import Scans
from ov_assets.cohorts.assembly import assemble_cohort, cohort_sheets
from ov_assets.cohorts.clinical.other_columns import read_columns
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.studies.imaging import KIND
from ov_assets.studies.imaging.extraction_steps import Features
from ov_assets.studies.imaging.settings import ImagingSettings
from ov_assets_tests.studies.cohorts import step_outputs

QUICK = {"classifiers": ["logistic_regression", "naive_bayes"], "folds": 3, "repeats": 1, "tuning_folds": 3}
REGIONS = ("tumour", "habitat_1", "habitat_2")


def simulate(name="lab", n=90, effect=1.3, marker=1.0, width=30, scanners=("GE", "Siemens"), mix=0.5, seed=0):
    """A sheet and a long table. The first scanner sees a share `mix` of cases and the others the rest.

    Three features of the bright habitat carry the class, and more weakly of the whole tumour.
    """
    rng, scanner = np.random.default_rng(seed), np.arange(n) % len(scanners)
    classes = (np.arange(n) + 0.5) / n < np.where(scanner == 0, mix, 1 - mix)
    ids = [f"{name}{number:03}" for number in range(n)]
    sheet = {
        "sample_id": ids,
        "diagnosis": np.where(classes, "malignant", "borderline"),
        "batch": np.array(scanners)[scanner],
        "HE4": np.exp(4 + 0.7 * (rng.normal(size=n) + marker * classes)).round(1),
        "menopause": rng.choice(["pre", "post"], n),
        "age": rng.integers(30, 75, n),
    }
    shifts = np.array([np.random.default_rng(list(each.encode())).normal(0, 1.5, width) for each in scanners])
    parts = []
    for region, share in zip(REGIONS, (0.5, 1, 0), strict=True):
        values = (
            rng.normal(size=(n, width)) + shifts[scanner] + share * effect * np.outer(classes, np.arange(width) < 3)
        )
        frame = pd.DataFrame(np.exp(values / 2), pd.Index(ids, name="sample_id")).add_prefix("original_glcm_F")
        parts.append(frame.reset_index().melt("sample_id", var_name="feature").assign(cohort=name, region=region))
    return pd.DataFrame(sheet), pd.concat(parts, ignore_index=True)


def settings(**keys):
    names = {"kind": "imaging", "train": "lab", "positive": "malignant", "negative": "borderline", "markers": "HE4"}
    return ImagingSettings(**names | QUICK | keys)


def run(folder, lab, other=None, without=(), fingerprints=None, second=None, **keys):
    """The outputs of the steps that follow extraction, but those named in `without`."""
    study = settings(**keys | ({"validate": "other"} if other else {}))
    given, sheets = {"settings": study}, {}
    for name, role, step, data in (("lab", "train", "training", lab), ("other", "validation", "validation", other)):
        if data:
            data[0].to_csv(folder / f"{name}.csv", index=False)
            files = CohortSettings(samples=f"{name}.csv")
            sheets[name] = cohort_sheets(folder, files, None, None)[0]
            given[role] = [assemble_cohort(folder, name, files, None)]
            given[f"{role}_scans"] = [Scans(name)]
            scans = data[0][["sample_id"]].assign(cohort=name, fingerprint=data[0].sample_id.map(fingerprints or {}))
            tables = {"radiomics": data[1]} | ({"scans": scans} if fingerprints else {})
            given[f"{step}_features"] = Features(tables=tables, second=pd.DataFrame(second))
    given |= {"sheet_columns": read_columns(sheets, study.markers, "ov.toml")} if study.markers else {}
    return step_outputs([step for step in KIND.steps(study) if step.name not in (*without, *given)], given)
