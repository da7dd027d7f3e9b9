"""The registered model: a panel, its SVM, and the statistics that make z-scores of each cohort that it knows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes import probe_key
from ov_assets.cohorts.scale_evidence import written_scale
from ov_assets.cohorts.scales import to_log2
from ov_assets.errors import InputError, listed
from ov_assets.methods.ordered_rule import OrderedRule, votes
from ov_assets.project.matrix_settings import WrittenScale
from ov_assets.studies.response.settings import GROUPS
from ov_assets.studies.shared.scoring.known_cohorts import OWN_SCALE, cohorts_of, fingerprints
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin, with_ids
from ov_assets.studies.shared.scoring.model_genes import as_genes, refuse_cycles, with_transcripts_summed

MOST_MISSING = 0.2
_FAR = 4.0
"""Standard deviations. No sample of a cohort has half of its genes so far out."""
_ENOUGH_SIGNS = 30
"""Fewer log ratios may all be positive, since a panel's genes rise together."""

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
    """The mean and standard deviation of each of the panel's genes, and the fingerprints of the samples.

    Attributes:
        is_relative: Its values are log ratios.
        offset: What was added to its values before the logarithm.
    """

    mean: list[float]
    sd: list[float]
    prints: list[str]
    is_relative: bool = False
    offset: float = 0.0

    def fits_as_ratios(self, panel: np.ndarray) -> bool:
        """Whether positive values are plausible as unlogged ratios of this cohort, and likelier than as their logs."""
        plain, logged = ((values - self.mean) / self.sd for values in (panel, np.log2(panel)))
        gain = np.nansum((plain**2 - logged**2) / 2 - np.log(panel * np.log(2)))
        return bool(gain > 0 and np.nanmedian(np.abs(logged)) < _FAR / 2)


@dataclass(frozen=True)
class ResponseModel(Model):
    """A gene is read from the probe that the study chose, where a file has that probe.

    Attributes:
        genes: The feature of each gene: first the panel's, then a few more that help to recognise a sample.
        probes: The gene of every probe of these that a known cohort has.
    """

    kind = "response"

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
        values = as_genes(matrix, self.genes, self.probes).reindex(columns=list(self.genes))
        keys = pd.Index([probe_key(str(name).strip()) for name in matrix.columns])
        for gene, feature in self.genes.items():
            if (is_chosen := keys == probe_key(feature)).any():
                values[gene] = matrix.loc[:, is_chosen].max(axis=1)
        return values

    def absent(self, values: pd.DataFrame) -> list[str]:
        return [gene for gene in self.panel if values[gene].isna().all()]

    def statistics(self, values: pd.DataFrame, among: pd.Index | None = None) -> KnownCohort:
        """Of a cohort's `values`, of which ``among`` give the scale. A constant gene scores 0."""
        panel = values.loc[values.index if among is None else among, self.panel]
        sd = panel.std().where(lambda sd: sd > 1e-9, 1.0)
        return KnownCohort(panel.mean().fillna(0).round(6).tolist(), sd.round(9).tolist(), fingerprints(values))

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes or probes, logged or not."""
        matrix = with_transcripts_summed(matrix, self.probes)
        written = written_scale(matrix)
        values = self.values(to_log2(matrix, written, "")[0]).reset_index(drop=True)
        # In a file of a few samples, an undetermined well may leave a gene without any value.
        if absent := [gene for gene in self.absent(values) if gene not in matrix.columns]:
            raise InputError(
                f"{len(absent)} of the panel's {len(self.panel)} genes are not among the features: "
                f"{listed(absent, len(absent))}. If the features are probes, give their map."
            )
        for name, rows in values.groupby(self._cohorts_of(values, origin)).indices.items():
            if not name:
                refuse_cycles(matrix, (cohort.mean for cohort in self.cohorts.values()))
            elif written != "counts" and self._is_unlogged(matrix.iloc[rows], written, name):
                # A few samples cannot show how their cohort was logged.
                shifted = matrix.iloc[rows].clip(lower=0) + self.cohorts[name].offset
                values.iloc[rows] = self.values(np.log2(shifted.where((shifted > 0) & (shifted < np.inf)))).to_numpy()
        return with_ids(self.score(values, origin), matrix)

    def _cohorts_of(self, values: pd.DataFrame, origin: Origin) -> pd.Series:
        return cohorts_of(values, {name: cohort.prints for name, cohort in self.cohorts.items()}, origin)

    def _is_unlogged(self, matrix: pd.DataFrame, written: WrittenScale, name: str) -> bool:
        cohort, positive = self.cohorts[name], matrix.where(matrix > 0)
        count, has_zeros = positive.count().sum(), (matrix == 0).any(axis=None)
        if written == "linear":
            return cohort.is_relative or bool(cohort.offset) or not (matrix <= 0).any(axis=None)
        # In logs, zeros are a reference gene's or a calibrator's. In ratios, they were written for undetermined wells.
        if not cohort.is_relative or (matrix < 0).any(axis=None) or (has_zeros and count < _ENOUGH_SIGNS):
            return False
        if not cohort.fits_as_ratios(self.values(positive)[self.panel].to_numpy()):
            return False
        if count < _ENOUGH_SIGNS:
            raise InputError(
                f"All {count} values are positive, so they could be ratios or, as in {name}, their logarithms. Give "
                f"{_ENOUGH_SIGNS} values or more, by adding samples or genes."
            )
        return True

    def score(self, values: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """``score``, ``call`` and ``note`` for each row of `values`."""
        names = self._cohorts_of(values, origin)
        scales = self.cohorts | {"": self.statistics(values)}
        mean, sd = (np.array([getattr(scales[name], part) for name in names]) for part in ("mean", "sd"))
        scores = (values[self.panel].to_numpy() - mean) / sd
        missing = np.isnan(scores).mean(axis=1)
        doubts = [missing > MOST_MISSING, (np.abs(scores) > _FAR).mean(axis=1) > 0.5, missing > 0, names == ""]
        notes = pd.Series(np.select(doubts, [*NOTES.values(), OWN_SCALE], ""), values.index, dtype="str")
        result = scored(self.svm, within_reach(self.svm, np.nan_to_num(scores)), values.index)
        return result.mask(pd.Series(doubts[0] | doubts[1], values.index), axis=0).assign(note=notes.replace("", None))
