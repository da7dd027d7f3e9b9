"""The demo: tumours against normals in two of the diagnostic demo's cohorts, and their meta-analysis."""

from pathlib import Path

_STUDY = """
[studies.tumour_changes]
kind = "compare"
cohorts = ["array_lab", "sequencing_lab"]
by = "diagnosis"
groups = ["healthy", "tumor"]
covariates = ["age"]
cell_permutations = 100
"""


def write(root: Path) -> str:
    return _STUDY
