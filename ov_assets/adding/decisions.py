"""Read a cohort until nothing is open, and turn what was decided into keys that leave the cohort as it is."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar, get_args

import pandas as pd

from ov_assets.adding.roles import Ask
from ov_assets.adding.table import Keys, merged, parsed, settings_of
from ov_assets.cohorts.assays.measurements import Measurements, advising_assay, read_measurements
from ov_assets.cohorts.assays.roster import assay_cohort, cohort_roster
from ov_assets.cohorts.assembly import assemble_cohort, cohort_sheets
from ov_assets.cohorts.clinical.columns import Reading
from ov_assets.cohorts.clinical.fields import read_fields
from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.cohorts.clinical.vocabulary import UNITS, code
from ov_assets.cohorts.genes.nomenclature import Nomenclature
from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.project.cohort_settings import CohortSettings, StandardField
from ov_assets.project.folder import Folder

T = TypeVar("T")
_MOST_CODES = 6


@dataclass
class Draft:
    """A cohort's keys, which grow as it is read.

    Attributes:
        unwritten: Decisions whose lines would change the cohort, and so are made anew at each reading.
    """

    folder: Folder
    name: str
    keys: Keys
    nomenclature: Nomenclature | None
    ask: Ask
    unwritten: list[Keys] = field(default_factory=list)

    def settle(self) -> list[Finding]:
        """Complete the keys, and return the findings of the cohort that they declare."""
        root, settings = self.folder.root, self._settings()
        matrix = self._matrix(None) if settings.expression else None
        assays = {name: self._matrix(name) for name in settings.assays}
        own = None
        if matrix or settings.samples or settings.radiomics:
            own = self._answered(lambda it: assemble_cohort(root, self.name, it, matrix))
        findings = own.findings if own else []
        if assays:
            ids = {name: it.expression.index.tolist() for name, it in assays.items()}
            roster = self._answered(lambda it: cohort_roster(root, self.name, ids, own, it, matrix, None))
            cohorts = [assay_cohort(self.name, name, it, roster, settings.where) for name, it in assays.items()]
            findings = roster.findings + [finding for it in cohorts for finding in it.findings]
            matrix = Measurements.of_samples(roster.samples.index.tolist(), matrix)
        self._fields(matrix)
        return findings

    def _settings(self, more: Keys | None = None) -> CohortSettings:
        return settings_of(self.folder, self.name, merged(self.keys, more or {}))

    def _answered(self, read: Callable[[CohortSettings], T]) -> T:
        while True:
            settings = self._settings()
            try:
                return read(settings)
            except InputError as error:
                self.keys = merged(self.keys, self.ask(error))

    def _matrix(self, assay: str | None) -> Measurements:
        def read(settings: CohortSettings) -> Measurements:
            with advising_assay(settings, assay):
                own = settings.of_assay(assay) if assay else settings
                return read_measurements(self.folder.root, self.name, own, self.nomenclature)

        def is_same(settings: CohortSettings) -> bool:
            other = read(settings)
            are_alike = (other.scale, other.from_counts, other.type) == (first.scale, first.from_counts, first.type)
            return are_alike and other.expression.equals(first.expression) and other.probes.equals(first.probes)

        first, settings = self._answered(read), self._settings()
        declared = (settings.assays[assay] if assay else settings).model_fields_set
        decided = [{key: value} for key, value in parsed(first.decided).items() if key not in declared]
        self._write([{"assays": {assay: it}} if assay else it for it in decided], is_same)
        return first

    def _fields(self, matrix: Measurements | None) -> None:
        def sheets_of(settings: CohortSettings) -> list[Sheet]:
            return cohort_sheets(self.folder.root, settings, matrix, None)[0]

        def has_same_rows(other: CohortSettings) -> bool:
            return all(new.rows.equals(old.rows) for new, old in zip(sheets_of(other), sheets, strict=True))

        def has_same_values(other: CohortSettings) -> bool:
            return _filled(read_fields(sheets, other).values).equals(_filled(fields.values))

        sheets = sheets_of(settings := self._settings())
        fields = read_fields(sheets, settings)
        if (
            settings.samples
            and "sample_id" not in settings.fields
            and (ids := sheets[0].table.header[sheets[0].id_column])
        ):
            self._write([{"fields": {"sample_id": ids}}], has_same_rows)
        readings = {name: it for _, found in fields.readings for name, it in found.items() if it.origin}
        open_fields = [it for it in get_args(StandardField) if it in readings and it not in settings.fields]
        self._write(
            [{"fields": {it: keys}} for it in open_fields for keys in _mapping(it, readings[it])], has_same_values
        )

    def _write(self, decided: list[Keys], is_same: Callable[[CohortSettings], bool]) -> None:
        """A declared key can switch off a repair, as `scale` does that of a mistyped value. Such a key stays out."""
        together: Keys = {}
        for keys in decided:
            together = merged(together, keys)
        with suppress(InputError):
            if not decided or is_same(self._settings(together)):
                self.keys = merged(self.keys, together)
                return
        if len(decided) == 1:
            self.unwritten += decided
        for part in (decided[: len(decided) // 2], decided[len(decided) // 2 :]) if len(decided) > 1 else ():
            self._write(part, is_same)


def _mapping(name: str, reading: Reading) -> Iterator[Keys]:
    """The keys that say how a field was read. A field that was derived from others has none."""
    if name == "specimen_type" or not reading.columns or (column := reading.columns[0]).field != name:
        return
    keys: Keys = column.mapping.model_dump(exclude_defaults=True) if column.mapping else {"column": column.name}
    if reading.unit in UNITS:
        keys["unit"] = reading.unit
    if name.endswith("_event"):
        cells = pd.DataFrame({"code": column.written.map(code).array, "event": reading.values.array}).dropna()
        codes = cells[cells.code != ""].drop_duplicates().sort_values("code")
        if codes.code.is_unique and 0 < len(codes) <= _MOST_CODES and not reading.origin.startswith("whether"):
            keys["values"] = dict(zip(codes.code, map(bool, codes.event), strict=True))
    yield keys


def _filled(values: pd.DataFrame) -> pd.DataFrame:
    return values.dropna(axis=1, how="all").sort_index(axis=1)
