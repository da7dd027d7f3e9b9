"""Boxes that the studies' flow charts share. Importing this module imports matplotlib."""

from collections.abc import Iterable, Sequence

import pandas as pd

from ov_assets.reports.figures import flow_chart
from ov_assets.reports.figures.flow import Box
from ov_assets.reports.page import Figure
from ov_assets.studies.results import METRICS, Results
from ov_assets.studies.shared.reporting.estimates import interval

_PROTOCOLS = {"external": "External validation", "nested": "Nested cross-validation", "as_published": "As published"}


def flow_figure(rows: Iterable[Sequence[Box]]) -> Figure:
    caption = (
        "The analysis, with its counts on all training samples. Nested estimates repeat every choice in each fold."
    )
    return Figure("flow", flow_chart([row for row in rows if row]), caption)


def tally(classes: pd.Series) -> str:
    """``12 healthy, 18 tumor``."""
    return ", ".join(f"{count:,} {name}" for name, count in classes.value_counts().sort_index().items())


def cohort_lines(results: Results, protocol: str) -> list[str]:
    """Each cohort's samples by class."""
    rows = results.table("predictions", model="final", protocol=protocol)
    return [f"{cohort}: {tally(part.truth)}" for cohort, part in rows.groupby("cohort", sort=False)]


def protocol_boxes(results: Results, metric: str) -> list[Box]:
    """A box for each protocol that gave the registered procedure this metric."""
    boxes, label = [], METRICS[metric][0].upper() + METRICS[metric][1:]
    for protocol, title in _PROTOCOLS.items():
        if (estimate := results.estimate(metric, protocol)) is not None:
            lines = [f"{label} {estimate.value:.3f}, n = {estimate.n:,}", f"95% CI {interval(estimate)}"]
            boxes.append(Box(title, lines + ["Optimistic, and picks nothing"] * (protocol == "as_published")))
    return boxes
