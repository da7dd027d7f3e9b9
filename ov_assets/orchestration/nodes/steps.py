"""The asset of one step of a study, and the assets that supply its parameters."""

import re
from dataclasses import replace
from types import UnionType
from typing import Any, get_args, get_origin

from ov_assets.cohorts.cohort import Cohort
from ov_assets.orchestration.cache import Cache
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.genes import gene_inputs, gene_setting, load_nomenclature
from ov_assets.orchestration.nodes.inputs import input_node, unchanged_paths
from ov_assets.orchestration.nodes.references import reference_keys
from ov_assets.orchestration.nodes.scans import SCANS_STEP
from ov_assets.orchestration.nodes.study_inputs import WhereColumns, column_nodes, require_assays, taken_cohorts
from ov_assets.orchestration.nodes.training_patients import training_patients_nodes
from ov_assets.project.config import Project
from ov_assets.project.own_code import own_objects, sources_digest
from ov_assets.studies.core import Step
from ov_assets.studies.kind import kinds
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results

Given = dict[str, list[Key]]
"""The nodes behind each parameter that a step can have."""


def supplied(project: Project, name: str, group: str, cohort_groups: dict[str, str]) -> tuple[Given, list[Node]]:
    """All that a study's steps can ask for, and the nodes that this adds to the study's group."""
    settings = project.studies[name]
    nodes = [
        input_node(project, Key(group, f"{key}_file"), name, f"[studies.{name}]: {key}", declared)
        for key, declared in settings.files.items()
    ]
    cohorts, kind = taken_cohorts(project, name, group, cohort_groups), kinds()[settings.kind]
    steps = list(filter(None, [*kind.steps(settings), kind.dataset_step(settings)]))
    asked = {parameter for step in steps for parameter in step.parameters} - {step.name for step in steps}
    takes_everyone = any(f"{role}_samples" in asked for role in settings.roles)
    nodes += [node for cohort in cohorts.values() for node in cohort.nodes(takes_everyone)]
    seen = training_patients_nodes(project, name, group, cohort_groups)
    nodes += [*seen, *column_nodes(project, name, group, cohorts, takes_everyone, [node.key for node in seen])]
    given = {node.key.step: [node.key] for node in nodes}
    for key in settings.files:
        if numbered := re.fullmatch(r"(.+)_\d+", key):
            given.setdefault(f"{numbered[1]}_files", []).append(Key(group, f"{key}_file"))
    given |= {each: [Key(group, "model")] for each in ("model", "frozen")} if settings.freeze else {}
    given |= {"gene_names": gene_inputs(project)} if project.reference.genes else {}
    given |= {parameter: keys for parameter, keys in reference_keys(project).items() if keys}
    for role, names in settings.roles.items():
        given[role] = [cohorts[each].own for each in names]
        given[f"{role}_assays"] = [key for each in names for key in cohorts[each].assays.values()]
        given |= {f"{role}_samples": [cohorts[each].bare for each in names]} if takes_everyone else {}
    for role, names in settings.roles.items() if settings.reads_scans else ():
        given[f"{role}_scans"] = [Key(cohort_groups[each], SCANS_STEP) for each in names]
    given |= {"own_objects": []} if settings.own_names else {}
    given |= {"settings": [], "workspace": []}
    return given, nodes


def step_nodes(project: Project, name: str, group: str, steps: list[Step], given: Given) -> list[Node]:
    """A node for each step that needs nothing undeclared, directly or through another."""
    nodes = []
    for step in steps:
        if all(parameter in given for parameter, is_required in step.parameters.items() if is_required):
            nodes.append(_step_node(project, name, group, step, given))
            given = given | {step.name: [nodes[-1].key]}
    return nodes


def _step_node(project: Project, name: str, group: str, step: Step, given: Given) -> Node:
    settings, root = project.studies[name], project.folder.root
    types = {each: get_args(it)[0] if isinstance(it, UnionType) else it for each, it in step.types.items()}
    keys = {parameter: given[parameter] for parameter in step.parameters if parameter in given}
    files = {key.step: key for each, at in keys.items() if types[each] in (StudyFile, list[StudyFile]) for key in at}
    roles = {f"{role}{part}": role for role in settings.roles for part in ("", "_assays", "_samples")}
    roles = {each: role for each, role in roles.items() if each in keys and types[each] == list[Cohort]}
    columns = {role: given[f"{role}_columns"][0] for role in roles.values() if f"{role}_columns" in given}
    assays = settings.assay_names if any(each.endswith("_assays") for each in roles) else ()
    spelling = {assay.casefold(): assay for assay in assays}
    available = {cohort: project.cohorts[cohort].assay_names for cohort in settings.train or settings.cohorts}

    def compute(context: Context) -> Results:
        def loaded(key: Key, kind: Any) -> Any:
            return StudyFile(root, paths[key.step]) if kind is StudyFile else context.load(key, kind)

        def cohort(key: Key, role: str) -> Cohort:
            read = context.load(key, Cohort)
            read = replace(read, assay=spelling.get(read.assay.casefold(), read.assay))
            return context.load(columns[role], WhereColumns).added_to(read) if role in columns else read

        def argument(parameter: str) -> Any:
            if parameter == "workspace":
                return Cache(root, step=Key(group, step.name))
            if parameter == "own_objects":
                return own_objects(root, settings.own_names)
            if parameter == "gene_names":
                return load_nomenclature(project, context.load)
            if parameter in roles:
                return [cohort(key, roles[parameter]) for key in keys[parameter]]
            if get_origin(types[parameter]) is list:
                return [loaded(key, get_args(types[parameter])[0]) for key in keys[parameter]]
            return settings if parameter == "settings" else loaded(keys[parameter][0], types[parameter])

        require_assays(name, assays and settings.needed_assays, available)
        with unchanged_paths(root, context, files) as paths:
            return step.function(**{parameter: argument(parameter) for parameter in keys})

    inputs = (*(key for at in keys.values() for key in at), *columns.values())
    # Cohorts count through the inputs alone, so that a new validation cohort refits nothing by itself.
    unread = {"train", "validation", "reference", "freeze"}
    own_settings = settings.model_dump_json(exclude=unread) if "settings" in keys else ""
    return Node(
        Key(group, step.name),
        name,
        step.description,
        compute,
        types["return"],
        tuple(dict.fromkeys(inputs)),
        settings=own_settings + repr((keys, *assays)) + gene_setting(project) * ("gene_names" in keys),
        code=sources_digest(root) if "own_objects" in keys else "",
        checks=step.checks,
        is_quick=step.is_quick,
        is_pure=keys.keys().isdisjoint({"workspace", "own_objects"}),
    )
