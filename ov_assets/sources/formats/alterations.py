"""Mutations and copy number of some cell lines: from a MAF, cBioPortal's files, or a table of genes and lines."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.sources.files import locate
from ov_assets.sources.formats.containers import container_of
from ov_assets.sources.formats.exports import columns_like, files_in
from ov_assets.sources.formats.variants import ASSAY_OF, COPY_NUMBER, MUTATION, UNKNOWN, WILD_TYPE, kinds_in
from ov_assets.sources.tables.cells import is_number, is_summary, name_key
from ov_assets.sources.tables.table import Table, read_tables
from ov_assets.sources.tables.text import open_text, require_decoded

Matcher = Callable[[list[str], str], dict[str, str]]
"""From a file's names and its path: the wanted line that each stands for, if any."""

_GENE = "hugosymbol hugogenesymbol genesymbol symbol genename gene"
_SAMPLE = "tumorsamplebarcode.* sample(id|name)? (cell)?line(name)? ccle(name|id) depmapid model(id|name)"
_CLASS = (
    "variantclassification mutationtype variantinfo (one|molecular)?consequence effect exonicfunc.* alteration(type)?"
)
_CHANGE = "hgvspshort proteinchange aminoacidchange aachange hgvsp mutation variant"
_NO_GENE = "(study|patient|case)id remarks? notes? comments? histology tissue (sub)?type source"
_LEVELS = {-2.0: "deletion", -1.5: "deletion", -1.0: WILD_TYPE, 0.0: WILD_TYPE, 1.0: WILD_TYPE, 2.0: "amplification"}
_OF_A_STUDY = re.compile(r"data_(mutations(_extended)?|cna)\.txt(\.gz)?", re.IGNORECASE)
_PASSED = r"(?i)((pass|\.|na|(native_)?wga(_mix)?)[;,]?)*"
"""A MAF's FILTER. TCGA's flags for amplified DNA are of the sample, and say nothing against the variant."""
CASES = "case_lists/cases_sequenced.txt"
_EVENT_COLUMNS = ["line", "gene", "kind", "change"]


class NoLines(InputError):
    """A file names none of the lines that are wanted."""


@dataclass(frozen=True)
class Profile:
    """What one table says.

    Attributes:
        events: ``line``, ``gene``, ``kind`` (a key of `ASSAY_OF`) and ``change``, as it is written.
        known: By assay, genes by lines: whether the table would show an alteration there.
    """

    events: pd.DataFrame
    known: dict[str, pd.DataFrame]
    findings: list[Finding] = field(default_factory=list)


def read_alterations(root: Path, path: str, match: Matcher) -> list[Profile]:
    """A file or workbook; cBioPortal's folder of a study; or any other folder of such files."""
    if not (folder := locate(root, path)).is_dir():
        return _read_file(root, path, match, [])
    files = files_in(root, path)
    files = [file for file in files if _OF_A_STUDY.fullmatch(Path(file).name)] or files
    sequenced = listed_in(root, f"{path}/{CASES}", "case_list_ids:") if (folder / CASES).exists() else []
    return [each for file in files for each in _read_file(root, file, match, sequenced)]


def listed_in(root: Path, path: str, key: str) -> list[str]:
    """cBioPortal's list of the samples that were sequenced, whether or not they have a mutation."""
    with open_text(root, path) as text:
        found = [line.partition(":")[2] for line in text.peek(20) if line.lstrip('"').casefold().startswith(key)]
    return re.findall(r'[^\s,;"]+', " ".join(found))


def _read_file(root: Path, path: str, match: Matcher, sequenced: list[str]) -> list[Profile]:
    tables = read_tables(root, path)
    sequenced = sequenced + (listed_in(root, path, "#sequenced_samples:") if container_of(root, path) == "text" else [])
    profiles = [of_list(each, match, sequenced) if is_list(each) else _of_grid(each, match) for each in tables]
    if not any(profiles):
        first = tables[0]
        samples = columns_like(first, _SAMPLE)
        names = dict.fromkeys(first.text(samples[0], 200)) if samples else first.header[1:]
        raise NoLines(f"{path} names none of the study's lines: it has {listed(filter(None, names)) or 'no names'}.")
    return list(filter(None, profiles))


def is_list(table: Table) -> bool:
    has_both = columns_like(table, _GENE) and columns_like(table, _SAMPLE)
    return bool(has_both or columns_like(table, "variantclassification"))


def _is_gene(name: str) -> bool:
    return name not in ("", "Unknown") and not is_summary(name) and not is_number(name)


