"""SPSS and Stata files. ReadStat crashes on some damaged ones, so it runs in a process of its own."""

import io
import json
import subprocess
import sys
from typing import Any

from ov_assets.errors import InputError
from ov_assets.sources import limits


def labelled_columns(path: str, content: bytes, kind: str) -> list[tuple[str, list[str]]]:
    """Each header with its cells. A code with a value label gives the label, and one declared missing nothing."""
    done = subprocess.run([sys.executable, "-P", "-m", __name__, kind], input=content, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200] if done.returncode > 0 else ""
        raise InputError(f"{path} is damaged or cut off ({cause or 'its reader crashed'}). Save or download it again.")
    cells, columns = json.loads(done.stdout)
    limits.check_limit(path, cells, limits.MAX_WORKBOOK_CELLS, "cells in an SPSS or Stata file")
    return [(name, texts) for name, texts in columns]


def _read(content: bytes, kind: str) -> tuple[int, list[tuple[str, list[str]]]]:
    """The number of cells that the file declares and, within the limit, its columns."""
    import pyreadstat

    read = pyreadstat.read_sav if kind == "spss" else pyreadstat.read_dta
    _, about = read(io.BytesIO(content), metadataonly=True, output_format="dict")
    if (cells := (about.number_rows or 0) * (about.number_columns or 0)) > limits.MAX_WORKBOOK_CELLS:
        return cells, []
    values, about = read(io.BytesIO(content), output_format="dict")
    labels = about.variable_value_labels
    return cells, [(name or "", [_text(it, labels.get(name, {})) for it in column]) for name, column in values.items()]


def _text(value: object, labels: dict[Any, str]) -> str:
    if value is None or value != value:
        return ""
    plain = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
    return labels.get(value) or plain.removesuffix(" 00:00:00")


if __name__ == "__main__":
    json.dump(_read(sys.stdin.buffer.read(), sys.argv[1]), sys.stdout)
