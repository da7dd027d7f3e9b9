"""A table of no known producer as a matrix. Each of its rows and columns is used, or listed as set aside."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay
from ov_assets.sources.tables.cells import is_number, is_summary
from ov_assets.sources.tables.columns import (
    NOT_MEASURED,
    SHAPE,
    id_column,
    is_text,
    split_columns,
    subheadings,
    unlike_genes,
    unlike_samples,
)
from ov_assets.sources.tables.headers import is_clinical, is_label, summaries
from ov_assets.sources.tables.layout import Row, holds_values
from ov_assets.sources.tables.long_tables import crossed_columns, pivoted, value_column
from ov_assets.sources.tables.measures import one_measure
from ov_assets.sources.tables.orientation import KnownNames, features_are_rows
from ov_assets.sources.tables.table import Table

_ANNOTATION = "ids or annotation"
_MOST_FIELDS = 50


def table_assay(table: Table, known: KnownNames, settings: MatrixSettings, ids: int | None = None) -> Assay:
    """Samples by features, named and valued as in the table. A lone sample that the table does not name has no name.

    Args:
        ids: The column of ids, if a format fixes it.
    """
    if _lacks_header(table.header) and not any(map(known.is_sample, table.header[1:])):
        table = _with_header(table)
    ignored = _positions(table, settings.ignore_columns or ())
    labels, measured = split_columns(table, known, ignored)
    keys = [column for column in labels if column not in ignored] or labels
    if ids is None and (crossed := crossed_columns(table, keys, measured)):
        assay = _long(table, crossed, measured, known, settings)
    else:
        assay = _wide(table, id_column(table, keys, known) if ids is None else ids, labels, measured, known, settings)
    samples, features = (axis.tolist() for axis in assay.matrix.axes)
    assay = assay.without_samples(np.array([is_summary(name) for name in samples]), "totals")
    is_other = np.array([is_summary(name) or is_clinical(name) for name in features])
    assay = assay.without_features(is_other, "clinical fields or totals")
    assay = replace(assay, has_fields=any(is_clinical(name) for name in np.array(features)[is_other].tolist()))
    if settings.assay != "features":
        assay = assay.without_features(unlike_genes(assay.matrix, known), "labels or markers among the genes")
    if assay.matrix.empty:
        raise InputError(f"{table.path} holds no expression values. If it describes the samples, give it as `samples`.")
    return replace(assay, matrix=assay.matrix.rename_axis(index=None, columns=None))


def _long(
    table: Table, keys: tuple[int, int], measured: list[int], known: KnownNames, settings: MatrixSettings
) -> Assay:
    column = value_column(table, keys, measured, settings.scale)
    values, words = table.values_and_words([column], missing=NOT_MEASURED)
    frame = pivoted(table, keys, values[:, 0])
    is_turned = _has_features_in_rows(table, frame, known, settings)
    matrix = frame.T if is_turned else frame
    layout = f'a long table of "{table.header[column]}" by "{matrix.index.name}" and "{matrix.columns.name}"'
    others = [name for at, name in enumerate(table.header) if at not in (*keys, column)]
    label = " ".join([table.header[column], str(matrix.columns.name), *words])
    assay = Assay(matrix, layout, label=label).noting(_ANNOTATION, others)
    return assay.deciding(samples_in="columns" if is_turned else "rows")


def _wide(
    table: Table, ids: int, labels: list[int], measured: list[int], known: KnownNames, settings: MatrixSettings
) -> Assay:
    skipped = subheadings(table, measured)
    values, words = table.values_and_words(measured, skipped, NOT_MEASURED)
    names, is_empty = table.text(ids), np.isnan(values)
    if is_empty.all():
        raise InputError(f"{table.path} holds no numbers. {SHAPE}")
    rows = pd.Index(names[skipped:], dtype="str", name=table.header[ids])
    columns = pd.Index(table.header, dtype="str")[measured]
    has_row, has_column = (rows != "") | ~is_empty.all(axis=1), (columns != "") | ~is_empty.all(axis=0)
    frame = pd.DataFrame(values, rows, columns, copy=False)
    if not (has_row.all() and has_column.all()):
        frame, measured = frame.loc[has_row, has_column], np.array(measured)[has_column].tolist()

    is_turned = _has_features_in_rows(table, frame, known, settings)
    side = "columns" if is_turned else "rows"
    layout = f"a table with samples in {side}"
    assay = Assay(frame.T if is_turned else frame, layout, label=" ".join([table.header[ids], *words])).deciding(
        samples_in=side
    )
    assay = assay.noting(_ANNOTATION, [table.header[column] for column in labels if column != ids] + names[:skipped])
    if not is_turned:
        if settings.assay == "features":  # No genes stand there to tell a block of fields from.
            return assay
        return assay.without_features(_among_fields(table, labels, measured, known), "clinical fields")
    is_statistic = np.array(summaries(table.header))[measured] & ~frame.columns.map(known.is_sample).to_numpy(bool)
    if not is_statistic.all():
        assay, measured = assay.without_samples(is_statistic, "statistics"), np.array(measured)[~is_statistic].tolist()
    has_units = skipped and assay.matrix.index.has_duplicates
    assay = _of_one_measure(assay, np.array(table.row(0))[measured].tolist() if has_units else None, settings)
    return assay if settings.ignore_columns is not None else _without_strangers(table.path, assay, known)


def _of_one_measure(assay: Assay, units: list[str] | None, settings: MatrixSettings) -> Assay:
    """``units`` is a second header, which says what each of a sample's columns measures."""
    names = assay.matrix.index.tolist()
    described = [f"{name} {unit}" for name, unit in zip(names, units, strict=True)] if units else names
    chosen, measure = one_measure(described, settings.scale)
    samples = names if [*chosen.values()] == described and units else list(chosen.values())
    assay = assay.without_samples(
        ~np.isin(np.arange(len(names)), list(chosen)), f"other measures than {measure or 'these'}"
    )
    matrix = assay.matrix.set_axis(pd.Index(samples, dtype="str"))
    return replace(assay, matrix=matrix, label=f"{assay.label} {measure}")


