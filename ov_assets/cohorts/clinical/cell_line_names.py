"""Cell lines across their spellings: ``NIH:OVCAR-3``, ``NIHOVCAR3_OVARY`` and ``OVCAR3`` are one line."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from ov_assets.cohorts.clinical.sheets import Sheet
from ov_assets.errors import InputError, listed
from ov_assets.sources.formats.exports import columns_like
from ov_assets.sources.tables.cells import name_key

_ALIASES = "(stripped)?cellline(name)? ccle(name|id) depmapid sanger(model)?id cosmic(sample)?id"
"""As DepMap's and Sanger's lists of models head them."""
_ORIGINS = (
    "(is)?ovar(y|ian) (oncotree)?lineage tissue(type|oforigin)? gdsctissuedescriptor2 primarysite siteprimary "
    "cancertype tcga(code|desc|label)"
)
"""Headers of a line's tissue, or of whether it is ovarian."""
_OVARY = "ov|ovary(fallopiantube)?|ovarian(cancer|carcinoma)?"
_TISSUES = (
    "adrenal cortex|autonomic ganglia|biliary tract|bone|breast|central nervous system|cervix|endometrium|eye|"
    "fibroblast|haematopoietic and lymphoid tissue|kidney|large intestine|liver|lung|oesophagus|ovary|pancreas|"
    "placenta|pleura|prostate|salivary gland|skin|small intestine|soft tissue|stomach|testis|thyroid|"
    "upper aerodigestive tract|urinary tract|vulva"
)
"""What CCLE appends to a name. Any other ending is a part of the name, as in ``A2780_CIS``."""
_WITH_TISSUE = re.compile(rf"(.+?)[_ .]({_TISSUES.replace(' ', '[_ .]')})", re.IGNORECASE)
_OPTIONAL_PREFIX = re.compile(r"^(NIH(?=OVCAR)|NCI(?=H\d)|(X|DATA)(?=\d))")
"""Institutes that papers leave out, and what R and GDSC put before a number."""


def _letters(text: str) -> str:
    # A plus sign is kept: it marks a derivative, such as UWB1.289+BRCA1.
    return re.sub(r"[^\w+]|_", "", text.upper())


def _parts(name: str) -> tuple[str, str]:
    found = _WITH_TISSUE.fullmatch(name.strip())
    line, tissue = found.groups() if found else (name, "")
    return _OPTIONAL_PREFIX.sub("", _letters(line)), _letters(tissue)


def line_aliases(sheets: Iterable[Sheet]) -> pd.DataFrame:
    """Samples by the columns that give their line's name or id in a catalogue."""
    columns = {sheet.table.header[at]: sheet.text(at) for sheet in sheets for at in columns_like(sheet.table, _ALIASES)}
    # A column of ids with a gap is often written as floats.
    aliases = {header: names[~names.index.duplicated()].str.removesuffix(".0") for header, names in columns.items()}
    return pd.DataFrame(aliases, dtype="str")


def from_ovary(samples: pd.Index, sheets: Sequence[Sheet]) -> list[str]:
    """Those with CCLE's ending in one of their names, or with the ovary in a sheet's column of tissue."""
    names = [samples.to_series(), *(column.dropna() for _, column in line_aliases(sheets).items())]
    found = {sample for each in names for sample, name in each.items() if _parts(name)[1] == "OVARY"}
    for sheet in sheets:
        for at in columns_like(sheet.table, _ORIGINS):
            pattern = f"{_OVARY}|true|yes|t|y|10?" if "ovar" in sheet.table.header[at].casefold() else _OVARY
            found |= {sample for sample, text in sheet.text(at).items() if re.fullmatch(pattern, name_key(text))}
    return list(samples[samples.isin(found)])


def line_key(name: str) -> str:
    """What all spellings of a line share. Different lines can share it too, so match with `match_lines`."""
    return _parts(name)[0]


def match_lines(names: Iterable[str], others: Iterable[str], names_from: str, others_from: str) -> dict[str, str]:
    """For each of ``names`` that is among ``others``, its spelling there. Lines of different tissues never match.

    Args:
        names_from: Where ``names`` stand, for a message: a path, or a phrase such as ``cohort "lines"``.
        others_from: The same for ``others``.

    Raises:
        InputError: A name fits several, as ``KMH2`` fits ``KM-H2`` and ``KMH-2``, which are different lines. Such
            lines match only if both sides hold them all, spelled alike.
    """
    ours, theirs = _by_key(names), _by_key(others)
    matched = {}
    for key in filter(None, ours):
        for name in ours[key]:
            fitting = _of_its_tissue(name, theirs.get(key, []))
            rivals = _of_its_tissue(fitting[0], ours[key]) if fitting else []
            if len(fitting) == len(rivals) == 1:
                matched[name] = fitting[0]
            elif fitting and set(fitting) == set(rivals):
                matched[name] = name
            elif fitting:
                raise InputError(
                    f"Cell line names collide: {_quoted(rivals)} in {names_from} cannot be paired with "
                    f"{_quoted(fitting)} in {others_from}. If they are one line, keep one spelling in each place. If "
                    "they are several, remove those that are not meant, or add each one's tissue, as in TT_THYROID."
                )
    return matched


def _by_key(names: Iterable[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(line_key(name), []).append(name)
    return spellings


def _of_its_tissue(name: str, spellings: list[str]) -> list[str]:
    tissue = _parts(name)[1]
    return [other for other in spellings if not tissue or _parts(other)[1] in ("", tissue)]


def _quoted(names: list[str]) -> str:
    return listed(f'"{name}"' for name in names)
