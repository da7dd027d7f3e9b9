"""The columns of sample sheets that a study names, such as markers or published calls."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.clinical.columns import Column
from ov_assets.cohorts.clinical.detection_limits import limited_numbers
from ov_assets.cohorts.clinical.fields import with_one_spelling
from ov_assets.cohorts.clinical.score_columns import NO_SCORES, ScoreColumns
from ov_assets.cohorts.clinical.sheets import Sheet, find_column
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.sources.tables.cells import name_key

OF_SHEET = "column:"
"""Stands before the name of a sheet's column, so that it can clash with no field and no model."""

_MOSTLY = 0.8
_MOST_CODES = 8
_NONE = "none"
_WITH_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*/[^()\[\]]*)[)\]]")
"""As ``HE4 (pmol/L)``. Only a ratio is surely a unit: ``CA125 (after surgery)`` is another marker."""


@dataclass(frozen=True)
class SheetColumns:
    """``values`` has ``cohort``, ``sample_id``, ``column``, ``text`` and ``number`` for each filled cell.

    It also has the ``value``, ``censoring`` and ``is_word`` of `limited_numbers`. They serve a laboratory's results,
    and not groups such as "<1" and ">1". ``unit`` is the header's, if it has one.
    """

    values: pd.DataFrame

    def of(self, samples: pd.DataFrame, column: str, as_text: bool = False) -> pd.Series:
        """A column for rows with ``cohort`` and ``sample_id``: numbers if all its cells are such, and else text."""
        cells = self.values[self.values["column"] == column].set_index(["cohort", "sample_id"])
        is_unmeasured = cells["value"].isna() & ~cells["is_word"] & cells["number"].notna().any()
        values = cells["text"] if as_text or (cells["number"].isna() & ~is_unmeasured).any() else cells["number"]
        return values.reindex(pd.MultiIndex.from_frame(samples[["cohort", "sample_id"]])).set_axis(samples.index)


def read_columns(
    sheets: Mapping[str, list[Sheet]], names: Sequence[str], place: str, scores: ScoreColumns = NO_SCORES
) -> SheetColumns:
    """Each named column, from the first of a cohort's sheets that has it, or from its ``scores``. One cohort must."""
    parts = []
    for name in dict.fromkeys(names):
        found = [
            cells.assign(cohort=cohort) for cohort, of in sheets.items() if (cells := cells_of(of, name)) is not None
        ]
        if (scored := scores.cells(name, bool(found), place)) is not None:
            parts.append(scored.assign(column=name))
            continue
        if not found:
            headers = [header for of in sheets.values() for sheet in of for header in sheet.table.header if header]
            hint = suggestion(name, headers) + " A published model needs the cohort's key `scores`." * ("." in name)
            raise InputError(f'{place}: no sample sheet has a column "{name}". {hint}')
        cells = pd.concat(found, ignore_index=True)
        if cells["number"].notna().any():  # A cohort that measured nobody may say "None" throughout.
            cells = cells[cells["text"] != _NONE].reset_index(drop=True)
        require_one_unit(place, name, cells["unit"])
        words, has_many = cells[cells["is_word"]], cells["number"].nunique() > _MOST_CODES
        if len(words) and len(words) < (1 - _MOSTLY) * len(cells) and has_many:
            examples = listed(f'"{row.text[:30]}" ({row.cohort}, {row.sample_id})' for row in words.itertuples())
            raise InputError(f'{place}: the column "{name}" holds numbers, but for {examples}. Mend or empty those.')
        if has_many and words.empty:
            cells["number"] = cells["value"]
        spelling = cells["text"].groupby(cells["text"].str.casefold()).transform("first")
        parts.append(cells.assign(column=name, text=spelling))
    return SheetColumns(pd.concat(parts, ignore_index=True))


def require_one_unit(place: str, name: str, units: Iterable[object]) -> None:
    if len(known := {name_key(unit): unit for unit in units if isinstance(unit, str)}) > 1:
        raise InputError(f'{place}: "{name}" comes in {listed(known.values())}. Convert its values to one unit.')


def _position(sheet: Sheet, name: str) -> int | None:
    header, name = sheet.table.header, name.removeprefix(OF_SHEET)
    position = header.index(name) if name in header else find_column(sheet.table, re.escape(name_key(name)))
    bare = [
        at for at, each in enumerate(header) if (it := _WITH_UNIT.fullmatch(each)) and name_key(it[1]) == name_key(name)
    ]
    return bare[0] if position is None and len(bare) == 1 else position


def cells_of(sheets: list[Sheet], name: str) -> pd.DataFrame | None:
    """The filled cells of a column, with or without a unit after its name.

    They come from all the declared sheets that have it, or else from the first other one.
    """
    found = [(sheet, at) for sheet in sheets if (at := _position(sheet, name)) is not None]
    if not (found := [it for it in found if it[0].is_declared] or found[:1]):
        return None
    rows = pd.concat([_cells(sheet, position, name) for sheet, position in found], ignore_index=True)
    meant = rows["number"].astype(object).fillna(rows["text"].str.casefold())
    rows = rows[~pd.DataFrame({"sample": rows.sample_id, "meant": meant}).duplicated()]
    if len(twice := rows.sample_id[rows.sample_id.duplicated()]):
        places = " and ".join(rows.place[rows.sample_id == twice.iloc[0]])
        raise InputError(f'{places}: in the column "{name}", the rows of {listed(twice)} differ. Keep one for each.')
    return rows.drop(columns="place")


def _cells(sheet: Sheet, position: int, name: str) -> pd.DataFrame:
    table, unit = sheet.table, _WITH_UNIT.fullmatch(sheet.table.header[position])
    column = Column(sheet, position, name, None, [])
    text = with_one_spelling(column)
    read = limited_numbers(sheet.text(position), table.usual_mark, sheet.place(position))
    # Among classes "none" is one more, as of ascites. Among amounts it is a missing one.
    if not (read["value"].notna() & read["censoring"].isna()).any():
        is_none = (column.written.str.casefold() == _NONE).to_numpy()
        text, read = text.mask(is_none, _NONE), read.assign(is_word=read["is_word"] | is_none)
    rows = read.assign(
        text=text.array,
        number=read["value"].where(read["censoring"].isna()).array,
        unit=unit and unit[2],
        place=[f"{table.path}, line {line}" for line in table.lines[sheet.rows]],
    )
    rows = rows.rename_axis("sample_id").reset_index().dropna(subset="text")
    return rows.astype({"sample_id": "str", "text": "str", "unit": "str"})
