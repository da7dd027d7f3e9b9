"""The `where` of a cohort or a study."""

import re
from collections.abc import Collection, Mapping

import duckdb
import numpy as np
import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.other_columns import OF_SHEET, SheetColumns, cells_of, read_columns
from ov_assets.cohorts.clinical.score_columns import NO_SCORES, ScoreColumns, model_in
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.errors import InputError, suggestion

_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
    "threads": 1,
}


def other_names(where: str | None) -> list[str]:
    """The names in a condition that are no standard field. One that does not parse is refused by `matching`."""
    names = {name.casefold(): name for name in _parsed(where)[1]} if where else {}
    return [name for key, name in sorted(names.items()) if key not in ("", "sample_id", *SAMPLE_DTYPES)]


def _parsed(where: str) -> tuple[str, list[str]]:
    """The condition with each ``MODEL.OUTPUT`` quoted as one name, and all its names."""
    import sqlglot

    try:
        tree = sqlglot.parse_one(where, dialect="duckdb")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return where, []
    columns = list(tree.find_all(sqlglot.exp.Column))
    dotted = [column for column in columns if column.table.casefold() not in ("", "samples")]
    for column in dotted:
        column.set("this", sqlglot.exp.to_identifier(f"{column.table}.{column.name}", quoted=True))
        column.set("table", None)
    return tree.sql("duckdb") if dotted else where, [column.name for column in columns]


def where_columns(
    sheets: Mapping[str, list[Sheet]], where: str | None, scores: ScoreColumns = NO_SCORES
) -> dict[str, pd.DataFrame]:
    """For each cohort, the columns that a condition names, by sample. Those that none of them has are left out.

    A column is of numbers, or of truth values, if all its cells are such.
    """
    names = [
        it
        for it in other_names(where)
        if model_in(it, scores.models) or any(cells_of(of, it) is not None for of in sheets.values())
    ]
    listed = [(cohort, sample) for cohort, of in sheets.items() for sheet in of for sample in sheet.rows.index]
    listed += zip(scores.rows.cohort, scores.rows.sample_id, strict=True)
    rows = pd.DataFrame(list(dict.fromkeys(listed)), columns=["cohort", "sample_id"], dtype="str")
    columns = read_columns(sheets, names, f'"{where}"', scores) if names else None
    values = pd.DataFrame({OF_SHEET + it: _typed(columns, rows, it) for it in names if columns}, rows.index)
    return {cohort: values.set_axis(rows.sample_id)[(rows.cohort == cohort).to_numpy()] for cohort in sheets}


def _typed(columns: SheetColumns, rows: pd.DataFrame, name: str) -> pd.Series:
    values = columns.of(rows, name)
    if values.isna().all() or pd.api.types.is_numeric_dtype(values):
        return values.astype("Float64") if values.notna().any() else values.astype("string")
    truths = values.str.casefold().map({"true": True, "false": False})
    return truths.astype("boolean") if truths.count() == values.count() else values.astype("string")


def matching(samples: pd.DataFrame, where: str, place: str, headers: Collection[str] = ()) -> np.ndarray:
    """Which samples meet a SQL condition on fields and `where_columns`. Text has no case, and unknown is not met.

    Args:
        place: Starts every error message, as in ``ov.toml, cohorts.lab.where``.
        headers: Of the sheets, to suggest in place of a name that is unknown.
    """
    fields = samples.rename_axis("sample_id").reset_index(drop="sample_id" in samples)
    named = {name: name.removeprefix(OF_SHEET) for name in fields if name.startswith(OF_SHEET)}
    hidden = set(map(str.casefold, named.values()))
    fields = fields.drop(columns=[name for name in fields if name.casefold() in hidden]).rename(columns=named)
    start = f'{place}: "{where}"'
    with duckdb.connect(config=_SEALED) as connection:
        connection.execute("SET default_collation = 'nocase'; SET lock_configuration = true")
        try:
            connection.from_df(fields.assign(_row=np.arange(len(fields)))).create("samples")
            # The brackets leave no room for a second expression, a clause or a statement.
            duckdb.SQLExpression(where)
            condition = duckdb.SQLExpression(f"({_parsed(where)[0] if '.' in where else where}\n)").alias("met")
            result = connection.table("samples").select(duckdb.ColumnExpression("_row"), condition).order("_row")
            if [str(dtype) for dtype in result.types[1:]] != ["BOOLEAN"]:
                raise InputError(
                    f"{start} is not one condition. Write one such as: stage >= 3 AND histology = 'serous'"
                )
            return np.array([met is True for _, met in result.fetchall()], dtype=bool)
        except duckdb.Error as error:
            if unknown := re.search(r'Referenced column "(.+?)" (was )?not found', str(error)):
                raise InputError(
                    f'{start} names "{unknown[1]}", which is no standard field, and no column of a sheet. '
                    f"{suggestion(unknown[1], dict.fromkeys([*fields, *headers]))} Text goes in single quotes."
                ) from None
            raise InputError(f"{start} is not a valid condition ({str(error).splitlines()[0]}).") from None
