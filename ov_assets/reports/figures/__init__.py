"""Figures for every kind of study. Importing this package imports matplotlib."""

from ov_assets.reports.figures.expression.consensus import consensus_plot
from ov_assets.reports.figures.expression.enrichment import enrichment_bars, enrichment_dots
from ov_assets.reports.figures.expression.heatmap import heatmap
from ov_assets.reports.figures.expression.ma import ma_plot
from ov_assets.reports.figures.expression.mixture import mixture_plot
from ov_assets.reports.figures.expression.modules import module_plot
from ov_assets.reports.figures.expression.pca import pca_plot
from ov_assets.reports.figures.expression.running_sum import running_sum_plot
from ov_assets.reports.figures.expression.spread import spread_plot
from ov_assets.reports.figures.expression.violin import violin_plot
from ov_assets.reports.figures.expression.volcano import volcano_plot
from ov_assets.reports.figures.flow import flow_chart
from ov_assets.reports.figures.imaging.overlay import overlay_plot
from ov_assets.reports.figures.networks.matrix import matrix_plot
from ov_assets.reports.figures.performance.calibration import calibration_plot
from ov_assets.reports.figures.performance.decision import decision_plot
from ov_assets.reports.figures.performance.lasso import lasso_plot, weight_plot
from ov_assets.reports.figures.performance.nomogram import nomogram_plot
from ov_assets.reports.figures.performance.null import null_plot
from ov_assets.reports.figures.performance.pairs import pair_plot
from ov_assets.reports.figures.performance.roc import roc_plot
from ov_assets.reports.figures.performance.score import score_plot
from ov_assets.reports.figures.performance.size import size_plot
from ov_assets.reports.figures.performance.stability import stability_plot
from ov_assets.reports.figures.performance.transfer import transfer_plot
from ov_assets.reports.figures.performance.venn import venn_plot
from ov_assets.reports.figures.survival.curves import survival_plot
from ov_assets.reports.figures.survival.interval import interval_plot

__all__ = [
    "calibration_plot",
    "consensus_plot",
    "decision_plot",
    "enrichment_bars",
    "enrichment_dots",
    "flow_chart",
    "heatmap",
    "interval_plot",
    "lasso_plot",
    "ma_plot",
    "matrix_plot",
    "mixture_plot",
    "module_plot",
    "nomogram_plot",
    "null_plot",
    "overlay_plot",
    "pair_plot",
    "pca_plot",
    "roc_plot",
    "running_sum_plot",
    "score_plot",
    "size_plot",
    "spread_plot",
    "stability_plot",
    "survival_plot",
    "transfer_plot",
    "venn_plot",
    "violin_plot",
    "volcano_plot",
    "weight_plot",
]
