"""``ov km``."""

import sys
from pathlib import Path

import pandas as pd

from ov_assets.cli.output import print_frame, say
from ov_assets.lookup.km import Question, kaplan_meier
from ov_assets.lookup.samples import Choice
from ov_assets.lookup.variables import published_variables
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.survival.section import ratio_text


def report_km(folder: Folder, question: Question, choice: Choice, out: Path | None, years: float | None) -> None:
    with published_variables(folder, choice) as variables:
        found = kaplan_meier(variables, question)
    if out:  # Before the table, whose reader may stop early.
        found.save(out, years)
    say("\n".join([*found.answer, *[f"Figure: {out}"] * bool(out)]))
    rows = found.hazard_ratios
    if sys.stdout.isatty():
        shown = {"HR (95% CI)": [ratio_text(row) for row in rows.itertuples()], "p": rows.p_value.map(_p_value)}
        rows = pd.concat([rows[["cohort", "analysis", "term"]].assign(**shown), rows[["n", "events"]]], axis=1)
    print_frame(rows)
    for note in found.notes:
        say(note)


def _p_value(value: float) -> str | None:
    return None if pd.isna(value) else f"{value:.2g}"
