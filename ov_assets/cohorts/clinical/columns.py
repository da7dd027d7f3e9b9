"""One column of a sample sheet, read as one standard field."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.cohorts.clinical.headings import heading
from ov_assets.cohorts.clinical.recoding import recodings
from ov_assets.cohorts.clinical.sheets import Sheet, declared_column, find_columns, namesakes, only
from ov_assets.cohorts.clinical.vocabulary import UNKNOWN, code, is_unknown
from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.tables.text import require_decoded

_MOST_TRANSLATIONS = 12


class Unclear(InputError):
    """A column has several readings. The message ends with the line of ov.toml for each."""

    def __init__(self, problem: str, readings: Mapping[str, str] | None = None) -> None:
        super().__init__(
            f"{problem} Say which in the cohort's table of ov.toml:{choices(readings)}" if readings else problem
        )
        self.readings = dict(readings or {})


@dataclass(frozen=True)
class Column:
    """Reading it adds a finding to `findings` for the values that could not be read."""

    sheet: Sheet
    position: int
    field: str
    mapping: FieldMapping | None
    findings: list[Finding]

    @property
    def name(self) -> str:
        return self.sheet.table.header[self.position]

    @property
    def place(self) -> str:
        return self.sheet.place(self.position)

    @cached_property
    def written(self) -> pd.Series:
        return self.sheet.text(self.position).map(lambda text: " ".join(text.split())).astype(object)

    @cached_property
    def recoded(self) -> pd.Series:
        """What ov.toml makes of each cell, where it makes anything of it."""
        meant = recodings(self.written.unique(), self.mapping or FieldMapping(column="-"))
        return pd.Series([meant[text] for text in self.written], self.written.index, dtype=object)

    @cached_property
    def cells(self) -> pd.Series:
        """As `text`, for a look at a column that may be no field: a letter that was lost in decoding is no error."""
        cells = self.recoded.where(self.recoded.notna().to_numpy(), self.written.to_numpy())
        return cells.mask(cells.isin([cell for cell in cells.unique() if is_unknown(cell)])).astype("string")

    @property
    def is_filled(self) -> bool:
        return bool(self.cells.notna().any())

    def text(self) -> pd.Series:
        """The cells after the `values` and `patterns` of ov.toml, missing where they say that there is no value."""
        require_decoded(self.place, self.cells.dropna().unique().tolist())
        return self.cells.copy()

    def with_stated_codes(self) -> "Column":
        """The column with the codes that its header states, as in ``Debulking (0=optimal, 1=suboptimal)``."""
        codes = {written: meant for written, meant in heading(self.name).codes.items() if meant}
        mapping = self.mapping or FieldMapping(column=self.name)
        is_open = codes and not mapping.values and not mapping.patterns
        return replace(self, mapping=mapping.model_copy(update={"values": codes})) if is_open else self

    def read(self, reader: Callable[[str], object], dtype: str) -> pd.Series:
        text = self.text()
        meant = {cell: reader(cell) for cell in text.dropna().unique()}
        return self.reported(pd.Series([meant.get(cell) for cell in text], index=text.index, dtype=dtype))

    def numbers(self, with_unit: Callable[[str], float | None]) -> pd.Series:
        """``with_unit`` reads the cells that are more than a number, such as ``13 months``."""
        meant = pd.to_numeric(self.recoded, errors="coerce").to_numpy(dtype=float)
        values = self.sheet.numbers(self.position).mask(self.recoded.notna().to_numpy(), meant)
        spelt = [None if pd.isna(cell) else with_unit(cell) for cell in self.cells]
        return values.where(values.notna().to_numpy(), np.array(spelt, dtype=float))

    def advice(self, **keys: Any) -> str:
        """The line of ov.toml for this column, with these keys added to what it has."""
        declared: dict[str, Any] = (
            self.mapping.model_dump(exclude_defaults=True) if self.mapping else {"column": self.name}
        )
        if "values" in keys:
            unchanged = {
                cell: it for cell, it in declared.get("values", {}).items() if code(cell) not in keys["values"]
            }
            keys["values"] = unchanged | keys["values"]
        declared |= keys
        return line(f"fields.{self.field}", self.name if list(declared) == ["column"] else declared)

    def note(self, decision: str) -> None:
        self.findings.append(Finding("source", "info", f"{self.place}: {decision}"))

    def reported(self, values: pd.Series) -> pd.Series:
        """The values that were read, after a finding on the cells that gave none."""
        text = self.text()
        is_lost = (values.isna() & text.notna()).to_numpy()
        if is_lost.any():
            lost, cells = text[is_lost], dict.fromkeys(map(code, self.written[is_lost]), UNKNOWN)
            examples = listed(f'"{cell[:30]}" ({sample})' for sample, cell in lost.drop_duplicates().items())
            mend = {"do without the column": line(f"fields.{self.field}", False)}
            if len(cells) <= _MOST_TRANSLATIONS and max(map(len, cells)) <= 60:
                mend = {f'or what each means, in place of "{UNKNOWN}"': self.advice(values=cells)}
            message = (
                f"{self.place}: {len(lost):,} values cannot be read as {self.field}, and were taken as missing: "
                f"{examples}. Mend them, or write in the cohort's table of ov.toml:{choices(mend)}"
            )
            # A stray grade limits nothing. A lost outcome does, and so does a column that is largely unreadable.
            limits = self.field.endswith(("_days", "_event")) or len(lost) > 0.1 * text.count()
            self.findings.append(Finding("clinical_values", "warning" if limits else "info", message))
        return values


class Reading(NamedTuple):
    """A field's values, the columns that gave them, and how, as in ``"OS (M)" in months``."""

    values: pd.Series
    columns: list[Column]
    origin: str
    unit: str = ""

    @classmethod
    def of(cls, values: pd.Series, column: Column, unit: str = "") -> "Reading":
        return cls(values, [column], f'"{column.name}"' + f" in {unit}" * bool(unit), unit)


