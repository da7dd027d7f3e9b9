"""Image features on one scale, whatever their unit and scanner."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ov_assets.methods.arrays import Array
from ov_assets.methods.preprocessing.batch import combat_estimates


@dataclass(frozen=True)
class ScannerScaler:
    """Tames each feature's long tails, then harmonises the scanners by ComBat. It scales each patient alone.

    Attributes:
        middle: Each feature's median, and ``width`` its interquartile range.
        levels: (scanners + 1, features), as are ``sds``. The last row serves any other scanner.
    """

    scanners: list[str]
    middle: Array
    width: Array
    levels: Array
    sds: Array

    @classmethod
    def fit(cls, values: np.ndarray, scanners: np.ndarray, is_positive: np.ndarray) -> Self:
        """From patients by features, with NaN where there is no value."""
        last = (np.isfinite(values).sum(axis=0) - 1).clip(0)
        places = np.outer([0, 0.25, 0.5, 0.75, 1], last).round().astype(int)
        least, low, middle, high, most = np.nan_to_num(np.take_along_axis(np.sort(values, axis=0), places, axis=0))
        # A feature that differs only by rounding is constant: an infinite width would not survive JSON.
        noise = 1e-9 * np.abs(middle)
        width = np.select([high - low > noise, most - least > noise], [high - low, most - least], 1e300)
        names, codes = np.unique(scanners, return_inverse=True)
        levels, sds = combat_estimates(np.arcsinh((values - middle) / width), codes, is_positive)
        return cls(names.tolist(), middle, width, levels, sds)

    def __getitem__(self, columns: np.ndarray) -> Self:
        return type(self)(self.scanners, *(each[..., columns] for each in list(vars(self).values())[1:]))

    def apply(self, values: np.ndarray, scanners: np.ndarray) -> np.ndarray:
        """A missing value, such as an empty habitat's, comes to lie midway between the classes."""
        rows = [self.scanners.index(name) if name in self.scanners else -1 for name in scanners]
        tamed = np.arcsinh((values - self.middle) / self.width)
        return np.nan_to_num((tamed - self.levels[rows]) / self.sds[rows]).round(12)
