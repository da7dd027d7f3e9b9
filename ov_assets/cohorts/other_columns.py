"""The columns of sample sheets that a study names, such as markers or published calls."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.columns import Column
from ov_assets.cohorts.fields import with_one_spelling
from ov_assets.cohorts.sheets import Sheet, find_column
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.sources.cells import name_key

_MOSTLY = 0.8
_MOST_CODES = 8


@dataclass(frozen=True)
class SheetColumns:
    """``values`` has ``cohort``, ``sample_id``, ``column``, ``text`` and ``number`` for each filled cell."""

    values: pd.DataFrame

    def of(self, samples: pd.DataFrame, column: str, as_text: bool = False) -> pd.Series:
        """A column for rows with ``cohort`` and ``sample_id``: numbers if all its cells are such, and else text."""
        cells = self.values[self.values["column"] == column].set_index(["cohort", "sample_id"])
        values = cells["text"] if as_text or cells["number"].isna().any() else cells["number"]
        return values.reindex(pd.MultiIndex.from_frame(samples[["cohort", "sample_id"]])).set_axis(samples.index)


def read_columns(sheets: Mapping[str, list[Sheet]], names: Sequence[str], place: str) -> SheetColumns:
    """Each named column, from the first of a cohort's sheets that has it. At least one cohort must."""
    parts = []
    for name in dict.fromkeys(names):
        found = [
            cells.assign(cohort=cohort) for cohort, of in sheets.items() if (cells := _cells(of, name)) is not None
        ]
        if not found:
            headers = [header for of in sheets.values() for sheet in of for header in sheet.table.header if header]
            raise InputError(f'{place}: no sample sheet has a column "{name}". {suggestion(name, headers)}')
        cells = pd.concat(found, ignore_index=True)
        words = cells[cells["number"].isna()]
        if len(words) and cells["number"].notna().mean() > _MOSTLY and cells["number"].nunique() > _MOST_CODES:
            examples = listed(f'"{row.text[:30]}" ({row.cohort}, {row.sample_id})' for row in words.itertuples())
            raise InputError(f'{place}: the column "{name}" holds numbers, but for {examples}. Mend or empty those.')
        spelling = cells["text"].groupby(cells["text"].str.casefold()).transform("first")
        parts.append(cells.assign(column=name, text=spelling))
    return SheetColumns(pd.concat(parts, ignore_index=True))


def _cells(sheets: list[Sheet], name: str) -> pd.DataFrame | None:
    for sheet in sheets:
        header = sheet.table.header
        position = header.index(name) if name in header else find_column(sheet.table, re.escape(name_key(name)))
        if position is not None:
            text = with_one_spelling(Column(sheet, position, name, None, []))
            cells = {"sample_id": text.index, "text": text.array, "number": sheet.numbers(position).array}
            rows = pd.DataFrame(cells).dropna(subset="text").drop_duplicates()
            if len(twice := rows.sample_id[rows.sample_id.duplicated()]):
                raise InputError(f"{sheet.place(position)}: the rows of {listed(twice)} differ. Keep one for each.")
            return rows.astype({"sample_id": "str", "text": "str"})
    return None
