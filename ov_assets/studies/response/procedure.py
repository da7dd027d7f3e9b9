"""The learning procedure, once: steps show its stages on all lines, and validation repeats it in each fold.

Importing this module imports scikit-learn and numba.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from ov_assets.errors import InputError
from ov_assets.methods.classifiers.ordered_svm import fit_svm, leave_one_out
from ov_assets.methods.classifiers.ridge import Task, tuned_ridge
from ov_assets.methods.differential.kruskal import kruskal_wallis
from ov_assets.methods.genetic import Evolution, evolve
from ov_assets.methods.preprocessing.normalization import mean_quantiles, quantile_normalized
from ov_assets.studies.core import Dataset, Predictions
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.response.model import FAR, MOST_MISSING, ResponseRidge, scored, within_reach
from ov_assets.studies.response.settings import GROUPS, ResponseSettings

POOL_FACTOR = 5
"""The search chooses from at least so many times the panel's size."""

_FEW_FEATURES = 200
"""Among fewer, a line's distribution is biology, and quantile normalisation would remove it."""


@dataclass(frozen=True)
class LineScaler:
    """One training cohort's z-scores. A missing value becomes the mean."""

    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """A feature that is constant or often missing scores 0."""
        count = np.isfinite(values).sum(axis=0)
        mean = np.nansum(values, axis=0) / count.clip(min=1)
        sd = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / (count - 1).clip(min=1))
        sd[(sd < 1e-9) | (count < (1 - MOST_MISSING) * len(values))] = np.inf
        return cls(mean, sd)

    def transform(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num((values - self.mean) / self.sd)


@dataclass(frozen=True)
class ScaledLines:
    """Training lines as z-scores within their cohorts, and how variable each feature was before that.

    Only they are quantile normalised. The ``scalings`` of held-out lines are of the values as given, since that is how
    the registered model scales new samples, which may have the panel's genes alone.
    """

    values: np.ndarray
    variability: np.ndarray
    scalings: dict[str, LineScaler]

    @classmethod
    def fit(cls, values: np.ndarray, lines: pd.DataFrame, settings: ResponseSettings) -> Self:
        scores, variability, scalings = np.empty(values.shape), np.zeros(values.shape[1]), {}
        for name, rows in lines.groupby("cohort").indices.items():
            own = values[rows]
            scaling = scalings[name] = LineScaler.fit(own)
            if settings.quantile_normalize and own.shape[1] >= _FEW_FEATURES:
                scaling = LineScaler.fit(own := quantile_normalized(own, mean_quantiles(own)))
            scores[rows] = scaling.transform(own)
            # The paper's coefficient of variation means nothing for values around zero.
            level = 1 if lines.is_relative.iloc[rows[0]] else scaling.mean.clip(min=1)
            variability += len(rows) * np.nan_to_num(scaling.sd, posinf=0) / level
        return cls(scores, variability, scalings)

    def transform(self, values: np.ndarray, lines: pd.DataFrame) -> np.ndarray:
        scores = np.zeros(values.shape)
        for name, rows in lines.groupby("cohort").indices.items():
            if name in self.scalings:
                scores[rows] = self.scalings[name].transform(values[rows])
        return scores


def gene_tests(
    scaled: ScaledLines, groups: np.ndarray, candidates: pd.DataFrame, settings: ResponseSettings
) -> pd.DataFrame:
    """``candidates`` by rising p-value, with ``h``, ``p_value`` and ``in_pool``, which holds for one probe of a gene.

    Args:
        candidates: ``gene``, indexed by the position of its feature.
    """
    h, p_value = kruskal_wallis(scaled.values[:, candidates.index], groups)
    tests = candidates.assign(h=h.round(9), p_value=p_value).sort_values("h", ascending=False, kind="stable")
    best = tests.drop_duplicates("gene")
    best = best[: max((best.p_value < settings.p_value).sum(), POOL_FACTOR * settings.size)]
    passing = tests[(tests.p_value < settings.p_value) | (tests.h >= best.h.iloc[-1])]
    pool = _most_variable(passing[passing.gene.isin(best.gene)], scaled)
    return tests.assign(in_pool=tests.index.isin(pool))


def _most_variable(probes: pd.DataFrame, scaled: ScaledLines) -> np.ndarray:
    order = np.argsort(-scaled.variability[probes.index], kind="stable")
    return np.asarray(probes.iloc[order].drop_duplicates("gene").index)


def search(
    scaled: ScaledLines, groups: np.ndarray, pool: pd.DataFrame, settings: ResponseSettings, seed: int
) -> Evolution:
    """The genetic algorithm, by leave-one-out accuracy. Its panel is positions of features, by rising p-value."""
    values = scaled.values[:, pool.index]
    found = evolve(
        lambda panels: leave_one_out(values, groups, panels, *settings.svm).mean(axis=1),
        pool.h.to_numpy(),
        settings.size,
        settings.population,
        settings.generations,
        settings.mutation,
        np.random.default_rng(seed),
    )
    return found._replace(panel=pool.index.to_numpy()[found.panel])


def given_panel(scaled: ScaledLines, candidates: pd.DataFrame) -> np.ndarray:
    return _most_variable(candidates[candidates.is_given], scaled)


class PanelSvm(Procedure):
    """Normalise, filter, search for a panel, and fit the SVM on it. ``candidates`` is as `gene_tests` takes it."""

    python_bound = False

    def __init__(self, settings: ResponseSettings, candidates: pd.DataFrame, seed: int = 0) -> None:
        self.settings = settings
        self.candidates = candidates
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        groups, settings = y.to_numpy(), self.settings
        if (sizes := np.bincount(groups, minlength=3)).min() < 2:
            raise InputError(
                f"A fold leaves {sizes.min()} of the {GROUPS[sizes.argmin()]} lines to train on, since related lines "
                "stay together. Raise `folds`, or add lines."
            )
        self.scaled_ = ScaledLines.fit(X.to_numpy(), samples, settings)
        if settings.panel:
            self.panel_ = given_panel(self.scaled_, self.candidates)
        else:
            tests = gene_tests(self.scaled_, groups, self.candidates, settings)
            self.panel_ = search(self.scaled_, groups, tests[tests.in_pool], settings, self.seed).panel
        self.svm_ = fit_svm(self.scaled_.values[:, self.panel_], groups, *settings.svm)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        scores = self.scaled_.transform(X.to_numpy(), samples)[:, self.panel_]
        return {"final": scored(self.svm_, within_reach(self.svm_, scores), X.index)}


class RidgeBaseline(Procedure):
    """Ridge regression of the continuous response on every candidate, with its penalty chosen by leave-one-out."""

    python_bound = False

    def __init__(self, settings: ResponseSettings, candidates: pd.DataFrame) -> None:
        self.settings = settings
        self.candidates = candidates

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        self.scaled_ = ScaledLines.fit(X.to_numpy(), samples, self.settings)
        penalties = len(self.candidates) * np.logspace(-3, 1, 9)
        response = (samples.value - samples.groupby("cohort").value.transform("mean")).to_numpy()
        self.ridge_ = RidgeCV(penalties, scoring="neg_mean_squared_error", store_cv_results=True)
        self.ridge_.fit(self.scaled_.values[:, self.candidates.index], response)
        # Predictions shrink towards the mean, so the response's own cut-offs would call every line medium.
        left_out = self.ridge_.cv_results_[:, np.flatnonzero(penalties == self.ridge_.alpha_)[0]]
        self.cutoffs_ = np.quantile(left_out, [(y < 1).mean(), (y < 2).mean()])
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        score = self.ridge_.predict(self.scaled_.transform(X.to_numpy(), samples)[:, self.candidates.index])
        calls = np.take(GROUPS, self.cutoffs_.searchsorted(score))
        return {"final": pd.DataFrame({"score": score, "call": calls}, X.index)}


class AllTissueRidge(Procedure):
    """Ridge regression of the continuous response in the ovarian lines that it is given, and in all the ``others``.

    Attributes:
        ridge_: Its weights are for z-scores among ovarian lines, as tumours' are among tumours. A gene that varies
            only between tissues would otherwise count in full for what is mere noise within one.
    """

    python_bound = False

    def __init__(self, others: Dataset, seed: int = 0) -> None:
        self.others = others
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: pd.Series, samples: pd.DataFrame) -> Self:
        values, lines = np.vstack([X, self.others.expression]), pd.concat([samples, self.others.samples])
        for rows in lines.groupby("cohort").indices.values():
            values[rows] = LineScaler.fit(values[rows]).transform(values[rows]).clip(-FAR, FAR)
        task = Task.of_number(lines.value.to_numpy(), lines.patient.to_numpy(), lines.stratum.to_numpy(), self.seed)
        weights, held_out, _ = tuned_ridge(values, task)
        ovarian, count = task[np.arange(len(samples))], len(samples)
        sds = ovarian.centred(values[:count]).std(axis=0, ddof=1)
        # Predictions shrink towards the mean, so the response's own cut-offs would call every line medium.
        cutoffs = np.quantile(ovarian.centred(held_out[:count]), [(samples.group < it).mean() for it in (1, 2)])
        self.ridge_ = ResponseRidge(list(X.columns), (weights[:, 0] * sds).round(9).tolist(), cutoffs.round(9).tolist())
        self.references_ = {name: self.ridge_.statistics(rows) for name, rows in X.groupby(samples.cohort)}
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        known = (it for it in X.groupby(samples.cohort) if it[0] in self.references_)
        parts = [self.ridge_.scored(self.references_[name].scaled(rows)) for name, rows in known]
        return {"final": pd.concat(parts)} if parts else {}
