"""``ov predict`` for a bundle. Its model is numbers and names, and its settings only say how to read a file."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from ov_assets.bundles.archive import MODEL, SETTINGS, Bundle, is_bundle
from ov_assets.bundles.settings import as_toml, document_of, withheld
from ov_assets.bundles.study import references_of, with_default
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.published_models import is_published
from ov_assets.orchestration.scoring import read_for, scores_of
from ov_assets.project.folder import Folder
from ov_assets.studies.results import Trained
from ov_assets.studies.shared.scoring.model import Model, Origin
from ov_assets.studies.versions import load_model


class _NoProject(Folder):
    """The working folder, of which nothing is read even if it is a project."""

    @property
    def state(self) -> Path:
        return self.root / ".ov-none"


def model_source(name: str, folder: Folder | None, version: int | None) -> Literal["bundle", "published", "study"]:
    """What the model of ``ov predict`` is, in a project's folder or outside any. Only a study has versions."""
    if is_bundle(name):
        if version is not None:
            raise InputError("A bundle has one model, so it takes no --version.")
        return "bundle"
    return "study" if folder and (version is not None or not is_published(name, folder)) else "published"


def bundled_model(bundle: Bundle) -> Model:
    if MODEL not in bundle.members:
        reason = bundle.record.left_out.get(MODEL)
        why = f"{reason} Its authors can add it with --patient-level." if reason else "Its kind of study makes none."
        raise InputError(f"{bundle.path} has no model. {why}")
    with bundle.reading(MODEL) as text:
        return load_model(text)


def score_with(bundle: Bundle, samples: str | pd.DataFrame, probes: str | None, origin: Origin) -> pd.DataFrame:
    """What ``ov predict`` gives in the authors' project, for a file or for samples by features."""
    model, document, study = bundled_model(bundle), document_of(bundle), bundle.record.study
    for place, table in (places := withheld(document)):
        del table[place[-1]]
    with bundle.reading(SETTINGS):
        # The authors' own table of gene names is not at hand, so the package's stands in for it.
        document["reference"] = {"genes": bool(document.get("reference", {}).get("genes", True))}
        project = load_project(_NoProject(Path.cwd()), as_toml(document))
    declared = project.studies[study].roles.get("reference", ())
    reference = origin.cohort or ("" if origin.as_cohort else next(iter(declared), ""))
    known = list(project.cohorts) if (carried := references_of(model)) is None else carried
    if reference and reference not in known:
        raise InputError(f'--cohort: {bundle.path} has no reference "{reference}". {suggestion(reference, known)}')
    if carried and not (reference or origin.as_cohort or bundle.record.is_patient_level) and len(samples):
        raise InputError(
            f"The model scales each gene against a reference cohort. With --cohort NAME, name one of the bundle's that "
            f"was measured as the samples were: {listed(carried, 20)}. If the file is an unselected series of "
            "patients, --as-cohort makes it its own reference. Python takes `cohort` and `as_cohort`."
        )
    if any(place[1] == reference and place[-1] == "calibrator" for place, _ in places):
        raise InputError(
            f'The values of "{reference}" are relative to a sample that the bundle may not name. Use --as-cohort.'
        )
    mappings = {name: project.cohorts[name].fields for name in (reference, *project.cohorts) if name}
    model, origin = with_default(model, reference), replace(origin, reference=reference, mappings=mappings)

    def trained() -> Trained:
        tables = {name: pd.DataFrame(rows) for name, rows in bundle.record.sheet_forms.items()}
        return Trained(model=bundle.members[MODEL].decode(), tables=tables)

    return scores_of(samples, *read_for(model, project, study, trained, samples, probes, origin))
