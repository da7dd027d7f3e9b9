"""A laboratory's results, some of which lie beyond what its assay can measure."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ov_assets.cohorts.clinical.vocabulary import is_unknown
from ov_assets.errors import InputError
from ov_assets.sources.tables.cells import DecimalMark, decimal_mark, name_key, written_numbers

_SIGNS = dict.fromkeys("<≤\uff1c", "below") | dict.fromkeys(">≥\uff1e", "above")
_NO_RESULT = {"nd", "notdone", "notdetected", "notdetectable", "undetectable", "notdetermined", "notmeasured"}
_NO_RESULT |= {"nottested", "pending", "bdl", "lod", "loq", "lloq", "uloq"}


def limited_numbers(texts: pd.Series, usual: DecimalMark, place: str) -> pd.DataFrame:
    """``value``, ``censoring`` and ``is_word`` for each cell of a column, by sample.

    ``>5000`` has the value 5000 and the censoring ``above``. "n.d." may mean not done or not detected, so it has no
    value; nor is it a word, as "high" is.
    """
    written = texts.astype("str").fillna("").str.strip()
    censoring = written.str[:1].map(_SIGNS).astype("str")
    bare = written.str.replace(rf"^[{''.join(_SIGNS)}]\s*=?\s*", "", regex=True)
    cells = pa.chunked_array([bare.tolist()], pa.string())
    mark = decimal_mark(cells, usual)
    if isinstance(mark, int):
        raise InputError(
            f'{place}: "{written.iloc[mark]}" ({texts.index[mark]}) could have decimals or thousands. Save the numbers '
            "with a decimal point and without thousands separators."
        )
    values, _ = written_numbers(cells, mark)
    is_number = np.isfinite(values)
    is_blank = np.array([is_unknown(text) or name_key(text) in _NO_RESULT for text in bare], dtype=bool)
    columns = {"value": np.where(is_number, values, np.nan), "censoring": censoring.where(is_number).array}
    return pd.DataFrame(columns | {"is_word": ~is_number & ~is_blank}, texts.index)
