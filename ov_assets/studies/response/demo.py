"""The demo: a drug screen of cell lines, with one cohort of patients on arrays and one by qPCR."""

from pathlib import Path

from ov_assets.demo.screen import DRUG, Screen, write_plates

_STUDY = f"""
[cohorts.qpcr_patients]
expression = "data/qpcr_plates"
samples = "data/qpcr_patients_samples.csv"

[studies.chemo_response]
kind = "response"
train = ["screened_lines"]
validate = ["treated_patients", "qpcr_patients"]
drug_response = "data/drug_screen.csv"
drug = "{DRUG}"
# Less than the defaults, to keep the demo short.
repeats = 2
population = 20
generations = 4
permutations = 59
resamples = 10
random_panels = 2000
"""


def write(root: Path) -> str:
    screen, data = Screen.of(), root / "data"
    lines, responses = screen.lines("screened_lines", 27)
    tables = lines.declare(root) + screen.patients("treated_patients", 200).declare(root)
    responses.to_csv(data / "drug_screen.csv", index=False, lineterminator="\n")
    by_qpcr = screen.patients("qpcr_patients", 84)
    by_qpcr.sheet.to_csv(data / "qpcr_patients_samples.csv", index=False, lineterminator="\n")
    write_plates(by_qpcr.matrix.loc[screen.biology.markers.index], data / "qpcr_plates")
    screen.biology.markers.round(3).to_csv(data / "planted_response_genes.csv")
    screen.interactions().to_csv(root / "reference" / "simulated_interactions.csv", index=False, lineterminator="\n")
    return tables + _STUDY
