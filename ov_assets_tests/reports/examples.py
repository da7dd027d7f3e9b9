"""Input for every figure, by the name of the function that draws it."""

import numpy as np
import pandas as pd

from ov_assets.reports.figures.expression.spread import QUANTILES
from ov_assets.reports.figures.flow import Box


def arguments(n_samples=120, n_genes=2000, n_groups=3, name=str):
    """Plausible arguments. Every name that a user could have chosen passes through `name`."""
    rng = np.random.default_rng(0)
    tumour = np.arange(n_samples) % 4 != 3
    kind = np.where(tumour, name("tumor"), name("healthy"))
    cohort = np.arange(n_samples) * n_groups // n_samples
    groups = [name(f"GSE{12470 + number}") for number in range(n_groups)]
    group = np.array(groups)[cohort]
    genes = [name(f"SIM{number:04}") for number in range(n_genes)]
    methods = [name(method) for method in ("SVM-RFE", "HSIC Lasso", "mRMR")]

    def components(shift):
        x, y = (rng.normal(size=(n_samples, 2)) + shift * rng.normal(size=(n_groups, 2))[cohort]).T
        return pd.DataFrame(
            {"x": x + 3 * tumour, "y": y, "group": group, "kind": kind, "x_share": 0.31, "y_share": 0.1}
        )

    def curve():
        return pd.DataFrame({"fpr": np.repeat(np.linspace(0, 1, 20), 2)[:-1] ** 5, "tpr": np.arange(1, 40) // 2 / 19})

    change = np.sort(rng.standard_t(4, n_genes) / 2)
    p_value = 10 ** -(np.abs(change) ** 1.4 * rng.uniform(1, 4, n_genes))
    tests = pd.DataFrame({"gene": genes, "log2_fc": change, "p_value": p_value, "fdr": p_value * 3})
    values = pd.DataFrame(rng.normal(size=(n_samples, min(n_genes, 40))), columns=genes[:40])
    values += np.outer(tumour, np.linspace(-2, 2, values.shape[1]))
    tracks = pd.DataFrame({name("diagnosis"): kind, name("cohort"): group, "age": rng.integers(30, 80, n_samples)})
    order = np.argsort(tumour, kind="stable")
    sizes = pd.DataFrame([(m, size) for m in methods for size in (1, 2, 3, 5, 10, 20)], columns=["method", "size"])
    error = 0.2 / sizes["size"] + rng.uniform(0, 0.04, len(sizes))
    estimates = pd.DataFrame({"label": groups, "kind": np.resize([name("nested"), name("external")], n_groups)})
    estimate = rng.uniform(0.7, 0.95, n_groups)
    scores = np.where(tumour, rng.beta(6, 1.5, n_samples), rng.beta(1.5, 5, n_samples))
    directions = (name("Higher"), name("Lower"))
    sets = pd.DataFrame({"label": genes[:12], "fdr": 1e-12, "similar": 3}).assign(
        collection=lambda rows: np.where(rows.index < 6, name("hallmark"), name("go_bp")),
        kind=lambda rows: np.resize(directions, len(rows)),
        hits=lambda rows: 5 + 7 * rows.index,
        score=lambda rows: np.resize([2.1, -1.6], len(rows)),
    )
    is_member = np.arange(n_genes) % 7 == 0
    steps = pd.DataFrame({"is_member": is_member, "running_sum": np.cumsum(np.where(is_member, 6, -1)) / n_genes})
    correlations = values.iloc[:, :22].corr()
    spreads = pd.DataFrame(np.sort(rng.normal(8, 2, (n_samples, len(QUANTILES)))), columns=list(QUANTILES))
    left = np.arange(n_samples, 0, -1)
    course = pd.DataFrame({"days": 4000 * (1 - left / n_samples), "survival": left / n_samples, "at_risk": left})
    course = course.assign(ci_low=course.survival**1.2, ci_high=course.survival**0.8, events=left % 2)
    courses = pd.concat(course.assign(level=name(level)) for level in ("g0", "g1"))
    grid, calls = np.linspace(-1.7, 1.7, 120), pd.Series(kind)
    densities = pd.DataFrame({name("healthy"): np.exp(-(grid**2)), name("tumor"): np.exp(-((grid - 1) ** 2))}, grid)
    bins = pd.DataFrame({"n": n_samples, "predicted": [0.3, 0.5, 0.7], "observed": [0.35, 0.5, 0.6]})
    bins = bins.assign(ci_low=bins.observed - 0.1, ci_high=bins.observed + 0.1)
    transfers = pd.DataFrame(0.4 + np.add.outer(*[np.linspace(0, 0.2, n_groups)] * 2), groups, groups)
    numbers = pd.DataFrame({"groups": range(2, 11), "consensus": 0.8, "null_low": 0.3, "null_high": 0.5})
    penalties, risks = np.geomspace(0.3, 0.015, 20), np.linspace(0.01, 0.99, 50)
    weights = pd.Series(np.linspace(1, -0.6, len(genes[:14])), genes[:14])
    path = pd.DataFrame(np.outer(np.linspace(0, 1, 20), weights), penalties)
    deviance = pd.DataFrame({"deviance": 1 + (penalties - 0.1) ** 2, "error": 0.05}, penalties)
    benefits = pd.DataFrame({method: 0.5 - risks / (2 + at) for at, method in enumerate(methods)}, risks)
    scales = {
        name("HE4"): pd.Series([0, 40, 41, 100], [20, 100, 110, 1000]),
        genes[0]: pd.Series([30, 0], directions),
    }
    p_values = pd.DataFrame(rng.random((3, 3)) ** 6, methods, methods)
    return {
        "lasso_plot": (path, deviance, penalties[8]),
        "weight_plot": (weights, directions),
        "decision_plot": (dict.fromkeys(groups[:3], (benefits, 0.5)),),
        "nomogram_plot": (scales, pd.Series([10, 50, 90], [0.1, 0.5, 0.9]), name("Risk of tumor")),
        "pair_plot": ({title: (pd.Series([0.9, 0.8, 0.7], methods), p_values) for title in groups[:2]},),
        "consensus_plot": (numbers.assign(is_chosen=numbers.groups == 4), (cohort[:, None] == cohort) * 1.0),
        "calibration_plot": (dict.fromkeys(methods, bins), name("survival at 3 years")),
        "flow_chart": ([[Box(name("Cohorts"), groups)], [Box(m, genes[:2], m == methods[0]) for m in methods]],),
        "transfer_plot": (transfers.mask(np.eye(n_groups, dtype=bool)),),
        "mixture_plot": ({title: (pd.Series(scores), calls, name("2 groups")) for title in groups[:6]}, densities),
        "module_plot": ({title: (values, pd.Series(tumour)) for title in groups[:4]}, directions),
        "survival_plot": ({title: (courses, [name("log-rank p = 0.02")]) for title in groups[:3]}, name("Survival")),
        "overlay_plot": ([(title, name("31 mL"), np.indices((9, 9)) % 3) for title in groups[:18]], methods[:2]),
        "spread_plot": (spreads.assign(kind=kind, is_marked=np.arange(n_samples) == 0), "log2 value"),
        "enrichment_bars": (sets, directions, name("Genes")),
        "enrichment_dots": (sets, directions, name("Score"), 0),
        "running_sum_plot": ([(title, name("NES 2.1"), steps) for title in groups[:6]], name("Rank")),
        "violin_plot": (values.iloc[:, :22].abs() / 9, pd.Series(kind), ["FDR 0.2"] * len(correlations), name("Share")),
        "matrix_plot": (correlations, correlations > 0.5, "Correlation", 1, name("FDR below 0.05")),
        "pca_plot": ({name("Before correction"): components(6), name("After correction"): components(0)},),
        "volcano_plot": (tests, name("tumor against healthy"), "log2 fold change", 0.05, 1),
        "ma_plot": (tests.assign(mean=8 + change[::-1]), tests.fdr < 0.05, "Mean", name("tumor vs healthy")),
        "heatmap": (values.iloc[order], tracks.iloc[order]),
        "size_plot": (sizes.assign(accuracy=1 - error, error=error), dict(zip(methods, (5, 10, 10), strict=True))),
        "venn_plot": ({method: genes[3 * shift : 3 * shift + 10] for shift, method in enumerate(methods)},),
        "stability_plot": (pd.Series(np.linspace(1, 0.2, len(genes[:12])), genes[:12]), name("Share of folds")),
        "roc_plot": ({title: {m: curve() ** (1 + i) for i, m in enumerate(methods)} for title in groups[:12]},),
        "null_plot": (
            {title: (rng.beta(9, 2, 1000), 0.97) for title in groups[:3]},
            *map(name, ("AUC", "Random panels", "This panel")),
        ),
        "score_plot": (pd.DataFrame({"group": group, "kind": kind, "score": scores}), {groups[0]: 0.55}),
        "interval_plot": (
            estimates.assign(value=estimate, ci_low=estimate - 0.1, ci_high=estimate + 0.04),
            name("AUC"),
            0.5,
        ),
    }
