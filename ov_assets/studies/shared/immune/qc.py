"""Signs that a cohort's fractions mean little, although some of its samples pass the filter."""

import pandas as pd
from scipy.stats import binom

from ov_assets.findings import Finding

_BY_CHANCE = 0.05


def qc_flags(cohort: str, fits: pd.DataFrame, contributions: pd.DataFrame, limit: float) -> list[Finding]:
    """``fits`` and ``contributions`` are as `deconvolve` and `gene_contributions` give them."""
    passed = fits.p_value < limit
    # Where even all samples passing could be chance, as under a limit of 1, the count says nothing.
    if limit ** len(fits) < _BY_CHANCE < binom.sf(passed.sum() - 1, len(fits), limit):
        message = (
            f"{cohort} fits the signature no better than chance ({passed.sum():,} of {len(fits):,} samples), so its "
            "fractions mean little. It may hold few immune cells, or need a signature from its own platform, such as "
            "LM22 for microarrays."
        )
        return [Finding("weak_fit", "warning", message, cohort)]
    shares = contributions[passed].div(fits.correlation[passed], axis=0)
    carried = (shares > 0.5).sum()
    if carried.max() <= passed.sum() / 2:
        return []
    message = (
        f"In {cohort}, {carried.idxmax()} alone gives over half of the correlation in {carried.max():,} of the "
        f"{passed.sum():,} samples that fit. If other cells of the tissue express it, those fits and their fractions "
        "are artefacts: remove it from the signature, and see what remains."
    )
    return [Finding("weak_fit", "warning", message, cohort)]
