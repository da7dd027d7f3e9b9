"""Where the panel stands among random ones of its size. Tumours differ in so many genes that these often do well."""

import numpy as np
import pandas as pd

from ov_assets.methods.evaluation.metrics import Estimate, auc, proportion
from ov_assets.studies.core import Protocol
from ov_assets.studies.core.evaluation import performance_rows
from ov_assets.studies.core.verdict import RANDOM_SHARE
from ov_assets.studies.diagnostic.model import PanelModel
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.results import Results
from ov_assets.studies.shared.patients import cohort_parts
from ov_assets.studies.shared.samples import for_auc, labels_of

SHARE, MEDIAN = RANDOM_SHARE, "random_panels_median"
"""Metrics: the share of random panels that do as well, and their median AUC with the range of 95% of them."""
VOTES = "random_panels"
"""The name of `panel_votes` among the predictions."""


def panel_votes(model: PanelModel, ranks: pd.DataFrame, pool: list[str], settings: DiagnosticSettings) -> pd.DataFrame:
    """Samples' scores by the linear rule: in the first column of the final panel, then of random ones from ``pool``."""
    votes, own = model.rule.votes(ranks.to_numpy()), ranks.columns.get_indexer(model.panel)
    columns = ranks.columns.get_indexer(pool)
    # Drawing the largest size gives all folds the same genes, even where their panels differ in size.
    largest = min(len(pool), max(len(own), settings.max_panel))
    rng = np.random.default_rng(settings.seed)
    panels = [own, *(rng.choice(columns, largest, replace=False)[: len(own)] for _ in range(settings.random_panels))]
    return pd.DataFrame(np.column_stack([votes[:, panel].sum(axis=1) for panel in panels]), ranks.index)


def compared(samples: pd.DataFrame, votes: pd.DataFrame, protocol: Protocol) -> Results:
    """The share of random panels whose AUC is at least the panel's, and their histogram."""
    from ov_assets.reports.figures import null_plot

    estimates, panels = {}, {}
    for cohort, rows in cohort_parts(samples.loc[votes.index], by_cohort=protocol == "external").items():
        if labels_of(rows).is_comparable.any():
            ranks, labels = for_auc(rows, votes.loc[rows.index].to_numpy())
            areas = auc(ranks, labels)
            own, random = areas[0], areas[1:]
            share = proportion(random >= own - 1e-12, np.ones(len(random)))
            n, (median, low, high) = int(labels.is_comparable.sum()), np.quantile(random, [0.5, 0.025, 0.975])
            estimates[cohort] = {SHARE: share._replace(n=n), MEDIAN: Estimate(median, low, high, n)}
            panels[f"{cohort} (n = {len(rows)})"] = (random, own)
    pictures = {f"random_{protocol}": null_plot(panels, "AUC", "Random panels", "This panel")} if panels else {}
    return Results(tables={"performance": performance_rows(estimates, "final", protocol)}, pictures=pictures)
