"""The stages of the search for a panel. Each is done on all the samples given, and on resamples of their patients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from ov_assets.errors import InputError
from ov_assets.methods.differential.two_classes import class_test, replicates_averaged
from ov_assets.methods.evaluation.folds import grouped_folds
from ov_assets.methods.parallel import in_parallel
from ov_assets.methods.preprocessing.denoising import SvdDenoiser
from ov_assets.methods.selectors import HsicLasso, Mrmr, SvmRfe
from ov_assets.studies.diagnostic.features import RankedSamples

_MOST_MISSING = 0.2
_NEGLIGIBLE_ERROR = 1e-3

Lists = list[list[str]]
"""Genes, best first: on all samples, and then on each resample."""


@dataclass(frozen=True)
class Choice:
    """A method's result.

    Attributes:
        size: How many of the first genes are its panel.
        curve: ``size``, and the ``accuracy`` and ``error`` on the patients that the resamples leave out.
    """

    orders: Lists
    size: int
    curve: pd.DataFrame

    @property
    def panel(self) -> list[str]:
        return self.orders[0][: self.size]

    def stability(self, gene: str) -> float:
        """The share of the resamples whose panel holds the gene."""
        return float(np.mean([gene in order[: self.size] for order in self.orders[1:]]))


@dataclass(frozen=True)
class Search:
    ranked: RankedSamples

    @cached_property
    def splits(self) -> list[np.ndarray]:
        """Masks of all samples, and then of each resample: the training parts of repeated cross-validation."""
        labels, settings = self.ranked.labels, self.ranked.settings
        masks: list[np.ndarray] = []
        for repeat in range(settings.resamples):
            folds = grouped_folds(labels, settings.folds, settings.seed + 1 + repeat)
            masks += [folds != fold for fold in range(folds.max() + 1) if labels[folds != fold].is_comparable.any()]
            if len(masks) >= settings.resamples:
                break
        if not masks:
            raise InputError("The batches are too small to resample: without a patient, none holds both classes.")
        return [np.full(len(labels), True), *masks[: settings.resamples]]

    def shortlists(self, candidates: list[str]) -> Lists:
        """The significant genes whose ranks differ most between the classes, then the most nearly significant.

        A large difference, and not just a certain one, is what survives a change of platform.
        """
        settings = self.ranked.settings

        def shortlist(rows: np.ndarray) -> list[str]:
            part = self.ranked.subset(rows, candidates)
            tests = _tests(part)[part.ranks.isna().to_numpy().mean(axis=0) <= _MOST_MISSING]
            if tests.empty:
                raise InputError(f"Every gene is missing in over {_MOST_MISSING:.0%} of the training samples.")
            shift = np.where(tests.fdr < settings.fdr, tests.log2_fc.abs().round(9), 0)
            best = np.lexsort((-tests.t.abs().round(9).fillna(0), -shift))
            return list(tests.index[best[: max(settings.shortlist, settings.max_panel)]])

        return list(in_parallel(shortlist, self.splits, "resample"))

    def select(self, selector: str, shortlists: Lists) -> Choice:
        settings = self.ranked.settings
        selectors: dict[str, Any] = {
            "svm_rfe": SvmRfe(settings.max_panel, settings.svm_cost),
            "hsic_lasso": HsicLasso(settings.max_panel),
            "mrmr": Mrmr(settings.max_panel, settings.mrmr),
        }

        def ordered(split: tuple[np.ndarray, list[str]]) -> list[str]:
            rows, genes = split
            part = self.ranked.subset(rows, genes)
            values = StandardScaler().fit_transform(replicates_averaged(part.filled(genes), part.labels))
            if settings.denoise:
                values = SvdDenoiser(settings.denoise_variance).fit_transform(values)
            classes = replicates_averaged(part.labels.is_positive[:, None], part.labels).ravel() > 0
            return [genes[column] for column in clone(selectors[selector]).fit(values, classes).order_]

        return self._sized(list(in_parallel(ordered, list(zip(self.splits, shortlists, strict=True)), "resample")))

    def consensus(self, choices: Sequence[Choice]) -> Choice:
        """Genes by how many selectors' panels hold them, then by stability, then by mean rank."""
        largest = self.ranked.settings.max_panel

        def ordered(split: int) -> list[str]:
            ranks = [{gene: rank for rank, gene in enumerate(choice.orders[split])} for choice in choices]

            def standing(gene: str) -> tuple[float, ...]:
                places = [each.get(gene, largest) for each in ranks]
                votes = sum(place < choice.size for place, choice in zip(places, choices, strict=True))
                # In a resample, stability would draw on the patients that it leaves out.
                stability = 0 if split else round(sum(choice.stability(gene) for choice in choices), 9)
                return -votes, -stability, sum(places)

            return sorted(dict.fromkeys(gene for each in ranks for gene in each), key=standing)[:largest]

        return self._sized([ordered(split) for split in range(len(self.splits))])

    def _sized(self, orders: Lists) -> Choice:
        """The smallest size with the least error, were the patients left out to be measured on another platform.

        Within one platform a few genes are often perfect, and such panels fail on the next.
        """
        largest, labels = min(map(len, orders)), self.ranked.labels
        chances, tested = [], []
        for rows, order in zip(self.splits[1:], orders[1:], strict=True):
            genes = order[:largest]
            chances.append(self.ranked.subset(rows, genes).rule.chances(self.ranked.ranks[genes].to_numpy()[~rows]))
            tested.append(np.flatnonzero(~rows))
        chance, rows = np.vstack(chances), np.concatenate(tested)
        truth, weights = labels.is_positive[rows, None], labels.balanced_weights[rows]
        accuracy = np.average((chance > 0.5) == truth, axis=0, weights=weights)
        error = np.average(np.abs(chance - truth), axis=0, weights=weights)
        size = int(np.argmax(error <= error.min() + _NEGLIGIBLE_ERROR)) + 1
        return Choice(orders, size, pd.DataFrame({"size": range(1, largest + 1), "accuracy": accuracy, "error": error}))


def _tests(part: RankedSamples) -> pd.DataFrame:
    """With one patient in each class there is no variance to test against, and the difference has to serve."""
    try:
        return class_test(part.ranks, part.labels)
    except InputError:
        return pd.DataFrame({"log2_fc": 0.0, "t": part.rule.weight, "fdr": 1.0}, index=part.ranks.columns)
