"""Ct and ΔCt fall as expression rises. Ranks and z-scores would hide that, and every score would be inverted."""

from collections.abc import Iterable, Mapping

import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.assays.cycles import resembles_cycles, resembles_delta_ct
from ov_assets.cohorts.cohort import Cohort
from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.normalization import directions
from ov_assets.studies.shared.scoring.model import SAY_WHICH

_AGAINST = "the genes that were abundant in training have the low values, as in Ct or ΔCt"
_LESS, _MORE = "a higher value means less, as in ΔCt", "a higher value does mean more"


def _direction(values: pd.DataFrame, profile: Mapping[str, float]) -> float:
    """Above 0.5 if most samples clearly order the genes as the profile does, and below -0.5 if most do the reverse."""
    means = pd.Series(profile, dtype=float).filter(values.columns)
    return float(directions(values[means.index].to_numpy(float), means.to_numpy()).mean())


def require_file_direction(
    matrix: pd.DataFrame, values: pd.DataFrame, profile: Mapping[str, float], levels: Iterable[Iterable[float]]
) -> None:
    """Refuse new samples that run against the training profile or, where that cannot tell, that look like cycles.

    Args:
        values: The model's genes in the ``matrix``.
        levels: Genes' usual values in each cohort that the model knows. Those of a proteome resemble Ct values too.
    """
    if (direction := _direction(values, profile)) > 0.5:
        return
    if resembles_cycles(matrix) and not any(resembles_cycles(pd.DataFrame(list(each))) for each in levels):
        problem = "the values resemble Ct values"
    elif resembles_delta_ct(matrix):
        problem = "the values resemble ΔCt"
    elif direction < -0.5:
        problem = _AGAINST
    else:
        return
    options = {_LESS: "--scale delta_ct", _MORE: "--scale log2"}
    raise InputError(f"The scores could be inverted, since {problem}. {SAY_WHICH}{choices(options)}")


def require_cohort_direction(cohort: Cohort, values: pd.DataFrame, profile: Mapping[str, float]) -> None:
    """Refuse a cohort whose ``values`` run against the training profile, unless ov.toml says that they are right."""
    if not cohort.has_declared_scale and _direction(values, profile) < -0.5:
        lines = {_LESS: line("delta_ct", True), _MORE: line("scale", cohort.scale)}
        raise InputError(
            f'Cohort "{cohort.name}": {_AGAINST}. Say which is so in its table of ov.toml:{choices(lines)}'
        )
