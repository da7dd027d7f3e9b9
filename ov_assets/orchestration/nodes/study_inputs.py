"""What a study takes from its cohorts: assays, samples, and the sheet columns that it names.

These assets are the study's and not the cohorts', so that naming a column leaves other studies fresh. Each holds no
more than the study reads, so that it stays as it is when another assay changes.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ov_assets.cohorts.assays.ready_features import ready_features
from ov_assets.cohorts.clinical.filters import other_names, where_columns
from ov_assets.cohorts.clinical.other_columns import SheetColumns, read_columns
from ov_assets.cohorts.clinical.score_columns import NO_SCORES, ScoreColumns, model_in
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError, listed
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.assays import ROSTER_STEP, assay_nodes
from ov_assets.orchestration.nodes.cohorts import COHORT_STEP, Members
from ov_assets.orchestration.nodes.inputs import cohort_inputs
from ov_assets.orchestration.nodes.scores import Scores, score_key
from ov_assets.orchestration.nodes.sheet_inputs import SheetInputs
from ov_assets.orchestration.nodes.training_patients import TrainingPatients
from ov_assets.project.cohort_settings import EXPRESSION, RADIOMICS
from ov_assets.project.config import Project
from ov_assets.sources.tables.cells import name_key


@dataclass(frozen=True)
class WhereColumns:
    """By cohort, its samples by the columns that a study's `where` names."""

    values: dict[str, pd.DataFrame]

    def added_to(self, cohort: Cohort) -> Cohort:
        return replace(cohort, samples=cohort.samples.join(self.values[cohort.name]))


class TakenCohort:
    """One cohort, as one study takes it.

    Attributes:
        own: The node of its `expression`, or of its sheets alone.
        assays: The node of each of its assays that the study names, in the study's order and spelling.
        everyone: The node that has all its samples.
        bare: The study's node of those samples, as a `Cohort` without a matrix.
    """

    def __init__(self, project: Project, study: str, study_group: str, name: str, group: str) -> None:
        self.name, self._project, self._study, self._group = name, project, study, group
        self._settings, self._inputs = project.cohorts[name], SheetInputs(project, name, group)
        self.own = Key(group, COHORT_STEP)
        self.everyone = Key(group, ROSTER_STEP) if self._settings.assays else self.own
        self.bare, self._ready = Key(study_group, f"samples_of_{group}"), Key(study_group, f"{RADIOMICS}_of_{group}")
        self._keys = {EXPRESSION: self.own, RADIOMICS: self._ready}
        self._keys |= {assay: Key(group, f"assay_{assay}") for assay in self._settings.assays}
        keys = {assay.casefold(): self._keys[assay] for assay in self._settings.assay_names}
        self.assays = {it: keys[it.casefold()] for it in project.studies[study].assay_names if it.casefold() in keys}

    @property
    def main(self) -> Key:
        """The `Cohort` by which the study's records describe it."""
        return next(iter(self.assays.values()), self.own)

    @property
    def files(self) -> dict[str, Key]:
        """The input files behind the study's assays and the sheets, by role."""
        files = {role: node.key for role, node in cohort_inputs(self._project, self.name, self._group).items()}
        if self.assays and self.own not in self.assays.values():
            files = {role: key for role, key in files.items() if role not in ("expression", "probes")}
        for assay in self._declared:
            nodes = assay_nodes(self._project, self.name, self._group, assay).files
            files |= {assay if role == "expression" else f"{assay}_{role}": node.key for role, node in nodes.items()}
        return files

    @property
    def paths(self) -> list[str]:
        """Of those files, as ov.toml declares them."""
        own = [path for role, path in self._settings.files.items() if role in self.files]
        return own + [self._settings.assays[assay].path for assay in self._declared]

    @property
    def _declared(self) -> list[str]:
        return [assay for assay in self._settings.assays if self._keys[assay] in self.assays.values()]

    def models(self, columns: Iterable[str]) -> dict[str, Key]:
        """The node of each of its `scores` that one of these names may mean."""
        declared = [entry.name for entry in self._settings.score_entries]
        return {model: score_key(self._group, model) for it in columns if (model := model_in(it, declared))}

    def sheet_keys(self, takes_everyone: bool) -> tuple[Key, ...]:
        """The inputs of `sheets`. A study of `expression` alone depends on no other assay."""
        if not self._settings.assays or not (takes_everyone or set(self.assays.values()) - {self.own}):
            return self._inputs.keys
        return (*self._inputs.keys, self.everyone, *self.assays.values())

    def sheets(self, context: Context, takes_everyone: bool) -> list[Sheet]:
        """With rows for the samples of the study's assays, or for all."""
        if self.sheet_keys(takes_everyone) == self._inputs.keys:
            return self._inputs.sheets(context)
        sheets = self._inputs.sheets(context, context.load(self.everyone, Members).samples.index)
        if takes_everyone:
            return sheets
        taken = {sample for key in self.assays.values() for sample in context.load(key, Members).samples.index}
        return [replace(sheet, rows=sheet.rows[sheet.rows.index.isin(taken)]) for sheet in sheets]

    def nodes(self, takes_everyone: bool) -> list[Node]:
        """Those of `bare` and of the `radiomics` table, where the study takes them."""
        named = self._project.studies[self._study].sheet_columns

        def bare(context: Context) -> Cohort:
            return Cohort.of_samples(self.name, context.load(self.everyone, Members).samples)

        def ready(context: Context) -> Cohort:
            cohort = bare(context)
            sheets = self._inputs.sheets(context, cohort.samples.index if self._settings.assays else None)
            values, findings = ready_features(sheets[-1], self._settings)
            is_named = values.columns.map(name_key).isin(list(map(name_key, named)))
            values = values.loc[:, ~is_named].reindex(cohort.samples.index).dropna(how="all")
            return replace(
                Cohort.of_samples(self.name, cohort.samples.loc[values.index]),
                expression=values,
                findings=[replace(finding, cohort=self.name) for finding in findings],
                scale="relative",
                assay=RADIOMICS,
                type="features",
                unit="numbers as written",
            )

        nodes = []
        if takes_everyone:
            about = f"Every sample of {self.name}, with its fields."
            nodes += [
                Node(
                    self.bare,
                    self._study,
                    about,
                    bare,
                    Cohort,
                    (self.everyone,),
                    (),
                    self.name,
                    is_quick=True,
                    is_pure=True,
                )
            ]
        if self._ready in self.assays.values():
            about = f"The `radiomics` table of {self.name} as an assay, less the columns that the study names."
            inputs, settings = (self.everyone, *self._inputs.keys), repr((self.name, named, self._settings.cache_key()))
            nodes += [
                Node(self._ready, self._study, about, ready, Cohort, inputs, (), settings, is_quick=True, is_pure=True)
            ]
        return nodes