def _without_strangers(path: str, assay: Assay, known: KnownNames) -> Assay:
    """Where the sheet lists all the other columns, those that are unlike them can only be no samples."""
    if not (unlike := [name for name in unlike_samples(assay.matrix) if not known.is_sample(name)]):
        return assay
    if all(map(known.is_sample, assay.matrix.index.difference(unlike))):
        assay = assay.deciding(ignore_columns=unlike)
        return assay.without_samples(assay.matrix.index.isin(unlike), "neither in the sheet nor like its samples")
    lines = {"if so": line("ignore_columns", unlike), "if they are samples": line("ignore_columns", [])}
    raise InputError(
        f"{path}: the columns {listed(unlike, 10)} are unlike the others in name and in values, and may be "
        f"statistics or annotation. Say which in the cohort's table:{choices(lines)}"
    )


def _among_fields(table: Table, labels: list[int], measured: list[int], known: KnownNames) -> np.ndarray:
    """Which columns of numbers stand in a block of clinical fields at either edge of a table with samples in rows."""

    def block(columns: list[int]) -> list[int]:
        edge = columns[: min(_MOST_FIELDS, len(columns) // 2 + len(labels))]
        before_genes = edge[: next((at for at, it in enumerate(edge) if known.is_feature(table.header[it])), None)]
        fields = [at for at, it in enumerate(before_genes) if is_clinical(table.header[it]) or is_text(table, it)]
        return before_genes[: max(fields, default=0)]

    columns = list(range(len(table.header)))
    is_field = np.isin(measured, block(columns) + block(columns[::-1]))
    has_genes = any(known.is_feature(table.header[column]) for column in measured[:: 1 + len(measured) // 200])
    return is_field & (has_genes or is_field.mean() < 0.5)


def _has_features_in_rows(table: Table, frame: pd.DataFrame, known: KnownNames, settings: MatrixSettings) -> bool:
    if settings.samples_in:
        return settings.samples_in == "columns"
    return features_are_rows(table.path, frame, known, are_genes=settings.assay != "features")


def _positions(table: Table, names: Collection[str]) -> list[int]:
    if absent := [name for name in names if name not in table.header]:
        raise InputError(
            f'{table.path} has no column "{absent[0]}" for `ignore_columns`. {suggestion(absent[0], table.header)}'
        )
    return [column for column, name in enumerate(table.header) if name in names]


def _lacks_header(header: Row) -> bool:
    """Samples are often numbered, but then the corner is empty or says what the rows are, and names no gene."""
    corner, names = header[0], list(filter(None, header[1:]))
    is_gene = bool(re.fullmatch(r"[A-Z][A-Z0-9.-]+|C\w+orf\d+|\d\w*", corner)) and not is_label(corner)
    is_one_count = len(names) == 2 and not is_number(names[0]) and names[1].isdigit() and corner.startswith("ENS")
    return holds_values(header) or (is_gene and bool(names) and (all(map(str.isdigit, names)) or is_one_count))


def _with_header(table: Table) -> Table:
    """Only the file of a single sample can do without one."""
    if sum(map(is_number, table.header[1:])) > 1:
        raise InputError(
            f"{table.path} starts with numbers, not with a header. Add a first line that names the columns. If the "
            'numbers are the names of samples, write "gene" before them.'
        )
    return table.under(["gene", *([""] * (len(table.header) - 1))])
