"""Which of a patient's samples stands for her: the one from before treatment, where that is known."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

_TREATMENT = r"( ?(treat(ment)?|therapy|chemo(therapy)?|nact?|neoadjuvant|tx|rx))?"
_BEFORE = re.compile(rf"\b((pre|before){_TREATMENT}|baseline|untreated|na[iï]ve)\b")
_AFTER = re.compile(rf"\b((post|after){_TREATMENT}|on treatment|(pre ?)?treated|interval|ids)\b")


def untreated_first(samples: pd.DataFrame, columns: Iterable[pd.Series] = ()) -> pd.DataFrame:
    """The samples, numbered anew. Those of one ``patient`` and ``cohort`` swap places, so that the earliest is first.

    Their ids tell, as ``P1_pre`` does, and so do any ``columns`` of text with the samples' index. A column that says
    the same of all her samples, such as one on the menopause, moves none.
    """
    lateness = np.zeros(len(samples))
    for texts in (samples.sample_id, *columns):
        lateness += texts.map({it: _lateness(it) for it in texts.dropna().unique()}).to_numpy(float, na_value=0)
    patients = samples.groupby(["cohort", "patient"], sort=False).ngroup().to_numpy()
    order = np.empty(len(samples), int)
    order[np.argsort(patients, kind="stable")] = np.lexsort((lateness, patients))
    return samples.iloc[order].reset_index(drop=True)


def _lateness(text: str) -> int:
    words = re.sub(r"[\W\d_]+", " ", text.casefold())
    return 1 if _AFTER.search(words) else -1 if _BEFORE.search(words) else 0
