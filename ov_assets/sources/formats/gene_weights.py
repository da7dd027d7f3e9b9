"""A published signature: genes with weights, and the Gaussian mixture that turns its score into calls."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from ov_assets.advice import choices, dotted, line
from ov_assets.errors import InputError, listed
from ov_assets.methods.clustering.mixtures import Mixture
from ov_assets.sources.formats.exports import Rows, columns_like, named_column, row_choices, rows_with, worksheets
from ov_assets.sources.tables.cells import is_missing, is_number, is_summary, is_word, name_key
from ov_assets.sources.tables.table import NoTable, Table, read_table

Weights = str | Sequence[str] | Literal[False] | None
"""The column of weights; columns whose product they are; False for none; or None for what the headers say."""

_NAMES = {
    "gene": "(hgnc|hugo)symbols? (official)?genesymbols? symbols? gene genenames? genes",
    "id": "entrezgene entrezgeneid entrezid entrez ensemblgeneid ensembl(id|gene)? geneid",
    "probe": "probe probeid probeset probesetid feature",
}
_EXPONENT = r"\b(exp ?|e )(b|β|beta|coef\w*|estimate)\b"
_RATIO = rf"\b(a?hr|or|rr)\b|(hazard|odds|risk) ?ratio|relative risk|{_EXPONENT}"
_ROLES = {
    "annotation": r"\b(se|sd|std|stderr|err(or)?|[lu]ci|lower|upper|low|high|95[lhu]|[pq]|pr|[pq] ?val(ue)?|padj|fdr"
    r"|rank|order|index|n[or]?|number|id|entrez\w*|chr\w*|start|end|position|strand|band|length|pmid|year|molecular)\b"
    r"|\b(abs|confidence|evidence|priority|quality|variation|variance|methylation)\b|\b(se|sd|std(err)?)(coef|beta)"
    r"|^(95 )?(ci|conf)|^(unnamed \d+)?$",
    "weight": rf"\b(ln|log ?(2|10|e)?) ?(a?hr|or|rr|(hazard|odds|risk)( ?ratios?)?|relative risk)\b"
    rf"|^(?!.*({_EXPONENT})).*(\b(betas?|β|loadings?)\b|coef)|^(?!.*({_RATIO})).*\b(weights?|estimate)\b",
    "ratio": _RATIO,
    "direction": r"\b(direction|sign|regulation)\b",
}
"""What a column holds, by the words of its header. A header may fit several."""
_PLAIN_WEIGHT = re.compile(r"(cox|lasso|ridge|regression|model|pooled)*(weights?|betas?|β|coef(ficient)?s?)+")
_MAY_HEAD_DIRECTIONS = re.compile(
    r"direction|regulat|^sign$|effect|associat|prognos|risk|trend|change|expression|(high|low|up|down|enriched)(er)?in"
)
_SIGNS = {
    1: r"u|up(regulated)?|over(expressed)?|high(er)?(risk)?|risky?|(poor|bad|worse)(prognosis)?|unfavou?rable|adverse"
    r"|pos(itive)?|increased?|induced|\+|\+?1|↑",
    -1: r"d|down(regulated)?|dn|under(expressed)?|low(er)?(risk)?|protect(ive)?|(good|better)(prognosis)?|favou?rable"
    r"|neg(ative)?|decreased?|repressed|[-−–]1?|↓",
}
_SETS = "signature(name)? subtype (gene)?set(name)? cell(type|population) model"
_GROUPS = "pathway cluster module group class category cohort dataset endpoint"
"""These may only describe the genes of one signature. They part several if a gene stands in more than one."""
_NUMBER_FIRST = re.compile(r"(?i)\W*\d[\d.,]*(e[+\-−]?\d+)?([^\w.,]|$)")
_INTERVAL = re.compile(r"(?<=\d)\s*[(\[].*|\*+$")
_MOST_CHOICES = 12
_MOST_DIRECTIONS = 3


def read_weights(
    root: Path, path: str, needs_weights: bool = True, weights: Weights = None, rows: Rows | None = None, name: str = ""
) -> pd.DataFrame:
    """``gene``, ``id`` and ``probe`` as written, or empty; and ``weight``, which is NaN for a plain list.

    ``attrs["reading"]`` says in a sentence what was used, and what was not.

    Args:
        weights: The study's ``signature_weights``.
        rows: Its ``signature_rows``.
        name: The signature's entry in those two, if the study has several signatures.
    """
    weights_key, rows_key = (dotted(key, name) if name else key for key in ("signature_weights", "signature_rows"))
    table, rows = _table(root, path, needs_weights, rows or {}, rows_key)
    found = {kind: columns[0] for kind, patterns in _NAMES.items() if (columns := columns_like(table, patterns))}
    found = found or {"gene": _first_of_names(table)}
    names = pd.DataFrame({kind: table.text(found[kind]) if kind in found else "" for kind in _NAMES})
    is_no_gene = names.map(lambda cell: is_summary(cell) or name_key(cell) in ("intercept", "constant")).any(axis=1)
    # A column of Entrez ids with a gap is often written as floats.
    names = names.mask(names.map(is_missing), "").replace(r"^(\d+)\.0$", r"\1", regex=True)
    names = names[names.any(axis=1) & ~is_no_gene & rows_with(table, rows, rows_key)]
    cells = {at: pd.Series(table.text(at), dtype="str")[names.index] for at in range(len(table.header))}
    others = {at: column for at, column in cells.items() if at not in found.values()}
    _require_one_signature(table, names, others, rows, rows_key)

    if weights is None:
        columns = _weight_columns(table, others, needs_weights, weights_key)
    else:
        asked = [weights] if isinstance(weights, str) else weights or []
        columns = [named_column(table, each, weights_key) for each in asked]
    names["weight"] = np.prod([_weights(table, at, cells[at]) for at in columns], axis=0) if columns else np.nan
    if columns and not names.weight.any():
        raise InputError(f"{path} has no gene with a weight other than 0.")
    if (
        weights is None
        and not (names.weight < 0).any()
        and not any(_role(table.header[at]) == "ratio" for at in columns)
    ):
        as_written = line(weights_key, table.header[columns[0]] if columns else False)
        _require_one_direction(table, others, rows, rows_key, as_written)
    signature = names[names.weight != 0].reset_index(drop=True)
    used = " times ".join(
        f'{"the log of " * _is_ratio(table.header[at], cells[at])}"{table.header[at]}"' for at in columns
    )
    aside = [table.header[at] for at in others if at not in columns and table.header[at]]
    file = Path(path).name  # This reaches reports, where a folder could name a person.
    reading = f"{file}: the weights are {used}." if columns else f"{file} is a list of genes without weights."
    signature.attrs["reading"] = reading + f" Not used: {listed(aside, 20)}." * bool(aside)
    return signature


def _table(root: Path, path: str, needs_weights: bool, rows: Rows, key: str) -> tuple[Table, Rows]:
    """The signature's table, and what is left to choose among its rows."""
    try:
        tables, rows = worksheets(root, path, rows)
    except NoTable as one_line:
        genes = [gene for cell in one_line.cells for gene in cell.split()]
        if needs_weights or not genes or any(_heads_genes(name) or is_number(name) for name in genes + one_line.cells):
            raise
        return Table.of(path, ["gene"], [genes]), rows
    if len(named := {sheet: it for sheet, it in tables.items() if any(map(_heads_genes, it.header))} or tables) > 1:
        readings = {f'the worksheet "{sheet}"': line(f"{key}.worksheet", sheet) for sheet in named}
        raise InputError(f"{path}: several worksheets may hold the genes. Say which in the study:{choices(readings)}")
    return _headed(*named.values()), rows


