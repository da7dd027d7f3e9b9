"""Read a table as its row in `PRODUCERS` says."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.errors import InputError
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay, labelled
from ov_assets.sources.formats.producers import PRODUCERS, Producer
from ov_assets.sources.tables.cells import are_summaries, is_missing, name_key
from ov_assets.sources.tables.columns import NOT_MEASURED
from ov_assets.sources.tables.headers import SAMPLE_ID
from ov_assets.sources.tables.long_tables import pivoted
from ov_assets.sources.tables.orientation import KnownNames
from ov_assets.sources.tables.plain_tables import table_assay
from ov_assets.sources.tables.table import Table

_FDR = 0.01


def producer_assay(table: Table, known: KnownNames, settings: MatrixSettings) -> Assay | None:
    """None if the table is of no known producer. The one sample of a file that does not name it has no name."""
    if not (producer := producer_of(table)):
        return None
    if producer.instead:
        raise InputError(f"{table.path} holds {producer.name}. Give {producer.instead}, which is written beside it.")
    if producer.tallies:
        table = table.under(list(producer.signature))
    ids, aside = _column(table, producer.signature[0]), _rows_set_aside(table, producer)
    named = _column(table, producer.samples or producer.signature[0])
    left_out = np.array(table.text(named), dtype=object)[aside].tolist() if aside.any() else []
    table = table.only(~aside) if left_out else table
    table, doubted = _identified(table, producer, ids)
    if producer.values:
        assay = _named_values(table, producer, ids)
        assay = assay.without_features(are_summaries(assay.matrix.columns), "totals")
    else:
        others = [
            name for name in table.header if producer.annotation and re.fullmatch(producer.annotation, name, re.I)
        ]
        fixed = {
            "samples_in": "rows" if producer.samples else "columns",
            "ignore_columns": (*others, *(settings.ignore_columns or ())),
        }
        assay = table_assay(table, known, settings.model_copy(update=fixed), ids)
    if producer.transcripts_of:
        pairs = table.text(ids), table.text(_column(table, producer.transcripts_of))
        assay = replace(assay, annotation=Table.of(table.path, ["transcript", "gene"], pairs))
    assay = replace(assay, has_transcripts=producer.has_transcripts)
    assay = replace(assay, format=producer.name, type=producer.type, scale=producer.scale, decided={})
    if producer.classes:
        classes = zip(table.text(ids), table.text(_column(table, producer.classes)), strict=True)
        assay = replace(assay, classes=dict(classes))
    assay = assay.noting("identified at a q-value above 1%", doubted)
    return _with_genes(table, producer, ids, assay).noting("controls, decoys or repeats", left_out)


def producer_of(table: Table) -> Producer | None:
    headers = set(map(name_key, table.header))
    return next((it for it in PRODUCERS if _wrote(it, table, headers)), None) or _but_for_one(table, headers)


def _but_for_one(table: Table, headers: set[str]) -> Producer | None:
    """A quantification that has lost a header. As a plain table, its counts would be read in place of its TPM."""
    for producer in PRODUCERS:
        absent = [it for it in producer.signature[1:] if name_key(it) not in headers]
        has_ids = name_key(table.header[0]) == name_key(producer.signature[0])
        if producer.counts and has_ids and len(absent) == 1 and not _names_samples(table):
            if absent[0] in (*producer.values, producer.counts, producer.transcripts_of):
                raise InputError(
                    f'{table.path} has the columns of {producer.name}, but for "{absent[0]}". Give the file as it was '
                    "written, or keep only the column of ids and one of values."
                )
            return producer
    return None


def _wrote(producer: Producer, table: Table, headers: set[str]) -> bool:
    if producer.tallies:
        is_as_wide = len(table.header) == len(producer.signature) and table.header[-1].isdigit()
        return is_as_wide and {table.header[0], *table.text(0)}.issuperset(producer.tallies)
    if not headers.issuperset(map(name_key, producer.signature)):
        return False
    if producer.values and not any(re.fullmatch(it, name, re.I) for it in producer.values for name in table.header):
        return False
    # A tx2gene map has the headers of a table of transcripts, and no sample.
    if producer.transcripts_of and not producer.values and len(table.header) == len(producer.signature):
        return False
    # A long table has these headers too, and names each feature once for every sample.
    may_be_long = producer.has_transcripts if not producer.values else not producer.samples and _names_samples(table)
    ids = list(filter(None, table.text(_column(table, producer.signature[0])))) if may_be_long else []
    return len(set(ids)) == len(ids)


def _names_samples(table: Table) -> bool:
    return any(SAMPLE_ID.fullmatch(name_key(name)) for name in table.header)


def _identified(table: Table, producer: Producer, ids: int) -> tuple[Table, list[str]]:
    """The rows within the q-value, and the ids of the others."""
    if not (producer.q_values and _has(table, producer.q_values)):
        return table, []
    if (is_above := table.values([_column(table, producer.q_values)])[:, 0] > _FDR).all():
        raise InputError(f'{table.path} has no row whose "{producer.q_values}" is within 1%. Check the search.')
    return table.only(~is_above), np.array(table.text(ids), dtype=object)[is_above].tolist()


def _column(table: Table, header: str) -> int:
    return table.columns(header)[0]


def _has(table: Table, header: str) -> bool:
    return name_key(header) in map(name_key, table.header)


def _rows_set_aside(table: Table, producer: Producer) -> np.ndarray:
    is_aside = np.zeros(len(table.lines), dtype=bool)
    for header, pattern in producer.set_aside.items():
        if _has(table, header):
            cells = pd.Series(table.text(_column(table, header)), dtype="str")
            is_aside |= cells.str.fullmatch(pattern, case=False).to_numpy()
    if is_aside.all():
        raise InputError(f"{table.path} is {producer.name}, but holds only controls or decoys. Check the export.")
    return is_aside


def _named_values(table: Table, producer: Producer, ids: int) -> Assay:
    matches = (
        {at: it for at, name in enumerate(table.header) if (it := re.fullmatch(pattern, name, re.I))}
        for pattern in producer.values
    )
    found = next(filter(None, matches))
    if producer.repeats:
        table = _once(table, [ids, *([_column(table, producer.samples)] if producer.samples else [])], list(found))
    values, features = table.values_and_words(list(found), missing=NOT_MEASURED)[0], table.text(ids)
    used, reads = {ids, *found}, None
    if producer.samples:
        used.add(samples := _column(table, producer.samples))
        matrix = pivoted(table, (samples, ids), values[:, 0]).rename_axis(index=None, columns=None)
    else:
        names = [match.groupdict().get("sample") or "" for match in found.values()]
        has_id = np.array(features, dtype=object) != ""
        features = list(filter(None, features))
        matrix = labelled(values[has_id], names, features)
        if producer.counts:
            used.add(counts := _column(table, producer.counts))
            reads = labelled(table.values([counts])[has_id], names, features)
    assay = Assay(matrix, "", reads=reads)
    return assay.noting("annotation or other measures", [it for at, it in enumerate(table.header) if at not in used])


def _once(table: Table, keys: list[int], measured: list[int]) -> Table:
    """Without the rows that repeat another, or that lack the value which another has. Rows that conflict stay."""
    values = pd.DataFrame(table.values_and_words(measured, missing=NOT_MEASURED)[0])
    names = values.groupby([np.array(table.text(at)) for at in keys]).ngroup()
    is_filled = values.notna().any(axis=1)
    is_selected = ~values.assign(name=names).duplicated() & (is_filled | ~names.isin(names[is_filled]))
    return table.only(is_selected.to_numpy())


def _with_genes(table: Table, producer: Producer, ids: int, assay: Assay) -> Assay:
    """A row without a gene is named by the first id of its group."""
    if not producer.genes:
        return assay
    header = next((it for it in producer.genes if _has(table, it)), producer.signature[0])
    genes = dict(zip(table.text(ids), table.text(_column(table, header)), strict=True))
    names = [it.partition(";")[0] if genes[it] == it or is_missing(genes[it]) else genes[it] for it in assay.matrix]
    return replace(assay, matrix=assay.matrix.set_axis(pd.Index(names, dtype="str"), axis=1))
