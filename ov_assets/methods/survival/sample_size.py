"""How large a cohort must be for a log-rank test of two groups."""

from math import ceil, log
from statistics import NormalDist


def cohort_size(hazard_ratio: float, alpha: float, power: float, share: float, event_rate: float) -> tuple[int, int]:
    """The events and the patients needed, by Schoenfeld's formula.

    Args:
        hazard_ratio: Between the two groups.
        alpha: The two-sided level of significance.
        power: The chance of reaching it.
        share: Of the patients, those in either one of the groups.
        event_rate: Of the patients, those who have an event during follow-up.

    Example:
        >>> cohort_size(hazard_ratio=2, alpha=0.05, power=0.8, share=0.5, event_rate=0.6)
        (66, 109)
    """
    quantile = NormalDist().inv_cdf
    events = (quantile(1 - alpha / 2) + quantile(power)) ** 2 / (share * (1 - share) * log(hazard_ratio) ** 2)
    return ceil(events), ceil(events / event_rate)
