"""Which worksheet holds the matrix. A workbook may have its sample sheet, its probe map and notes beside it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, suggestion
from ov_assets.project.matrix_settings import MatrixSettings
from ov_assets.sources.assay import Assay
from ov_assets.sources.tables.table import Table


def matrix_worksheet(path: str, tables: list[Table], settings: MatrixSettings, read: Callable[[Table], Assay]) -> Assay:
    """The largest is read, unless another holds values of the same features."""
    if len(tables) == 1:
        return read(tables[0])
    by_name = {table.path.removeprefix(f'{path}, worksheet "')[:-1]: table for table in tables}
    chosen = settings.worksheet or max(by_name, key=lambda name: len(by_name[name].cells))
    if chosen not in by_name:
        raise InputError(f'{path} has no table in a worksheet "{chosen}". {suggestion(chosen, by_name)}')
    others = {}
    for name in [] if settings.worksheet else [it for it in by_name if it != chosen]:
        with suppress(InputError):
            others[name] = read(by_name[name]).matrix

    def lines(names: list[str]) -> str:
        return choices({f'to read "{name}"': line("worksheet", name) for name in names})

    try:
        assay = read(by_name[chosen])
    except InputError as error:
        if not others:
            raise
        raise InputError(f"{error}\nIf the matrix is in another worksheet, say so:{lines(list(others))}") from None
    names = {*assay.matrix.columns.tolist(), *assay.matrix.index.tolist()}
    if rivals := [name for name, it in others.items() if len(it) > 1 and it.columns.isin(names).mean() > 0.5]:
        raise InputError(
            f"{path}: several worksheets hold values of the same genes. Say which is the cohort's in its table of "
            f"ov.toml:{lines([name for name in by_name if name in (chosen, *rivals)])}"
        )
    assay = replace(assay, format=f'{assay.format}, in the worksheet "{chosen}"', label=f"{assay.label} {chosen}")
    return assay.deciding(worksheet=chosen).noting("other worksheets", [name for name in by_name if name != chosen])
