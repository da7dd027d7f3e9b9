"""The keys of the ``[reference]`` table: what all cohorts and studies share."""

from pydantic import Field

from ov_assets.project.settings import Settings


class ReferenceSettings(Settings):
    genes: str | bool = Field(
        True,
        description="By default the package's table of HGNC's names. \"hgnc\" downloads the newest complete set, "
        "a path gives your own copy, and false takes names as written.",
    )
    gene_sets: dict[str, str] = Field(
        default_factory=dict, description="By name, a GMT file or the short name of an MSigDB collection."
    )
    cell_signature: str | None = Field(
        None,
        description="Genes by cell types on a linear scale; \"ovarian\" for the package's, of ovarian tumours' own "
        'cell types; or "til10" to download quanTIseq\'s.',
    )
    interactions: str | None = Field(
        None, description="Protein interactions, such as STRING's, for the response study's network."
    )

    @property
    def genes_file(self) -> str | None:
        """The table that takes the place of the package's, if any."""
        return self.genes if isinstance(self.genes, str) else None
