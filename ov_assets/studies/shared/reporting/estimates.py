"""How a report writes an estimate."""

from collections.abc import Mapping

import pandas as pd

from ov_assets.reports.page import Fact
from ov_assets.studies.results import METRICS, Results


def interval(estimate: pd.Series, digits: int = 3) -> str:
    return f"{estimate.ci_low:z.{digits}f} to {estimate.ci_high:z.{digits}f}".replace("-", "−")


def with_interval(estimate: pd.Series | None, digits: int = 3) -> str:
    if estimate is None:
        return "unknown"
    ends = f"95% CI {interval(estimate, digits)}" if pd.notna(estimate.ci_low) else "too few pairs for an interval"
    return f"{estimate.value:.{digits}f} ({ends})"


def facts(estimates: Mapping[str, pd.Series | None], digits: int = 3) -> list[Fact]:
    """A tile for each label whose estimate there is."""
    return [
        Fact(label, f"{it.value:.{digits}f}", f"{interval(it, digits)}; " * pd.notna(it.ci_low) + f"n = {it.n:,}")
        for label, it in estimates.items()
        if it is not None
    ]


def headline_facts(results: Results, metric: str, others: Mapping[str, str] = {}, digits: int = 3) -> list[Fact]:
    """The registered procedure's metric under each protocol, and the nested one of models that ``others`` labels."""
    estimates = {
        f"External {METRICS[metric]}": results.estimate(metric, "external"),
        f"Nested {METRICS[metric]}": results.estimate(metric, "nested"),
        **{label: results.estimate(metric, "nested", model) for label, model in others.items()},
        "As published (optimistic)": results.estimate(metric, "as_published"),
    }
    return facts(estimates, digits)
