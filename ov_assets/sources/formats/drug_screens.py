"""Where one drug's measurements stand in a screen: its producer's format, its layout, and the rows that compare."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.advice import choices, dotted, line
from ov_assets.errors import InputError, listed, suggestion
from ov_assets.findings import Finding
from ov_assets.sources.formats.drug_measures import Direction, Heading, heading, without_drug
from ov_assets.sources.formats.exports import Rows, columns_like, row_choices, rows_with, worksheets
from ov_assets.sources.tables.cells import is_missing, is_summary, is_word, name_key
from ov_assets.sources.tables.table import Table


@dataclass(frozen=True)
class Producer:
    """A format, which is known by having all of its ``headers``. They are patterns for `columns_like`.

    Attributes:
        drug: The header of the drugs' names.
        measure: The column to read, unless the study names another.
        auc: The sensitive end of its AUC.
        is_logged: Its "IC50" is a natural logarithm.
        takes_largest: Of several screens of a drug, the largest is read unless the study names one.
    """

    name: str
    headers: str = ""
    drug: str = ""
    measure: str = ""
    auc: Direction | None = None
    is_logged: bool = False
    has_lines_across: bool = False
    takes_largest: bool = False


PRODUCERS = (
    Producer("CCLE's table", "cclecelllinename compound ic50um amax actarea", "compound", "ActArea"),
    # A line that never loses half its viability has no ic50, and every line has an auc.
    Producer("PRISM's table", "broadid depmapid auc ec50 ic50 name", "name", "auc", "lower"),
    Producer("GDSC's table", "lnic50 auc drugname|drugid", auc="lower", takes_largest=True),
    Producer(
        "GDSC's web table",
        "cosmic(sample)?id drugname drugid ic50 auc",
        auc="lower",
        is_logged=True,
        takes_largest=True,
    ),
    Producer("a table of GDSC's", "cosmic(sample)?id|sangermodelid|lnic50 auc", auc="lower", takes_largest=True),
    Producer("CTRP's table", "cclname cpdname areaundercurve", "cpdname", "area_under_curve", "lower"),
    Producer("cBioPortal's table", "entitystableid name", "name", has_lines_across=True),
    Producer("a plain table"),
)

_LINE = (
    r"(ccle|primary|stripped)?(cell)?lines?(name|id)?|cell(name|id)?|ccle?(name|id)|sample(name|id)?|"
    r"(sanger)?model(name|id)?|depmapid|cosmic(sample)?id"
)
_DRUG = (
    "(drug|compound|cpd|agent|treatment|inhibitor|substance|chemical|(small)?molecule|perturbagen|therapy)s?(name)?"
    " pertiname (drug|compound|treatment)id"
)
_SCREEN = "dataset(version)? screen(id)? drugid broadid"
_REPEAT = (
    ".*(replicate|repeat|experiment|plate|batch|passage|operator|date|note|comment|remark).* (bio|tech)?rep(no|id)?"
    " (run|exp|trial|well)(no|id|number)? .*(slope|hill|fit).*"
)
"""Columns in which the repeats of one measurement may differ."""
_CONDITION = "(time|duration|exposure|dose|conc).*"
_DESCRIPTION = (
    ".*(tissue|site|organ|origin|lineage|histo|disease|cancer|tumou?r|diagnos|species|sex|gender|medium|media|assay"
    "|method|unit|source|status|type|grade|stage|response|sensitiv|resistan|mutat|qc).* lab(oratory)? tp53 brca[12]?"
)
"""Columns that describe the lines or the assay."""
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Screen:
    """One drug's part of a table that has the lines in rows.

    Attributes:
        drug: As the table spells it.
        names: Each column that could name the lines, for the drug's rows, which are its index.
        headings: The columns that may hold the drug's measurements, by position.
        is_named: The table or its worksheet names the drug.
    """

    table: Table
    producer: Producer
    drug: str
    names: pd.DataFrame
    headings: dict[int, Heading]
    is_named: bool = True
    findings: list[Finding] = field(default_factory=list)


class NoDrug(InputError):
    """A table does not hold the drug."""


def find_screen(root: Path, path: str, drug: str, measure: str | None, rows: Rows) -> Screen:
    """Of a workbook, the one worksheet that holds the drug. ``rows`` may name it, as ``worksheet``."""
    (tables, rows), screens, faults = worksheets(root, path, rows), {}, []
    for sheet, table in sorted(tables.items(), key=lambda it: -len(it[1].cells)):
        try:
            screen = _screen_in(table, drug, measure, rows)
            screens[sheet] = replace(screen, is_named=screen.is_named or without_drug(sheet, drug) is not None)
        except NoDrug as fault:
            faults.append(fault)
    screens = {sheet: it for sheet, it in screens.items() if _has_measure(it.headings)} or screens
    screens = {sheet: it for sheet, it in screens.items() if it.is_named} or screens
    if not screens:
        raise faults[0]
    if len(screens) > 1:
        readings = {f'the worksheet "{sheet}"': line("screen_rows.worksheet", sheet) for sheet in screens}
        raise InputError(f"{path}: several worksheets may hold {drug}. Say which in the study:{choices(readings)}")
    return _comparable(next(iter(screens.values())), rows)


def _screen_in(table: Table, drug: str, measure: str | None, chosen: Rows) -> Screen:
    producer = next(it for it in PRODUCERS if all(columns_like(table, each) for each in it.headers.split()))
    headings = {at: heading(name) for at, name in enumerate(table.header)}
    drugs = _drug_column(table, producer, drug, headings)
    lines = [at for at in columns_like(table, _LINE) if at != drugs]
    if (
        drugs is not None
        and not lines
        and (producer.has_lines_across or _has_lines_across(table, drugs, headings, measure))
    ):
        return _by_header(_turned(table, drugs, drug, chosen), producer, drug, measure, [0], {})
    labels = [at for at in headings if at != drugs and not headings[at].measure]
    lines = lines or [at for at in labels if _holds_words(table, at)][:1] or labels[:1]
    if not lines:
        raise NoDrug(f'{table.path} does not say which line each value is of. Add a column "cell_line".')
    if drugs is None:
        return _by_header(table, producer, drug, measure, lines, chosen)

    written = pd.Series(table.text(drugs), dtype="str")
    is_own = written.isin([name for name in written.unique() if name_key(name) == name_key(drug)])
    for at in () if is_own.any() else columns_like(table, "drugid broadid"):
        is_own |= np.array(table.text(at)) == drug
    if not is_own.any():
        raise _unknown_drug(table, drug, sorted(set(written) - {""}, key=str.casefold))
    if len(unnamed := np.flatnonzero(is_own.shift(fill_value=False) & (written == ""))) and not producer.headers:
        _require_named(table, unnamed, drugs, lines)
    labels = [drugs, *lines, *columns_like(table, _SCREEN)]
    own = {at: it for at, it in headings.items() if at not in labels}
    names = _names(table, lines, is_own.to_numpy() & rows_with(table, chosen, "screen_rows"))
    return Screen(table, producer, written[is_own].iloc[0], names, own)


def _drug_column(table: Table, producer: Producer, drug: str, headings: dict[int, Heading]) -> int | None:
    """The column that lists the drug, or else one whose header says that it lists drugs."""
    named = columns_like(table, producer.drug or _DRUG)
    worded = [at for at in headings if not producer.drug and at not in named and _holds_words(table, at)]
    naming = [heading(rest) for name in table.header if (rest := without_drug(name, drug)) is not None]
    # Beside "Cisplatin IC50", a column that lists cisplatin is of a patient's treatment.
    for at in () if any(it.measure or not it.qualifier for it in naming) else named + worded:
        if name_key(drug) in map(name_key, set(table.text(at))):
            return at
    if naming:
        return None
    if not producer.headers and any(without_drug(name, drug) is not None for name in set(table.text(0))):
        return 0
    # Beside the lines' ids, "name" is the line's if the two go together one to one.
    for at in columns_like(table, "name") if (lines := columns_like(table, _LINE)) else ():
        pairs = pd.DataFrame({"line": table.text(lines[0]), "name": table.text(at)}).drop_duplicates()
        named += [at] * bool(pairs.nunique().min() < len(pairs))
    return next((at for at in named if _holds_words(table, at) or drug.isdigit()), None)


def _holds_words(table: Table, column: int) -> bool:
    cells = [cell for cell in table.text(column, _SAMPLED_ROWS) if not is_missing(cell)]
    return sum(is_word(cell.lstrip("<>≤≥= ")) and "±" not in cell for cell in cells) > len(cells) / 2


def _has_measure(headings: dict[int, Heading]) -> bool:
    return any(it.measure for it in headings.values())


def _has_lines_across(table: Table, drugs: int, headings: dict[int, Heading], measure: str | None) -> bool:
    others = {at: it for at, it in headings.items() if at != drugs}
    if _has_measure(others) or (measure and name_key(measure) in map(name_key, table.header)):
        return False
    return sum(bool(it.qualifier) and not _holds_words(table, at) for at, it in others.items()) > 1


def _turned(table: Table, drugs: int, drug: str, chosen: Rows) -> Table:
    """The drug's rows as columns. The corner, or a label beside the drug's name, may say what they hold."""
    written, is_chosen = table.text(drugs), rows_with(table, chosen, "screen_rows")
    rows = [row for row, name in enumerate(written) if is_chosen[row] and without_drug(name, drug) is not None]
    if not rows:
        raise _unknown_drug(table, drug, sorted(set(written) - {""}, key=str.casefold))
    labels = [at for at in range(len(table.header)) if at != drugs and _holds_words(table, at)]
    lines = [at for at, name in enumerate(table.header) if name and at != drugs and at not in labels]
    cells, corner = [table.row(row) for row in rows], table.header[drugs]
    telling = [
        at for at in labels if len({row[at] for row in cells}) > 1 or columns_like(table, "measure|metric") == [at]
    ]
    headers = [
        " ".join([row[drugs], *(row[at] for at in telling), *[corner] * bool(heading(corner).measure)]) for row in cells
    ]
    columns = [[row[at] for at in lines] for row in (table.header, *cells)]
    turned = Table.of(table.path, ["line", *headers], columns)
    return replace(turned, lines=np.full(len(lines), table.lines[rows[0]]), usual_mark=table.usual_mark)


def _by_header(
    table: Table, producer: Producer, drug: str, measure: str | None, lines: list[int], chosen: Rows
) -> Screen:
    """A table with columns for each drug, or one of a single drug, which it need not name."""
    others = {at: name for at, name in enumerate(table.header) if at not in lines}
    names = _names(table, lines, rows_with(table, chosen, "screen_rows"))
    if own := {at: heading(rest) for at, name in others.items() if (rest := without_drug(name, drug)) is not None}:
        return Screen(table, producer, drug, names, own)
    headings = {at: heading(name) for at, name in others.items()}
    bare = {at: it for at, it in headings.items() if not it.may_name_a_drug}
    is_asked = measure is not None and any(name_key(measure) == name_key(name) for name in others.values())
    if not (is_asked or _has_measure(bare) or (measure and any(it.replicate or it.average for it in bare.values()))):
        across = not columns_like(table, _LINE) and not _has_measure(headings)
        measures = [others[at] for at, it in headings.items() if it.measure and not it.spread]
        if len(measures) == 1:
            raise NoDrug(
                f'{table.path} has no drug "{drug}", and "{measures[0]}" may be of another. Mend `drug`, or say in the '
                f"study:{choices({f'it is the response to {drug}': line('measure', measures[0])})}"
            )
        raise _unknown_drug(table, drug, [*filter(None, others.values()), *(names.iloc[:, 0] if across else ())])
    _require_no_other_drug(table, drug, [at for at, it in headings.items() if not it.measure], chosen)
    return Screen(table, producer, drug, names, headings if is_asked else bare, is_named=False)


def _require_no_other_drug(table: Table, drug: str, columns: list[int], chosen: Rows) -> None:
    """One name in every row may be the table's drug, unless its header says that it is something else."""
    described = columns_like(table, f"{_DESCRIPTION} {_REPEAT} {_CONDITION} {_SCREEN}")
    for at in columns:
        header, written = table.header[at], [cell for cell in table.text(at) if not is_missing(cell)]
        if at in described or not header or name_key(header) in map(name_key, chosen) or len(set(written)) != 1:
            continue
        if len(written) > len(table.lines) / 2 and _holds_words(table, at) and heading(written[0]).may_name_a_drug:
            confirmed = {f"the table is of {drug}": line(dotted("screen_rows", header), written[0])}
            raise NoDrug(
                f'{table.path} has no drug "{drug}", and "{written[0]}" in the column "{header}" may be another. Mend '
                f"`drug`, or say in the study:{choices(confirmed)}"
            )


