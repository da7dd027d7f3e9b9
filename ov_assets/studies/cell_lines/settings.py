"""The keys of a study with ``kind = "cell_lines"``."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from ov_assets.methods.classifiers.fitted import TITLES
from ov_assets.project.study_settings import Names
from ov_assets.studies.core.settings import TwoClassSettings
from ov_assets.studies.shared.pathways.settings import PathwaySettings

STAGES = {
    "variance": "Variance",
    "pruning": "Correlation pruning",
    "f_test": "F-test",
    "forest_importance": "Random forest",
    "svm_rfe": "SVM-RFE",
    "lasso": "LASSO",
}
"""The cascade in order: each stage's name in `panels`, and in reports."""

_ALTERATION_KEYS = ("alterations", "alterations_2", "alterations_3")

Name = Literal["logistic_regression", "random_forest", "xgboost", "adaboost", "decision_tree", "svm"]
CLASSIFIERS = {name: TITLES[name] for name in get_args(Name)}
"""The paper's six, with their titles."""


class CellLineSettings(PathwaySettings, TwoClassSettings):
    find_replicates: bool = Field(True, description="Whether replicates that the sheet omits are found by profile.")

    min_variance: float | None = Field(
        None, ge=0, description="On log2. By default what a third of the genes exceed, but 200 genes stay at least."
    )
    max_correlation: float = Field(
        0.9, gt=0, le=1, description="A gene is pruned above this correlation with a more variable one that was kept."
    )
    f_test_genes: int | None = Field(None, ge=1, description="By default 5,000, or fewer of a smaller input.")
    forest_genes: int | None = Field(None, ge=1, description="By default 2,000, or fewer of a smaller input.")
    rfe_genes: int | None = Field(None, ge=1, description="By default 1,000, or fewer of a smaller input.")
    lasso_genes: int | None = Field(None, ge=1, description="The most that it keeps; by default 500, or fewer.")
    lasso_penalty: float = Field(0.3, gt=0, lt=1, description="As a share of the penalty that leaves no gene.")
    lasso_nearness: float = Field(0.8, ge=0, le=1, description="How near to entering an unused gene must be, to stay.")
    svm_cost: float = Field(1.0, gt=0, le=1e4, description="C of SVM-RFE.")
    trees: int = Field(200, ge=1, le=10_000, description="Trees in each random forest.")
    fallback_genes: int = Field(10, ge=1, description="The panel's size if no gene survives in every fold.")
    classifier: Name = Field("logistic_regression", description="Which of the six is registered.")

    similarity_genes: Literal["variable", "panel"] = Field(
        "variable", description="Samples are compared on the genes that vary most, or as in the paper on the panel."
    )
    variable_genes: int = Field(
        1000, ge=10, description="The most genes that samples are compared on; a quarter of all at most."
    )
    divide_groups: bool = Field(
        True, description='Whether communities get a second look on other genes. Never with "panel".'
    )
    network_genes: int = Field(150, ge=2, le=2000, description="Variable genes fill the gene network up to so many.")
    sample_threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="An edge's least Pearson correlation. By default, that of a false discovery rate of 5%.",
    )
    gene_threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="By default 0.5, or what one unrelated pair in a thousand reaches, if that is more.",
    )
    neighbours: int | None = Field(
        None, ge=1, description="An edge is among so many strongest of one end. By default 15,000 ÷ nodes, at least 15."
    )
    resamples: int = Field(50, ge=2, le=10_000, description="Resamples behind each community's stability.")
    fdr: float = Field(0.05, gt=0, le=1, description="The limit for marker genes and for tests of alterations.")

    alterations: Names = Field((), max_length=3, description="Files of mutations and copy number, or a folder.")
    alteration_genes: Names | None = Field(None, min_length=1, max_length=100, description="The oncoprint's genes.")
    ddpcr: str | None = Field(None, description="An export of QuantaSoft or QX Manager, or a folder of them.")
    droplet_volume: float | None = Field(None, gt=0.01, lt=100, description="In nL. By default, the instrument's.")

    @model_validator(mode="after")
    def _has_no_key_of_gsea(self) -> Self:
        if unused := sorted(self.model_fields_set & {"gsea_p", "gsea_fdr", "gsea_permutations", "scored_sets"}):
            raise ValueError(f"`{unused[0]}` has no use here: communities are tested by over-representation alone")
        return self

    @property
    def files(self) -> dict[str, str]:
        return dict(zip(_ALTERATION_KEYS, self.alterations, strict=False)) | (
            {"ddpcr": self.ddpcr} if self.ddpcr else {}
        )
