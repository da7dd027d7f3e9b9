"""The keys of the ``[reference]`` table: what all cohorts and studies share."""

from pydantic import Field

from ov_assets.project.settings import Settings


class ReferenceSettings(Settings):
    genes: str | None = None
    gene_sets: dict[str, str] = Field(default_factory=dict)
    cell_signature: str | None = None
    interactions: str | None = None