def _names(table: Table, lines: list[int], is_chosen: np.ndarray) -> pd.DataFrame:
    names = pd.DataFrame({at: table.text(at) for at in lines}, dtype="str")[is_chosen]
    is_named = (names != "").any(axis=1)
    # A last row without a name is a total.
    unnamed = names.index[~is_named & is_named[::-1].cummax()[::-1]]
    _require_named(table, unnamed.to_numpy(), lines[0], list(range(len(table.header))))
    return names[is_named & ~names.map(is_summary).any(axis=1)]


def _require_named(table: Table, rows: np.ndarray, column: int, others: list[int]) -> None:
    """A merged cell has its text in the first of its rows alone."""
    for row in rows:
        cells = table.row(row)
        if any(cells[at] for at in others) and not all(is_word(it) or not it for it in cells):
            raise InputError(f"{table.place(row, column)} is empty in a row of values. Fill it in, or remove the row.")


def _unknown_drug(table: Table, drug: str, known: list[str]) -> NoDrug:
    nearest = hint + " " if (hint := suggestion(drug, known)).endswith("?") else ""
    return NoDrug(f'{table.path} has no drug "{drug}". {nearest}Set `drug` to one of: {listed(known, 400)}.')


def _comparable(screen: Screen, chosen: Rows) -> Screen:
    """A line's rows are repeats of one measurement, unless a column tells screens or conditions apart."""
    table, names, findings = screen.table, screen.names, []
    settled = {at for at, name in enumerate(table.header) if name_key(name) in map(name_key, chosen)}

    def cells(column: int) -> pd.Series:
        return pd.Series(table.text(column), dtype="str")[names.index]

    screens = pd.DataFrame({table.header[at]: cells(at) for at in columns_like(table, _SCREEN) if at not in settled})
    if screen.producer.headers and screens.size and len(sizes := screens.value_counts()) > 1:
        names = names[(screens == np.array(sizes.index[0])).all(axis=1)]
        telling = int(screens.nunique().argmax())
        readings = {
            f"{' '.join(each)} (n = {size:,})": line(dotted("screen_rows", screens.columns[telling]), each[telling])
            for each, size in sizes.items()
        }
        message = f"{table.path} has {len(sizes)} screens of {screen.drug}, whose values do not compare."
        if not screen.producer.takes_largest:
            raise InputError(f"{message} Say which in the study:{choices(readings)}")
        message += f" The largest was used. Say which:{choices(readings)}"
        findings.append(Finding("drug_response", "warning", message))

    of_line = names.groupby(list(names)).ngroup()
    repeats = of_line.value_counts().max() if len(names) else 0
    settled |= {*names, *columns_like(table, _REPEAT)}
    conditions = columns_like(table, _CONDITION)
    for at, name in enumerate(table.header) if repeats > 1 else ():
        it = screen.headings.get(at) or heading(name)
        is_result = it.measure or (name and not it.qualifier) or it.spread or it.average
        if at in settled or (is_result and at not in conditions):
            continue
        levels = cells(at).str.casefold()
        most = max(repeats, len(names) // 2) if _holds_words(table, at) else repeats
        if levels.nunique() <= most and (levels.groupby(of_line).nunique() > 1).any():
            raise InputError(
                f'{table.path}: a line has several rows, which differ in the column "{name}". Say in the study which '
                f"hold the response to {screen.drug}:{row_choices('screen_rows', name, cells(at), 'their mean')}"
            )
    return replace(screen, names=names, findings=findings)
