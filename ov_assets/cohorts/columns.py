"""One column of a sample sheet, read as one standard field."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ov_assets.cohorts.sheets import Sheet, declared_column, find_column
from ov_assets.cohorts.vocabulary import code, is_unknown
from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import FieldMapping
from ov_assets.sources.text import require_decoded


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

    def untranslated(self) -> set[str]:
        """The codes of which ov.toml says nothing."""
        return set(map(code, self.text()[self._recoded().isna().to_numpy()].dropna()))

    def text(self) -> pd.Series:
        """The cells after the `values` and `patterns` of ov.toml, missing where they say that there is no value."""
        written, recoded = self.sheet.text(self.position).map(lambda text: " ".join(text.split())), self._recoded()
        cells = recoded.where(recoded.notna().to_numpy(), written.to_numpy())
        require_decoded(self.place, cells.tolist())
        return cells.mask(cells.map(is_unknown).astype(bool)).astype("string")

    def _recoded(self) -> pd.Series:
        """What ov.toml makes of each cell, where it makes anything of it."""
        mapping = self.mapping or FieldMapping(column="-")
        values = {code(written): str(meant) for written, meant in (mapping.values or {}).items()}

        def recode(text: str) -> str | None:
            for pattern, meant in (mapping.patterns or {}).items() if code(text) not in values else ():
                if found := re.fullmatch(pattern, text, re.IGNORECASE):
                    return found.expand(str(meant))
            return values.get(code(text))

        written = self.sheet.text(self.position)
        return pd.Series([recode(" ".join(text.split())) for text in written], written.index, dtype=object)

    def read(self, reader: Callable[[str], object], dtype: str) -> pd.Series:
        text = self.text()
        values = [None if pd.isna(cell) else reader(cell) for cell in text]
        return self._reported(pd.Series(values, index=text.index, dtype=dtype), text)

    def numbers(self, low: float, high: float, with_unit: Callable[[str], float | None] | None = None) -> pd.Series:
        """``with_unit`` reads the cells that are more than a number, such as ``13 months``."""
        text = self.text()
        recoded = self._recoded()
        meant = pd.to_numeric(recoded, errors="coerce").to_numpy(dtype=float)
        values = self.sheet.numbers(self.position).mask(recoded.notna().to_numpy(), meant)
        if with_unit:
            spelt = [None if pd.isna(cell) else with_unit(cell) for cell in text]
            values = values.where(values.notna().to_numpy(), np.array(spelt, dtype=float))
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
        return self.given(field)[0] if field in self.declared else self.named(field, *headers)

    def given(self, field: str) -> list[Column]:
        """The columns that ov.toml gives: one, or a start and its ends."""
        mapping = self.declared[field]
        positions = [declared_column(self.sheet.table, field, name) for name in mapping.columns]
        return [Column(self.sheet, position, field, mapping, self.findings) for position in positions]

    def named(self, field: str, *headers: str) -> Column | None:
        """The first column whose name matches a pattern, unless ov.toml gives that column another meaning."""
        others = [other for other, it in self.declared.items() if other != "sample_id" and it.column]
        taken = {self.given(other)[0].position for other in others}
        for header in () if field in self.elsewhere else headers:
            position = find_column(self.sheet.table, header)
            if position is not None and position not in taken:
                return Column(self.sheet, position, field, None, self.findings)
        return None