def taken_cohorts(project: Project, study: str, group: str, groups: Mapping[str, str]) -> dict[str, TakenCohort]:
    """``groups`` has each cohort's group."""
    return {name: TakenCohort(project, study, group, name, groups[name]) for name in project.studies[study].cohorts}


def require_assays(study: str, names: Iterable[str], cohorts: Mapping[str, Collection[str]]) -> None:
    """``cohorts`` are those that it learns from, each with the names of its assays."""
    for name in names:
        if name.casefold() not in {assay.casefold() for assays in cohorts.values() for assay in assays}:
            have = " ".join(f"{cohort} has {listed(assays, 20) or 'none'}." for cohort, assays in cohorts.items())
            raise InputError(f'ov.toml, [studies.{study}]: no cohort that it learns from has an assay "{name}". {have}')


def column_nodes(
    project: Project, name: str, group: str, cohorts: Mapping[str, TakenCohort], takes_everyone: bool, seen: list[Key]
) -> list[Node]:
    """That of `sheet_columns`, and one of `where` for each role, so that a new validation cohort refits nothing.

    ``seen`` has the node of the study's `TrainingPatients`, if it has one.
    """
    settings, place = project.studies[name], f"ov.toml, [studies.{name}]"
    in_where = other_names(settings.where)

    def node(role: str, of: Collection[str]) -> Node:
        names = in_where if role else settings.sheet_columns
        models = [it for cohort in of for it in cohorts[cohort].models(names).items()]
        needed = of if role else settings.train or of

        def score_columns(context: Context) -> ScoreColumns:
            rows = pd.concat([context.load(key, Scores).values for _, key in models], ignore_index=True)
            for key in seen:
                rows = context.load(key, TrainingPatients).left_out_of(rows, needed, place)
            return ScoreColumns(dict(models), rows)

        def read(context: Context) -> SheetColumns | WhereColumns:
            scores = score_columns(context) if models else NO_SCORES
            sheets = {cohort: cohorts[cohort].sheets(context, takes_everyone) for cohort in of}
            if role:
                return WhereColumns(where_columns(sheets, settings.where, scores))
            return read_columns(sheets, settings.sheet_columns, place, scores)

        sheet_keys = (key for cohort in of for key in cohorts[cohort].sheet_keys(takes_everyone))
        return Node(
            Key(group, f"{role or 'sheet'}_columns"),
            name,
            f"The columns of the sheets of its `{role}` cohorts that its `where` names."
            if role
            else "The columns of the sample sheets that the study names, beyond the standard fields.",
            read,
            WhereColumns if role else SheetColumns,
            tuple(dict.fromkeys([*sheet_keys, *(key for _, key in models), *(seen if models else ())])),
            settings=repr(
                (
                    names,
                    takes_everyone,
                    {cohort: project.cohorts[cohort].fields for cohort in of},
                    needed if seen else (),
                )
            ),
            is_quick=True,
            is_pure=True,
        )

    nodes = [node("", settings.cohorts)] if settings.sheet_columns else []
    return nodes + [node(role, of) for role, of in settings.roles.items() if of and in_where]
