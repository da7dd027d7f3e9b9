"""The project's front page: each study's answer, and the cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ov_assets.reports.templating import fill

ALL_PASSED = "All checks passed."
_FAILED = "That is from an earlier run: its files cannot be read as they are now, and `ov status` says why."
_SHARES_PATIENTS = "It shares patients with another cohort."


@dataclass(frozen=True)
class StudyEntry:
    """A study on the front page. ``link`` is its report's address relative to that page, or empty if it has none."""

    name: str
    kind: str
    summary: str
    link: str


@dataclass(frozen=True)
class CohortEntry:
    name: str
    summary: str
    link: str

    def qualified(self, has_failed: bool, shares_patients: bool) -> Self:
        """With what the cohort's own page cannot know, which then takes the place of its all-clear."""
        news = [_FAILED] * (has_failed and bool(self.link)) + [_SHARES_PATIENTS] * shares_patients
        return replace(self, summary=" ".join([self.summary.removesuffix(f" {ALL_PASSED}"), *news])) if news else self


def render_index(
    project: str,
    studies: Sequence[StudyEntry],
    cohorts: Sequence[CohortEntry],
    overlap: pd.DataFrame,
    notice: str | None = None,
) -> str:
    """The front page as one HTML document that loads nothing else. ``overlap`` lists cohorts that share patients."""
    return fill("index.html", title=project, studies=studies, cohorts=cohorts, overlap=overlap, notice=notice)
