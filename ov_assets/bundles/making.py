"""``ov bundle``."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path, PurePosixPath

import pandas as pd

from ov_assets.bundles.archive import MODEL, PAGE, SETTINGS, Input, Record, is_bundle, write_archive
from ov_assets.bundles.page import figures_of, written_pages
from ov_assets.bundles.privacy import (
    NAMES_SAMPLES,
    Ids,
    figure_objection,
    table_objection,
    undeclared,
)
from ov_assets.bundles.seal import Sealed, checksum
from ov_assets.bundles.settings import (
    as_toml,
    compared_with,
    hiding,
    identifying_columns,
    is_portable,
    study_document,
    withheld,
    withhold,
)
from ov_assets.bundles.study import Study, is_own_file, role_of
from ov_assets.bundles.tables import as_csv, with_cells
from ov_assets.cohorts.genes.nomenclature import packaged_nomenclature
from ov_assets.errors import InputError, listed, number_of, suggestion
from ov_assets.exports.export import drafting
from ov_assets.orchestration.code_versions import with_requirements
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.node import REFERENCE, Key
from ov_assets.orchestration.nodes.provenance import software
from ov_assets.orchestration.nodes.publishing import PUBLISHED_STEP, findings_table
from ov_assets.orchestration.planner import plan, with_ancestors
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing
from ov_assets.reports.colours import painted_page
from ov_assets.reports.page import render
from ov_assets.sources.citations import file_name, name_in_url
from ov_assets.sources.remote.addresses import is_url
from ov_assets.warehouse.manifests import published

_MADE_OF_PATIENTS = "It is made of patients' own values, as support vectors are, or is not known to be free of them."


@dataclass(frozen=True)
class Made:
    """What `make_bundle` wrote. ``left_out`` says why, by name."""

    path: Path
    files: list[str]
    left_out: dict[str, str]
    remarks: list[str]


def make_bundle(folder: Folder, name: str, file: Path, patient_level: bool = False, force: bool = False) -> Made:
    if not is_bundle(file):
        raise InputError(f"{file}: end a bundle's name in .zip.")
    with writing(folder):  # No run may change the results while they are read.
        project = load_project(folder)
        if name not in project.studies:
            raise InputError(f'ov.toml has no study "{name}". {suggestion(name, project.studies)}')
        if own := project.studies[name].own_names:
            raise InputError(
                f'Study "{name}" validates {listed(own)} of defs.py. A bundle carries no code, so nobody could verify '
                "it. Bundle a copy of the study without that learner."
            )
        study = Study(project, name)
        _require_fresh(study)
        inputs = {path for node in study.graph.values() for path in node.watched}
        with drafting(folder, inputs, file, force) as draft:
            record, members = _contents(study, patient_level)
            write_archive(draft, record, members)
    return Made(file, list(members), record.left_out, _remarks(study, record))


def _require_fresh(study: Study) -> None:
    """Else the bundle would give other inputs, settings or versions than those behind the results."""
    needed = with_ancestors(study.graph, [Key(study.group, PUBLISHED_STEP)])
    statuses = plan({key: replace(it, after=()) for key, it in study.graph.items() if key in needed}, study.records)
    if behind := [f"{key}: {it.reason.rstrip('.')}" for key, it in statuses.items() if it.state != "fresh"]:
        raise InputError(f'Study "{study.name}" is not up to date ({behind[0]}). Run `ov run`, and then bundle it.')


def _contents(study: Study, patient_level: bool) -> tuple[Record, dict[str, bytes]]:
    project, results = study.project, study.results
    identifying = identifying_columns(_of_cohorts(study, "sample_columns", "cohort", "name", "value", "number"))
    ids = Ids(() if patient_level else _ids(study, identifying))
    paths = _portable_paths(study, ids)
    document = study_document(project, study.name, paths)
    secrets = [] if patient_level else withhold(document, ids, identifying)
    hidden = hiding(secrets)
    # With ids that are short numbers, only a finding as a whole can be seen to name a sample.
    naming = hiding([it.message for it in results.findings if ids.found(it.message, numbers=True)])

    def shown(text: str) -> str:
        return ids.removed(hidden(naming(text)))

    tables = {name: with_cells(rows, hidden) for name, rows in study.tables(patient_level).items()}
    report = study.kind.page(study.name, results, study.settings)
    drawn, colours = figures_of(report), project_colours(project.folder)
    model = study.model(patient_level)
    members = {SETTINGS: as_toml(document)} | ({MODEL: model.to_json()} if model else {})
    left_out = {f"setting {'.'.join(place)}": "It may name patients." for place, _ in withheld(document)}
    if patient_level:
        members |= {"report.html": painted_page(render(replace(report, notice=project.notice)), colours)}
        members |= {"findings.csv": as_csv(findings_table(results.findings))}
    else:
        left_out |= {f"tables/{name}.csv": table_objection(name, rows, ids) for name, rows in tables.items()}
        left_out |= {name: figure_objection(it, ids) for name, it in drawn.items()}
        left_out |= {"findings.csv": "Its messages may name patients."} if results.findings else {}
        if model:
            left_out[MODEL] = _MADE_OF_PATIENTS if any(undeclared(model)) else NAMES_SAMPLES * ids.found(members[MODEL])
        left_out = {name: reason for name, reason in left_out.items() if reason}
    members |= {name: it.picture.painted(colours).svg for name, it in drawn.items()}
    members |= {path: as_csv(rows) for name, rows in tables.items() if (path := f"tables/{name}.csv") not in left_out}
    members = {name: text for name, text in members.items() if name not in left_out}

    own = list(study.own_files())
    inputs = [
        Input(
            role=role_of(node),
            name=(path := paths.get(node.settings, node.settings)),
            path=path,
            source=file_name(node.settings) * is_url(node.settings),
            sha256=file.sha256,
            size=file.size,
        )
        for node, file in own
    ]
    checksums = {name: checksum(rows) for name, rows in tables.items() if f"tables/{name}.csv" in left_out}
    record = Record(
        study=study.name,
        kind=study.settings.kind,
        made=str(date.today()),
        is_patient_level=patient_level,
        software=software(sorted(with_requirements(["ov-assets"]) - {"ov-assets"})),
        inputs=[
            it.model_copy(update={"name": ids.removed(it.name), "source": ids.removed(it.source)})
            for it in (*inputs, *study.other_inputs())
        ],
        left_out={ids.removed(name): reason for name, reason in left_out.items()},
        sealed=Sealed(settings=secrets, tables=checksums).locked(project.folder.root / file.path for _, file in own),
        sheet_forms=_sheet_forms(study) if study.kind.score_sheet else {},
    )
    pins = (f"# {name} {it}" if name in software(()) else f"{name}=={it}" for name, it in record.software.items())
    members["requirements.txt"] = "\n".join([*pins, ""])
    members |= written_pages(study, report, model, record, members, shown)
    members[PAGE] = painted_page(members[PAGE], colours)
    return record, {name: text.encode() for name, text in ({PAGE: members[PAGE]} | members).items()}


def _of_cohorts(study: Study, table: str, *columns: str) -> pd.DataFrame:
    manifests = published(study.project.folder, "cohorts")
    files = [file for name in study.settings.cohorts if (file := manifests[name].tables.get(table))]
    parts = [study.records.store.frame(file)[list(columns)] for file in files]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(columns))


def _ids(study: Study, identifying: set[str]) -> set[str]:
    """Of the cohorts' samples and patients, and of those whom a `where` leaves out by name."""
    ids = set(map(str, _of_cohorts(study, "samples", "sample_id", "patient_id").stack().dropna()))
    for where in filter(
        None, [study.settings.where, *(study.project.cohorts[it].where for it in study.settings.cohorts)]
    ):
        ids.update(it.strip("%") for it in compared_with(where, identifying) or ())
    # Where a sample is called C3 or like its cohort, the results mean the gene or the cohort.
    return ids - {*packaged_nomenclature().symbols(), *study.settings.cohorts, study.name}