def _best(candidates: Iterable[list[str]], path: str, match: Matcher) -> list[str | None]:
    """The wanted line of each name, in the list of names that has most of them."""
    found = [list(map(match(list(dict.fromkeys(names)), path).get, names)) for names in candidates]
    return max(found, key=lambda lines: len(set(lines) - {None}))


def of_list(table: Table, match: Matcher, sequenced: list[str]) -> Profile | None:
    """One row a variant. A line or gene that it never names may not have been sequenced."""
    if defaults := columns_like(table, "isdefaultentryformodel"):  # DepMap lists a line's other runs too.
        table = table.only(np.char.lower(table.text(defaults[0])) != "no")
    described = columns_like(table, _CLASS) + columns_like(table, _CHANGE)[:1]
    if not columns_like(table, _SAMPLE):
        raise InputError(f'{table.path} does not say whose each variant is. Add a column "Tumor_Sample_Barcode".')
    if not columns_like(table, _GENE):
        raise InputError(f'{table.path} does not say which gene each variant is in. Add a column "Hugo_Symbol".')
    if not described:
        raise InputError(f'{table.path} does not say what each variant is. Add a column "Variant_Classification".')
    rows = pd.DataFrame(
        {
            "line": _best(map(table.text, columns_like(table, _SAMPLE)), table.path, match),
            "gene": table.text(columns_like(table, _GENE)[0]),
            "change": table.text(described[-1]),
        },
        dtype="str",
    )
    genes, rows = pd.Index(list(filter(_is_gene, rows.gene.unique())), dtype="str"), rows.dropna(subset="line")
    lines = pd.Index([*rows.line, *match(sequenced, table.path).values()], dtype="str").unique()
    if lines.empty:
        return None
    if genes.empty:
        raise InputError(f"{table.path} names no gene. Fill in the column of gene symbols.")
    rows = rows[rows.gene.isin(genes)]
    kinds, findings = _described(table, described, rows.index)
    rows = rows.assign(kind=kinds).explode("kind")
    assays = set(rows.kind.map(ASSAY_OF).dropna()) or {MUTATION}
    if filters := columns_like(table, "filter"):
        is_doubted = ~pd.Series(table.text(filters[0]), dtype="str").str.fullmatch(_PASSED)[rows.index].to_numpy()
        rows.loc[is_doubted & rows.kind.isin(list(ASSAY_OF)), "kind"] = UNKNOWN
    known = pd.DataFrame(True, genes, lines)
    for row in rows[rows.kind == UNKNOWN].itertuples():
        known.loc[row.gene, row.line] = False
    return Profile(rows[rows.kind.isin(list(ASSAY_OF))][_EVENT_COLUMNS], dict.fromkeys(assays, known), findings)


def _described(table: Table, columns: list[int], rows: pd.Index) -> tuple[pd.Series, list[Finding]]:
    """Each variant's kinds, by the first of the columns that tells. One that none explains is unknown."""
    kinds, strange = dict[int, list[str]](), dict[int, tuple[int, str]]()
    for column in columns:
        texts, left = table.text(column), [row for row in rows if row not in kinds]
        understood = {text: kinds_in(text) for text in {texts[row] for row in left}}
        for row in left:
            if (found := understood[texts[row]]) is None:
                strange.setdefault(row, (column, texts[row]))
            elif found != [UNKNOWN]:
                kinds[row] = found
    strange = {row: cell for row, cell in strange.items() if row not in kinds}
    if len(strange) > len(kinds):
        row, (column, text) = next(iter(strange.items()))
        raise _not_understood(table.place(row, column), text)
    terms = listed(dict.fromkeys(f'"{text[:40]}"' for _, text in strange.values()))
    message = (
        f"{table.path}: {len(strange):,} variants are of no known kind, so their genes stay unknown there: {terms}."
    )
    findings = [Finding("not_sequenced", "warning", message)] if strange else []
    return pd.Series([kinds.get(row, [UNKNOWN]) for row in rows], rows, dtype=object), findings


def _not_understood(place: str, text: str) -> InputError:
    return InputError(
        f'{place}: "{text[:40]}" is no alteration that is known here. Write a protein change such as R273H, a class '
        "such as Missense_Mutation, AMP or HOMDEL, WT for none, or NA if it was not measured."
    )


