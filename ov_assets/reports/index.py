"""The project's front page: each study's answer, and the cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ov_assets.reports.page import ADVICE, TRUST
from ov_assets.reports.templating import fill

ALL_PASSED = "All checks passed."
_SHARES_PATIENTS = "It shares patients with another cohort."


@dataclass(frozen=True)
class StudyEntry:
    """A study on the front page.

    Attributes:
        summary: Its report's `Page.answer`.
        link: The report's address relative to the front page, or empty if it has none.
        warning: Why the report is out of date, if it is.
    """

    name: str
    kind: str
    summary: str
    link: str
    warning: str = ""


@dataclass(frozen=True)
class CohortEntry:
    name: str
    summary: str
    link: str
    warning: str = ""

    def qualified(self, shares_patients: bool) -> Self:
        """With what the cohort's own page cannot know, which then takes the place of its all-clear."""
        if not (self.warning or shares_patients):
            return self
        census = self.summary.removesuffix(f" {ALL_PASSED}")
        return replace(self, summary=census + f" {_SHARES_PATIENTS}" * shares_patients)


def render_index(
    project: str,
    studies: Sequence[StudyEntry],
    cohorts: Sequence[CohortEntry],
    overlap: pd.DataFrame,
    notice: str | None = None,
) -> str:
    """The front page as one HTML document that loads nothing else. ``overlap`` lists cohorts that share patients."""
    return fill(
        "index.html",
        title=project,
        studies=studies,
        cohorts=cohorts,
        overlap=overlap,
        notice=notice,
        headings=(TRUST, ADVICE),
    )