def _headed(table: Table) -> Table:
    """With a header, which a list of genes need not have, and with the genes in one column."""
    if len(table.header) == 2 and {_sign(name) for name in table.header} == {1, -1}:
        signs = [name for name in table.header for _ in table.lines]
        return Table.of(table.path, ["gene", "direction"], [table.text(0) + table.text(1), signs])
    first, *rest = table.header
    if first and not _heads_genes(first) and all(is_number(cell) or _sign(cell) for cell in rest):
        header = ["gene", *(f"column {at}" for at in range(2, len(rest) + 2))]
        columns = [[cell, *table.text(at)] for at, cell in enumerate(table.header)]
        return replace(Table.of(table.path, header, columns), usual_mark=table.usual_mark)
    return table


def _heads_genes(header: str) -> bool:
    patterns = [*" ".join(_NAMES.values()).split(), "id|name|x|variable|term|marker|weights?|coef(ficient)?"]
    return any(re.fullmatch(pattern, name_key(header)) for pattern in patterns)


def _first_of_names(table: Table) -> int:
    """R writes the genes as row names, and models call them terms or variables."""
    for at, header in enumerate(table.header):
        cells = list(filter(None, table.text(at)))
        if (not header or _heads_genes(header)) and any(map(is_word, cells)) and not all(map(_sign, cells)):
            return at
    if _heads_genes(table.header[0]) and _role(table.header[0]) != "weight":
        return 0
    raise InputError(f'{table.path} needs a column "gene", but has {listed(table.header, 12)}.')


