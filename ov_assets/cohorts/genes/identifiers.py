"""Names of genes and transcripts as files write them."""

import datetime
import re
from contextlib import suppress

import pandas as pd

from ov_assets.sources.tables.cells import is_missing

_SEPARATOR = re.compile(r"\s*(?:/{2,}|[;,])\s*")
_VERSION = re.compile(r"(ENS[A-Z]*\d+|[NX][MR]_\d+)\.\d+(_PAR_Y|)")
_ENSEMBL_GENE = re.compile(r"ENS[A-Z]*G\d{11}(\.\d+)?(_PAR_Y)?")
_MIRNA = re.compile(r"([a-z]{3,4}[-._])?(mir|let)[-._]\d", re.IGNORECASE)
_MONTHS = (
    "jan",
    "feb",
    "m[aä]r|mrz",
    "a[pvb]r",
    "ma[iy]",
    "jun",
    "jul",
    "aug",
    "se[pt]",
    "o[ck]t",
    "nov",
    "d[eéi][cz]",
)
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    rf"\d\d?[-./ ]+{_MONTH}([-./ ]+\d+)?|(mar|mrz|mär|sep|sept|de[cz]|o[ck]t)[-/ ]\d\d"
    r"|\d{1,4}(?P<mark>[-./])\d\d?(?P=mark)\d{1,4}([ T][\d:]+)?",
    re.IGNORECASE,
)
_DAY_NUMBER = re.compile(r"[34]\d{4}")
_SYMBOL_STEMS = {2: ("FEB",), 3: ("MARCH", "MARC"), 4: ("APR",), 9: ("SEPT", "SEP"), 10: ("OCT",), 12: ("DEC",)}

SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


def unversioned(name: str) -> str:
    """An Ensembl or RefSeq id without its version. Any other name is unchanged."""
    found = _VERSION.fullmatch(name) if "." in name else None
    return found[1] + found[2] if found else name


def names_in(label: str) -> list[str]:
    """The distinct genes that a cell such as ``A /// B`` names."""
    if "/" in label or ";" in label or "," in label:
        return [name for name in dict.fromkeys(map(unversioned, _SEPARATOR.split(label))) if not is_missing(name)]
    return [] if is_missing(label) else [unversioned(label)]


def are_numbered(names: list[str]) -> bool:
    """Whether most are numbers, as Entrez ids are."""
    return sum(map(str.isdigit, names)) > len(names) / 2


def is_date(name: str, among_numbers: bool) -> bool:
    """Among symbols, 45544 is a date that lost its format. Among Entrez ids it is a gene."""
    return bool(_DATE.fullmatch(name) or (not among_numbers and _DAY_NUMBER.fullmatch(name)))


def month_named(text: str) -> int:
    """The number of the month that a text names in English or a like language, or 0."""
    return next((month for month, name in enumerate(_MONTHS, start=1) if re.search(name, text, re.IGNORECASE)), 0)


def symbols_behind(date: str) -> set[str]:
    """Every symbol that a spreadsheet could have turned into this date."""
    if _DAY_NUMBER.fullmatch(date):
        date = str(SPREADSHEET_EPOCH + datetime.timedelta(int(date)))
    numbers = [int(digits) for digits in re.findall(r"\d+", date)]
    if named := month_named(date):
        readings = [(named, numbers[0], numbers[-1] if len(numbers) > 1 else 0)]
    elif numbers[0] > 31:
        readings = [(numbers[1], numbers[2], numbers[0])]
    else:
        readings = [(numbers[1], numbers[0], numbers[2]), (numbers[0], numbers[1], numbers[2])]
    symbols = set()
    for month, day, year in readings:
        with suppress(KeyError):
            # Some locales read SEPT9 as the first of September 2009.
            for number in {day, year % 100} if day == 1 and year else {day}:
                symbols |= {f"{stem}{number}" for stem in _SYMBOL_STEMS[month]}
    return symbols


def is_ensembl_gene(name: str) -> bool:
    return bool(_ENSEMBL_GENE.fullmatch(name))


def is_mirna(name: str) -> bool:
    """As miRBase names them. HGNC names only their genes, of which each gives two mature forms."""
    return bool(_MIRNA.match(name))


def is_par_y(name: str) -> bool:
    """GENCODE's copy, on the Y chromosome, of a gene of the X."""
    return "_PAR_Y" in name


def are_transcript_ids(names: pd.Index) -> bool:
    return bool(names.str.match(r"ENST\d").mean() > 0.9)