def _portable_paths(study: Study, ids: Ids) -> dict[str, str]:
    """A new path for each that is not the project's own or has an id in it. Neighbours stay neighbours."""
    owners = {REFERENCE, study.name, *study.settings.cohorts}
    nodes = [node for node in study.graph.values() if node.owner in owners and is_own_file(node)]
    folders, paths = dict[PurePosixPath, str](), dict[str, str]()
    for node in nodes:
        if (declared := node.settings) in paths or (is_portable(declared) and not ids.found(declared)):
            continue
        path, name = PurePosixPath(declared), PurePosixPath(declared).name
        if node.recheck:
            name = name_in_url(declared) if is_url(declared) else ""
        elif node.key.step.endswith("cases_file") and path.parent.parent in folders:
            path, name = path.parent, f"{path.parent.name}/{name}"
        folder = folders.setdefault(path.parent, f"inputs/{len(folders) + 1}")
        new = f"{folder}/{ids.removed(name, 'x').lstrip('.') or 'file'}"
        paths[declared] = f"{folder}/{len(paths)}/{new.rpartition('/')[2]}" if new in paths.values() else new
    return paths


def _sheet_forms(study: Study) -> Mapping[str, dict[str, list[str | float | None]]]:
    """Each marker's unit and whether it is a number, and whether there were scans: all that reading a sheet needs."""
    markers, scans = study.results.table("markers"), study.results.table("scans")
    forms = {
        "markers": markers[["marker", "unit"]].assign(value=markers.value * 0).drop_duplicates(),
        "scans": (scans[["volume_ml"]] * 0).drop_duplicates(),
    }
    return {
        name: {key: list(it.values()) for key, it in json.loads(rows.to_json()).items()} for name, rows in forms.items()
    }


def _remarks(study: Study, record: Record) -> list[str]:
    def count(start: str, noun: str) -> str:
        found = sum(name.startswith(start) for name in record.left_out)
        return number_of(found, noun) * bool(found)

    parts = [count("tables/", "table"), count("figures/", "figure"), count("setting ", "setting")]
    parts += ["the findings' messages" * ("findings.csv" in record.left_out), "the model" * (MODEL in record.left_out)]
    remarks = [
        "It holds patients' ids and values. Share it only as you may share their data."
        if record.is_patient_level
        else f"Left out, since they may show single patients: {listed(filter(None, parts), 9) or 'nothing'}.",
        f"It cannot score new samples without the model. {record.left_out.get(MODEL)} --patient-level adds it."
        * (MODEL in record.left_out),
    ]
    if study.results.messages("frozen_model"):
        remarks.append(
            "The frozen model's training data has changed since, and the bundle has the hashes of today's files. "
            "`ov verify` trains on those, so it will find differences."
        )
    return [it for it in remarks if it]
