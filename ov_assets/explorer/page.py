"""The explorer's answers: its page, and the figure and table to save."""

import csv
import io
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from importlib import import_module
from threading import Thread

import pandas as pd

from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.errors import InputError
from ov_assets.explorer.form import MOST_FILTERS, SIGNS, VALUES, Form
from ov_assets.formulas import inert
from ov_assets.lookup.km import KaplanMeier, Question, kaplan_meier
from ov_assets.lookup.km_answer import shown_ratios
from ov_assets.lookup.plot import Plot, plot
from ov_assets.lookup.samples import Choice
from ov_assets.lookup.variables import Variables, published_variables
from ov_assets.orchestration.graph import last_valid_project
from ov_assets.orchestration.out_of_date import last_behind, project_warning
from ov_assets.project.folder import Folder
from ov_assets.reports.picture import FORMATS
from ov_assets.reports.server import Reply
from ov_assets.reports.stamp import with_warning
from ov_assets.reports.templating import fill
from ov_assets.studies.shared.survival.markers import QUANTILES
from ov_assets.studies.shared.survival.section import ENDPOINTS

_HEADINGS = {"p_value": "p", "p_within_batches": "p within batches", "n": "n", "rho": "rho", "p": "p"}
_OUTCOMES = ("patient_id", "os_", "rfs_", "pfs_")


@dataclass(frozen=True)
class _Answer:
    found: KaplanMeier | Plot
    table: pd.DataFrame
    command: str


def explore(folder: Folder, kind: str, query: str) -> Reply:
    """``kind`` is empty for the page, and else the ending of a file to save."""
    form, answer, problem, names, cohorts = Form(), None, "", [], {}
    if kind not in ("", "csv", *FORMATS):
        return Reply(b"There is no such file.", "text/plain", HTTPStatus.NOT_FOUND)
    try:
        with published_variables(folder, Choice(), files=None) as variables:
            names, cohorts = _names(variables), variables.samples.cohort.value_counts().sort_index().to_dict()
            form = Form.of(query)
            answer = _answered(variables, form) if form.name else None
    except InputError as error:
        problem = str(error)
    if kind and answer:
        content = _csv(answer.table) if kind == "csv" else answer.found.picture().encoded(kind)
        return Reply(content, FORMATS.get(kind, "text/csv"), file=f"{'table' if kind == 'csv' else 'figure'}.{kind}")
    if not answer:
        _prepare()
    page = fill(
        "explore.html",
        title="Explore",
        notice=last_valid_project(folder).notice,
        form=form,
        filters=[*form.filters, ("", "=", "")][:MOST_FILTERS],
        views=ENDPOINTS | {VALUES: "Another gene, score or column"},
        signs=SIGNS,
        cuts=QUANTILES,
        names=names,
        cohorts=cohorts,
        problem=problem,
        answer=answer,
        shown=answer and _shown(answer),
    )
    page = with_warning(page, project_warning(last_behind(folder)))
    return Reply(page.encode(), "text/html", HTTPStatus.BAD_REQUEST if problem or kind else HTTPStatus.OK)


def _answered(variables: Variables, form: Form) -> _Answer:
    where = form.where(variables)
    if form.view == VALUES:
        if not form.by:
            raise InputError(f"Name the gene, score or column to set {form.name} against.")
        values = plot(variables, form.name, form.by, form.cohorts, where)
        return _Answer(values, values.statistics, form.command(where))
    question = Question(form.name, form.cohorts, where, form.view, form.cut or None, (form.adjust,))
    found = kaplan_meier(variables, question)
    return _Answer(found, found.hazard_ratios, form.command(where))


def _names(variables: Variables) -> list[str]:
    """Those to suggest. Genes are too many."""
    fields = [name for name in SAMPLE_DTYPES if not name.startswith(_OUTCOMES) and variables.samples[name].count()]
    outputs = [name.removesuffix(f".{name.partition('.')[0]}") for name in variables.outputs.values()]
    return list(dict.fromkeys([*fields, *variables.columns.values(), *outputs, *variables.studies.values()]))


def _shown(answer: _Answer) -> pd.DataFrame:
    rows = shown_ratios(answer.table) if isinstance(answer.found, KaplanMeier) else answer.table
    return rows.rename(columns=lambda name: _HEADINGS.get(name, name[0].upper() + name[1:]))


def _csv(table: pd.DataFrame) -> bytes:
    text, cells = io.StringIO(), table.astype(object).where(table.notna(), None)
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in [table.columns, *cells.to_numpy()])
    return text.getvalue().encode()


@cache
def _prepare() -> None:
    """The libraries that draw take seconds to import, which pass while the first question is typed."""
    Thread(target=import_module, args=["ov_assets.reports.figures"], daemon=True).start()
