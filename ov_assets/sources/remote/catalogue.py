"""From a cohort's keys to the files of its source."""

from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.sources.remote.arrayexpress import arrayexpress_supplies
from ov_assets.sources.remote.ccle import ccle_supplies
from ov_assets.sources.remote.geo import geo_supplies
from ov_assets.sources.remote.supply import Supply
from ov_assets.sources.remote.tcga import tcga_supplies

TABLE_ROLES = ("treatments", "mutations", "drug_response")
"""Files that go to the warehouse's table of the same name, and play no part in making the cohort."""


def source_supplies(settings: CohortSettings) -> dict[str, Supply]:
    """By role, without those that the cohort's own keys fill.

    A probe map goes with its matrix. The source's sheet stands behind the user's, as ``source_samples``.
    """
    is_matrix_local = "expression" in settings.files
    supplies: dict[str, Supply] = {}
    if settings.geo:
        supplies = geo_supplies(settings.geo, settings.platform)
    elif settings.arrayexpress:
        supplies = arrayexpress_supplies(settings.arrayexpress, settings.platform, is_matrix_local)
    elif settings.tcga:
        supplies = tcga_supplies(settings.tcga, settings.platform)
    elif settings.ccle:
        supplies = ccle_supplies(settings.ccle)
    if supplies and settings.samples:
        supplies["source_samples"] = supplies["samples"]
    replaced = {*settings.files, *(["probes"] if is_matrix_local else [])}
    return {role: supply for role, supply in supplies.items() if role not in replaced}
