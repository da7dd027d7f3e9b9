"""The demo: platinum resistance in the subtype demo's cohorts, which their second split and debulking make likelier."""

from pathlib import Path

_STUDY = """
[studies.platinum]
kind = "outcome"
train = ["tumour_bank", "trial_sequencing"]
validate = ["trial_two_colour"]
outcome = "platinum_status"
classes = ["sensitive", "resistant"]
covariates = ["age", "debulking"]
repeats = 1
"""


def write(root: Path) -> str:
    return _STUDY
