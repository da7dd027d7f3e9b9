"""Arrays that lie far from all the others of their kind."""

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line, sql_text
from ov_assets.findings import Finding

_GENES = 2_000
_MIN_GENES = 30
_MIN_PEERS = 6
_DEVIATIONS = 5
_MIN_RATIO = 1.8
_MIN_SHIFT = 1.0


def outliers(expression: pd.DataFrame, diagnosis: pd.Series, where: str | None = None) -> list[Finding]:
    """A warning for each sample that is far from its class's median profile, in its shape or in its level.

    Far is five robust standard deviations, and also 1.8 times the usual distance or one log2 unit of level, so that
    a uniform cohort does not make outliers of slight differences. They stay in the cohort: it may be biology.

    Args:
        where: The cohort's condition, which the advised one must keep.
    """
    values = expression.iloc[:, :: 1 + expression.shape[1] // _GENES].dropna(axis=1, thresh=len(expression) // 2 + 1)
    if len(values) < _MIN_PEERS or values.shape[1] < _MIN_GENES:
        return []
    classes = diagnosis.fillna("")
    # A class too small to have a profile of its own is held against the whole cohort.
    everyone = _scores(values)
    scores = [
        _scores(values[classes == name]) if count >= _MIN_PEERS else everyone[classes == name]
        for name, count in classes.value_counts().items()
    ]
    findings = []
    for sample, ratio, ratio_z, shift, shift_z in pd.concat(scores).loc[values.index].itertuples():
        if ratio > _MIN_RATIO and ratio_z > _DEVIATIONS:
            fault = f"lies {ratio:.1f} times as far from the median profile as its peers do"
        elif abs(shift) > _MIN_SHIFT and abs(shift_z) > _DEVIATIONS:
            fault = f"lies {abs(shift):.1f} log2 units {'above' if shift > 0 else 'below'} its peers throughout"
        else:
            continue
        condition = f"{f'({where}) AND ' if where else ''}sample_id <> {sql_text(sample)}"
        mend = choices({"leave it out": line("where", condition)})
        message = (
            f"Sample {sample} {fault}. It was kept. If the array failed, write in the cohort's table of ov.toml:{mend}"
        )
        findings.append(Finding("outliers", "warning", message, sample_id=sample))
    return findings


def _scores(values: pd.DataFrame) -> pd.DataFrame:
    deviations = values - values.median()
    shift = deviations.median(axis=1)
    distance = deviations.sub(shift, axis=0).abs().mean(axis=1).clip(lower=1e-9)
    return pd.DataFrame(
        {
            "ratio": distance / distance.median(),
            "ratio_z": _robust_z(distance),
            "shift": shift - shift.median(),
            "shift_z": _robust_z(shift),
        }
    )


def _robust_z(values: pd.Series) -> pd.Series:
    centred = values - values.median()
    return centred / max(1.4826 * np.nan_to_num(centred.abs().median()), 1e-9)
