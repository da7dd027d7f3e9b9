"""The keys of a study with ``kind = "diagnostic"``."""

from typing import Literal

from pydantic import Field

from ov_assets.project.study_settings import Names
from ov_assets.studies.core.settings import TwoClassSettings
from ov_assets.studies.shared.immune.settings import ImmuneSettings
from ov_assets.studies.shared.pathways.settings import PathwaySettings

SELECTORS = ("svm_rfe", "hsic_lasso", "mrmr")
TITLES = {"final": "Final panel", "svm_rfe": "SVM-RFE", "hsic_lasso": "HSIC Lasso", "mrmr": "mRMR"}
"""How reports name each panel."""


class DiagnosticSettings(ImmuneSettings, PathwaySettings, TwoClassSettings):
    panel: Names | None = Field(None, min_length=1, max_length=500, description="Genes to test, in place of a search.")
    max_panel: int = Field(20, ge=1, le=200, description="The largest panel that the search considers.")
    shortlist: int = Field(100, ge=2, le=5000, description="Genes that the selectors choose from.")
    fdr: float = Field(0.05, gt=0, le=1, description="A gene is differentially expressed below this FDR…")
    min_log2_fc: float = Field(1.0, ge=0, description="…and with at least this log2 fold change, either way.")
    batch_correction: Literal["limma", "combat"] = Field("limma", description="How batch shifts are removed.")
    denoise: bool = Field(False, description="Whether the selectors see the shortlist through a truncated SVD.")
    denoise_variance: float = Field(0.9, gt=0, le=1, description="The share of variance that the SVD keeps.")
    svm_cost: float = Field(1.0, gt=0, le=1e4, description="C of SVM-RFE.")
    mrmr: Literal["mutual_information", "f_test"] = Field("mutual_information", description="mRMR's measure.")
    resamples: int = Field(10, ge=2, le=1000, description="Resamples behind each panel's size and stability.")
    trees: int = Field(500, ge=1, le=10_000, description="Trees in the random forest.")
    random_panels: int = Field(1000, ge=10, le=100_000, description="Random panels to compare the panel with.")
