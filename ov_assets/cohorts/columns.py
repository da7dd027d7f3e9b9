"""One column of a sample sheet, read as one standard field."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ov_assets.cohorts.sheets import Sheet, declared_column, find_column
from ov_assets.cohorts.vocabulary import code, is_unknown
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping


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

    @property
    def recoding(self) -> dict[str, str]:
        declared = self.mapping.values if self.mapping else None
        return {code(written): str(meant) for written, meant in (declared or {}).items()}

    def text(self) -> pd.Series:
        """The cells after the `values` of ov.toml, missing where they say that there is no value."""
        recoding = self.recoding
        cells = self.sheet.text(self.position).map(lambda text: recoding.get(code(text), " ".join(text.split())))
        return cells.mask(cells.map(is_unknown)).astype("string")

    def read(self, reader: Callable[[str], object], dtype: str) -> pd.Series:
        text = self.text()
        values = [None if pd.isna(cell) else reader(cell) for cell in text]
        return self._reported(pd.Series(values, index=text.index, dtype=dtype), text)

    def numbers(self, low: float, high: float) -> pd.Series:
        text = self.text()
        recoded = self.sheet.text(self.position).map(code).isin(self.recoding)
        values = self.sheet.numbers(self.position).mask(recoded, pd.to_numeric(text.astype(object), errors="coerce"))
        return self._reported(values.where(values.between(low, high)).astype("Float64"), text)

    def _reported(self, values: pd.Series, text: pd.Series) -> pd.Series:
        lost = text[values.isna() & text.notna()]
        if len(lost):
            examples = listed(f'"{cell[:30]}" ({sample})' for sample, cell in lost.drop_duplicates().items())
            message = (
                f"{self.place}: {len(lost):,} values cannot be read as {self.field}, and were taken as missing: "
                f'{examples}. Mend them, or translate them in ov.toml: {self.field} = {{ column = "{self.name}", '
                "values = { … } }"
            )
            # A stray grade limits nothing. A lost outcome does, and so does a column that is largely unreadable.
            limits = self.field.endswith(("_time", "_event")) or len(lost) > 0.1 * text.count()
            self.findings.append(Finding("clinical_values", "warning" if limits else "info", message))
        return values


@dataclass(frozen=True)
class Columns:
    """Finds the column of each standard field. All that it finds report to one list of findings."""

    sheet: Sheet
    declared: dict[str, FieldMapping]
    findings: list[Finding]

    def find(self, field: str, *headers: str) -> Column | None:
        """The column that ov.toml gives, or else the one that `named` finds."""
        if (mapping := self.declared.get(field)) is None:
            return self.named(field, *headers)
        position = declared_column(self.sheet.table, field, mapping.column)
        return Column(self.sheet, position, field, mapping, self.findings)

    def named(self, field: str, *headers: str) -> Column | None:
        """The first column whose name matches a pattern, unless ov.toml gives that column another meaning."""
        table = self.sheet.table
        taken = {
            declared_column(table, other, it.column) for other, it in self.declared.items() if other != "sample_id"
        }
        for header in headers:
            position = find_column(table, header)
            if position is not None and position not in taken:
                return Column(self.sheet, position, field, None, self.findings)
        return None
