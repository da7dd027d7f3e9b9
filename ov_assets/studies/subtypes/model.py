"""The registered model: each split's classifier or the groups' centroids, and the statistics of the study's cohorts."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.studies.shared.scoring.known_cohorts import OWN_SCALE, cohorts_of
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin
from ov_assets.studies.shared.scoring.model_genes import logged_genes, refuse_cycles, require_genes, require_near
from ov_assets.studies.subtypes.classifier import Classifier, Scaling
from ov_assets.studies.subtypes.consensus.centroids import Centroids


@dataclass(frozen=True)
class SubtypeModel(Model):
    """New samples are called by the leading split, or by the centroids, which are then the only classifier.

    Attributes:
        caveat: Why the leading split is not to be relied on, if so.
        scalings: The leading split's, in each cohort that it knows.
        fingerprints: Of those cohorts' samples.
        probes: The gene of each probe in their maps.
        ratio_cohorts: Those of them whose values are log ratios.
    """

    kind = "subtypes"

    classifiers: dict[str, Classifier | Centroids]
    lead: str
    caveat: str
    min_gene_share: float
    scalings: dict[str, Scaling]
    fingerprints: dict[str, list[str]]
    probes: dict[str, str]
    ratio_cohorts: list[str]

    @property
    def splits(self) -> dict[str, Classifier]:
        return {name: each for name, each in self.classifiers.items() if isinstance(each, Classifier)}

    @property
    def features(self) -> list[str]:
        return [*self.genes, *self.probes]

    @property
    def genes(self) -> list[str]:
        """The leading split's, and then the cohorts' anchors."""
        anchors = [gene for scaling in self.scalings.values() for gene in scaling.anchors]
        return list(dict.fromkeys([*self.classifiers[self.lead].weights, *anchors]))

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes or probes, logged or not."""
        classifier = self.classifiers[self.lead]
        values, weights = self._genes(matrix), classifier.weights
        cohorts = cohorts_of(values[list(weights)], self.fingerprints, origin)
        parts = []
        for cohort, rows in values.groupby(cohorts):
            if cohort in self.ratio_cohorts:
                # A few samples' unlogged ratios can pass for log values.
                rows = self._genes(matrix.iloc[rows.index], is_two_channel=True).set_axis(rows.index)
            scaling = self.scalings[cohort] if cohort else classifier.scaling(values, weights)
            require_genes(weights, scaling.centres, self.min_gene_share)
            if cohort:
                require_near(cohort, scaling.distances(rows), scaling.usual_distance)
            else:
                refuse_cycles(matrix, ((each.anchors or each.centres).values() for each in self.scalings.values()))
            parts.append(classifier.scored(scaling, rows))
        scored = pd.concat(parts).sort_index()[["score", "call"]]
        notes = (cohorts == "").map({True: f"{OWN_SCALE} ", False: ""}) + self.caveat
        notes = notes.str.strip().where(scored.score.notna(), "No score: over half of the genes' values are missing.")
        return pd.DataFrame({"sample_id": matrix.index.astype(str), **scored, "note": notes.where(notes != "")})

    def _genes(self, matrix: pd.DataFrame, is_two_channel: bool = False) -> pd.DataFrame:
        """The model's genes, on log2, with the samples numbered."""
        values = logged_genes(matrix, self.genes, self.probes, is_two_channel)
        require_genes(self.classifiers[self.lead].weights, values.columns[values.notna().any()], self.min_gene_share)
        return values.reset_index(drop=True)
