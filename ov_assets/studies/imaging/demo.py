"""The demo: borderline and malignant tumours on two scanners, with HE4, and later patients of the same hospital."""

from pathlib import Path

from ov_assets.demo.scans import write_patients

_TABLES = """
[cohorts.mri_patients]
samples = "data/mri_patients.csv"

[cohorts.later_mri_patients]
samples = "data/later_mri_patients.csv"

[studies.mri]
kind = "imaging"
train = ["mri_patients"]
validate = ["later_mri_patients"]
positive = "malignant"
negative = "borderline"
markers = ["HE4"]
# Less than the defaults, so that the demo is quick.
spacing = 1.5
filters = ["log"]
repeats = 2
folds = 3
tuning_folds = 3
trees = 25
"""


def write(root: Path) -> str:
    write_patients(root / "data", "mri_patients", 60, read_twice=12)
    write_patients(root / "data", "later_mri_patients", 32, seed=1)
    return _TABLES
