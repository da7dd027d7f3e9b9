"""QC flags: why a sample gets no score or no call, or what qualifies them."""

from dataclasses import dataclass, field

import pandas as pd

NOTES = {
    "sparse": "Too many of the panel's values are missing. Such samples get no score.",
    "far": "Most of the panel's values lie far outside the range of the reference cohort. Such samples get no score.",
    "shifted": "The values lie far from those of the reference cohort, as if they were measured or processed in "
    "another way, so they give no score.",
    "reversed": "Abundant genes have the low values, as in Ct or ΔCt. Such samples get no score: give −ΔCt.",
    "abundance": "The model learned from log ratios, and these values are not log ratios. Such samples get no score.",
    "few_genes": "Too few of the model's genes are measured to rank the panel's genes among them. Such samples get a "
    "score but no class.",
    "ratios": "The values are log ratios or z-scores, so the cut-off between the classes does not apply. Such samples "
    "get a score but no class.",
    "unlike": "The order of the genes is unrelated to that in the training samples, as in a failed array. Such samples "
    "get a score but no class.",
    "reference": "The model learned from log ratios, so its cut-off applies only to ratios against the same reference. "
    "Such samples get a score but no class.",
    "filled": "A missing value was taken to be the mean of the reference cohort.",
    "own_reference": "Scaled by the statistics of this file, which must be a whole, unselected cohort.",
}
UNCLEAR = "unclear"
"""The call of a sample that lies between two groups."""

NO_SCORE = ("sparse", "far", "shifted", "reversed", "abundance")
NO_CALL = (*NO_SCORE, "few_genes", "ratios", "unlike", "reference")


@dataclass(frozen=True)
class Scaled:
    """What a scaler gives a predictor.

    Attributes:
        values: Samples by genes, NaN where missing.
        flags: For each sample, a key of `NOTES` or an empty string.
        ends: The scores that become -1 and 1, for a predictor whose score is itself scaled by the cohort.
        reference: The cohort whose statistics scaled new samples, if one's did.
    """

    values: pd.DataFrame
    flags: pd.Series
    ends: list[float] = field(default_factory=lambda: [-1.0, 1.0])
    reference: str = ""


def with_flags(scored: pd.DataFrame, flags: pd.Series, caveat: str = "") -> pd.DataFrame:
    """``scored`` without what the flags forbid, and with their ``note``. Every score carries the ``caveat``."""
    is_unscored = flags.isin(NO_SCORE)
    notes = flags.map(NOTES).fillna("").astype("str")
    notes = notes.where(is_unscored, (notes + f" {caveat}").str.strip())
    scored = scored.mask(is_unscored, axis=0)
    return scored.assign(call=scored.call.astype("str").mask(flags.isin(NO_CALL)), note=notes.where(notes != ""))
