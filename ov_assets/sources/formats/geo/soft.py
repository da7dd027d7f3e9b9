"""SOFT: a series' family file, a DataSet, a platform's table, or NCBI's annotation of a platform."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources import limits
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.files import damaged
from ov_assets.sources.formats.geo.samples import Record, dye_swaps, is_two_channel, sample_sheet
from ov_assets.sources.tables.layout import Row
from ov_assets.sources.tables.matrix_body import split_line
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import Text, open_text


@dataclass
class _Entity:
    """What follows a line such as ``^SAMPLE = GSM1``."""

    kind: str
    name: str
    record: Record = field(default_factory=list)
    table: Table | None = None

    def get(self, key: str) -> str:
        return next((value for name, value in self.record if name == key), "")


def read_soft(root: Path, path: str, known_features: Collection[str] = ()) -> Assay:
    """The values of one platform. Where a family has several, ``known_features`` must tell which."""
    others: list[_Entity] = []
    values: dict[str, pd.Series] = {}
    probes = pd.Index([], dtype="str")
    for entity in _entities(root, path, tables={"platform", "sample", "dataset"}):
        if entity.kind == "sample" and (table := entity.table):
            if entity.name in values:
                raise damaged(path, f"it has the sample {entity.name} twice")
            ids, column = table.columns("ID_REF", "VALUE")
            # Samples mostly list the same probes, which are then held once.
            names = pd.Index(table.cells.slice(ids * len(table.lines), len(table.lines)).to_pandas(), dtype="str")
            probes = probes if probes.equals(names) else names
            values[entity.name], entity.table = pd.Series(table.values([column])[:, 0], probes), None
            limits.check_matrix(path, len(values), len(probes))
        others.append(entity)
    if dataset := next((entity.table for entity in others if entity.kind == "dataset" and entity.table), None):
        return _dataset(dataset, _records(path, others))

    platform = _platform(path, others, values, known_features)
    on_platform = {entity.name for entity in others if entity.get("platform_id") == platform}
    records = {name: record for name, record in _records(path, others).items() if name in on_platform}
    columns = {name: values.get(name, pd.Series(index=probes[:0], dtype=float)) for name in records}
    try:
        matrix = pd.concat(columns, axis=1, sort=False).T
    except (ValueError, pd.errors.InvalidIndexError):
        raise damaged(path, "its samples list different probes, and some of them twice") from None
    return Assay(
        matrix,
        "a GEO SOFT file",
        sample_sheet(path, records),
        next((entity.table for entity in others if entity.kind == "platform" and entity.name == platform), None),
        is_two_channel=is_two_channel(records),
        findings=dye_swaps(path, records, matrix),
    )


def read_soft_samples(root: Path, path: str) -> Table:
    """The samples alone, without reading the values."""
    return sample_sheet(path, read_soft_records(root, path))


def read_soft_records(root: Path, path: str) -> dict[str, Record]:
    return _records(path, list(_entities(root, path, tables=())))


def read_platforms(root: Path, path: str) -> list[Table]:
    """The table of each platform. A family file is read no further than its first sample."""
    tables = []
    for entity in _entities(root, path, tables={"platform"}):
        if entity.kind == "sample":
            break
        tables += [entity.table] if entity.table else []
    if not tables:
        raise InputError(f"{path} holds no platform table. Give `probes` a table of probes and their genes.")
    return tables


def _entities(root: Path, path: str, tables: Collection[str]) -> Iterator[_Entity]:
    entity = _Entity("", "")
    with open_text(root, path, newline="\n") as text:
        for line in text:
            key, _, value = (part.strip() for part in line.partition("="))
            kind, _, key = key.lower().partition("_")
            if kind.startswith("^"):
                yield entity
                entity = _Entity(kind[1:], value)
            elif key == "table_begin":
                if entity.table:
                    raise damaged(path, f"line {text.line:,} starts a second table of {entity.name}")
                header, end = split_line(next(iter(text), "")), f"{kind}_table_end"
                if header[0].lower() == end:
                    continue
                blocks = text.blocks(len(header), end, is_one_of_many=True)
                if kind[1:] not in tables:
                    for _block in blocks:
                        pass
                elif kind == "!sample":
                    entity.table = Table.of_blocks(path, header, blocks)
                else:
                    entity.table = _loose_table(text, header, blocks)
            elif kind.startswith("!"):
                entity.record.append((key, value))
    yield entity


def _loose_table(text: Text, header: Row, blocks: Iterator[tuple[int, str]]) -> Table:
    """Submitters' annotation has unpaired quotes, and rows that stop short."""
    first_line = text.line + 1
    rows = [split_line(line)[: len(header)] for _, block in blocks for line in block.split("\n")[:-1]]
    columns = (column[1:] for column in zip_longest(header, *rows, fillvalue=""))
    return Table.of(text.path, header, columns, first_line)


def _records(path: str, entities: list[_Entity]) -> dict[str, Record]:
    """A family's samples, or those of a DataSet, whose subsets become characteristics."""
    records: dict[str, Record] = defaultdict(list)
    for entity in entities:
        if entity.kind == "sample":
            records[entity.name] = entity.record
        elif entity.kind == "subset":
            for sample in entity.get("sample_id").split(","):
                value = f"{entity.get('type')}: {entity.get('description')}"
                records[sample.strip()].append(("characteristics_ch1", value))
    # A family file has no end marker, but its series lists the samples to expect.
    announced = [value for it in entities if it.kind == "series" for key, value in it.record if key == "sample_id"]
    if absent := [sample for sample in announced if sample not in records]:
        raise damaged(path, f"it lacks the samples {listed(absent)}")
    if not records:
        raise InputError(f"{path} describes no sample. Use the series' family file, GSE…_family.soft.gz.")
    return dict(records)


def _platform(path: str, entities: list[_Entity], values: dict[str, pd.Series], known: Collection[str]) -> str:
    """The one platform with values, or else the one whose probes are known."""
    samples = [entity for entity in entities if entity.kind == "sample"]
    probes = {entity.get("platform_id"): values[entity.name].index for entity in samples if entity.name in values}
    if len(probes) < 2:
        return next(iter(probes), samples[0].get("platform_id") if samples else "")
    wanted = {name.casefold() for name in known}
    # Platforms of one maker share probes, so the overlap is measured against both sides.
    fit = {name: len(wanted & (ids := set(index.str.casefold()))) / len(wanted | ids) for name, index in probes.items()}
    second, best = np.sort(list(fit.values()))[-2:]
    if best <= 1.5 * second:
        raise InputError(
            f"{path} holds samples of several platforms: {listed(probes)}. A cohort has one. Use that platform's "
            "series matrix, or give its annotation as `probes`."
        )
    return max(fit, key=fit.__getitem__)


def _dataset(table: Table, records: dict[str, Record]) -> Assay:
    samples = [name for name in table.header if name.startswith("GSM")]
    probes = table.text(0)
    annotation = Table.of(table.path, ["ID", "Gene symbol"], [probes, table.text(*table.columns("IDENTIFIER"))])
    matrix = labelled(table.values(table.columns(*samples)), samples, probes)
    return Assay(matrix, "a GEO DataSet", sample_sheet(table.path, records), annotation)