@dataclass(frozen=True)
class Columns:
    """Finds the column of each standard field. All that it finds report to one list of findings.

    Attributes:
        elsewhere: The fields that another sheet gives.
    """

    sheet: Sheet
    declared: dict[str, FieldMapping]
    findings: list[Finding]
    elsewhere: Collection[str] = ()

    def find(self, field: str, *headers: str) -> Column | None:
        """The column that ov.toml gives, or else the one that `named` finds."""
        return next(iter(self.given(field)), None) if field in self.declared else self.named(field, *headers)

    def given(self, field: str) -> list[Column]:
        """The columns that ov.toml gives: one, a start and its ends, or none for ``false``."""
        mapping = self.declared[field]
        positions = [declared_column(self.sheet.table, field, name) for name in mapping.columns]
        return [Column(self.sheet, position, field, mapping, self.findings) for position in positions]

    def is_open(self, field: str) -> bool:
        """Whether a field is still to be found by its header."""
        return field not in self.declared and field not in self.elsewhere

    def named(self, field: str, *headers: str, fits: Callable[[Column], bool] | None = None) -> Column | None:
        """The first column whose name matches a pattern, unless ov.toml gives that column another meaning.

        An empty column is taken only if there is no other.

        Args:
            fits: For headers that could mean something else, whether the column's values bear this meaning out.
        """
        if field in self.elsewhere or (field in self.declared and not self.declared[field].use):
            return None
        empty = None
        for column in self.matching(field, *headers):
            if column.position in self._taken:
                continue
            if column.is_filled and (fits is None or fits(column)):
                twins = [replace(column, position=at) for at in namesakes(self.sheet.table, column.position)]
                only(self.sheet.table, [twin.position for twin in twins if fits is None or fits(twin)])
                return column
            empty = empty or (None if fits else column)
        return empty

    def matching(self, field: str, *headers: str) -> Iterator[Column]:
        return (Column(self.sheet, at, field, None, self.findings) for at in find_columns(self.sheet.table, *headers))

    @cached_property
    def _taken(self) -> set[int]:
        return {
            self.given(field)[0].position for field, it in self.declared.items() if field != "sample_id" and it.column
        }
