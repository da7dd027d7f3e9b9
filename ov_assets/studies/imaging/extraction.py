"""The features of many patients. Each is extracted once, and a bad one stops no other."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple
from zipfile import is_zipfile

import pandas as pd

from ov_assets.cohorts.assays.scans import ROLES, Scans, of_sample, unusable
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.methods.parallel import in_parallel
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.imaging.measured import Measured
from ov_assets.studies.shared.patients import Sample
from ov_assets.studies.workspace import NO_CACHE, Workspace

if TYPE_CHECKING:
    from ov_assets.methods.imaging.volumes import Grid, Volume
    from ov_assets.studies.imaging.patient import Patient


class _Task(NamedTuple):
    files: dict[str, str]
    labels: list[str]


def measure_all(
    cohorts: Sequence[Scans], settings: Extraction, workspace: Workspace = NO_CACHE, second_reader: bool = False
) -> tuple[dict[Sample, Measured], list[Finding]]:
    """What was measured of each patient with a usable scan, and the findings of all."""
    keys, tasks, code = {}, {}, workspace.code_version(_extracted)
    for scans in cohorts:
        for sample, files in scans.files.to_dict("index").items():
            files |= {} if second_reader else {"second_mask": "", "second_mask_sha256": ""}
            content = [files.get(f"{role}_sha256", files[role]) for role in ROLES]
            key = json.dumps([content, scans.mask_labels, code, settings.model_dump(mode="json")])
            keys[scans.cohort, sample], tasks[key] = key, _Task(files, scans.mask_labels)
    workspace.claim(tasks)
    # A copy of the project that was cut short leaves a file that is no archive.
    done = {
        key: Measured.from_bytes(cached) for key in tasks if is_zipfile(BytesIO(cached := workspace.get(key) or b""))
    }
    due, faults = {key: task for key, task in tasks.items() if key not in done}, {}
    for key, outcome in zip(due, _extracted(list(due.values()), settings, workspace) if due else (), strict=True):
        if isinstance(outcome, Measured):
            workspace.put(key, outcome.to_bytes())
            done[key] = outcome
        else:
            faults[key] = outcome
    findings = [finding for scans in cohorts for finding in scans.findings]
    for (cohort, sample), key in keys.items():
        about = done[key].findings if key in done else [unusable(faults[key])]
        findings += [of_sample(finding, sample, cohort) for finding in about]
    return {sample: done[key] for sample, key in keys.items() if key in done}, findings


def long_table(features: dict[Sample, pd.DataFrame]) -> pd.DataFrame:
    """Each sample's regions by features, as rows of `radiomics`."""
    names = ["cohort", "sample_id", "region", "feature"]
    if not features:
        return pd.DataFrame(columns=names, dtype="str").assign(value=0.0)
    values = pd.concat(features).stack().rename_axis(names).rename("value")
    return values[values.abs() < float("inf")].reset_index()


def _extracted(tasks: list[_Task], settings: Extraction, workspace: Workspace) -> Iterator[Measured | str]:
    """Files are read and written here, a few at a time, since a worker may be on a machine that lacks them."""
    from ov_assets.studies.imaging.reading import habitat_file, read_patient

    def read(task: _Task) -> "Patient | str":
        try:
            return read_patient(workspace.root, task.files, task.labels)
        except InputError as error:
            return str(error)
        finally:
            if any(
                task.files[it] and workspace.has_changed(task.files[it], task.files.get(f"{it}_sha256", ""))
                for it in ROLES
            ):
                raise InputError("A scan changed while the scans were being read. Run again when it is complete.")

    for outcome in in_parallel(_measured, map(read, tasks), "scan", settings, total=len(tasks), python_bound=True):
        if isinstance(outcome, str):
            yield outcome
        else:
            measured, labels, grid = outcome
            yield replace(measured, habitats=habitat_file(labels, grid)) if settings.habitats else measured


def _measured(patient: "Patient | str", settings: Extraction) -> "tuple[Measured, Volume, Grid] | str":
    from ov_assets.studies.imaging.patient import measure

    if isinstance(patient, str):
        return patient
    try:
        return *measure(patient, settings), patient.image.grid
    except InputError as error:
        return str(error)
    except (ArithmeticError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())[-200:]
        return f"its scan could not be processed ({type(error).__name__}: {cause})."
