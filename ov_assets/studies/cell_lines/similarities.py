"""What the networks are made from: the genes, the samples' profiles and the thresholds."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ov_assets.studies.cell_lines.data_steps import Lines
from ov_assets.studies.cell_lines.lines import centred
from ov_assets.studies.cell_lines.settings import CellLineSettings

if TYPE_CHECKING:
    from ov_assets.methods.networks.similarity import Similarity

_LEAST_LIKENESS = 0.1
_FEWEST_NEIGHBOURS, _MOST_EDGES = 15, 15_000
_FEWEST_VARIABLE = 100


def deviations_of(lines: Lines) -> pd.DataFrame:
    """From the mean cancer line of each batch."""
    return centred(lines.expression, lines.samples, lines.samples.is_positive.to_numpy())


def cancer_means(deviations: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    return deviations[samples.is_positive].groupby(samples.line).mean()


def most_variable(means: pd.DataFrame, count: int) -> list[str]:
    return list(means.var().round(9).sort_values(ascending=False, kind="stable").index[:count])


def variable_genes(means: pd.DataFrame, settings: CellLineSettings) -> list[str]:
    """Those that these lines are compared on."""
    return most_variable(means, min(settings.variable_genes, max(means.shape[1] // 4, _FEWEST_VARIABLE)))


def neighbours_among(nodes: int, settings: CellLineSettings) -> int:
    """Thinning can split a large, uniform community, so only as much is done as keeps resampling quick."""
    return settings.neighbours or max(_FEWEST_NEIGHBOURS, _MOST_EDGES // nodes)


def rounded_up(threshold: float, least: float) -> float:
    return float(np.clip(np.ceil(threshold * 10_000) / 10_000, least, 0.9999))


def above_chance(profiles: pd.DataFrame, seed: int, batches: np.ndarray | None = None) -> float:
    """The threshold for lines, of which each has one row."""
    from ov_assets.methods.networks.similarity import shuffled_threshold

    return rounded_up(shuffled_threshold(profiles.to_numpy(), seed, batches=batches), _LEAST_LIKENESS)


def within_group(means: pd.DataFrame, settings: CellLineSettings) -> "Similarity":
    """The network of one group's lines, on the genes that vary between them."""
    from ov_assets.methods.networks.similarity import Similarity

    profiles = means[variable_genes(means, settings)]
    profiles, lines = profiles - profiles.mean(), means.index.to_series()
    threshold = above_chance(profiles, settings.seed)
    return Similarity(profiles, lines, threshold, neighbours_among(len(lines), settings), settings.seed)
