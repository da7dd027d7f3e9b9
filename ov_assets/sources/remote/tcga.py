"""TCGA: matrices and mutations from UCSC Xena, curated survival from TCGA-CDR, and the rest from the GDC."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed
from ov_assets.sources.matrices import read_matrix
from ov_assets.sources.remote import gdc
from ov_assets.sources.remote.addresses import SERVICES
from ov_assets.sources.remote.columns import as_numbers, downloaded_table, named_columns
from ov_assets.sources.remote.downloads import Downloads, Remote
from ov_assets.sources.remote.remote_file import RemoteFile

_ARRAYS = {"affymetrix": "HT_HG-U133A", "agilent": "AgilentG4502A_07_3"}
_GENE_MAP = "gencode.v36.annotation.gtf.gene.probemap"
_CDR_URL = f"{SERVICES['GDC']}/data/1b5f413e-a8d1-4d10-92eb-7c4ae739ed81"
_CDR_MD5 = "a4591b2dcee39591f59e5e25a6ce75fa"
_CDR_COLUMNS = {
    "bcr_patient_barcode": "patient_id",
    "type": "project",
    "histological_type": "histology",
    "clinical_stage": "stage",
    "histological_grade": "grade",
    "age_at_initial_pathologic_diagnosis": "age",
    "OS.time": "os_days",
    "OS": "os_event",
    "PFI.time": "rfs_days",
    "PFI": "rfs_event",
    "treatment_outcome_first_course": "first_course_outcome",
    "Redaction": "redaction",
}
_MUTATION_COLUMNS = {"sample": "sample_id", "gene": "gene", "effect": "effect", "Amino_Acid_Change": "protein_change"}


def tcga_files(project: str, platform: str | None) -> dict[str, RemoteFile]:
    """``project`` is such as ``TCGA-OV``. RNA-seq is the default, being the one assay that every project has."""

    def remote_file(description: str, make: Callable[[Downloads], Path | pd.DataFrame]) -> RemoteFile:
        return RemoteFile(description, make, (f"{project}/*",))

    if platform in _ARRAYS:
        dataset = f"{project.replace('-', '.')}.sampleMap/{_ARRAYS[platform]}"
        matrix = {"expression": remote_file(f"Xena's `{dataset}`.", lambda d: _xena(d, project, "XENA_TCGA", dataset))}
    else:
        matrix = {
            "expression": remote_file(f"STAR counts of {project}, from Xena.", lambda d: _counts(d, project)),
            "probes": remote_file(
                "GENCODE 36's symbol of each gene.", lambda d: _xena(d, project, "XENA_GDC", _GENE_MAP)
            ),
        }
    return matrix | {
        "samples": remote_file("Clinical fields from TCGA-CDR and the GDC.", lambda d: _patients(d, project)),
        "treatments": remote_file("Therapies, from the GDC.", lambda d: gdc.treatments(gdc.read_cases(d, project))),
        "mutations": remote_file("Somatic mutations in exomes, from Xena.", lambda d: _mutations(d, project)),
    }


def _xena(downloads: Downloads, project: str, hub: str, dataset: str) -> Path:
    """A hub has each data set packed, plain or both."""
    name, url = f"{project}/{dataset.rpartition('/')[2]}", f"{SERVICES[hub]}/download/{dataset}"
    endings = ("", ".gz") if dataset == _GENE_MAP else (".gz", "")
    return downloads.get(*(Remote(name + ending, url + ending) for ending in endings))


def _counts(downloads: Downloads, project: str) -> pd.DataFrame:
    """Xena's "counts" are log2(count + 1). Left so, they would never be corrected for sequencing depth."""
    path = downloads.shown(_xena(downloads, project, "XENA_GDC", f"{project}.star_counts.tsv"))
    logged = read_matrix(downloads.folder.root, path).T
    if not 0 <= (highest := np.nanmax(logged.to_numpy())) < 40:
        raise InputError(
            f"{path} should hold log2(count + 1), but reaches {highest:.4g}. Write in the cohort's table of ov.toml:"
            + choices({"to use it as it is": line("expression", path)})
        )
    downloads.note("Xena's values are log2(count + 1), and were turned back into counts.")
    return np.rint(np.exp2(logged) - 1).rename_axis(index="gene", columns=None).reset_index()


def _patients(downloads: Downloads, project: str) -> pd.DataFrame:
    """Each patient's primary tumour. TCGA-CDR's curated values come first, and a time never parts from its event."""
    curated, recorded = _curated(downloads, project), gdc.patients(gdc.read_cases(downloads, project))
    survival = ["os_days", "os_event"]
    sheet = curated.drop(columns=survival).combine_first(recorded.drop(columns=survival))
    whole = curated[survival].dropna()
    added = recorded[survival].dropna().drop(whole.index, errors="ignore")
    sheet = sheet.join(pd.concat([whole, added]))
    downloads.note(
        f"Overall survival is TCGA-CDR's for {len(whole):,} patients of {project}, and the GDC's for {len(added):,} "
        "whom it lacks. rfs is TCGA-CDR's progression-free interval, with deaths from any cause as events."
    )
    if len(redacted := curated.index[curated["redaction"].notna()]):
        downloads.note(f"TCGA-CDR marks {len(redacted):,} patients as redacted; they were kept: {listed(redacted)}.")
    sheet = sheet.assign(sample_id=sheet.index + "-01", diagnosis="tumor", grade=sheet["grade"].replace("GX", None))
    return sheet.reset_index()


def _curated(downloads: Downloads, project: str) -> pd.DataFrame:
    remote = Remote(f"{project}/TCGA-CDR-SupplementalTableS1.xlsx", _CDR_URL, _CDR_MD5, is_fixed=True)
    table = named_columns(downloaded_table(downloads, downloads.get(remote)), _CDR_COLUMNS).set_index("patient_id")
    rows = table[table.pop("project") == project.removeprefix("TCGA-")]
    rows = rows.mask(rows.apply(lambda cells: cells.str.fullmatch(r"\[.*\]|#N/A|NA|")))
    numbers = {field: as_numbers(rows[field]) for field in ("age", "os_days", "rfs_days")}
    events = {field: as_numbers(rows[field]).astype("boolean") for field in ("os_event", "rfs_event")}
    return rows.assign(**numbers, **events)


def _mutations(downloads: Downloads, project: str) -> pd.DataFrame:
    path = _xena(downloads, project, "XENA_GDC", f"{project}.somaticmutation_wxs.tsv")
    mutations = named_columns(downloaded_table(downloads, path), _MUTATION_COLUMNS)
    return mutations.assign(patient_id=mutations["sample_id"].str[:12])
