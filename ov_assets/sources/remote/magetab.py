"""MAGE-TAB: the sample table (SDRF), processed data files and the array design (ADF), as plain tables."""

import re
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.sources.tables.cells import is_missing, name_key
from ov_assets.sources.tables.matrix_body import split_line
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import open_text

_ATTRIBUTE = re.compile(r"(?:characteristics|factor ?value) *\[(.+)\].*", re.IGNORECASE)
_TIME = r"(?i)^(\S+) (day|week|month|year)s?$"
_REPORTER_PREFIX = r"^.*:(?:Reporter|CompositeSequence):(?:A-[A-Z]+-\d+\.|[^:]+:)?"
_EXPRESSION = re.compile(
    r"(geo)?value|(avg|rma|gcrma|mas5|chp)?(signal|intensity)|.*(normali[sz]ed|log2|logratio).*|rma"
)
_NOT_EXPRESSION = re.compile(r"detect|pval|call|flag|err|std|bead")
_STANDARD_NAMES = {
    "patient_id": ("individual", "sourcename"),
    "diagnosis": ("diseasestate", "disease"),
    "stage": ("diseasestage", "diseasestaging"),
    "grade": ("tumorgrading",),
    "os_event": ("eventdeath",),
}
_GENE_COLUMNS = ("hugo|hgnc|(gene_?)?symbol|gene_?name", "mirbase", "entrez(_?gene)?|locus|locuslink", "ensembl")


def sdrf_rows(table: Table) -> pd.DataFrame:
    """One row for each path from a source to a file. Headers repeat, so the columns are numbered."""
    rows = pd.DataFrame({column: table.text(column) for column in range(len(table.header))}, dtype="str")
    if not columns_named(table, "sourcename"):
        raise InputError(f'{table.path} has no column "Source Name", so it is not an SDRF. Download it again.')
    return rows[(rows != "").any(axis=1)]


def columns_named(table: Table, pattern: str) -> list[int]:
    """The columns whose `name_key` matches, so that the space before ``[`` may come and go."""
    return [column for column, name in enumerate(table.header) if re.fullmatch(pattern, name_key(name))]


def name_columns(sdrf: Table) -> list[int]:
    return columns_named(sdrf, "(source|sample|extract|labeledextract|hybridization|assay|scan|normalization)name")


def processed_values(table: Table, sdrf: Table, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """A processed file's features by samples, and the sample of each of the SDRF's rows that name the file."""
    has_quantities = re.fullmatch(
        "(reporter|composite(element|sequence))(ref|identifier)", name_key(table.text(0, 1)[0])
    )
    quantities = table.row(0) if has_quantities else [""] * len(table.header)
    # The corner names the column to join on, but not always rightly.
    corner = name_key(table.header[0]).removesuffix("ref") + "name"
    joined = max(
        name_columns(sdrf),
        key=lambda at: (len(set(rows[at]) & set(table.header)), name_key(sdrf.header[at]) == corner, at),
    )
    samples = rows[joined]
    columns = [at for at in range(1, len(table.header)) if table.header[at] in set(samples)]
    names = table.header
    if not columns:
        if samples.nunique() > 1:
            raise InputError(
                f"{table.path} has columns such as {listed(table.header[1:], 3)}, which {sdrf.path} does not name. "
                "Give the matrix as `expression`, and a sheet with its names as `samples`."
            )
        columns, quantities, names = list(range(1, len(names))), names, [samples.iloc[0]] * len(names)
    quantity = _expression_quantity(table, [quantities[at] for at in columns])
    columns = [at for at in columns if quantities[at] == quantity]

    first = 1 if has_quantities else 0
    values, is_text = table.numbers(columns)
    if is_text[first:].any():
        row, at = divmod(int(is_text[first:].argmax()), len(columns))
        raise InputError(f"{table.place(row + first, columns[at])} is not a number. Mend a copy in downloads/.")
    features = pd.Index(table.text(0)[first:], dtype="str", name="probe").str.replace(_REPORTER_PREFIX, "", regex=True)
    matrix = pd.DataFrame(values[first:], index=features, columns=[names[at] for at in columns])
    return matrix[features != ""], samples


def _expression_quantity(table: Table, quantities: list[str]) -> str:
    offered = list(dict.fromkeys(quantities))
    keys = {quantity: name_key(quantity.rpartition(":")[2]) for quantity in offered}
    likely = [each for each, key in keys.items() if _EXPRESSION.fullmatch(key) and not _NOT_EXPRESSION.search(key)]
    if len(offered) > 1 and len(likely) != 1:
        raise InputError(
            f"{table.path} gives several quantities for each assay ({listed(offered)}), and none is plainly the "
            "expression. Keep one in a copy, and give that as `expression`."
        )
    return (likely or offered)[0]


def sample_sheet(sdrf: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The names and attributes of these rows under plain headers, with standard fields where they have other names."""
    sheet = {sdrf.header[at]: rows[at] for at in name_columns(sdrf)}
    for at, header in enumerate(sdrf.header):
        if found := _ATTRIBUTE.fullmatch(header):
            has_unit = at + 1 in columns_named(sdrf, "unit.*")
            name, values = _measure(found[1].strip(), (rows[at] + " " + rows[at + 1]) if has_unit else rows[at])
            if name_key(name) not in map(name_key, sheet):
                sheet[name] = values
    by_key = {name_key(name): values for name, values in sheet.items()}
    for field, keys in _STANDARD_NAMES.items():
        if name_key(field) not in by_key and (key := next((key for key in keys if key in by_key), None)):
            sheet[field] = by_key[key]
    if "optimaldebulking" in by_key and "debulking" not in by_key:
        sheet["debulking"] = by_key["optimaldebulking"].str.casefold().map({"yes": "optimal", "no": "suboptimal"})
    return pd.DataFrame(sheet)


def _measure(name: str, cells: pd.Series) -> tuple[str, pd.Series]:
    """Times in one unit become numbers, with the unit in the header. Old records nest the two in angle brackets."""
    cells = cells.str.strip().str.replace(r"^.*unit=(\w+)>.*has_value=([^<>]*)>.*$", r"\2 \1", regex=True)
    parts = cells.str.extract(_TIME)
    is_absent = cells.map(is_missing) | cells.str.fullmatch(r"(?i)(day|week|month|year)s?|not \w+|unknown")
    units = parts[1].dropna().str.casefold().unique()
    if len(units) != 1 or not (parts[0].notna() | is_absent).all():
        return name, cells
    return (name if (name_key(name), units[0]) == ("age", "year") else f"{name} ({units[0]}s)"), parts[0]


def design_genes(root: Path, path: str) -> pd.DataFrame | None:
    """An ADF's probes and their genes, by symbol where it has them. None if it names no genes."""
    with open_text(root, path) as text:
        rows = map(split_line, text)
        header = next((row for row in rows if {"reportername", "compositeelementname"} & set(map(name_key, row))), [])
        probes = [at for at, name in enumerate(header) if name_key(name) in ("reportername", "compositeelementname")]
        table = pd.DataFrame([row[: len(header)] for row in rows], dtype="str").reindex(columns=range(len(header)))
    for database in _GENE_COLUMNS:
        for at, name in enumerate(header):
            if re.search(rf"\[({database})\]", name, re.IGNORECASE) and (table[at].fillna("") != "").any():
                genes = table[at].str.replace(";", "///")
                pairs = pd.concat([pd.DataFrame({"probe": table[each], "gene": genes}) for each in probes])
                return pairs[pairs["probe"].fillna("") != ""].drop_duplicates()
    return None
