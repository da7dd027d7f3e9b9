"""How often verdicts are wrong, by simulation. The question is the evaluation, so the learner is a cheap one."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from benchmarks.harness import Bench
from ov_assets.methods.survival import cox
from ov_assets.studies.core import Binary, Dataset, Folds, Outcome, Predictions, Survival, evaluate
from ov_assets.studies.core.outcomes.survival import compared
from ov_assets.studies.core.procedure import Procedure
from ov_assets.studies.core.verdict import is_borderline, is_found

SURVIVAL, BINARY = Survival.of("os"), Binary("diagnosis", (("no",), ("yes",)))
C_INDEX_70 = 0.82
"""The log hazard ratio for one standard deviation at which `patients` have a C-index of 0.70."""


def patients(rng: np.random.Generator, log_risk: np.ndarray, batches: np.ndarray | int = 0) -> pd.DataFrame:
    """With exponential survival, a third of it censored, and a class whose log odds are the log risk."""
    count = len(log_risk)
    ends, censored = rng.exponential(np.exp(-log_risk)), rng.exponential(2, count)
    is_positive = rng.logistic(size=count) < log_risk
    columns = {"days": np.minimum(ends, censored), "event": ends <= censored, "is_positive": is_positive}
    names = {"cohort": "a", "stratum": batches, "patient": range(count), "sample_id": np.arange(count).astype(str)}
    return pd.DataFrame(columns | names).assign(truth=None, call=None)


class BestGenes(Procedure):
    """The ten genes that go most with early events, weighted by how much."""

    python_bound = False

    def fit(self, X: pd.DataFrame, y: pd.DataFrame, samples: pd.DataFrame) -> Self:
        order = np.argsort(y.days.to_numpy())
        events = y.event.to_numpy()[order]
        weights = (events - np.cumsum(events / np.arange(len(order), 0, -1))) @ X.to_numpy()[order]
        self.weights_ = np.where(np.abs(weights) >= np.sort(np.abs(weights))[-10], weights, 0)
        return self

    def predict(self, X: pd.DataFrame, samples: pd.DataFrame) -> Predictions:
        return {"final": pd.DataFrame({"score": X.to_numpy() @ self.weights_, "call": None}, X.index)}


def simulated(rng: np.random.Generator, effect: float, count: int = 200) -> Dataset:
    """Of 500 genes, ten follow the risk with as much noise again."""
    risk, genes = rng.normal(size=count), rng.normal(size=(count, 500))
    genes[:, :10] = (genes[:, :10] + risk[:, None]) / np.sqrt(2)
    return Dataset(
        samples=patients(rng, effect * risk).drop(columns="call"), assays={"expression": pd.DataFrame(genes)}
    )


def verdict_rates(effect: float, draws: int) -> np.ndarray:
    """The shares of studies that are found, and borderline."""
    rng = np.random.default_rng(0)
    studies = (evaluate(BestGenes(), simulated(rng, effect), SURVIVAL, Folds(5, repeats=20)) for _ in range(draws))
    return np.mean([(is_found(it), is_borderline(it, SURVIVAL)) for it in studies], axis=0)


def _metric(outcome: Outcome, rows: pd.DataFrame) -> Sequence[float]:
    estimate = outcome.metrics(rows, 1)[outcome.metric]
    return estimate.ci_low - outcome.chance, estimate.ci_high - outcome.chance


def _log_hr(rows: pd.DataFrame) -> Sequence[float]:
    return np.log(cox(*compared(rows, rows[["score"]])).terms[["ci_low", "ci_high"]].to_numpy()[0]).tolist()


Interval = Callable[[pd.DataFrame], Sequence[float]]
INTERVALS: dict[str, Interval] = {
    "C-index": partial(_metric, SURVIVAL),
    "AUC": partial(_metric, BINARY),
    "Log hazard ratio": _log_hr,
}
"""Each gives the ends of an interval, less chance."""
_BATCHES = np.arange(200) % 50


def widening(interval: Interval, shift: float, draws: int) -> float:
    """By what share 50 batches of four widen it, if they ``shift`` the score by that sd and leave the outcome alone."""
    rng, ratios = np.random.default_rng(0), []
    for _ in range(draws):
        risk = rng.normal(size=200)
        rows = patients(rng, 0.4 * risk, _BATCHES).assign(score=risk + rng.normal(0, shift, 50)[_BATCHES])
        ratios.append(np.ptp(interval(rows)) / np.ptp(interval(rows.assign(stratum=0))))
    return float(np.mean(ratios) - 1)


def shifted_log_hr(draws: int) -> np.ndarray:
    """The mean estimate of a log hazard ratio of 0.4, and its interval's width.

    The rows are of a score that batches shift by half its sd, with them declared and not, and of the unshifted score.
    """
    rng, ends = np.random.default_rng(0), []
    for _ in range(draws):
        risk = rng.normal(size=200)
        rows = patients(rng, 0.4 * risk, _BATCHES).assign(score=risk + rng.normal(0, 0.5, 50)[_BATCHES])
        ends.append([_log_hr(it) for it in (rows, rows.assign(stratum=0), rows.assign(stratum=0, score=risk))])
    return np.column_stack([np.mean(ends, axis=(0, 2)), np.ptp(ends, axis=2).mean(axis=0)])


def scanner_passes(interval: Interval, shift: float, draws: int) -> np.ndarray:
    """How often a scanner alone beats chance, with batches declared and not. Half of them have thrice the risk."""
    rng, passed, scanner = np.random.default_rng(0), [], _BATCHES % 2 - 0.5
    for _ in range(draws):
        rows = patients(rng, np.log(3) * scanner, _BATCHES).assign(score=rng.normal(shift * scanner))
        passed.append([interval(it)[0] > 0 for it in (rows, rows.assign(stratum=0))])
    return np.mean(passed, axis=0)


def run(bench: Bench) -> None:
    draws = max(5, round(200 * bench.scale))
    rates = bench.table("200 patients", "Found", "Borderline", "Target")

    def found(effect: float) -> list[object]:
        shares = verdict_rates(effect, draws)
        target = ("at least 90%", shares[0] >= 0.9) if effect else ("at most 7%", shares[0] <= 0.07)
        return [*(f"{it:.1%}" for it in shares), rates.target(*target)]

    rates.row("A true C-index of 0.70", partial(found, C_INDEX_70))
    rates.row("Noise", partial(found, 0))
    headings = "Wider, idle batches", "Wider, shifted scores", "A weak scanner passes", "A strong one passes"
    batches = bench.table("50 batches of four", *headings)

    def cells(interval: Interval) -> list[str]:
        wider = [f"{widening(interval, shift, draws):.1%}" for shift in (0, 0.5)]
        return wider + ["{:.1%}; undeclared {:.0%}".format(*scanner_passes(interval, it, draws)) for it in (0.5, 2)]

    for name, interval in INTERVALS.items():
        batches.row(name, partial(cells, interval))
    shifted = bench.table("A shifted score", "Batches declared", "Undeclared", "Without the shift")
    shifted.row("Log hazard ratio, and width", lambda: ["{:.3f}, {:.3f}".format(*it) for it in shifted_log_hr(draws)])
