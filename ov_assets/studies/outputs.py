"""What the steps of several kinds of study hand on to later steps."""

from dataclasses import dataclass

import pandas as pd

from ov_assets.studies.results import Results


@dataclass(frozen=True, kw_only=True)
class Samples(Results):
    samples: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class Merged(Samples):
    """``expression`` has a row for each of ``samples``, in order."""

    expression: pd.DataFrame

    @property
    def values(self) -> pd.DataFrame:
        """``expression`` under the index of ``samples``."""
        return self.expression.set_axis(self.samples.index)


@dataclass(frozen=True, kw_only=True)
class Genes(Results):
    genes: list[str]
