"""The outputs of published models as columns, which a study names as it names those of a sheet."""

from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from ov_assets.errors import InputError, suggestion
from ov_assets.sources.tables.cells import name_key


def model_in(name: str, models: Collection[str]) -> str | None:
    """The model of ``MODEL`` or ``MODEL.OUTPUT``, if it is one of these."""
    return next((model for model in models if name_key(model) == name_key(name.partition(".")[0])), None)


@dataclass(frozen=True)
class ScoreColumns:
    """Some ``models`` that cohorts declare, and their ``rows`` of the table ``scores``."""

    models: Collection[str] = ()
    rows: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["cohort", "sample_id", "model", "output"]))

    def cells(self, name: str, is_in_sheet: bool, place: str) -> pd.DataFrame | None:
        """As `SheetColumns` has them, or None if the name is no model's. A main output gives any call."""
        if not (model := model_in(name, self.models)):
            return None
        own, output = self.rows[self.rows.model == model], name.partition(".")[2]
        outputs = {name_key(it): it for it in own.output.unique()}
        rows = own[own.output == (output if output in outputs.values() else outputs.get(name_key(output or model)))]
        # A name in full is the model's. One that is none of its outputs, as Verhaak.subtypes, may be the sheet's.
        if is_in_sheet and rows.empty and (output or len(own)):
            return None
        if is_in_sheet and not output:
            raise InputError(
                f'{place}: "{name}" is a column of a sample sheet, and an output of the model {model}. Write '
                f'"column:{name}" for the first, or "{model}.{model}" for the second.'
            )
        if own.empty:
            raise InputError(f"{place}: the model {model} scored no sample. `ov check` says why.")
        if rows.empty:
            hint = suggestion(name, [f"{model}.{it}" for it in outputs.values()])
            raise InputError(f'{place}: "{name}" is no output of the model {model}. {hint}')
        numbers = rows.value.where(rows.call.isna())
        return rows[["cohort", "sample_id"]].assign(
            text=rows.call.fillna(numbers.astype("str")),
            number=numbers,
            value=numbers,
            censoring=pd.Series(index=rows.index, dtype="str"),
            is_word=rows.call.notna(),
            unit=pd.Series(index=rows.index, dtype="str"),
        )


NO_SCORES = ScoreColumns()
