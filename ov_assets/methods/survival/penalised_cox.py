"""Stratified Cox models with an elastic-net penalty, as R's glmnet defines them. Importing this imports numba."""

from collections.abc import Sequence

import numpy as np

from ov_assets.methods.classifiers.descent import descent

_MOST_STEPS, _SETTLED = 50, 1e-4


class CoxLikelihood:
    """Breslow's partial log-likelihood for each patient, of a design without missing values.

    `path(penalties, l1_share)` gives the log hazard ratios (terms, penalties): of ridge at 0, of the LASSO at 1.

    Args:
        design: (patients, terms). The penalty treats all terms alike, so standardise them.
        days: (patients,), the time to the event or to the end of follow-up.
        events: (patients,), true where that time ended in an event.
        strata: (patients,), integer codes. Patients are compared within one.

    Example:
        >>> from ov_assets.methods.examples import patients
        >>> days, events, covariates = patients()
        >>> likelihood = CoxLikelihood(covariates.to_numpy(), days, events, np.zeros(200, int))
        >>> likelihood.path([0.2, 0.1], l1_share=1.0) != 0
        array([[ True,  True],
               [False, False]])
    """

    def __init__(self, design: np.ndarray, days: np.ndarray, events: np.ndarray, strata: np.ndarray) -> None:
        self._strata, self._count, self.width = [], len(days), design.shape[1]
        for stratum in np.unique(strata[events]):
            rows = np.flatnonzero(strata == stratum)
            rows = rows[np.argsort(-days[rows], kind="stable")]
            # Latest first, a risk set is a prefix.
            ends, deaths = np.unique(
                np.searchsorted(-days[rows], -days[rows][events[rows]], "right"), return_counts=True
            )
            x = design[rows] - design[rows].mean(axis=0)
            self._strata.append((x, x[events[rows]].sum(axis=0), ends - 1, deaths))

    def value(self, beta: np.ndarray) -> float:
        logs = (ended @ beta - deaths @ np.logaddexp.accumulate(x @ beta)[at] for x, ended, at, deaths in self._strata)
        return float(sum(logs)) / self._count

    def derivatives(self, beta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the information."""
        score, information = np.zeros(self.width), np.zeros((self.width, self.width))
        for x, ended, at, deaths in self._strata:
            weights = np.exp(x @ beta)
            totals, hazards = weights.cumsum()[at], np.zeros(len(x))
            means = (weights[:, None] * x).cumsum(axis=0)[at] * (np.sqrt(deaths) / totals)[:, None]
            hazards[at] = deaths / totals
            weighted = x * np.sqrt(weights * hazards[::-1].cumsum()[::-1])[:, None]
            score += ended - np.sqrt(deaths) @ means
            information += weighted.T @ weighted - means.T @ means
        return score / self._count, information / self._count

    def path(self, penalties: Sequence[float], l1_share: float = 0.0) -> np.ndarray:
        """Terms by penalties, which are best given from the strongest. Each fit starts from the last."""
        beta, fits = np.zeros(self.width), []
        for penalty in penalties:
            fits.append(beta := self._fit(beta, penalty * l1_share, penalty * (1 - l1_share)))
        return np.transpose(fits)

    def _fit(self, beta: np.ndarray, l1: float, l2: float) -> np.ndarray:
        def merit(at: np.ndarray) -> float:
            return self.value(at) - l1 * np.abs(at).sum() - l2 * (at @ at) / 2

        for _ in range(_MOST_STEPS):
            score, information = self.derivatives(beta)
            curvature, slopes = information + l2 * np.eye(self.width), score - l2 * beta
            step = descent(curvature, slopes, beta.copy(), l1) - beta if l1 else np.linalg.solve(curvature, slopes)
            if np.abs(step).max(initial=0) < _SETTLED:
                return np.asarray(beta + step)
            before = merit(beta)
            while merit(beta + step) < before and np.abs(step).max() > _SETTLED:
                step /= 2
            beta = beta + step
        return beta
