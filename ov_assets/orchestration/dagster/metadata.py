"""What Dagster's UI shows of an asset: counts, schemas, previews, figures, metrics and links."""

import base64
import json
from typing import Any

import dagster as dg
import pandas as pd

from ov_assets.errors import listed
from ov_assets.findings import Finding
from ov_assets.orchestration.dagster.links import links
from ov_assets.orchestration.node import Node
from ov_assets.orchestration.nodes.publishing import findings_table
from ov_assets.project.config import Project
from ov_assets.reports.picture import PRIVATE, Picture
from ov_assets.studies.results import Results
from ov_assets.warehouse.schema import TABLES

BECAUSE = "computed because"
_ROWS, _COLUMNS, _TEXT = 10, 6, 1000


def described(project: Project, node: Node, output: Any, reason: str | None, is_shared: bool) -> dict[str, Any]:
    """From the output's fields, whatever its class. ``reason`` is why it was computed; None if it was reused."""
    fields = {name: value for name, value in vars(output).items() if name not in ("tables", "content", "files")}
    frames = {name: value for name, value in (getattr(output, "tables", {}) | fields).items() if _is_filled(value)}
    metadata: dict[str, Any] = {BECAUSE: reason or "not computed: nothing that it depends on has changed"}
    if isinstance(output, Results):
        for protocol in ("external", "nested", "as_published"):
            metadata |= {f"{protocol}_{name}": float(value) for name, value in output.overall(protocol).value.items()}
    for name, value in fields.items():
        metadata |= _field(name, value)
    for position, (name, frame) in enumerate(frames.items()):
        if name == "expression":
            metadata |= {"samples": len(frame), "genes": frame.shape[1]}
            frame = frame.iloc[:, :_COLUMNS]
        preview = _preview(frame, name)
        metadata[f"{name} preview"] = preview
        if position == 0:
            metadata |= {"dagster/row_count": len(frame), "dagster/column_schema": preview.schema}
    if "rows" in fields:
        metadata["dagster/row_count"] = sum(output.rows.values())
    if is_shared:  # Rows, figures and text can be about single patients, and stay on this machine.
        metadata = {name: it for name, it in metadata.items() if isinstance(it, int | float) or name == BECAUSE}
    return metadata | links(project.folder, node)


def _is_filled(value: object) -> bool:
    return isinstance(value, pd.DataFrame) and not value.empty


def _field(name: str, value: Any) -> dict[str, Any]:
    if name.startswith(PRIVATE):
        return {}
    if isinstance(value, Picture):
        image = base64.b64encode(value.svg.encode()).decode()
        return {f"{name} figure": dg.MetadataValue.md(f"![{name}](data:image/svg+xml;base64,{image})")}
    if isinstance(value, dict):
        label = "{} rows" if name == "rows" else "{}"
        return {text: entry for key, item in value.items() for text, entry in _field(label.format(key), item).items()}
    if isinstance(value, list) and value and isinstance(value[0], Finding):
        return {"findings": len(value), "findings preview": _preview(findings_table(value), "findings")}
    if isinstance(value, list) and value and isinstance(value[0], str):
        return {name: " ".join(value) if value[0].endswith(".") else listed(value, 20)}
    return {name: value} if isinstance(value, int | float) or (isinstance(value, str) and len(value) < _TEXT) else {}


def _preview(frame: pd.DataFrame, table: str) -> dg.TableMetadataValue:
    """A table, and not Markdown, so that users' text stays text."""
    head = frame.head(_ROWS).reset_index(drop=frame.index.name is None or frame.index.name in frame)
    comments = {column.name: column.comment for column in TABLES[table].columns} if table in TABLES else {}
    columns = [dg.TableColumn(str(name), str(dtype), comments.get(name)) for name, dtype in head.dtypes.items()]
    rows = json.loads(head.to_json(orient="records", double_precision=6, date_format="iso", default_handler=str))
    records = [
        {name: str(cell) if isinstance(cell, list | dict) else cell for name, cell in row.items()} for row in rows
    ]
    return dg.MetadataValue.table(list(map(dg.TableRecord, records)), dg.TableSchema(columns))
