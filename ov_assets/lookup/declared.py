"""What only ov.toml and the files that it names can tell: signatures, and the columns that are not named yet."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ov_assets.advice import dotted, line, offered
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.lookup.samples import TUMOUR
from ov_assets.lookup.variables import Variable, Variables
from ov_assets.orchestration.graph import group_names, last_valid_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP
from ov_assets.orchestration.nodes.genes import last_nomenclature
from ov_assets.orchestration.records import Records
from ov_assets.project.config import Project
from ov_assets.project.folder import Folder
from ov_assets.project.score_entries import ScoreEntry
from ov_assets.project.signatures import all_named, declared_signatures, is_same_file, training_of_score
from ov_assets.project.study_settings import Signature
from ov_assets.sources.formats.gene_weights import read_weights
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.table import read_table
from ov_assets.studies.shared.published.training import TrainedOn
from ov_assets.studies.shared.scoring.statistics import Statistics
from ov_assets.studies.shared.signatures import MIN_GENE_SHARE, as_terms, signature_weights

_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".xlsx", ".xls", ".gmt", ".grp")


@dataclass(frozen=True)
class _Probes:
    """The part of a stored cohort that a signature's probes need."""

    probes: pd.DataFrame


def unnamed_column(folder: Folder, typed: str) -> str:
    """The lines that would let a column of the declared sheets into the warehouse, if they have it. No cell is used."""
    lines = []
    for name, cohort in last_valid_project(folder).cohorts.items():
        headers: list[str] = []
        for path in cohort.samples:
            with suppress(InputError, OSError):  # `ov check` says what is wrong with a sheet.
                headers += read_table(folder.root, path).header
        if found := [it for it in headers if it and name_key(it) == name_key(typed)]:
            columns = [*(it for it in cohort.columns if it != found[0]), found[0]]
            lines.append(f"\n    {line('columns', columns)}   # under [{dotted('cohorts', name)}]")
    start = f'"{typed}" is a column of a sheet, and reaches no result until ov.toml names it. Write this, and `ov run`:'
    return start + "".join(lines) if lines else ""


def signature_variable(variables: Variables, typed: str) -> Variable | None:
    """The weighted sum of its genes, standardised on each cohort's patients, as the leaderboard has it."""
    project = last_valid_project(variables.folder)
    if (signature := _named(project, typed, variables.files)) is None:
        return None
    weights, notes = _weights(project, signature, variables)
    samples, measured, scores, counts = variables.samples, variables.genes, [], {}
    for cohort, genes in measured.genes.items():
        values = measured.store.columns(measured.files[cohort], genes.isin(weights.index).nonzero()[0])
        own = samples[(samples.cohort == cohort) & (samples.tissue == TUMOUR) & samples.sample_id.isin(values.index)]
        scaled = Statistics.of(values.loc[own.drop_duplicates("patient").sample_id]).scaled(values).values
        counts[cohort] = scaled.shape[1]
        if counts[cohort] >= MIN_GENE_SHARE * len(weights):
            score = as_terms(scaled) @ weights.fillna(1)[scaled.columns]
            scores.append(score.rename("value").reset_index().assign(cohort=cohort))
    having = listed((f"{cohort} has {count:,}" for cohort, count in Counter(counts).most_common()), 12)
    notes.append(f"A cohort needs a third of the {len(weights):,} genes of {signature.name}: {having}.")
    if not scores:
        raise InputError(notes[-1])
    values = variables.by_sample(pd.concat(scores)).value
    variable = Variable(signature.name, values, is_relative=True, notes=notes)
    return variables.held_out(variable, TrainedOn.of(project, signature.name, signature.trained_on))


def score_training(folder: Folder, model: str) -> TrainedOn:
    return TrainedOn.of_score(last_valid_project(folder), model)


def _named(project: Project, typed: str, files: Path | None) -> Signature | None:
    """By its name in a study, or by its path. All that ov.toml says of its training holds."""
    root, declared = project.folder.root, declared_signatures(project.studies)
    same = [it for it in declared if it.name.casefold() == typed.casefold()]
    if not all(is_same_file(root, it.path, same[0].path) for it in same):
        raise InputError(f'Several studies have a signature "{typed}". Give its path.')
    if not same and files is not None:
        path = (files / Path(typed).expanduser()).absolute()
        if not (len(typed) < 250 and path.is_file()):
            if typed.casefold().endswith(_FILE_ENDINGS):
                raise InputError(f'There is no file "{typed}".')
            return None
        same = [it for it in declared if is_same_file(root, it.path, str(path))]
        if len({repr((it.weights, it.rows or None)) for it in same}) > 1:
            raise InputError(f"{typed} holds several signatures. Give one of {listed(it.name for it in same)}.")
        same = same or [Signature(path.name.partition(".")[0], str(path))]
    if not same:
        return None
    as_score = training_of_score(root, project.cohorts, ScoreEntry("", same[0].path))
    return same[0]._replace(trained_on=all_named([*(it.trained_on for it in same), as_score]))


def _weights(project: Project, signature: Signature, variables: Variables) -> tuple[pd.Series, list[str]]:
    name, path = signature.name, project.folder.root / Path(signature.path).expanduser()
    try:
        rows = read_weights(path.parent, path.name, False, signature.weights, signature.rows, name)
    except InputError as error:
        if not offered(str(error))[1]:
            raise
        entry = line(dotted("signatures", name), str(path.resolve()))
        raise InputError(f"{error}\nThat line goes into a prognostic study, beside: {entry}") from None
    records, groups = Records(project.folder), group_names(project)[1]
    cohorts = []
    for cohort, genes in variables.genes.genes.items():
        key, no_probes = Key(groups.get(cohort, cohort), COHORT_STEP), pd.DataFrame(columns=["probe", "gene"])
        probes = records.load(key, _Probes).probes if records.success(key) else no_probes
        cohorts.append(Cohort(cohort, pd.DataFrame(columns=genes, dtype=float), pd.DataFrame(), "log2", probes, []))
    if not cohorts:
        raise InputError("No cohort with expression is published.")
    weights, findings = signature_weights(rows, path.name, cohorts, last_nomenclature(project))
    return weights, [finding.message for finding in findings]
