"""The signatures that ``ov.toml`` declares, and the cohorts that each was trained on.

A file can be a study's signature and a cohort's score at once. What either says of its training holds for both.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ov_assets.errors import suggestion
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.project.study_settings import Signature, StudySettings

Cohorts = Mapping[str, CohortSettings]
Studies = Mapping[str, StudySettings]


def is_accession(name: str) -> bool:
    return bool(re.fullmatch(r"TCGA|GSE\d+|E-[A-Z]{4}-\d+", name, re.IGNORECASE))


def is_same_file(root: Path, one: str, other: str) -> bool:
    return (
        bool(one and other) and (root / Path(one).expanduser()).resolve() == (root / Path(other).expanduser()).resolve()
    )


def all_named(declarations: Iterable[tuple[str, ...] | None]) -> tuple[str, ...] | None:
    """The cohorts of several `trained_on` keys, or None if none of the keys is given."""
    given = [names for names in declarations if names is not None]
    return tuple(dict.fromkeys(name for names in given for name in names)) if given else None


def declared_signatures(studies: Studies) -> list[Signature]:
    return [signature for name, study in studies.items() for signature in study.declared_signatures(name)]


def training_of_score(root: Path, cohorts: Cohorts, entry: ScoreEntry) -> tuple[str, ...] | None:
    """What the cohorts' `trained_on` keys say of a model of that name or file."""
    return all_named(
        cohort.trained_on.get(own.name)
        for cohort in cohorts.values()
        for own in (cohort.score_entries if cohort.trained_on else ())
        if own.name == entry.name or is_same_file(root, own.path, entry.path)
    )


def with_shared_training(
    root: Path, cohorts: Cohorts, studies: Studies
) -> tuple[dict[str, CohortSettings], dict[str, StudySettings]]:
    """The settings, in which each `trained_on` also has what the others say of that model."""
    signatures = declared_signatures(studies)

    def completed(cohort: CohortSettings) -> CohortSettings:
        found = {}
        for entry in cohort.score_entries:
            of_studies = [it.trained_on for it in signatures if is_same_file(root, it.path, entry.path)]
            if (names := all_named([training_of_score(root, cohorts, entry), *of_studies])) is not None:
                found[entry.name] = names
        return cohort.model_copy(update={"trained_on": found}) if found else cohort

    def of_file(path: str) -> tuple[str, ...] | None:
        return training_of_score(root, cohorts, ScoreEntry("", path))

    return (
        {name: completed(cohort) for name, cohort in cohorts.items()},
        {name: study.with_training(of_file) for name, study in studies.items()},
    )


def training_problems(name: str, cohort: CohortSettings, names: Collection[str]) -> list[str]:
    """A misspelt cohort would leave its patients in. ``names`` are those of all cohorts."""
    return [
        f'ov.toml, [cohorts.{name}]: trained_on.{model}: "{source}" is no cohort and no accession. '
        + suggestion(source, names)
        for model, sources in cohort.trained_on.items()
        for source in sources
        if source.casefold() not in map(str.casefold, names) and not is_accession(source)
    ]
