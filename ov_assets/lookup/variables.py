"""From a name to a value for each published sample: a field, column, gene, feature, score, study or signature."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from ov_assets.advice import sql_text
from ov_assets.cohorts.clinical.detection_limits import limited_numbers
from ov_assets.cohorts.clinical.fields import SAMPLE_DTYPES
from ov_assets.cohorts.clinical.filters import matching, other_names
from ov_assets.cohorts.clinical.other_columns import OF_SHEET
from ov_assets.errors import InputError, listed, number_of, suggestion
from ov_assets.lookup.names import Measured, Unmeasured
from ov_assets.lookup.samples import Choice, classified
from ov_assets.methods.evaluation.metrics import CROSS_VALIDATION_INFLATION
from ov_assets.project.cohort_settings import EXPRESSION
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.published.training import TrainedOn
from ov_assets.warehouse.manifests import published
from ov_assets.warehouse.query import quoted, reading

_KEYS = ["cohort", "sample_id"]
_COLUMN, _STUDY = "column", "study"
_FEW_VALUES = 5
_BASELINES = {"low", "no", "false", "negative", "optimal", "sensitive", "wild type", "wildtype", "wt", "none"}
_QUOTED = r"""'[^']*'|"[^"]*\""""


@dataclass(frozen=True)
class Variable:
    """Its series have the index of the samples.

    Attributes:
        values: Numbers, all missing for one that has only groups.
        groups: Its own, if it has any. Categories are in order, and the first is the reference.
        is_relative: Each cohort has a scale of its own.
        inflation: Of the variance of an estimate, where values come from cross-validation.
    """

    name: str
    values: pd.Series
    groups: pd.Series | None = None
    is_relative: bool = False
    notes: Sequence[str] = ()
    inflation: pd.Series | None = None

    @property
    def is_known(self) -> pd.Series:
        return self.values.notna() if self.groups is None else self.values.notna() | self.groups.notna()

    @property
    def is_number(self) -> bool:
        return bool(self.values.notna().any())


@contextmanager
def published_variables(folder: Folder, choice: Choice, files: Path | None = Path()) -> Iterator["Variables"]:
    """``files`` is where a signature's path starts from. With None, only those that ov.toml declares are read."""
    with reading(folder) as warehouse:
        try:
            yield Variables(folder, warehouse, classified(warehouse, choice), files)
        except duckdb.CatalogException:
            raise InputError("The warehouse lacks a table that this needs. `ov run` renews it.") from None


