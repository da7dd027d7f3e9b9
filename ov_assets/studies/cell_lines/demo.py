"""The demo: cancer lines in four groups and control lines, in triplicate, with mutations and ddPCR."""

from dataclasses import replace
from pathlib import Path

from ov_assets.demo.cell_lines import simulate_ddpcr, simulate_lines, simulate_maf
from ov_assets.demo.references import BIOLOGY

_STUDY = """
[studies.line_groups]
kind = "cell_lines"
train = ["cultures"]
positive = "cancer"
negative = "control"
alterations = "data/cultures.maf"
ddpcr = "data/cultures_ddpcr.csv"
# Fewer than the defaults, to keep the demo short.
repeats = 2
trees = 30
resamples = 20
"""


def write(root: Path) -> str:
    lines = simulate_lines(BIOLOGY, "SIM", groups=(5, 4, 2, 1), n_controls=7, effect=2.0)
    table, data = replace(lines.cohort, name="cultures").declare(root), root / "data"
    lines.truth.to_csv(data / "planted_line_groups.csv")
    simulate_maf(lines).to_csv(data / "cultures.maf", sep="\t", index=False)
    simulate_ddpcr(lines, BIOLOGY.markers.index[:4]).to_csv(data / "cultures_ddpcr.csv", index=False)
    return table + _STUDY
