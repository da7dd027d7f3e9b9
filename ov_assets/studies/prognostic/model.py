"""The registered model: a risk score from genes alone, and the statistics of the study's cohorts."""

from dataclasses import dataclass, field

import pandas as pd

from ov_assets.errors import InputError
from ov_assets.studies.prognostic.clinical import RiskModels
from ov_assets.studies.prognostic.standard import Standard
from ov_assets.studies.shared.scoring.known_cohorts import OWN_SCALE, cohorts_of
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin
from ov_assets.studies.shared.scoring.model_genes import logged_genes, refuse_cycles, require_genes, require_near

GROUPS = ("low", "high")
_USUAL_DEVIATION = 1.0
"""Nearly every sample of a cohort has half of its genes within so many standard deviations of their means."""


@dataclass(frozen=True)
class RiskModel(Model):
    """A score is the log hazard ratio against the cohort's average patient. Above 0 is ``high``.

    Attributes:
        weights: For one standard deviation of each gene. A study without `train` has none.
        genes: The weighted genes, and enough others to know a sample by.
        standards: Of the weighted genes, in each cohort that it knows.
        fingerprints: Of those cohorts' samples.
        probes: The gene of each probe in their maps.
        with_covariates: What validates the clinical and the combined model, if there are covariates.
    """

    kind = "prognostic"

    weights: dict[str, float] = field(default_factory=dict)
    genes: list[str] = field(default_factory=list)
    min_gene_share: float = 1.0
    standards: dict[str, Standard] = field(default_factory=dict)
    fingerprints: dict[str, list[str]] = field(default_factory=dict)
    probes: dict[str, str] = field(default_factory=dict)
    with_covariates: RiskModels | None = None

    @property
    def features(self) -> list[str]:
        return [*self.genes, *self.probes]

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes or probes, logged or not."""
        if not self.weights:
            raise InputError("The study only validates signatures. Give it `train`, and it learns a model.")
        values = logged_genes(matrix, self.genes, self.probes).reset_index(drop=True)
        require_genes(self.weights, values.columns[values.notna().any()], self.min_gene_share)
        cohorts, scores = cohorts_of(values, self.fingerprints, origin), pd.Series(index=values.index, dtype=float)
        for cohort, rows in values.groupby(cohorts):
            standard = self.standards[cohort] if cohort else Standard.of(values[list(self.weights)])
            require_genes(self.weights, standard.means, self.min_gene_share)
            if cohort:
                require_near(cohort, standard.deviations(rows).abs().median(axis=1), _USUAL_DEVIATION)
            else:
                refuse_cycles(matrix, (each.means.values() for each in self.standards.values()))
            scores[rows.index] = standard.risks(rows, self.weights)
        notes = pd.Series(OWN_SCALE, values.index).where(cohorts == "")
        notes = notes.where(scores.notna(), "No score: over half of the genes' values are missing.")
        return pd.DataFrame(
            {"sample_id": matrix.index.astype(str), "score": scores, "call": calls(scores), "note": notes}
        )


def calls(scores: pd.Series) -> pd.Series:
    return (scores > 0).map({False: GROUPS[0], True: GROUPS[1]}).where(scores.notna()).astype("str")
