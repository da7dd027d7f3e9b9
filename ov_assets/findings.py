"""Findings: every repair, exclusion and failed check, kept as data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One row of the warehouse's ``findings`` table.

    ``info`` records a decision or a harmless repair. ``warning`` marks something that limits a result, and fails the
    asset check of its ``kind``.
    """

    kind: str
    severity: Literal["info", "warning"]
    message: str
    cohort: str | None = None
    sample_id: str | None = None
