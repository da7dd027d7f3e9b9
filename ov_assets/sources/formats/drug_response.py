"""One drug's response in cell lines: which columns of a screen hold it, and what their values mean."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from ov_assets.advice import choices, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.sources.formats.drug_measures import (
    Direction,
    Heading,
    Measure,
    heading,
    with_carried_measures,
    with_true_replicates,
)
from ov_assets.sources.formats.drug_screens import Screen, find_screen
from ov_assets.sources.formats.exports import Rows, columns_like
from ov_assets.sources.tables.cells import is_number, name_key
from ov_assets.sources.tables.table import Table
from ov_assets.sources.tables.text import require_decoded

Missing = Literal["resistant", "untested"]

_UNIT = "((ic|ec|gi|gr|lc|ld)50|conc(entration)?|dose)?units?"
_BOUND = "<>≤≥= "
_AFTER_VALUE = re.compile(r"\s*(%|(±|\+/?-).*)$")
_WITH_UNIT = re.compile(r"([^a-z]*\d)\s*([^\W\d][^\d\s]*)")
_UNREACHED = re.compile(r"(?i)n\.?r\.?|not (reached|achieved)|resistant|inactive|no effect|>\s*max.*|\+?inf(inity)?")
_UNTESTED = re.compile(r"(?i)n\.?t\.?|not (tested|done|measured)|untested")
_UNDETERMINED = re.compile(r"(?i)n[./]?[dc]\.?|not (determined|calculable|converged)|no fit")
_WHY_MISSING = {
    "they never reached half the effect": line("missing_response", "resistant"),
    "they were not measured, and are left out": line("missing_response", "untested"),
}
_MOST_CHOICES = 12
_LARGEST_LOG = 40
"""No logarithm of a concentration is further from 0, in any base or unit."""


@dataclass(frozen=True)
class DrugResponse:
    """One drug's measurements, with a row for each in both frames. A line may have several.

    Attributes:
        names: Each column that could name the lines.
        column: The measure's header, or those of its replicates.
    """

    drug: str
    column: str
    measure: Measure
    names: pd.DataFrame
    values: pd.Series
    findings: list[Finding]


def read_drug_response(
    root: Path,
    path: str,
    drug: str,
    measure: str | None = None,
    sensitive: Direction | None = None,
    screen_rows: Rows | None = None,
    missing_response: Missing | None = None,
) -> DrugResponse:
    """Read one drug's response. The arguments are the keys of a response study.

    Args:
        drug: Its name, or its id in GDSC or PRISM.
        measure: The column to read or, where the headers do not say, what they hold. By default the best known one.
        sensitive: Which values of it mean sensitive, if that is not the usual way or there is none.
        screen_rows: The rows to read, where a line was measured in several screens or conditions.
        missing_response: What it means that a line has no value.
    """
    screen = find_screen(root, path, drug, measure, screen_rows or {})
    table, rows = screen.table, screen.names.index.to_numpy()
    columns, kind = _columns_of(screen, measure or screen.producer.measure)
    header = ", ".join(dict.fromkeys(table.header[at] for at in columns))
    texts = pd.concat([pd.Series(table.text(at), dtype="str")[rows] for at in columns], ignore_index=True)
    values = pd.concat([measured(table, at, rows) for at in columns], ignore_index=True)
    names = pd.concat([screen.names] * len(columns), ignore_index=True)
    if values.isna().all():
        raise InputError(f'{table.path}: the column "{header}" has no value for {screen.drug}.')
    _require_one_unit(table, np.tile(rows, len(columns))[values.notna()], screen.drug)
    if kind.is_half_dose:
        if not kind.logarithm and (screen.producer.is_logged or _are_logs(values)):
            kind = replace(kind, logarithm="ln")
        values = _without_codes(screen, kind, header, values, missing_response)
    meaning = Measure(sensitive or _direction(screen, kind, header, values), kind.is_half_dose and not kind.logarithm)

    aside = [name for at, name in enumerate(table.header) if name and at not in (*columns, *screen.names)]
    notes = [
        f'read as {screen.producer.name}. The response to {screen.drug} is "{header}", of which {meaning.sensitive} '
        f"values are more sensitive.{f' Its other columns: {listed(aside, 20)}.' * bool(aside)}"
    ]
    if bounds := int((texts.str.startswith(tuple(_BOUND)) & values.notna()).sum()):
        notes.append(f"{bounds:,} values of {screen.drug} are bounds, such as >10, and were taken as the bound itself.")
    is_resistant = _too_resistant(screen, kind, header, names, texts, values, missing_response)
    if is_resistant.any():
        values = values.mask(is_resistant, beyond := _beyond(values, texts, meaning))
        lines = listed(names[is_resistant].iloc[:, 0].unique())
        notes.append(f'{lines} are too resistant to have a value of "{header}", and count as {beyond:.4g}.')
    values = values.dropna()
    require_decoded(table.path, names.iloc[values.index, 0].tolist())
    findings = screen.findings + [Finding("drug_response", "info", f"{table.path}: {note}") for note in notes]
    return DrugResponse(screen.drug, header, meaning, names.loc[values.index], values, findings)


def measured(table: Table, column: int, rows: np.ndarray) -> pd.Series:
    """Some rows of a measure, by their positions. A bound stands for itself, and a word for no value gives NaN."""
    texts, unit = table.text(column), heading(table.header[column]).unit
    # A cell may repeat its header's unit, as in ">10 µM".
    for row in rows if unit else ():
        if (found := _WITH_UNIT.fullmatch(texts[row])) and heading(found[2]).unit == unit:
            texts[row] = found[1]
    cells = [
        ""
        if any(words.fullmatch(texts[row]) for words in (_UNREACHED, _UNTESTED, _UNDETERMINED))
        else _AFTER_VALUE.sub("", texts[row].lstrip(_BOUND))
        for row in rows
    ]
    part = replace(
        table, header=[table.header[column]], lines=table.lines[rows], cells=pa.chunked_array([cells], pa.string())
    )
    values = part.values([0])[:, 0]
    return pd.Series(values, rows).where(np.isfinite(values))


def _are_logs(values: pd.Series) -> bool:
    """Codes are whole numbers, and one negative fraction may be a failed fit. Several are logarithms."""
    fractions = values[values % 1 > 0]
    return bool(fractions[fractions < 0].nunique() > 1 and fractions.abs().max() < _LARGEST_LOG)


def _without_codes(screen: Screen, kind: Heading, header: str, values: pd.Series, missing: Missing | None) -> pd.Series:
    """A number that no half dose can be counts as an empty cell, once the study says what those mean."""
    is_impossible = values.abs() > _LARGEST_LOG if kind.logarithm else values <= 0
    are_codes = bool((values[is_impossible] % 1 == 0).all())
    if not is_impossible.any() or (missing and are_codes):
        return values.mask(is_impossible)
    readings = dict(_WHY_MISSING) if are_codes else {}
    if not kind.logarithm and values.abs().max() < _LARGEST_LOG:
        readings["the values are logarithms"] = line("measure", f"log {kind.measure} {kind.qualifier}".strip())
    numbers = listed(f"{it:g}" for it in values[is_impossible].unique())
    raise InputError(
        f'{screen.table.path}, column "{header}": {numbers} is no {"logarithm of a " * bool(kind.logarithm)}'
        f'concentration. Write "not reached", "not tested" or a bound such as "<0.01" for these lines: '
        f"{listed(screen.names.iloc[np.flatnonzero(is_impossible) % len(screen.names), 0].unique())}."
        + f" Or say in the study:{choices(readings)}"
        * bool(readings)
    )


def _columns_of(screen: Screen, asked: str) -> tuple[list[int], Heading]:
    """The column of the measure, or those of its replicates, and what they hold."""
    table = screen.table
    # Whatever its header says of the error, a cell such as "2 ± 0.5" starts with the value.
    headings = {
        at: replace(it, spread="") if it.spread and re.search(r"\d\s*(±|\+/?-)", "|".join(table.text(at))) else it
        for at, it in screen.headings.items()
    }
    screen = replace(screen, headings=with_carried_measures(headings))
    found = _asked_for(screen, asked) if asked else {at: it for at, it in screen.headings.items() if not it.spread}
    if known := {at: it for at, it in found.items() if it.measure}:
        best = min(it.preference for it in known.values())
        found = {at: it for at, it in known.items() if it.preference == best}
    elif not asked:
        found = {at: it for at, it in found.items() if table.header[at] and _holds_numbers(screen, at)}
    if not found:
        raise InputError(f'{table.path} has no column of responses to {screen.drug}. Add one, such as "IC50".')
    found = with_true_replicates(found)
    found = {at: it for at, it in found.items() if not it.qualifier} or found
    averaged = {it.qualifier for it in found.values() if it.average}
    groups: dict[tuple[str, ...], list[int]] = {}
    units = {it.unit for it in found.values()} - {""}
    for at, it in found.items():
        if it.average or it.qualifier not in averaged:
            groups.setdefault((it.qualifier, it.unit * (len(units) > 1), it.average), []).append(at)
    if len(groups) > 1:
        readings = {
            listed(table.header[at] for at in group): line("measure", _name_of(table, group, found[group[0]]))
            for group in list(groups.values())[:_MOST_CHOICES]
        }
        raise InputError(
            f"{table.path}: several columns may hold the response to {screen.drug}. Say which in the study:"
            f"{choices(readings)}"
        )
    (columns,) = groups.values()
    if (after := columns[-1] + 1) < len(table.header) and not table.header[after] and _holds_numbers(screen, after):
        raise InputError(
            f'{table.path}: the numbers after the column "{table.header[columns[-1]]}" have no header. Give them the '
            'same one if they are replicates, or else one of their own, such as "SD".'
        )
    return columns, found[columns[0]]


def _name_of(table: Table, columns: list[int], it: Heading) -> str:
    """What `measure` calls a column, or a set of replicates."""
    words = (it.logarithm, it.measure, it.unit, it.qualifier)
    return table.header[columns[0]] if len(columns) == 1 else " ".join(filter(None, words))


def _asked_for(screen: Screen, asked: str) -> dict[int, Heading]:
    header, wanted = screen.table.header, heading(asked)
    named = {at: it for at, it in screen.headings.items() if header[at] == asked}
    named = named or {at: it for at, it in screen.headings.items() if name_key(header[at]) == name_key(asked)}
    if named:
        return {at: it for at, it in screen.headings.items() if replace(it, replicate="") in named.values()} | named
    usable = {at: it for at, it in screen.headings.items() if not it.spread}
    alike = {
        at: it
        for at, it in usable.items()
        if it.measure == wanted.measure
        and wanted.unit in ("", it.unit)
        and set(wanted.qualifier.split()) <= set(it.qualifier.split())
    }
    fitting = {at: it for at, it in alike.items() if it.logarithm == wanted.logarithm}
    # A header may leave the logarithm unsaid. Values above 0 alone are more likely to be what it says.
    bare = {at: it for at, it in alike.items() if it.is_half_dose and not it.logarithm}
    if not fitting and any(measured(screen.table, at, screen.names.index.to_numpy()).min() <= 0 for at in bare):
        fitting = {at: replace(it, logarithm=wanted.logarithm) for at, it in bare.items()}
    # A column that is headed by the drug, "value" or "replicate 1" holds whatever `measure` says.
    fitting = fitting or {
        at: replace(wanted, average=it.average, replicate=it.replicate, qualifier=it.qualifier)
        for at, it in usable.items()
        if header[at] and not it.measure and (not it.qualifier or screen.drug.casefold() in header[at].casefold())
        if _holds_numbers(screen, at)
    }
    if not fitting:
        raise InputError(f'{screen.table.path} has no column "{asked}" for `measure`. {suggestion(asked, header)}')
    return fitting


def _holds_numbers(screen: Screen, column: int) -> bool:
    texts = screen.table.text(column)
    return any(is_number(_AFTER_VALUE.sub("", texts[row].lstrip(_BOUND))) for row in screen.names.index)


def _direction(screen: Screen, kind: Heading, header: str, values: pd.Series) -> Direction:
    direction = screen.producer.auc if kind.measure == "AUC" and not kind.may_be_turned else kind.sensitive
    # CCLE's Amax is the change in growth, and negative. Others give that name to the share that was killed.
    if direction and not (kind.measure == "Amax" and values.min() >= 0):
        return direction
    readings = {
        "as for a viability, the area under its curve, or an IC50": line("sensitive", "lower"),
        "as for an inhibition, or the area above the curve of viability": line("sensitive", "higher"),
    }
    raise InputError(
        f'{screen.table.path}, column "{header}": it is not clear which values are sensitive. Say it in the study:'
        f"{choices(readings)}"
    )


def _too_resistant(
    screen: Screen,
    kind: Heading,
    header: str,
    names: pd.DataFrame,
    texts: pd.Series,
    values: pd.Series,
    missing: Missing | None,
) -> pd.Series:
    """The cells without a value that stand for resistance. To drop them would leave only the lines that respond."""
    is_said = texts.str.fullmatch(_UNREACHED)
    has_value = (values.notna() | is_said).groupby([names[at] for at in names]).transform("any")
    is_open = ~has_value & ~texts.str.fullmatch(_UNTESTED)
    # GDSC, whose measure ln IC50 is, extrapolates one for every line that it has tested.
    is_gdscs = kind.logarithm == "ln" and (screen.producer.auc or len(columns_like(screen.table, ".*lnic50.*")) > 1)
    if is_open.any() and not missing and kind.is_half_dose and not is_gdscs:
        lines = names[is_open].iloc[:, 0].unique()
        raise InputError(
            f'{screen.table.path}: {len(lines):,} lines have no "{header}" for {screen.drug}: {listed(lines)}. Say '
            f"why in the study:{choices(_WHY_MISSING)}"
        )
    return is_said | (is_open & (missing == "resistant"))


def _beyond(values: pd.Series, texts: pd.Series, meaning: Measure) -> float:
    """A value past the most resistant one, unless that is a bound already."""
    sign = 1 if meaning.sensitive == "lower" else -1
    last = sign * (sign * values).max()
    if texts[values == last].str.startswith(tuple(_BOUND)).any():
        return float(last)
    return float(2 * last if meaning.is_concentration else last + sign * np.ptp(values.dropna()) / values.count())


def _require_one_unit(table: Table, rows: np.ndarray, drug: str) -> None:
    for column in columns_like(table, _UNIT):
        written = np.array(table.text(column))[rows]
        units = {re.sub("[µμ]", "u", str(unit)).casefold(): str(unit) for unit in written if unit}
        if len(units) > 1:
            raise InputError(
                f'{table.path}, column "{table.header[column]}": {drug} is given in {listed(units.values())}. Convert '
                "its values to one unit."
            )
