"""The stages of the learning procedure, fitted on all training samples."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.studies.core.rank_models import registered
from ov_assets.studies.core.samples import Training
from ov_assets.studies.diagnostic.features import RankedSamples
from ov_assets.studies.diagnostic.settings import SELECTORS, TITLES, DiagnosticSettings
from ov_assets.studies.results import Genes, Results, Trained, panel_rows

if TYPE_CHECKING:
    from ov_assets.studies.diagnostic.search import Choice, Search


@dataclass(frozen=True, kw_only=True)
class Shortlists(Results):
    """On all samples, and then on each resample."""

    lists: list[list[str]]


@dataclass(frozen=True, kw_only=True)
class Selection(Results):
    """The fields of a `Choice`."""

    orders: list[list[str]]
    size: int
    curve: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Panels(Results):
    """The genes of the ``final`` panel, and of each selector's."""

    genes: dict[str, list[str]]


def _search(training: Training, settings: DiagnosticSettings) -> "Search":
    from ov_assets.studies.diagnostic.search import Search

    return Search(RankedSamples.fit(training.expression, training.samples, settings))


def _panel_rows(method: str, choice: "Choice") -> dict[str, pd.DataFrame]:
    return {"panels": panel_rows(method, choice.panel, stability=list(map(choice.stability, choice.panel)))}


def _selection(selector: str, training: Training, shortlist: Shortlists, settings: DiagnosticSettings) -> Selection:
    choice = _search(training, settings).select(selector, shortlist.lists)
    return Selection(**vars(choice), tables=_panel_rows(selector, choice))


def shortlist(training_set: Training, candidate_genes: Genes, settings: DiagnosticSettings) -> Shortlists:
    """The significant genes whose ranks within a sample differ most between the classes."""
    return Shortlists(lists=_search(training_set, settings).shortlists(candidate_genes.genes))


def svm_rfe(training_set: Training, shortlist: Shortlists, settings: DiagnosticSettings) -> Selection:
    """The genes that a linear SVM keeps longest, as many as cross-validation finds best."""
    return _selection("svm_rfe", training_set, shortlist, settings)


def hsic_lasso(training_set: Training, shortlist: Shortlists, settings: DiagnosticSettings) -> Selection:
    """The genes that enter the HSIC Lasso first, as many as cross-validation finds best."""
    return _selection("hsic_lasso", training_set, shortlist, settings)


def mrmr(training_set: Training, shortlist: Shortlists, settings: DiagnosticSettings) -> Selection:
    """The most relevant and least redundant genes, as many as cross-validation finds best."""
    return _selection("mrmr", training_set, shortlist, settings)


def consensus_panel(
    training_set: Training, svm_rfe: Selection, hsic_lasso: Selection, mrmr: Selection, settings: DiagnosticSettings
) -> Panels:
    """The genes that the selectors agree on, then the most stable, as many as cross-validation finds best."""
    from ov_assets.reports.figures import size_plot, stability_plot, venn_plot
    from ov_assets.studies.diagnostic.search import Choice

    selections = zip(SELECTORS, (svm_rfe, hsic_lasso, mrmr), strict=True)
    chosen = {name: Choice(each.orders, each.size, each.curve) for name, each in selections}
    final = _search(training_set, settings).consensus(list(chosen.values()))
    choices, tables = {"final": final, **chosen}, _panel_rows("final", final)

    agreed = [gene for gene in final.orders[0] if all(gene in choice.panel for choice in chosen.values())]
    message = (
        f"All three selectors chose {listed(agreed, 20)}." if agreed else "No gene was chosen by all three selectors."
    )
    if len(agreed) < final.size:
        message += f" The panel takes {final.size - len(agreed)}{' more' * bool(agreed)} by agreement and stability."
    curves = pd.concat([choice.curve.assign(method=TITLES[name]) for name, choice in choices.items()])
    stability = tables["panels"].set_index("feature").stability
    return Panels(
        genes={name: choice.panel for name, choice in choices.items()},
        tables=tables,
        findings=[Finding("consensus", "info", message)],
        pictures={
            "panel_size": size_plot(curves, {TITLES[name]: choice.size for name, choice in choices.items()}),
            "venn": venn_plot({TITLES[name]: choice.panel for name, choice in chosen.items()}),
            "stability": stability_plot(stability, f"Share of {len(final.orders) - 1} resamples that chose the gene"),
        },
    )


def given_panel(candidate_genes: Genes) -> Panels:
    """The genes that `panel` lists."""
    genes = candidate_genes.genes
    return Panels(genes={"final": genes}, tables={"panels": panel_rows("final", genes, stability=float("nan"))})


def model(training_set: Training, panel: Panels, settings: DiagnosticSettings) -> Trained:
    """A random forest on the panel's ranks within each sample, with the preprocessing that new samples need."""
    from ov_assets.studies.diagnostic.procedure import train_model

    ranked = RankedSamples.fit(training_set.expression, training_set.samples, settings)
    return registered(train_model(ranked, panel.genes), training_set, settings.target)
