"""The registered model: each split's classifier or the groups' centroids, and the statistics of the study's cohorts."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

import pandas as pd

from ov_assets.cohorts.genes import probe_key, to_genes
from ov_assets.cohorts.scales import to_log2, written_scale
from ov_assets.errors import InputError, listed
from ov_assets.studies.kind import UNKNOWN_ORIGIN, Origin
from ov_assets.studies.known_cohorts import OWN_SCALE, cohorts_of
from ov_assets.studies.subtypes.classifier import Classifier, Scaling
from ov_assets.studies.subtypes.consensus.centroids import CONSENSUS, Centroids

_FAR = 1.5
"""Samples that lie so many times farther from a cohort than its own do were measured in another way."""


@dataclass(frozen=True)
class SubtypeModel:
    """New samples are called by the leading split, or by the centroids, which are then the only classifier.

    Attributes:
        caveat: Why the leading split is not to be relied on, if so.
        scalings: The leading split's, in each cohort that it knows.
        fingerprints: Of those cohorts' samples.
        probes: The gene of each probe in their maps.
        ratio_cohorts: Those of them whose values are log ratios.
    """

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
            self._require_genes(values.columns.intersection(list(scaling.centres)))
            if cohort and scaling.distances(rows).median() > _FAR * scaling.usual_distance:
                raise InputError(
                    f"The values lie far from those of {cohort}, so its statistics do not apply. Process the samples "
                    "as that cohort was processed."
                )
            parts.append(classifier.scored(scaling, rows))
        scored = pd.concat(parts).sort_index()[["score", "call"]]
        notes = (cohorts == "").map({True: f"{OWN_SCALE} ", False: ""}) + self.caveat
        notes = notes.str.strip().where(scored.score.notna(), "No score: over half of the genes' values are missing.")
        return pd.DataFrame({"sample_id": matrix.index.astype(str), **scored, "note": notes.where(notes != "")})

    def _genes(self, matrix: pd.DataFrame, is_two_channel: bool = False) -> pd.DataFrame:
        """The model's genes, on log2, with the samples numbered."""
        genes = self.genes
        known = self.probes | {gene: gene for gene in genes}
        matrix = matrix.rename(columns=lambda name: str(name).strip())
        if set(map(probe_key, known)).isdisjoint(map(probe_key, matrix.columns)):
            self._require_genes(pd.Index([]))
        logged = to_log2(matrix, written_scale(matrix, is_two_channel), "")[0]
        values = to_genes(logged, pd.DataFrame({"probe": list(known), "gene": list(known.values())}))[0]
        self._require_genes(values.columns[values.notna().any()])
        return values.reindex(columns=genes).reset_index(drop=True)

    def _require_genes(self, measured: pd.Index) -> None:
        genes = self.classifiers[self.lead].weights
        absent = [gene for gene in genes if gene not in measured]
        if len(genes) - len(absent) < self.min_gene_share * len(genes):
            raise InputError(
                f"{len(absent)} of the model's {len(genes)} genes are missing or constant, and it needs "
                f"{self.min_gene_share:.0%}: {listed(absent, 100)}. If the features are probes, give their map."
            )

    def to_json(self) -> str:
        return json.dumps({"kind": "subtypes", **asdict(self)}, separators=(",", ":"))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """From what `to_json` wrote, parsed."""
        classifiers = {
            name: Centroids(**each) if name == CONSENSUS else Classifier.from_fields(each)
            for name, each in fields["classifiers"].items()
        }
        scalings = {cohort: Scaling(**each) for cohort, each in fields["scalings"].items()}
        plain = {key: value for key, value in fields.items() if key not in ("kind", "classifiers", "scalings")}
        return cls(classifiers=classifiers, scalings=scalings, **plain)
