"""The demo: tumours in two planted splits. The first shortens survival, and miRNAs follow it."""

from pathlib import Path

from ov_assets.demo.references import BIOLOGY
from ov_assets.demo.tumours import simulate_mirna, simulate_tumours, with_platinum_status

_STUDY = """
[studies.subtypes]
kind = "subtypes"
train = ["tumour_bank"]
mirna = "tumour_bank_mirna"
validate = ["trial_sequencing", "trial_two_colour"]
published_subtypes = ["planted_1"]
resamples = 10
starts = 60
"""


def write(root: Path) -> str:
    bank = with_platinum_status(simulate_tumours(BIOLOGY, "tumour_bank", 110))
    cohorts = [
        bank,
        simulate_mirna(bank, "tumour_bank_mirna", follows="planted_1"),
        with_platinum_status(simulate_tumours(BIOLOGY, "trial_sequencing", 120, platform="rnaseq", gene_share=0.95)),
        with_platinum_status(
            simulate_tumours(BIOLOGY, "trial_two_colour", 90, platform="two_colour", gene_share=0.7, missing=0.01)
        ),
    ]
    return "".join(cohort.declare(root) for cohort in cohorts) + _STUDY
