"""The registered model: the classifiers on their panel or, without control lines, the groups' profiles."""

from dataclasses import dataclass, field
from math import ceil
from typing import Self

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.methods.classifiers import THRESHOLD, Classifier
from ov_assets.methods.normalization import RankReference, sorted_percentile_ranks
from ov_assets.methods.parallel import for_each_row
from ov_assets.methods.pearson import correlations
from ov_assets.studies.shared.samples import labels_of
from ov_assets.studies.shared.scoring.model import UNKNOWN_ORIGIN, Model, Origin, with_ids
from ov_assets.studies.shared.scoring.model_genes import as_genes, with_transcripts_summed
from ov_assets.studies.shared.scoring.ranks import answers, ranked, require_expression

_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 513))) / 2
"""Dense at the ends, where values lie far apart."""
_FEWEST_STEPS = 200_000


@dataclass(frozen=True)
class Normalizer:
    """Gives each sample, by itself, the training samples' distribution: TPM, counts and their logs come out alike."""

    genes: list[str]
    reference: RankReference
    quantiles: list[float]

    @classmethod
    def fit(cls, values: pd.DataFrame, samples: pd.DataFrame) -> Self:
        labels, matrix, is_abundance = labels_of(samples), values.to_numpy(), ~samples.is_relative.to_numpy()
        abundances = matrix if is_abundance.all() else matrix[is_abundance]
        reference = RankReference.fit(abundances, labels.patient_weights[is_abundance], labels.strata[is_abundance])
        matrix = abundances if len(abundances) else matrix
        curves = np.full((len(matrix), len(_QUANTILES)), np.nan)

        def draw(row: int) -> None:
            ordered = np.sort(matrix[row])
            if len(ordered := ordered[np.isfinite(ordered)]):
                curves[row] = np.interp(_QUANTILES, sorted_percentile_ranks(ordered), ordered)

        for_each_row(draw, matrix.shape)
        return cls(list(values.columns), reference, np.nanmean(curves, axis=0).round(6).tolist())

    def transform(self, values: pd.DataFrame, same_reference: bool = True) -> tuple[pd.DataFrame, pd.Series]:
        """Samples by ``genes`` and, for each, a key of `NOTES` if it can have no call, or else an empty string."""
        ranks, doubts = ranked(self.reference, values.reindex(columns=self.genes).to_numpy(float), same_reference)
        # Looking a rank up is far quicker than interpolating. Among these genes it is a whole number of quarter places.
        steps = 4 * len(self.genes) * ceil(_FEWEST_STEPS / (4 * len(self.genes)))
        table = np.append(np.interp(np.arange(steps + 1) / steps, _QUANTILES, self.quantiles), np.nan)
        for row in ranks:
            row[:] = table[np.rint(np.where(np.isnan(row), -1, row * steps)).astype(int)]
        return pd.DataFrame(ranks, values.index, self.genes, copy=False), pd.Series(doubts, values.index)


@dataclass(frozen=True)
class LineModel(Model):
    """Every sample is scored by itself.

    Attributes:
        panel: The genes that the classifiers, or the groups' profiles, are of.
        classes: The names of the positive and the negative class, or of each group.
        classifiers: By name. ``final`` names the one that `predict` uses.
        centre: Without classifiers, the mean line. ``profiles`` has each group's difference from it.
        probes: The gene of each probe in the training cohorts' maps.
    """

    kind = "cell_lines"

    normalizer: Normalizer
    panel: list[str]
    classes: list[str]
    final: str = ""
    classifiers: dict[str, Classifier] = field(default_factory=dict)
    centre: list[float] = field(default_factory=list)
    profiles: list[list[float]] = field(default_factory=list)
    probes: dict[str, str] = field(default_factory=dict)

    @property
    def features(self) -> list[str]:
        return [*self.normalizer.genes, *self.probes]

    def predict(self, matrix: pd.DataFrame, origin: Origin = UNKNOWN_ORIGIN) -> pd.DataFrame:
        """Score samples by genes, probes or transcripts, logged or not."""
        values = as_genes(with_transcripts_summed(matrix, self.probes), self.normalizer.genes, self.probes)
        if lacking := self.lacking(values.columns):
            raise InputError(f"{lacking}. If the features are probes or transcripts, give their map.")
        scored = self.scored(values, origin.same_reference)["final"]
        require_expression(matrix, scored.call.notna().any(), self.normalizer.reference)
        return with_ids(scored, matrix)

    def lacking(self, genes: pd.Index) -> str:
        """Why these genes will not do, if they will not. A fifth of the panel may be absent."""
        absent = [gene for gene in self.panel if gene not in genes]
        reason = f"{len(absent)} of the model's {len(self.panel)} genes are not measured: {listed(absent, 20)}"
        return reason * (len(absent) > len(self.panel) / 5)

    def scored(self, values: pd.DataFrame, same_reference: bool, are_ratios: bool = False) -> dict[str, pd.DataFrame]:
        """``score``, ``call`` and ``note`` by ``final`` and each classifier. A missing value is taken as average."""
        normalized, doubts = self.normalizer.transform(values, same_reference)
        panel, doubts = normalized[self.panel].to_numpy(), doubts.replace("", "ratios") if are_ratios else doubts

        def frame(scores: np.ndarray, choices: np.ndarray) -> pd.DataFrame:
            return answers(scores, np.array(self.classes)[choices], panel, doubts)

        if not self.classifiers:
            likeness = correlations(np.nan_to_num(panel - self.centre), np.array(self.profiles))
            return {"final": frame(likeness.max(axis=1), likeness.argmax(axis=1))}
        scores = {name: classifier.scores(panel) for name, classifier in self.classifiers.items()}
        frames = {name: frame(each, (each <= THRESHOLD).astype(int)) for name, each in scores.items()}
        return {"final": frames[self.final], **frames}
