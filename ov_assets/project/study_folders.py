"""A cBioPortal study folder as a whole cohort. It stands for its files, each of which is then an input of its own."""

import re
from pathlib import Path
from typing import Any

from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.project.matrix_settings import AssayType

_SHEETS = (r"\w*clinical\w*_samples?", r"\w*clinical\w*_patients?", "clinical")
_NO_Z = r"(?!.*z_?scores?|.*normal)"
_ASSAYS: dict[str, tuple[AssayType, tuple[str, ...]]] = {
    "rna_seq": ("rna", (rf"{_NO_Z}m?rna_seq\w*counts?", rf"{_NO_Z}m?rna_seq\w*tpm", rf"{_NO_Z}m?rna_seq\w*")),
    "affymetrix": ("rna", (rf"{_NO_Z}mrna_(affymetrix|u133)\w*",)),
    "microarray": ("rna", (rf"{_NO_Z}(mrna|expression)(?!_seq|_affy|_u133|\w*(mirna|outlier))\w*",)),
    "mirna": ("mirna", (rf"{_NO_Z}(expression_)?mirna\w*",)),
    "rppa": ("protein", ("rppa",)),
    "protein": ("protein", ("protein_quantification",)),
    "copy_number": ("copy_number", ("cna", "(log2|linear)_?cna", "cna_(log2|linear)")),
    "methylation": ("methylation", (rf"{_NO_Z}methylation\w*",)),
    "mutations": ("mutations", ("mutations(_extended)?",)),
}
"""By name, each assay's type and the patterns of its file after ``data_``, in the order of preference."""
_Z_SCORES = r"(?!.*normal)(m?rna|expression)\w*z_?scores?\w*"


def study_keys(root: Path, path: str) -> dict[str, Any]:
    """The keys of a cohort that name the study's files. Empty if the path is no such folder."""
    names = sorted(file.name for file in (root / Path(path).expanduser()).glob("data_*"))

    def first(*patterns: str) -> str | None:
        found = (
            name for it in patterns for name in names if re.fullmatch(rf"(?i)data_{it}\.(txt|tsv|maf)(\.gz)?", name)
        )
        return next((str(Path(path, name)) for name in found), None)

    if not (sheets := list(filter(None, map(first, _SHEETS)))):
        return {}
    assays = {name: {"path": file, "assay": kind} for name, (kind, it) in _ASSAYS.items() if (file := first(*it))}
    rna = next((name for name, it in assays.items() if it["assay"] == "rna"), None)
    keys = {"expression": assays.pop(rna)["path"] if rna else first(_Z_SCORES), "samples": sheets, "assays": assays}
    return {key: value for key, value in keys.items() if value}


def with_study_files(root: Path, settings: CohortSettings) -> CohortSettings:
    """As `expression` a study folder gives all its files, and in `samples` its sheets. Declared ones come first."""
    study = study_keys(root, settings.expression) if settings.expression else {}
    sheets = [sheet for path in settings.samples for sheet in study_keys(root, path).get("samples", [path])]
    if not study and tuple(sheets) == settings.samples:
        return settings
    keys: dict[str, Any] = settings.model_dump(exclude_unset=True) | {
        "samples": list(dict.fromkeys(sheets + study.get("samples", [])))
    }
    if study:
        own = {it.path for it in settings.assays.values()}
        assays = {name: it for name, it in study.get("assays", {}).items() if it["path"] not in own}
        keys |= {"expression": study.get("expression"), "assays": assays | keys.get("assays", {})}
    return CohortSettings.model_validate(keys)
