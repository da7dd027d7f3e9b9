"""The steps that evaluate published signatures."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.cohort import Cohort
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.progress import counted
from ov_assets.sources.formats.gene_weights import read_weights
from ov_assets.studies.prognostic.clinical import RiskModels, recorded
from ov_assets.studies.prognostic.data_steps import Patients
from ov_assets.studies.prognostic.settings import PrognosticSettings
from ov_assets.studies.references import StudyFile
from ov_assets.studies.results import Results, combined
from ov_assets.studies.shared.signatures import signature_weights

_DIRECTIONS = {"risk": 1, "protective": -1, None: 0}


@dataclass(frozen=True, kw_only=True)
class Signatures(Results):
    """``signature``, ``gene`` and ``weight``."""

    members: pd.DataFrame


def signatures(
    signature_files: list[StudyFile],
    train: list[Cohort],
    validation: list[Cohort],
    settings: PrognosticSettings,
    gene_names: Nomenclature | None = None,
) -> Signatures:
    """Each signature's genes and weights, under the cohorts' names of its genes."""
    parts, findings, cohorts = [], [], [*train, *validation]
    for (name, declared), file in zip(settings.signatures.items(), signature_files, strict=True):
        columns, rows = settings.signature_weights.get(name), settings.signature_rows.get(name)
        written = read_weights(file.root, file.path, False, columns, rows, name)
        weights, notes = signature_weights(written, file.path, cohorts, gene_names)
        findings += notes
        parts.append(weights.rename_axis("gene").reset_index().assign(signature=name))
        known = [cohort.name.casefold() for cohort in cohorts]
        if others := [each for each in declared.trained_on or () if each.casefold() not in known]:
            message = f"{name} was trained on {listed(others)}, and the study has no cohort of that name to leave out."
            findings.append(Finding("trained_on", "info", message))
    return Signatures(members=pd.concat(parts, ignore_index=True), findings=findings)


def clinical_risk(patients: Patients, settings: PrognosticSettings) -> Results:
    """Every patient's outcome and risk by the covariates, which a signature has to add to."""
    samples, covariates = patients.samples, recorded(patients.samples, patients.covariates)
    risks, none = pd.Series(np.nan, samples.index), pd.Series(0.0, samples.index)
    if len(covariates) and covariates.nunique().max() > 1:
        risks = RiskModels.fit(samples, covariates, none, settings.horizon).predict(covariates, none).clinical
    has = covariates.notna().groupby(samples.cohort[covariates.index]).any().reindex(samples.cohort.unique())
    findings = []
    for name, is_recorded in has.fillna(False).astype(bool).items():
        if len(lacking := is_recorded.index[~is_recorded]):
            message = f'The covariate "{name}" is not recorded in {listed(lacking, 12)}.'
            findings.append(Finding("not_recorded", "info" if is_recorded.any() else "warning", message))
    table = samples.drop(columns=["patient", "batch", "truth"]).assign(clinical_risk=risks)
    return Results(tables={"study_patients": table}, findings=findings)


def leaderboard(
    signatures: Signatures,
    clinical_risk: Results,
    patients: Patients,
    train: list[Cohort],
    validation: list[Cohort],
    settings: PrognosticSettings,
) -> Results:
    """Each signature's C-index beside those of random ones, and its hazard ratio beside the clinical factors."""
    from ov_assets.studies.prognostic.leaderboard import Board, Entry

    board = Board(clinical_risk.table("study_patients"), patients.values([*train, *validation]), settings)
    spelled, rows = {cohort.name.casefold(): cohort.name for cohort in [*train, *validation]}, []
    for name, declared in counted(list(settings.signatures.items()), "signature"):
        weights = signatures.members[signatures.members.signature == name].set_index("gene").weight
        sources = [spelled.get(each.casefold(), each) for each in declared.trained_on or ()]
        is_seen = patients.samples.patient.isin(patients.repeats.patient[patients.repeats.cohort.isin(sources)])
        known = None if declared.trained_on is None else sources
        entry = Entry(name, weights, _DIRECTIONS[declared.direction], known, is_seen.index[is_seen])
        rows.append(board.tested(entry))
    return combined(rows)
