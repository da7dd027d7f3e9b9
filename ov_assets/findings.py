"""Findings: every repair, exclusion and failed check, kept as data."""

from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True)
class Finding:
    """One row of the warehouse's ``findings`` table.

    ``info`` records a decision or a harmless repair. ``warning`` marks something that limits a result, and fails the
    asset check of its ``kind``. ``subject`` is the assay or the model that it is about, where a cohort or a study has
    several. The message names it, so the table has no column for it.
    """

    kind: str
    severity: Literal["info", "warning"]
    message: str
    cohort: str | None = None
    sample_id: str | None = None
    subject: str = ""

    def about(self, subject: str) -> Self:
        """With the subject before its message."""
        return replace(self, message=f"{subject}: {self.message}", subject=subject)

    @property
    def plain(self) -> Self:
        """As it was before `about`, for a place that names the subject already."""
        return replace(self, message=self.message.removeprefix(f"{self.subject}: "), subject="")
