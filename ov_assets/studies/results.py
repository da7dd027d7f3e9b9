"""What a step of a study gives to the warehouse, the report and MLflow."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from ov_assets.findings import Finding
from ov_assets.reports.picture import Picture
from ov_assets.warehouse.schema import TABLES

METRICS = {
    "auc": "AUC",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "c_index": "C-index",
    "spearman": "Spearman correlation",
    "stability": "stability",
}
"""What sentences call the metrics that can lead a report."""


@dataclass(frozen=True, kw_only=True)
class Results:
    """Rows for warehouse tables (without the ``study`` column), figures by name, and findings.

    A step that also feeds later steps returns a subclass with more fields.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def table(self, name: str, **equal: object) -> pd.DataFrame:
        """The rows of a table, perhaps none, whose columns have the given values."""
        rows = (
            self.tables[name] if name in self.tables else pd.DataFrame(columns=[it.name for it in TABLES[name].columns])
        )
        for column, value in equal.items():
            rows = rows[rows[column] == value]
        return rows

    def overall(self, protocol: str, model: str = "final") -> pd.DataFrame:
        """A model's estimates by metric: pooled, or of the one cohort that has that metric."""
        rows = self.table("performance", model=model, protocol=protocol)
        return rows[(rows.cohort == "pooled") | ~rows.metric.duplicated(keep=False)].set_index("metric")

    def estimate(self, metric: str, protocol: str, model: str = "final") -> pd.Series | None:
        """One row of `overall`, if there is one."""
        rows = self.overall(protocol, model)
        return rows.loc[metric] if metric in rows.index else None

    def headline(self, metric: str) -> pd.Series | None:
        """The registered procedure's external estimate, else its nested one."""
        external = self.estimate(metric, "external")
        return self.estimate(metric, "nested") if external is None else external

    def messages(self, *kinds: str) -> list[str]:
        """Of the findings of these kinds."""
        return [finding.message for finding in self.findings if finding.kind in kinds]

    @property
    def panel(self) -> list[str]:
        return list(self.table("panels", method="final").sort_values("rank").feature)


@dataclass(frozen=True, kw_only=True)
class Trained(Results):
    """The output of the step named ``model``: the model to register, as JSON."""

    model: str


@dataclass(frozen=True, kw_only=True)
class Genes(Results):
    genes: list[str]


def panel_rows(method: str, features: Iterable[str], **columns: object) -> pd.DataFrame:
    """Rows of ``panels``, from the features in order of rank, and perhaps each one's ``stability`` or ``weight``."""
    names = list(features)
    return pd.DataFrame({"method": method, "feature": names, "rank": range(1, len(names) + 1), **columns})


def combined(parts: Iterable[Results]) -> Results:
    frames: dict[str, list[pd.DataFrame]] = {}
    whole = Results()
    for part in parts:
        whole.pictures.update(part.pictures)
        whole.findings.extend(part.findings)
        for name, rows in part.tables.items():
            if len(rows):
                frames.setdefault(name, []).append(rows)
    whole.tables.update({name: pd.concat(rows, ignore_index=True) for name, rows in frames.items()})
    return whole
