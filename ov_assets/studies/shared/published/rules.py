"""From expression to a published model's outputs. A rule gives samples by outputs, with any ``call`` among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ov_assets.cohorts.genes.abundance import direction
from ov_assets.methods.clustering.mixtures import Mixture
from ov_assets.methods.enrichment.single_sample import EXPONENT, ranks_within, single_sample_scores
from ov_assets.studies.shared.published.weights import shipped
from ov_assets.studies.shared.scoring.flags import UNCLEAR
from ov_assets.studies.shared.scoring.statistics import Statistics
from ov_assets.studies.shared.scoring.subtyper import Classifier

CALL = "call"
SUBTYPES = ("DIF", "IMR", "MES", "PRO")
_VERHAAK_EXPONENT = 0.75


@dataclass(frozen=True)
class Profiles:
    """Samples by genes on log2. Only the rows that are `is_reference` bear on any other's result."""

    values: pd.DataFrame
    is_reference: np.ndarray

    @cached_property
    def are_abundances(self) -> bool:
        """Whether the genes that are usually abundant have the high values, which they do not in log ratios."""
        return direction(self.values) > 0

    def of(self, weights: pd.DataFrame) -> pd.DataFrame:
        return self.values.reindex(columns=weights.index)

    def z_scores(self, values: pd.DataFrame) -> pd.DataFrame:
        """Any columns of these samples, by the reference's statistics. One that is of no use there is NaN."""
        return Statistics.of(values[self.is_reference]).scaled(values).values.reindex(columns=values.columns)


Rule = Callable[[Profiles, pd.DataFrame], pd.DataFrame]
"""Its second argument is genes by outputs, as `as_matrix` gives."""


def enrichment(profiles: Profiles, weights: pd.DataFrame, exponent: float = EXPONENT) -> pd.DataFrame:
    """The ssGSEA score of each output's genes."""
    genes = weights.index.to_numpy()
    sets = {str(name): genes[is_member] for name, is_member in zip(weights, weights.notna().to_numpy().T, strict=True)}
    scores = single_sample_scores(
        profiles.values, sets, min_size=1, max_size=profiles.values.shape[1], exponent=exponent
    )
    return scores.droplevel(0, axis=1).reindex(columns=weights.columns)


def weighted_sums(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    """Of log2 values, as z-scores in the reference if there is one. A missing value counts as its gene's mean there."""
    values = profiles.of(weights)
    if not profiles.is_reference.any():
        return values.fillna(0) @ weights.fillna(0)
    return profiles.z_scores((values - values[profiles.is_reference].mean()).fillna(0) @ weights.fillna(0))


def weighted_z_scores(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    return profiles.z_scores(profiles.of(weights)).fillna(0) @ weights.fillna(0)


def marker_means(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: profiles.of(weights.dropna(subset=[name])).mean(axis=1) for name in weights})


def purity(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    scores = enrichment(profiles, weights)
    return scores.assign(purity=-scores.stromal - scores.immune)[["purity", "stromal", "immune"]]


def estimate(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    """Genes are ranked among all rows of ``weights``, and the running sum is added up instead of averaged."""
    common = Profiles(profiles.of(weights), profiles.is_reference)
    scores = enrichment(common, weights).mul(common.values.count(axis=1), axis=0)
    return scores.assign(estimate=scores.stromal + scores.immune)[["estimate", "stromal", "immune"]]


def verhaak(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    """Each subtype's ssGSEA score, from 0 to 1 over the reference and the sample itself."""
    scores = enrichment(profiles, weights, _VERHAAK_EXPONENT)
    reference = scores[profiles.is_reference]
    low, high = scores.clip(upper=reference.min(), axis=1), scores.clip(lower=reference.max(), axis=1)
    return _highest((scores - low) / (high - low))


def konecny(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of a sample's z-scores with each centroid, over the genes that it has."""
    values = profiles.z_scores(profiles.of(weights))
    ranks, scores = ranks_within(values).to_numpy(), np.full((len(values), weights.shape[1]), np.nan)
    patterns = pd.Series([row.tobytes() for row in ranks > 0])
    for rows in patterns.groupby(patterns).indices.values():
        if (is_known := ranks[rows[0]] > 0).sum() > 2:
            centroids = ranks_within(weights[is_known].T).to_numpy()
            scores[rows] = _unit_rows(ranks[rows][:, is_known]) @ _unit_rows(centroids).T
    return _highest(pd.DataFrame(scores, values.index, weights.columns))


def _unit_rows(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12))


def helland(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    return _highest(weighted_sums(profiles, weights))


def _highest(scores: pd.DataFrame) -> pd.DataFrame:
    """The subtype with the highest score, and its ``margin`` over the second."""
    ordered = np.sort(scores.to_numpy(), axis=1)
    margins = pd.Series(ordered[:, -1] - ordered[:, -2], scores.index, name="margin")
    calls = scores.fillna(0).idxmax(axis=1).astype("str").where(margins.notna()).rename(CALL)
    return pd.concat([calls, margins, scores], axis=1)


def vote(calls: pd.DataFrame) -> pd.DataFrame:
    """From samples by subtypers. It takes two of them to give a result, and two that agree to give a subtype."""
    counts = pd.DataFrame({subtype: (calls == subtype).sum(axis=1) for subtype in SUBTYPES})
    votes = counts.max(axis=1)
    voted = pd.DataFrame({CALL: counts.idxmax(axis=1).astype("str").where(votes >= 2, UNCLEAR), "votes": votes})
    return voted.astype({"votes": "Int64"}).where(calls.count(axis=1) >= 2, axis=0)


def angiogenic(profiles: Profiles, weights: pd.DataFrame) -> pd.DataFrame:
    """As a subtype study applies the paper's signature and mixture. A lower score is more angiogenic."""
    parts = shipped("angiogenic_mixture")
    mixture = Mixture(parts["proportion"].tolist(), parts["mean"].tolist(), parts["variance"].iloc[0])
    rule = Classifier(weights.index.tolist(), weights["score"].to_dict(), parts.index.tolist(), mixture)
    return rule.scored(rule.statistics(profiles.values[profiles.is_reference]).scaled(profiles.values))
