"""The covariates of new samples, read from their sheet as a cohort's are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ov_assets.cohorts.clinical.columns import Reading, Unclear
from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES, read_fields, standard_samples
from ov_assets.cohorts.clinical.joining import joined_sheets
from ov_assets.cohorts.clinical.other_columns import cells_of, read_columns
from ov_assets.cohorts.clinical.sheets import Sheet, match_sheet
from ov_assets.errors import InputError, listed
from ov_assets.project.cohort_settings import CohortSettings, FieldMapping
from ov_assets.sources.tables.cells import name_key
from ov_assets.sources.tables.frames import as_texts
from ov_assets.sources.tables.table import Table

SheetSource: TypeAlias = str | Path | pd.DataFrame
"""A file, or a data frame whose index or one of whose columns has the sample ids."""
Mappings = Mapping[str, Mapping[Any, FieldMapping]]
"""The `fields` of some cohorts, by their names."""

_DERIVED_FROM = {"histotype": ("histology",), "platinum_status": ("platinum_free_days", "pfs_days", "pfs_event")}
_UNUSED = FieldMapping(use=False)


@dataclass(frozen=True)
class Covariates:
    """A row for each sample, in the order of the ids that were asked for, and indexed by position.

    Attributes:
        values: Every standard field, empty unless it was asked for, and each other column under the name that it was
            asked for by. Such a column has numbers if all its cells are numbers, and else text.
        notes: What the sample lacks, or an empty string.
    """

    values: pd.DataFrame
    notes: pd.Series


def read_covariates(
    source: SheetSource, ids: Sequence[str], names: Sequence[str], reference: str = "", mappings: Mappings | None = None
) -> Covariates:
    """The fields and columns ``names`` of the samples ``ids``. A sheet with none of them is refused.

    A field is read by the ``reference`` cohort's line of ov.toml, if the sheet has that column. Otherwise the usual
    headers and the other cohorts' lines all apply, and must agree.
    """
    mappings, distinct = mappings or {}, list(dict.fromkeys(ids))
    sheets = _sheets(source, distinct, [it["sample_id"] for it in mappings.values() if "sample_id" in it])
    path, index = sheets[0].table.path, pd.Index(distinct, dtype="str")
    fields, columns, unread = pd.DataFrame(index=index), {}, {}
    for name in names:
        if (field := name.casefold()) in SAMPLE_DTYPES:
            if reading := _field(sheets, field, reference, mappings):
                fields[field], unread[name] = reading
        elif cells_of(sheets, name) is not None:
            rows = pd.DataFrame({"cohort": path, "sample_id": index}, index)
            columns[name] = read_columns({path: sheets}, [name], path).of(rows, name)
    if names and not columns and fields.columns.empty:
        raise InputError(
            f"{path} has none of the model's covariates: {listed(names, 20)}. Head its columns with those names."
        )
    values = standard_samples(index, fields).assign(**{it: columns.get(it, float("nan")) for it in _others(names)})

    def note(sample: str) -> str:
        if not any(sample in sheet.rows.index for sheet in sheets):
            return "The sample sheet has no row for it."
        lost = [f'{name} "{cells[sample][:30]}"' for name, cells in unread.items() if sample in cells.index]
        return f"In the sample sheet, {listed(lost, 20)} cannot be read." * bool(lost)

    return Covariates(values.loc[list(ids)].reset_index(drop=True), pd.Series(list(map(note, ids)), dtype="str"))


def sheet_ids(source: SheetSource, mappings: Mappings) -> list[str]:
    """The samples of a sheet that comes without a matrix."""
    sheets = _sheets(source, None, [it["sample_id"] for it in mappings.values() if "sample_id" in it])
    return list(dict.fromkeys(sheets[0].rows.index))


def _others(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.casefold() not in SAMPLE_DTYPES]


def _sheets(source: SheetSource, samples: list[str] | None, ids: list[FieldMapping]) -> list[Sheet]:
    """A column of ids that a cohort declares is tried first, since the header of one may look personal."""

    def matched(declared: FieldMapping | None) -> list[Sheet]:
        if not isinstance(source, pd.DataFrame):
            return joined_sheets(Path(), [str(source)], declared, samples)[0]
        frame = source
        if not isinstance(frame.index, pd.RangeIndex):
            frame = frame.reset_index(names=frame.index.name or "sample_id", allow_duplicates=True)
        table = Table.of("`samples`", list(map(str, frame.columns)), (as_texts(it.array) for _, it in frame.items()))
        return [replace(match_sheet(table, declared, samples)[0], is_declared=True)]

    for declared in ids:
        try:
            return matched(declared)
        except InputError:
            continue
    return matched(None)


def _field(sheets: list[Sheet], field: str, reference: str, mappings: Mappings) -> tuple[pd.Series, pd.Series] | None:
    """Its values, and the cells that gave none, by sample. None if the sheet lacks it."""
    headers = {name_key(header) for sheet in sheets for header in sheet.table.header}
    needed, ways = (field, *_DERIVED_FROM.get(field, ())), dict[str, dict[str, FieldMapping]]()
    for cohort, declared in mappings.items():
        own = {name: it for name, it in declared.items() if name in needed and it.use}
        if own := {name: it for name, it in own.items() if headers.issuperset(map(name_key, it.columns))}:
            ways[f"as in cohort {cohort}"] = own
    by_reference = f"as in cohort {reference}"
    ways = {by_reference: ways[by_reference]} if by_reference in ways else ways | {"by its header": {}}

    found: dict[str, tuple[pd.Series, list[Reading]]] = {}
    for way, own in ways.items():
        unused = dict.fromkeys(SAMPLE_DTYPES.keys() - set(needed), _UNUSED)
        try:
            read = read_fields(sheets, CohortSettings(samples="-").model_copy(update={"fields": unused | own}))
        except Unclear:
            if not found:
                raise
        else:
            if field in read.values:
                found[way] = read.values[field], [each[field] for _, each in read.readings if field in each]
    if not found:
        return None
    values = pd.DataFrame({way: it[0] for way, it in found.items()})
    if (differs := values.nunique(axis=1) > 1).any():
        both = " and ".join(f"{value} if read {way}" for way, value in values.loc[differs.idxmax()].dropna().items())
        raise InputError(
            f"{sheets[0].table.path}: the {field} of {differs.idxmax()} is {both}. Name the cohort that the sheet is "
            "written like with --cohort, or give the column another header."
        )
    agreed = values.bfill(axis=1).iloc[:, 0]
    cells = [it.columns[0].cells for _, readings in found.values() for it in readings if it.columns]
    written = pd.concat(cells).dropna().groupby(level=0).first() if cells else pd.Series(dtype="str")
    return agreed, written[agreed.reindex(written.index).isna()]
