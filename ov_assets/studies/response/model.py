"""The registered model: a panel, its SVM, and the statistics that make z-scores of each cohort that it knows."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes import probe_key, to_genes
from ov_assets.cohorts.scales import to_log2, written_scale
from ov_assets.errors import InputError, listed
from ov_assets.methods.ordered_rule import OrderedRule, votes
from ov_assets.studies.kind import UNKNOWN_ORIGIN, Origin
from ov_assets.studies.known_cohorts import OWN_SCALE, cohorts_of, fingerprints
from ov_assets.studies.response.settings import GROUPS

MOST_MISSING = 0.2
_FAR = 4.0
"""Standard deviations. No sample of a cohort has half of its genes so far out."""

NOTES = {
    "sparse": f"No score: over {MOST_MISSING:.0%} of the panel's values are missing.",
    "far": "No score: the values lie far from those of the cohort, so they seem to be on another scale.",
    "filled": "A missing value was taken to be its cohort's mean.",
}


def scored(svm: OrderedRule, values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """``call``, and as ``score`` the decision value of high against low."""
    decisions = svm.decisions(values)
    return pd.DataFrame({"score": decisions[:, 1], "call": np.take(GROUPS, votes(decisions))}, index)


def within_reach(svm: OrderedRule, values: np.ndarray) -> np.ndarray:
    """Z-scores, with a sample that lies further out than any line drawn in to that distance, along its own direction.

    A radial kernel fades out there, and would give the most sensitive tumour the same call as the most resistant.
    """
    reach = np.linalg.norm(svm.vectors, axis=1).max()
    return (
        values * reach / np.linalg.norm(values, axis=1, keepdims=True).clip(min=reach)
        if svm.gamma and reach
        else values
    )


@dataclass(frozen=True)
class KnownCohort:
    """The mean and standard deviation of each of the panel's genes, and the fingerprints of the samples."""

    mean: list[float]
    sd: list[float]
    prints: list[str]


@dataclass(frozen=True)
class ResponseModel:
    """A gene is read from the probe that the study chose, where a file has that probe.

    Attributes:
        genes: The feature of each gene: first the panel's, then a few more that help to recognise a sample.
        probes: The gene of every probe of these that a known cohort has.
    """

    svm: OrderedRule
    genes: dict[str, str]
    probes: dict[str, str]
    cohorts: dict[str, KnownCohort]

    @property
    def panel(self) -> list[str]:
        return list(self.genes)[: self.svm.vectors.shape[1]]

    @property
    def features(self) -> list[str]:
        return [*self.genes, *self.probes]

    def values(self, matrix: pd.DataFrame) -> pd.DataFrame:
        """Samples by `genes`, from log2 values of genes or probes. A gene that is not there is missing."""
        known = self.probes | {gene: gene for gene in self.genes}
        keys = pd.Index([probe_key(str(name).strip()) for name in matrix.columns])
        if not (is_known := keys.isin(list(map(probe_key, known)))).any():
            return pd.DataFrame(np.nan, matrix.index, list(self.genes))
        matrix, keys = matrix.loc[:, is_known], keys[is_known]
        values = to_genes(matrix, pd.DataFrame({"probe": list(known), "gene": list(known.values())}))[0]
        for gene, feature in self.genes.items():
            if (is_chosen := keys == probe_key(feature)).any():
                values[gene] = matrix.loc[:, is_chosen].max(axis=1)
        return values.reindex(columns=list(self.genes))

    def absent(self, values: pd.DataFrame) -> list[str]:
        return [gene for gene in self.panel if values[gene].isna().all()]

    def statistics(self, values: pd.DataFrame, among: pd.Index | None = None) -> KnownCohort:
        """Of a cohort's `values`, of which ``among`` give the scale. A constant gene scores 0."""
        panel = values.loc[values.index if among is None else among, self.panel]
        sd = panel.std().where(lambda sd: sd > 1e-9, 1.0)
        return KnownCohort(panel.mean().fillna(0).round(6).tolist(), sd.round(9).tolist(), fingerprints(values))

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes or probes, logged or not."""
        values = self.values(to_log2(matrix, written_scale(matrix), "")[0])
        # In a file of a few samples, an undetermined well may leave a gene without any value.
        if absent := [gene for gene in self.absent(values) if gene not in matrix.columns]:
            raise InputError(
                f"{len(absent)} of the panel's {len(self.panel)} genes are not among the features: "
                f"{listed(absent, len(absent))}. If the features are probes, give their map."
            )
        return self.score(values, origin).set_axis(matrix.index.astype(str)).rename_axis("sample_id").reset_index()

    def score(self, values: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """``score``, ``call`` and ``note`` for each row of `values`."""
        names = cohorts_of(values, {name: cohort.prints for name, cohort in self.cohorts.items()}, origin)
        scales = self.cohorts | {"": self.statistics(values)}
        mean, sd = (np.array([getattr(scales[name], part) for name in names]) for part in ("mean", "sd"))
        scores = (values[self.panel].to_numpy() - mean) / sd
        missing = np.isnan(scores).mean(axis=1)
        doubts = [missing > MOST_MISSING, (np.abs(scores) > _FAR).mean(axis=1) > 0.5, missing > 0, names == ""]
        notes = pd.Series(np.select(doubts, [*NOTES.values(), OWN_SCALE], ""), values.index, dtype="str")
        result = scored(self.svm, within_reach(self.svm, np.nan_to_num(scores)), values.index)
        return result.mask(pd.Series(doubts[0] | doubts[1], values.index), axis=0).assign(note=notes.replace("", None))

    def to_json(self) -> str:
        return json.dumps({"kind": "response", **asdict(self)}, default=np.ndarray.tolist, separators=(",", ":"))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """From what `to_json` wrote, parsed."""
        svm = fields["svm"]
        return cls(
            OrderedRule(svm["gamma"], *(np.array(svm[name]) for name in ("vectors", "duals", "intercepts"))),
            fields["genes"],
            fields["probes"],
            {name: KnownCohort(**cohort) for name, cohort in fields["cohorts"].items()},
        )
