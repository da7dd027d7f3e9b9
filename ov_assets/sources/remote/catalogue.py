"""From a cohort's keys to the files of its source."""

from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.remote.arrayexpress import arrayexpress_files
from ov_assets.sources.remote.ccle import ccle_files
from ov_assets.sources.remote.geo import geo_files
from ov_assets.sources.remote.remote_file import RemoteFile
from ov_assets.sources.remote.tcga import tcga_files

TABLE_ROLES = ("treatments", "mutations", "drug_response")
"""Files that go to the warehouse's table of the same name, and play no part in making the cohort."""


def source_files(settings: CohortSettings) -> dict[str, RemoteFile]:
    """By role, without those that the cohort's own keys fill.

    A probe map goes with its matrix. The source's sheet stands behind the user's, as ``source_samples``.
    """
    is_matrix_local = "expression" in settings.files
    files: dict[str, RemoteFile] = {}
    if settings.geo:
        files = geo_files(settings.geo, settings.platform)
    elif settings.arrayexpress:
        files = arrayexpress_files(settings.arrayexpress, settings.platform, is_matrix_local)
    elif settings.tcga:
        files = tcga_files(settings.tcga, settings.platform)
    elif settings.ccle:
        files = ccle_files(settings.ccle)
    if files and settings.samples:
        files["source_samples"] = files["samples"]
    replaced = {*settings.files, *(["probes"] if is_matrix_local else [])}
    return {role: remote_file for role, remote_file in files.items() if role not in replaced}