def _of_grid(table: Table, match: Matcher) -> Profile | None:
    """Genes by lines, or lines by genes."""
    labels = columns_like(table, _SAMPLE) or [0]
    # cBioPortal's transposed download has the study above the samples.
    is_below = name_key(table.row(0)[0]) == "sampleid"
    across = _best([table.row(0) if is_below else table.header], table.path, match)
    down = _best(map(table.text, labels), table.path, match)
    if are_lines_across := len(set(across) - {None}) >= len(set(down) - {None}):
        columns, rows = [at for at, line in enumerate(across) if line], np.arange(int(is_below), len(table.lines))
        named = (at for at, line in enumerate(across) if not line and any(map(_is_gene, table.text(at, 20))))
        genes = np.array(table.text(next(chain(columns_like(table, _GENE), named), 0)))[rows]
        lines = [across[at] for at in columns]
    else:
        columns = sorted(set(range(len(table.header))) - {*labels, *columns_like(table, _NO_GENE)})
        rows = np.flatnonzero([line is not None for line in down])
        genes, lines = np.array(table.header)[columns], [down[at] for at in rows]
    if not lines:
        return None
    require_decoded(table.path, genes.tolist())
    if not (is_gene := np.array(list(map(_is_gene, genes)), dtype=bool)).any():
        raise InputError(f"{table.path} names no gene. Give gene symbols along one side, and lines along the other.")
    cells = np.array([table.text(at) for at in columns], dtype=object).T[rows]
    cells, genes = (cells if are_lines_across else cells.T)[is_gene], genes[is_gene]

    def place(cell: int) -> str:
        gene, line = divmod(cell, len(lines))
        gene = int(np.flatnonzero(is_gene)[gene])
        row, column = (gene, line) if are_lines_across else (line, gene)
        return table.place(rows[row], columns[column])

    codes, texts = pd.factorize(cells.ravel())
    written = pd.Series(texts, np.unique(codes, return_index=True)[1], dtype="str")
    is_numeric = written.map(is_number).any()
    kinds, assays = _levels(written, np.bincount(codes), table.path, place) if is_numeric else _words(written, place)
    codes = codes.reshape(cells.shape)
    is_known = np.array([each != [UNKNOWN] for each in kinds])[codes] & (cells != "").any(axis=0)
    gene, line = np.nonzero(np.array([each[0] in ASSAY_OF for each in kinds])[codes])
    events = {"line": np.array(lines)[line], "gene": genes[gene], "kind": kinds.to_numpy()[codes[gene, line]]}
    known = pd.DataFrame(is_known, genes, lines).groupby(level=0).any().T.groupby(level=0).any().T
    return Profile(pd.DataFrame(events | {"change": cells[gene, line]}).explode("kind"), dict.fromkeys(assays, known))


def _kinds(texts: pd.Series, place: Callable[[int], str]) -> pd.Series:
    understood = {text: kinds_in(text) for text in texts.unique()}
    for at, text in texts.drop_duplicates().items():
        if understood[text] is None:
            raise _not_understood(place(at), text)
    return pd.Series([understood[text] for text in texts], texts.index, dtype=object)


def _words(written: pd.Series, place: Callable[[int], str]) -> tuple[pd.Series, set[str]]:
    """In a table that never says wild type, an empty cell does, unless all of its line's are empty."""
    kinds = _kinds(written, place)
    if [WILD_TYPE] not in kinds.tolist():
        kinds = _kinds(written.replace("", "WT"), place)
    return kinds, set(kinds.explode().map(ASSAY_OF).dropna()) or {MUTATION}


def _levels(
    written: pd.Series, counts: np.ndarray, path: str, place: Callable[[int], str]
) -> tuple[pd.Series, set[str]]:
    """Five levels of copy number or, if there are only 0 and 1, whether a gene is mutated."""
    numbers = pd.to_numeric(written.str.replace("−", "-").str.replace(",", "."), errors="coerce")
    for at, text in written[~numbers.isin(list(_LEVELS))].items():
        if kinds_in(text) != [UNKNOWN]:
            raise InputError(
                f'{place(at)}: "{text[:40]}" is no level of copy number. Give discrete calls, from -2 (deep deletion) '
                "to 2 (amplification), such as GISTIC's thresholded table or cBioPortal's data_cna.txt."
            )
    name = Path(path).name.casefold()
    if numbers.min() >= 0 and 2 * counts[numbers == 2].sum() > counts[numbers.notna()].sum() and "gistic" not in name:
        raise InputError(
            f"{path}: most values are 2, and none is negative. If they count copies, subtract 2, so that 0 is diploid. "
            'If 2 means amplified, put "gistic" in the name of the file.'
        )
    is_binary = numbers.dropna().isin([0, 1]).all() and not re.search("cn[av]|copy|gistic|threshold", name)
    levels = {0.0: WILD_TYPE, 1.0: "mutation"} if is_binary else _LEVELS
    return numbers.map(lambda number: [levels.get(number, UNKNOWN)]), {MUTATION if is_binary else COPY_NUMBER}
