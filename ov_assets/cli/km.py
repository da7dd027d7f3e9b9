"""``ov km`` and ``ov plot``."""

import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ov_assets.cli.output import print_frame, say
from ov_assets.lookup.km import Question, kaplan_meier
from ov_assets.lookup.km_answer import shown_ratios
from ov_assets.lookup.samples import Choice
from ov_assets.lookup.variables import published_variables
from ov_assets.project.folder import Folder


def report_km(folder: Folder, question: Question, choice: Choice, out: Path | None, years: float | None) -> None:
    with published_variables(folder, choice) as variables:
        found = kaplan_meier(variables, question)
    if out:  # Before the table, whose reader may stop early.
        found.save(out, years)
    rows = found.hazard_ratios
    _report(found.answer, out, shown_ratios(rows) if sys.stdout.isatty() else rows, found.notes)


def report_plot(folder: Folder, name: str, by: str, cohorts: Sequence[str], choice: Choice, out: Path | None) -> None:
    from ov_assets.lookup.plot import plot

    with published_variables(folder, choice) as variables:
        found = plot(variables, name, by, cohorts, choice.where)
    if out:
        found.save(out)
    _report(found.answer, out, found.statistics, found.notes)


def _report(answer: list[str], out: Path | None, rows: pd.DataFrame, notes: list[str]) -> None:
    say("\n".join([*answer, *[f"Figure: {out}"] * bool(out)]))
    print_frame(rows)
    for note in notes:
        say(note)
