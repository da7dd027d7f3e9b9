"""The `where` of a cohort or a study."""

import re

import duckdb
import numpy as np
import pandas as pd

from ov_assets.errors import InputError, suggestion

_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
}


def matching(samples: pd.DataFrame, where: str, place: str) -> np.ndarray:
    """Which samples meet a SQL condition on their fields. Text compares without case, and unknown is not met.

    Args:
        place: Starts every error message, as in ``ov.toml, cohorts.lab.where``.
    """
    fields = samples.rename_axis("sample_id").reset_index(drop="sample_id" in samples)
    start = f'{place}: "{where}"'
    with duckdb.connect(config=_SEALED) as connection:
        connection.execute("SET default_collation = 'nocase'; SET lock_configuration = true")
        try:
            connection.from_df(fields.assign(_row=np.arange(len(fields)))).create("samples")
            # The brackets leave no room for a second expression, a clause or a statement.
            duckdb.SQLExpression(where)
            condition = duckdb.SQLExpression(f"({where}\n)").alias("met")
            result = connection.table("samples").select(duckdb.ColumnExpression("_row"), condition).order("_row")
            if [str(dtype) for dtype in result.types[1:]] != ["BOOLEAN"]:
                raise InputError(
                    f"{start} is not one condition. Write one such as: stage >= 3 AND histology = 'serous'"
                )
            return np.array([met is True for _, met in result.fetchall()], dtype=bool)
        except duckdb.Error as error:
            if unknown := re.search(r'Referenced column "(.+?)" (was )?not found', str(error)):
                raise InputError(
                    f'{start} names "{unknown[1]}", which is no standard field. '
                    f"{suggestion(unknown[1], fields.columns)} Text goes in single quotes."
                ) from None
            raise InputError(f"{start} is not a valid condition ({str(error).splitlines()[0]}).") from None
