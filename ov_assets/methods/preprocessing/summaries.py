"""Medians, ranges and cuts that are not one patient's value, for the models and tables that are shared."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd


def blended_quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """(shares, features) of ``values`` (samples, features). Each is the mean of the quantile and those a rank away.

    So three or four samples have a part in it. It is NaN for a feature without values.
    """
    ordered, last = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0) - 1
    if not len(values):
        return np.full((len(shares), values.shape[1]), np.nan)
    centres = np.outer(shares, last).clip(np.minimum(1, last / 2), np.maximum(last - 1, last / 2))
    parts = []
    for step in (-1, 0, 1):
        places = (centres + step).clip(0, last.clip(0))
        low, high = (np.take_along_axis(ordered, it(places).astype(int), axis=0) for it in (np.floor, np.ceil))
        parts.append(low + (places % 1) * (high - low))
    # Written so that equal values stay exactly what they are.
    return np.asarray(parts[1] + (parts[0] - parts[1] + (parts[2] - parts[1])) / 3)


def blended_medians(values: pd.DataFrame) -> pd.Series:
    """Of each column. A plain median of an odd number of samples is one sample's value."""
    return pd.Series(blended_quantiles(values.to_numpy(float), [0.5])[0], values.columns)


def rounded_range(values: pd.Series) -> list[float]:
    """Out to round numbers, in steps of a tenth to a quarter of the range. So stages 2 to 4 stay what they are."""
    low, high = float(values.min()), float(values.max())
    most = (high - low or abs(high) or 1) / 4
    power = math.floor(math.log10(most))
    step = max(it * 10.0**power for it in (1, 2, 5) if it == 1 or it * 10.0**power <= most)
    ends = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    return [round(it * step, 1 - power) for it in ends]


def median_cut(values: pd.Series) -> float:
    """The roundest number that parts the values above the median from the rest, and is none of them."""
    is_above = values > values.median()
    if not is_above.any():  # Half of them or more share the greatest value.
        return float(values.max())
    low, high = float(values[~is_above].max()), float(values[is_above].min())
    cuts = (round((low + high) / 2, digits) for digits in range(-12, 18))
    return next((it for it in cuts if low < it < high), low)
