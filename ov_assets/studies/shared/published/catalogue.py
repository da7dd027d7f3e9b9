"""What each published model is, what it is meant for, and how many of its genes it needs."""

from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from ov_assets.studies.shared.published import rules
from ov_assets.studies.shared.published.rules import Rule
from ov_assets.studies.shared.published.weights import shipped

Tissue = Literal["high-grade serous tumours", "ovarian tumours", "tissue", "any sample"]
SEROUS: Tissue = "high-grade serous tumours"
VOTE = "subtype"
VOTERS = ("verhaak", "konecny", "helland")


@dataclass(frozen=True)
class PublishedModel:
    """A rule and its weights.

    Attributes:
        rule: None for the vote of the `VOTERS`.
        least_share: Of its genes, how many a sample must have. ``python -m benchmarks.published`` finds it.
        reference: Whether it scales samples by a reference cohort.
        is_divisible: Each output stands by itself, and needs `least_share` of its own genes.
        fitted_to: If it learned from patients' outcomes, the accessions of those of them that are public.
        own_weights: From the user's file, in place of those that the package ships under its name.
    """

    name: str
    rule: Rule | None
    citation: str
    trained_on: str
    tissue: Tissue
    least_share: float
    reference: Literal["needed", "optional", "unused"] = "needed"
    is_divisible: bool = False
    top: int | None = None
    fitted_to: tuple[str, ...] | None = None
    own_weights: pd.DataFrame | None = field(default=None, repr=False, compare=False)

    @property
    def weights(self) -> pd.DataFrame:
        if self.own_weights is not None:
            return self.own_weights
        if not self.rule:
            return pd.concat([each.weights for each in self.parts]).groupby(level=0).first()
        return shipped(self.name.removesuffix(f"_{self.top}"), self.top)

    @property
    def parts(self) -> list["PublishedModel"]:
        return [self] if self.rule else [SHIPPED[name] for name in VOTERS]

    @property
    def ranks_genes(self) -> bool:
        return self.rule in (rules.enrichment, rules.verhaak, rules.purity, rules.estimate)

    @property
    def description(self) -> str:
        trained = f" It was trained on {self.trained_on}." * bool(self.trained_on)
        return f"{self.name} ({self.citation}) is meant for {self.tissue}.{trained}"


def _by_name(*models: PublishedModel) -> dict[str, PublishedModel]:
    return {model.name: model for model in models}


_CHEN = "as in consensusOV, Chen et al. 2018"
_PROGENY = PublishedModel(
    "progeny",
    rules.weighted_sums,
    "Schubert et al. 2018; Holland et al. 2020",
    "public perturbation experiments",
    "any sample",
    0.4,
    "optional",
    is_divisible=True,
    top=100,
)
SHIPPED = _by_name(
    PublishedModel(
        VOTE, None, "the vote of verhaak, konecny and helland", "TCGA, GSE9891 and a Mayo series", SEROUS, 0
    ),
    PublishedModel("verhaak", rules.verhaak, f"Verhaak et al. 2013, {_CHEN}", "TCGA", SEROUS, 0.4),
    PublishedModel("konecny", rules.konecny, f"Konecny et al. 2014, {_CHEN}", "the Mayo Clinic's series", SEROUS, 0.2),
    PublishedModel("helland", rules.helland, f"Helland et al. 2011, {_CHEN}", "AOCS (GSE9891)", SEROUS, 0.2),
    PublishedModel("angiogenic", rules.angiogenic, "Bentink et al. 2012", "E-MTAB-386", SEROUS, 0.2),
    _PROGENY,
    *(replace(_PROGENY, name=f"progeny_{top}", top=top) for top in (10, 500)),
    PublishedModel(
        "mcp_counter", rules.marker_means, "Becht et al. 2016", "purified cells", "tissue", 0.4, "unused", True
    ),
    PublishedModel(
        "purity", rules.purity, "markers from Zhang et al. 2022", "GSE165897", "ovarian tumours", 0.2, "unused"
    ),
)

_RIESTER = PublishedModel(
    "riester",
    rules.weighted_z_scores,
    "Riester et al. 2014",
    "public cohorts, among them TCGA, GSE26712 and E-MTAB-386",
    SEROUS,
    0.2,
    fitted_to=("TCGA", "GSE26712", "E-MTAB-386"),
)
OWN_COPY = _by_name(
    PublishedModel("estimate", rules.estimate, "Yoshihara et al. 2013", "TCGA and others", "tissue", 0.2, "unused"),
    PublishedModel(
        "otta_spot", rules.weighted_sums, "Millstein et al. 2020", "the OTTA consortium", SEROUS, 0.6, fitted_to=()
    ),
    _RIESTER,
    replace(_RIESTER, name="riester_debulking"),
)
"""Those whose licences do not let the package ship their genes."""

GENE_SETS = PublishedModel("", rules.enrichment, "ssGSEA, Barbie et al. 2009", "", "any sample", 0.4, "unused", True)
SIGNATURE = PublishedModel("", rules.weighted_z_scores, "a weighted sum of z-scores", "", "any sample", 0.5)
