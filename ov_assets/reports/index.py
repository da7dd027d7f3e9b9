"""The project's front page: each study's answer, and the cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ov_assets.reports.templating import fill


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


def render_index(
    project: str,
    studies: Sequence[StudyEntry],
    cohorts: Sequence[CohortEntry],
    overlap: pd.DataFrame,
    notice: str | None = None,
) -> str:
    """The front page as one HTML document that loads nothing else. ``overlap`` lists cohorts that share patients."""
    return fill("index.html", title=project, studies=studies, cohorts=cohorts, overlap=overlap, notice=notice)
