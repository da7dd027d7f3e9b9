"""The figures with which a report opens."""

from collections.abc import Mapping

import pandas as pd

from ov_assets.reports.page import Fact
from ov_assets.studies.results import Results


def with_interval(figure: pd.Series) -> str:
    return f"{figure.value:.3f} (95% CI {_interval(figure)})"


def _interval(figure: pd.Series) -> str:
    return f"{figure.ci_low:.3f} to {figure.ci_high:.3f}"


def auc_facts(results: Results, others: Mapping[str, str]) -> list[Fact]:
    """The registered procedure's AUC under each protocol, and the nested AUC of the models that ``others`` labels."""
    figures = {
        "External AUC": results.overall("external"),
        "Nested AUC": results.overall("nested"),
        **{label: results.overall("nested", model) for label, model in others.items()},
        "As published (optimistic)": results.overall("as_published"),
    }
    return [
        Fact(label, f"{figure.value:.3f}", f"{_interval(figure)}; n = {figure.n}")
        for label, by_metric in figures.items()
        if "auc" in by_metric.index and (figure := by_metric.loc["auc"]) is not None
    ]
