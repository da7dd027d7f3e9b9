"""The Jinja environment behind every page."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ov_assets.reports.columns import columns
from ov_assets.reports.terms import Glossary


def fill(template: str, scripts: Sequence[str] = (), **values: object) -> str:
    """Render one of the package's templates. It may run the named scripts, which stand beside it, and no other."""
    script = "\n".join(_environment().get_template(name).render() for name in ("page.js", *scripts))
    values |= {"script": script, "script_hash": b64encode(sha256(script.encode()).digest()).decode()}
    return _environment().get_template(template).render(figure_numbers=count(1), table_numbers=count(1), **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ov_assets.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(next=next, Glossary=Glossary)
    environment.filters.update(
        columns=columns,
        coded=lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text)))),
        base64=lambda text: b64encode(text.encode()).decode(),
        first_sentence=lambda text: re.split(r"(?<=\.)\s+(?=[A-Z])", text)[0],
        block_type=lambda block: type(block).__name__,
    )
    return environment