def _roles(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    words = " ".join(re.findall(r"[^\W_]+", spaced.casefold()))
    return [role for role, pattern in _ROLES.items() if re.search(pattern, words)]


def _role(header: str) -> str:
    """Empty if it is in doubt: "HR low" may be the end of an interval, and "HR high vs low" the ratio."""
    first, *others = _roles(header) or [""]
    return "" if first == "annotation" and others else first


def _is_ratio(header: str, cells: pd.Series) -> bool:
    return "ratio" in _roles(header) and "weight" not in _roles(header) and not _holds_directions(header, cells)


def _sign(cell: str) -> int:
    word = name_key(cell) if cell[:1].isalpha() or cell[1:2].isalpha() else cell
    return next((sign for sign, pattern in _SIGNS.items() if re.fullmatch(pattern, word)), 0)


def _signs(cells: pd.Series) -> pd.Series:
    """A last part that all cells share is no part of a sign, as in "up in tumour" and "down in tumour"."""
    words = {cell: re.split(r"[\s_]+", cell.casefold()) for cell in cells.unique() if cell}
    while len(words) > 1 and min(map(len, words.values())) > 1 and len({it[-1] for it in words.values()}) == 1:
        words = {cell: it[:-1] for cell, it in words.items()}
    return cells.map({"": 0} | {cell: _sign(cell) or _sign(" ".join(it)) for cell, it in words.items()})


def _holds_numbers(cells: pd.Series) -> bool:
    """However they are written, so that a column of weights that cannot be read is refused, and not passed over."""
    filled = [cell for cell in cells if not is_missing(cell)]
    return sum(bool(_NUMBER_FIRST.match(cell)) for cell in filled) > len(filled) / 2


def _holds_directions(header: str, cells: pd.Series) -> bool:
    """Whether a column has both directions. One alone says nothing of how the genes combine."""
    signs = _signs(cells[cells != ""])
    is_told = _role(header) == "direction" or (_role(header) != "annotation" and not _holds_numbers(cells))
    return is_told and {1, -1} <= set(signs) and (_role(header) == "direction" or (signs != 0).mean() > 0.5)


def _require_one_signature(
    table: Table, names: pd.DataFrame, others: dict[int, pd.Series], rows: Rows, key: str
) -> None:
    genes, sets = names.groupby(list(names)).ngroup(), columns_like(table, _SETS)
    for at in sets + columns_like(table, _GROUPS):
        header, cells = table.header[at], others[at]
        if name_key(header) in map(name_key, rows) or cells.nunique() < 2 or _holds_directions(header, cells):
            continue
        if at in sets or (cells.groupby(genes).nunique() > 1).any():
            raise InputError(
                f'{table.path}: the column "{header}" may part several signatures. Say in the study which rows are '
                f"meant:{row_choices(key, header, cells, 'all are one signature')}"
            )


def _require_one_direction(table: Table, others: dict[int, pd.Series], rows: Rows, key: str, as_written: str) -> None:
    """Genes that go opposite ways cancel out if they count alike. Words such as "resistant" do not say which is up."""
    for at, cells in others.items():
        header, levels = table.header[at], [cell for cell in cells.unique() if not is_missing(cell)]
        if not 1 < len(levels) <= _MOST_DIRECTIONS or _holds_numbers(cells) or name_key(header) in map(name_key, rows):
            continue
        are_signed = _role(header) != "annotation" and all(any(map(_sign, level.split())) for level in levels)
        is_one_way = {_sign(level) for level in levels} in ({1}, {-1})
        if header and not is_one_way and (are_signed or _MAY_HEAD_DIRECTIONS.search(name_key(header))):
            readings = {f'only the genes of "{level}"': line(dotted(key, header), level) for level in levels}
            raise InputError(
                f'{table.path}: the column "{header}" may give the genes opposite directions. Write them as "up" and '
                f'"down", or say in the study:{choices(readings | {"all genes count the same way": as_written})}'
            )


def _are_one_model(table: Table, others: dict[int, pd.Series], weight: int, ratio: int) -> bool:
    """Whether the weights are the logs of the ratios, but for rounding."""
    try:
        implied, written = (np.exp(_weights(table, at, others[at])) for at in (weight, ratio))
    except InputError:
        return False
    return np.allclose(implied, written, rtol=0.02, atol=0.01)


def _weight_columns(table: Table, others: dict[int, pd.Series], needs_weights: bool, key: str) -> list[int]:
    """The column that gives the weights, or none for a plain list. No column that could give them is passed over."""
    header = table.header
    roles = {at: _role(header[at]) for at in others}
    directions = [at for at, cells in others.items() if _holds_directions(header[at], cells)]
    numeric = [at for at, cells in others.items() if _holds_numbers(cells) and at not in directions]
    weighing, ratios = ([at for at in numeric if roles[at] == role] for role in ("weight", "ratio"))
    # Beside ratios, a header such as "mean beta value" may be of something else.
    are_sure = all(
        _PLAIN_WEIGHT.fullmatch(name_key(header[at])) or any(_are_one_model(table, others, at, it) for it in ratios)
        for at in weighing
    )
    named = columns_like(table, "weights?") or (weighing if weighing and are_sure else weighing + ratios)
    # No id, count or p-value is a negative fraction, and whole numbers without a header count the rows.
    unknown = [
        at
        for at in numeric
        if roles[at] != "annotation" or others[at].str.match(r"[-−]\d*[.,]" if header[at] else r".*\D").any()
    ]

    def is_signed(column: int) -> bool:
        return bool((_weights(table, column, others[column]) < 0).any())

    readings: dict[str, Weights]
    if len(named) == 1 and (not directions or named == directions or roles[named[0]] == "ratio" or is_signed(*named)):
        return named
    if len(named) == 1:
        signed = [header[named[0]], header[directions[0]]]
        readings = {f'"{signed[1]}" gives each weight its sign': signed, "the weights are as written": signed[0]}
    elif not named and not unknown and len(directions) < 2 and (directions or not needs_weights):
        return directions
    elif not named and not directions and len(unknown) == 1 and needs_weights and is_signed(*unknown):
        return unknown
    elif candidates := (named or directions + unknown)[:_MOST_CHOICES]:
        readings = {f'"{header[at]}" gives the weights': header[at] for at in candidates}
        readings |= {} if needs_weights or named else {"a list of genes without weights": False}
    else:
        raise InputError(f'{table.path} needs the columns "gene" and "weight", but has {listed(header, 12)}.')
    lines = {meaning: line(key, value or False) for meaning, value in readings.items()}
    raise InputError(f"{table.path}: it is not clear what the genes' weights are. Say it in the study:{choices(lines)}")


def _weights(table: Table, column: int, cells: pd.Series) -> np.ndarray:
    """A direction counts as 1 or -1, and a ratio of hazards or odds as its logarithm, which is the coefficient."""
    header, rows = table.header[column], cells.index.to_numpy()
    if _holds_directions(header, cells):
        values = _signs(cells).replace(0, np.nan).to_numpy(float)
    else:
        # glmnet prints a coefficient of zero as a dot.
        texts = pa.chunked_array([["0" if cell == "." else _INTERVAL.sub("", cell) for cell in cells]], pa.string())
        values = replace(table, header=[header], lines=table.lines[rows], cells=texts).values([0])[:, 0]
    if len(blank := rows[~np.isfinite(values)]):
        raise InputError(f"{table.place(blank[0], column)}: there is no weight. Give one, or remove the row.")
    if not _is_ratio(header, cells):
        return values
    if len(wrong := rows[values <= 0]):
        raise InputError(f'{table.place(wrong[0], column)}: a ratio is above 0. If these are logs, head them "weight".')
    return np.log(values)


def read_mixture(root: Path, path: str) -> tuple[list[str], Mixture]:
    """The names of its two components, the larger first, and their parameters."""
    table = read_table(root, path)
    name, *numbers = table.columns("component", "proportion", "mean", "variance")
    rows = pd.DataFrame(table.values(numbers), table.text(name), ["proportion", "mean", "variance"]).dropna(how="all")
    rows = rows[[not is_summary(each) for each in rows.index]].sort_values("proportion", ascending=False, kind="stable")
    is_sound = len(rows) == rows.index.nunique() == rows["mean"].nunique() == 2 and np.isfinite(rows).all(axis=None)
    if not (is_sound and (rows[["proportion", "variance"]] > 0).all(axis=None) and np.isclose(*rows.variance)):
        raise InputError(
            f"{path} needs two rows with different components and means, positive proportions, and the same positive "
            "variance."
        )
    proportions = (rows.proportion / rows.proportion.sum()).tolist()
    return rows.index.tolist(), Mixture(proportions, rows["mean"].tolist(), float(rows.variance.iloc[0]))
