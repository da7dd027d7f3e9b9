"""The explorer's address, which holds all its state. No input is ever run as SQL, or opened as a file."""

import shlex
from dataclasses import dataclass
from itertools import zip_longest
from typing import Self
from urllib.parse import parse_qs, urlencode

from ov_assets.errors import InputError
from ov_assets.lookup.variables import Variables

VALUES = "values"
MOST_FILTERS = 4
SIGNS = {"=": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is above", "<": "is below"}
_LONGEST, _MOST_FIELDS = 200, 300


@dataclass(frozen=True)
class Form:
    """``view`` is an endpoint, or `VALUES`. A filter is a name, one of the `SIGNS`, and a value."""

    name: str = ""
    view: str = "os"
    by: str = ""
    cut: str = ""
    adjust: str = ""
    cohorts: tuple[str, ...] = ()
    filters: tuple[tuple[str, str, str], ...] = ()

    @classmethod
    def of(cls, query: str) -> Self:
        if query.count("&") >= _MOST_FIELDS:
            raise InputError(f"The address has over {_MOST_FIELDS} fields.")
        fields = {key: [it.strip() for it in texts] for key, texts in parse_qs(query, keep_blank_values=True).items()}
        if not all(len(text) <= _LONGEST and text.isprintable() for texts in fields.values() for text in texts):
            raise InputError(f"A field can hold one line of {_LONGEST} characters.")
        rows = zip_longest(*(fields.get(key, ()) for key in ("if", "sign", "value")), fillvalue="")
        if len(filters := tuple((name, sign, value) for name, sign, value in rows if name or value)) > MOST_FILTERS:
            raise InputError(f"A subgroup can have {MOST_FILTERS} conditions.")
        single = {key: fields[key][0] for key in ("name", "view", "by", "cut", "adjust") if key in fields}
        return cls(**single, cohorts=tuple(fields.get("cohort", ())), filters=filters)

    @property
    def query(self) -> str:
        pairs = [(key, text) for key in ("name", "view", "by", "cut", "adjust") if (text := getattr(self, key))]
        pairs += [("cohort", name) for name in self.cohorts]
        return urlencode(pairs + [it for row in self.filters for it in zip(("if", "sign", "value"), row, strict=True)])

    def where(self, variables: Variables) -> str | None:
        if not all(name and sign in SIGNS and value for name, sign, value in self.filters):
            raise InputError("Each condition of a subgroup needs a name, a comparison and a value.")
        return " AND ".join(variables.condition(*row) for row in self.filters) or None

    def command(self, where: str | None) -> str:
        """What gives the same table and figure in a terminal."""
        if self.view == VALUES:
            start, options = "plot", [("by", self.by)]
        else:
            endpoint = self.view * (self.view != "os")
            start, options = "km", [("endpoint", endpoint), ("cut", self.cut), ("adjust", self.adjust)]
        options += [*(("cohort", name) for name in self.cohorts), ("where", where or ""), ("out", "figure.pdf")]
        words = [word for key, text in options if text for word in (f"--{key}", text)]
        return shlex.join(["ov", start, *([*words, "--", self.name] if self.name[:1] == "-" else [self.name, *words])])
