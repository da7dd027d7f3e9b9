"""Whom a score was trained on. It has no value for those patients, in any study or command that names it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from ov_assets.errors import listed
from ov_assets.project.config import Project
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.project.signatures import all_named, is_accession, training_of_score


@dataclass(frozen=True)
class TrainedOn:
    """The patients whose outcomes a model learned from.

    Attributes:
        sources: Cohorts and public accessions, as they were declared. None if they are not known.
        cohorts: Those of the project that the sources mean.
        is_complete: The sources are all that there are.
    """

    model: str
    sources: tuple[str, ...] | None = ()
    cohorts: tuple[str, ...] = ()
    is_complete: bool = True

    @classmethod
    def of(cls, project: Project, model: str, sources: tuple[str, ...] | None, is_complete: bool = True) -> Self:
        """An accession also means the cohorts that are downloaded from it, or named after it."""
        names, accessions = [it.casefold() for it in sources or ()], _accessions(sources)
        cohorts = [
            name
            for name, it in project.cohorts.items()
            if name.casefold() in names or accessions.search(f"{name} {getattr(it, it.source, '')}")
        ]
        return cls(model, sources, tuple(cohorts), is_complete)

    @classmethod
    def of_score(cls, project: Project, model: str) -> Self:
        """Of a model in `scores`. A collection of gene sets was fitted to no outcome, nor was a shipped model."""
        entries = (it for cohort in project.cohorts.values() for it in cohort.score_entries if it.name == model)
        paths = [it.path for it in entries if it.path]
        declared = training_of_score(project.folder.root, project.cohorts, ScoreEntry(model, ""))
        if not paths:
            return cls.of(project, model, declared or ())
        from ov_assets.studies.shared.published.catalogue import OWN_COPY

        if model in OWN_COPY:
            public = OWN_COPY[model].fitted_to
            return cls.of(project, model, all_named([public, declared]) or (), public is None or declared is not None)
        are_sets = all(".gmt" in Path(path.casefold()).suffixes for path in paths)
        return cls.of(project, model, (declared or ()) if are_sets else declared)

    @property
    def is_fitted(self) -> bool:
        """Whether it may have learned from any patient of the project."""
        return self.sources != () or not self.is_complete

    def is_seen(self, samples: pd.DataFrame) -> pd.Series:
        """For rows with ``cohort``, ``sample_id`` and a ``patient`` code: whether it learned from that patient."""
        is_source = samples.cohort.isin(self.cohorts) | samples.sample_id.map(_accessions(self.sources).search).notna()
        return samples.patient.isin(samples.patient[is_source])

    def notes(self, seen: pd.DataFrame) -> list[str]:
        """``seen`` are the rows that were left out."""
        counts = listed((f"{count:,} of {cohort}" for cohort, count in seen.cohort.value_counts().items()), 8)
        notes = [f"{self.model} has no value for the samples of patients that it was trained on: {counts}."] * len(
            seen[:1]
        )
        if self.sources is None or not self.is_complete:
            others = f" beyond {listed(self.sources)}" if self.sources else ""
            notes.append(
                f"Whom {self.model} was trained on{others} is not known. If these patients are among them, its results "
                "are too good. Its `trained_on` in ov.toml leaves them out."
            )
        return notes


def _accessions(sources: tuple[str, ...] | None) -> re.Pattern[str]:
    """Finds any of the accessions among them in a name, however their parts are joined."""
    parts = (it.replace("-", r"[\W_]?") + r"(?!\d)" * it[-1].isdigit() for it in sources or () if is_accession(it))
    return re.compile("|".join(parts) or "(?!)", re.IGNORECASE)
