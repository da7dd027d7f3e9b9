"""What a patient's page says of her result, beyond what `Model.predict` returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ov_assets.reports.page import Fact

_DRAWS, _DROPPED = 200, 0.2
_FEWEST_FEATURES = 5
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Explanation:
    """Of one sample.

    Attributes:
        result: Its row of what ``predict`` returns.
        reference: The cohort that scaled it, if one did.
        placed: What is shown among that cohort's scores, with its name, if not the score.
        effects: By feature, the sample's ``value`` in words, and its ``effect``: the score less what it would be with
            a typical value.
        facts: Tiles beside the score and the call.
        uncertainty: Sentences, as are those on the sample's ``quality``.
        moved: What the effects are on.
        inputs: Of a model of several, whether she has each.
        called: What a call such as "low" is of, if it does not say so itself.
    """

    result: pd.Series
    reference: str = ""
    placed: tuple[str, float] | None = None
    effects: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"value": [], "effect": []}))
    facts: list[Fact] = field(default_factory=list)
    uncertainty: list[str] = field(default_factory=list)
    quality: list[str] = field(default_factory=list)
    score_name: str = "score"
    moved: str = "score"
    about_effects: str = "An effect is her score less what it would be with a typical value of that feature."
    inputs: Mapping[str, bool] = field(default_factory=dict)
    called: str = ""


def results_of(explanations: Sequence[Explanation]) -> pd.DataFrame:
    """As ``predict`` returns them."""
    return pd.DataFrame([it.result for it in explanations]).astype({"score": float, "call": "str", "note": "str"})


Scorer = Callable[[np.ndarray], pd.DataFrame]
"""One sample's ``score`` and ``call`` under each row of a mask, whose true features are given typical values."""


def effects(scored: Scorer, count: int) -> np.ndarray:
    """Of each of ``count`` features. It asks nothing of the model, and is exact for a weighted sum."""
    blocks = np.array_split(np.arange(count), 1 + count**2 // _MOST_CELLS)
    without = np.concatenate([scored(block[:, None] == np.arange(count)).score for block in blocks])
    return np.asarray(scored(np.zeros((1, count), bool)).score.item() - without)


def steadiness(scored: Scorer, count: int, result: pd.Series, noun: str = "genes") -> list[str]:
    """A sentence on how far the result rests on a few features, if there are enough to tell."""
    if count < _FEWEST_FEATURES:
        return []
    masks = np.random.default_rng(0).permuted(np.tile(np.arange(count) < round(_DROPPED * count), (_DRAWS, 1)), axis=1)
    again = scored(masks)
    low, high = (signed(it) for it in again.score.quantile([0.025, 0.975]))
    same = f", and the call stayed in {(again.call == result.call).mean():.0%}" * bool(is_called(result))
    return [
        f"With a random fifth of the model's {noun} set to typical values, the score ran from {low} to {high} in 95% "
        f"of {_DRAWS} draws{same}."
    ]


def is_called(result: pd.Series) -> bool:
    return isinstance(result.call, str) and bool(result.call)


def signed(number: float, digits: int = 2, sign: str = "") -> str:
    return f"{number:{sign}z.{digits}f}".replace("-", "−")