@dataclass(frozen=True)
class Variables:
    """All that can be named, in any letter case. ``samples`` are those of `classified`."""

    folder: Folder
    warehouse: duckdb.DuckDBPyConnection
    samples: pd.DataFrame
    files: Path | None

    def find(self, typed: str) -> Variable:
        """A name that fits two things is refused. ``column:``, ``study:`` or an assay's name before it says which."""
        typed = typed.strip()
        if found := self._qualified(typed) or self._unmeasured_name(typed):
            return found
        readings = self._readings(typed)
        if len(readings) > 1:
            raise InputError(f'"{typed}" has several meanings. Give one of them: {listed(readings)}.')
        if readings:
            return next(iter(readings.values()))()
        from ov_assets.lookup.declared import signature_variable, unnamed_column

        return signature_variable(self, typed) or self._by_alias(typed, unnamed_column(self.folder, typed))

    def separated(self, lists: Sequence[str]) -> tuple[str, ...]:
        """The names in texts such as ``age, stage``. A column's own name may hold a comma."""
        parts = (part for it in lists for part in ([it] if it.casefold() in self.columns else it.split(",")))
        return tuple(filter(None, map(str.strip, parts)))

    def in_cohorts(self, names: Sequence[str]) -> pd.Series:
        """Whether each sample is of one of these cohorts, or of any if none is given."""
        known = {name.casefold(): name for name in self.samples.cohort.unique()}
        wanted = [part.strip() for it in names for part in ([it] if it.casefold() in known else it.split(","))]
        for name in wanted:
            if name.casefold() not in known:
                raise InputError(f'No cohort "{name}" is published. {suggestion(name, known.values())}')
        return self.samples.cohort.str.casefold().isin([name.casefold() for name in wanted] or list(known))

    def meeting(self, where: str | None) -> pd.Series:
        """Whether each sample meets a condition on any variables. There a column goes before a gene of its name."""
        if not (where and where.strip()):
            return pd.Series(True, self.samples.index)
        condition, variables = self._named_in(where)
        named = {OF_SHEET + name: _for_sql(variable) for name, variable in variables.items()}
        fields = self.samples[[*_KEYS, *SAMPLE_DTYPES]].assign(**named)
        return pd.Series(matching(fields, condition, "where"), self.samples.index)

    def notes_on(self, where: str | None) -> list[str]:
        """Those of the variables in a condition."""
        return [note for variable in self._named_in(where or "")[1].values() for note in variable.notes]

    def _named_in(self, where: str) -> tuple[str, dict[str, Variable]]:
        """The condition with its compound names in quotes, and its variables beyond the standard fields."""
        if not where.strip():
            return where, {}
        prefixes = "|".join(map(re.escape, [*self.assays, *self.models, _COLUMN, _STUDY]))
        compound = re.compile(rf"{_QUOTED}|(?<![\w.])((?:{prefixes})[:.]\w+)", re.IGNORECASE)
        condition = compound.sub(lambda it: quoted(it[1]) if it[1] else it[0], where)
        named = {}
        for name in other_names(condition):
            is_column = name.casefold() in self.columns and name.casefold() not in self.outputs | self.models
            try:
                named[name] = self._column(name) if is_column else self.find(name)
            except Unmeasured as error:
                raise InputError(f'where: "{where}". {error} Text goes in single quotes.') from None
        return condition, named

    def condition(self, name: str, sign: str, value: str) -> str:
        """One comparison for `meeting`, from a name and a value that are only text. ``sign`` is SQL's."""
        variable = self.find(name)
        cells, left = _for_sql(variable), name.casefold() if name.casefold() in SAMPLE_DTYPES else quoted(name)
        if variable.groups is None or cells.dtype == "Float64":
            if not np.isfinite(number := pd.to_numeric(value, errors="coerce")):
                raise InputError(f'{variable.name} is a number, such as {cells.median():.3g}, and "{value}" is none.')
            return f"{left} {sign} {number}"
        levels = {level.casefold(): level for level in variable.groups.cat.categories}
        if (level := levels.get(value.casefold())) is None:
            raise InputError(f'{variable.name} has no value "{value}". {suggestion(value, levels.values())}')
        if sign not in ("=", "!="):
            raise InputError(f"{variable.name} is no number, so it can only be a value, or not be it.")
        right = str(cells[variable.groups == level].any()).lower() if cells.dtype == "boolean" else sql_text(level)
        return f"{left} {sign} {right}"

    def held_out(self, variable: Variable, training: TrainedOn) -> Variable:
        """A model's output without the patients that it was trained on."""
        is_seen = training.is_seen(self.samples) & variable.is_known
        return replace(
            variable,
            values=variable.values.mask(is_seen),
            groups=None if variable.groups is None else variable.groups.mask(is_seen),
            notes=[*variable.notes, *training.notes(self.samples[is_seen])],
        )

    def by_sample(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows with ``cohort`` and ``sample_id``, under the index of `samples`."""
        keyed = rows.astype(dict.fromkeys(_KEYS, "str")).drop_duplicates(_KEYS)
        return self.samples[_KEYS].merge(keyed, how="left").set_axis(self.samples.index)

    @cached_property
    def columns(self) -> dict[str, str]:
        return self._names("SELECT DISTINCT name FROM sample_columns")

    @cached_property
    def studies(self) -> dict[str, str]:
        return {name.casefold(): name for name in published(self.folder, "studies")}

    @cached_property
    def assays(self) -> dict[str, str]:
        return {name.casefold(): name for it in published(self.folder, "cohorts").values() for name in it.matrices}

    @cached_property
    def outputs(self) -> dict[str, str]:
        """``MODEL.OUTPUT`` of the published models' scores."""
        return self._names("SELECT DISTINCT model || '.' || output FROM scores")

    @property
    def models(self) -> dict[str, str]:
        return {name.partition(".")[0].casefold(): name.partition(".")[0] for name in self.outputs.values()}

    @cached_property
    def genes(self) -> Measured:
        return Measured(self.folder)

    def _names(self, query: str) -> dict[str, str]:
        return {name.casefold(): name for (name,) in self.warehouse.execute(f"{query} ORDER BY 1").fetchall()}

    def _qualified(self, typed: str) -> Variable | None:
        prefix, _, name = (part.strip() for part in typed.partition(":"))
        if not name or typed.casefold() in self.columns:
            return None
        if (prefix := prefix.casefold()) in self.assays:
            measured = self.genes if prefix == EXPRESSION else Measured(self.folder, self.assays[prefix])
            return self._feature(measured, measured.symbol(name))
        if prefix == _STUDY:
            return self._study(name)
        return self._column(name) if prefix == _COLUMN else None

    def _unmeasured_name(self, typed: str) -> Variable | None:
        """A standard field or a model's output, whose names mean nothing else."""
        if (key := typed.casefold()) in SAMPLE_DTYPES:
            return _typed(key, self.samples[key].astype(SAMPLE_DTYPES[key]))
        return self._score(self.outputs[key]) if key in self.outputs else None

    def _readings(self, typed: str) -> dict[str, Callable[[], Variable]]:
        key, found = typed.casefold(), {}
        if (main := f"{key}.{key}") in self.outputs:
            found[self.outputs[main]] = partial(self._score, self.outputs[main])
        if key in self.columns:
            found[f"{_COLUMN}:{typed}"] = partial(self._column, typed)
        if key in self.studies:
            found[f"{_STUDY}:{typed}"] = partial(self._study, typed)
        if gene := self.genes.spelling(typed):
            found[f"{EXPRESSION}:{gene}"] = partial(self._feature, self.genes, gene)
        return dict(found)

    def _by_alias(self, typed: str, unnamed: str) -> Variable:
        """``unnamed`` says how to name a sheet's column of this name, if there is one."""
        try:
            gene = self.genes.symbol(typed)
        except Unmeasured as error:
            raise Unmeasured(unnamed or self._unknown(typed, str(error))) from None
        if unnamed:
            raise InputError(f"For the gene that has the alias {typed}, give {gene}. {unnamed}")
        variable = self._feature(self.genes, gene)
        return replace(variable, notes=[f"{typed} is {gene}."])

    def _unknown(self, typed: str, as_gene: str) -> str:
        prefix, sign, _ = re.split(r"([:.]|$)", typed, maxsplit=1)
        if sign == ":":
            return f'No cohort has an assay "{prefix}". {suggestion(prefix, self.assays.values())}'
        if prefix.casefold() in self.models:
            own = [name for key, name in self.outputs.items() if key.startswith(f"{prefix.casefold()}.")]
            return f'There is no score "{typed}". {suggestion(typed, own)}'
        others = [name for name in self.assays.values() if name != EXPRESSION]
        if features := [f"{it}:{name}" for it in others if (name := Measured(self.folder, it).spelling(typed))]:
            return f'No cohort has the expression of "{typed}". Other assays measure it: {listed(features)}.'
        near = suggestion(typed, [*SAMPLE_DTYPES, *(self.columns | self.outputs | self.studies).values()])
        hint = f" {near}" * near.startswith("Did") + " A model's scores need the cohort's key `scores`." * bool(sign)
        return f'"{typed}" is no field, column, score, study or file.{hint} {as_gene}'

    def _feature(self, measured: Measured, feature: str) -> Variable:
        values = self.by_sample(measured.values(feature)).value
        name = feature if measured.assay == EXPRESSION else f"{measured.assay}:{feature}"
        if values.dropna().isin([0, 1]).all() and "mutations" in measured.types:
            groups = pd.Categorical.from_codes(values.fillna(-1).astype(int), ["wild type", "mutated"])
            return Variable(name, values * np.nan, pd.Series(groups, values.index))
        return replace(_typed(name, values), is_relative=True)

    def _column(self, typed: str) -> Variable:
        if (name := self.columns.get(typed.casefold())) is None:
            from ov_assets.lookup.declared import unnamed_column

            hint = suggestion(typed, self.columns.values())
            raise InputError(unnamed_column(self.folder, typed) or f'ov.toml names no column "{typed}". {hint}')
        cells = self.by_sample(self.warehouse.execute("FROM sample_columns WHERE lower(name) = lower(?)", [name]).df())
        texts, numbers = cells.value.astype("str").dropna(), cells.number.astype(float)
        if (odd := texts[numbers.isna()]).empty:
            return _typed(name, numbers)
        if numbers.nunique() > _FEW_VALUES:
            read = limited_numbers(odd, ".", f'The column "{name}"')
            if not read.is_word.any():
                note = (
                    f"{number_of(read.value.count(), 'value')} of {name} beyond a limit, as in >5000, took the limit."
                )
                return replace(_typed(name, numbers.fillna(read.value)), notes=[note] * bool(read.value.count()))
        return _typed(name, texts.groupby(texts.str.casefold()).transform("first").reindex(cells.index))

    def _score(self, name: str) -> Variable:
        """The number beside a call is only its margin. A model's main output has the model's name."""
        from ov_assets.lookup.declared import score_training

        rows = self.by_sample(self.warehouse.execute("FROM scores WHERE model || '.' || output = ?", [name]).df())
        model, _, output = name.partition(".")
        name = model if output == model else name
        if rows.call.notna().any():
            variable = _typed(name, rows.call.astype("str"))
        else:
            variable = Variable(name, rows.value.astype(float), is_relative=True)
        return self.held_out(variable, score_training(self.folder, model))

    def _study(self, typed: str) -> Variable:
        """Its registered procedure's scores and calls, of patients that the model behind them had not seen."""
        if (name := self.studies.get(typed.casefold())) is None:
            raise InputError(f'No study "{typed}" is published. {suggestion(typed, self.studies.values())}')
        query = "FROM predictions WHERE study = ? AND model = 'final' ORDER BY protocol != 'nested', protocol"
        found = self.warehouse.execute(query, [name]).df()
        rows = self.by_sample(found[found.protocol.isin(["nested", "external"])])
        is_trained = self.by_sample(found[found.protocol != "external"]).protocol.notna()
        is_seen = self.samples.patient.isin(self.samples.patient[is_trained]) & (rows.protocol != "nested")
        scores, calls = rows.score.astype(float).mask(is_seen), rows.call.astype("str").mask(is_seen)
        if scores.isna().all() and calls.isna().all():
            raise InputError(
                f"{name} has no predictions for patients that its model did not learn from. A model is never "
                "evaluated on its own patients: give the study a cohort to `validate`."
            )
        is_nested = rows.protocol == "nested"
        notes = [f"Only the held-out predictions of {name} count: none is of a patient that its model learned from."]
        notes += ["Intervals are widened for those from cross-validation; the log-rank test is not."] * bool(
            is_nested.any()
        )
        levels = scores.groupby(calls).mean().sort_values(kind="stable").index
        return Variable(
            name,
            scores.where(pd.Series(len(levels) <= 2, scores.index)),
            calls.astype(pd.CategoricalDtype(levels)) if len(levels) else None,
            True,
            notes,
            is_nested.map({True: CROSS_VALIDATION_INFLATION, False: 1.0}),
        )


def _typed(name: str, cells: pd.Series) -> Variable:
    """Text is groups. So are a few whole numbers, such as stages, which stay numbers too."""
    if pd.api.types.is_bool_dtype(cells):
        cells = cells.map({True: "true", False: "false"})
    if pd.api.types.is_numeric_dtype(cells):
        values = pd.Series(cells.to_numpy(float, na_value=np.nan), cells.index)
        distinct = np.unique(values.dropna())
        if len(distinct) > _FEW_VALUES or (distinct % 1).any():
            return Variable(name, values)
        levels = values.astype(pd.CategoricalDtype(distinct)).cat.rename_categories([f"{it:.0f}" for it in distinct])
        return Variable(name, values, levels)
    counts = cells.astype("str").value_counts()
    order = sorted(counts.index, key=lambda level: (level.casefold() not in _BASELINES, -counts[level], level))
    return Variable(name, pd.Series(np.nan, cells.index), cells.astype("str").astype(pd.CategoricalDtype(order)))


def _for_sql(variable: Variable) -> pd.Series:
    """A study is its calls, and a mutation is true or false."""
    if variable.groups is None or (variable.is_number and variable.inflation is None):
        return variable.values.astype("Float64")
    texts = variable.groups.astype("string")
    truths = {"wild type": False, "mutated": True} if ":" in variable.name else {"false": False, "true": True}
    as_truths = texts.str.casefold().map(truths)
    return as_truths.astype("boolean") if as_truths.count() == texts.count() else texts
