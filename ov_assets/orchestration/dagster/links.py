"""Links from Dagster's assets to MLflow and the reports, which follow the ports that ``ov ui`` serves on."""

import json
from typing import Any
from urllib.parse import quote

import dagster as dg

from ov_assets.orchestration.node import Graph, Node
from ov_assets.orchestration.nodes.cohort_report import CohortReport
from ov_assets.orchestration.nodes.registration import Registration
from ov_assets.orchestration.nodes.studies import Report
from ov_assets.orchestration.pages import page_path
from ov_assets.orchestration.records import Records
from ov_assets.project.addresses import Ports, address
from ov_assets.project.folder import Folder
from ov_assets.tracking.database import MODEL_PAGES
from ov_assets.tracking.outside import server_address


def links(folder: Folder, node: Node) -> dict[str, Any]:
    """Of a node that has an output."""
    ports, found = Ports.of(folder), {}
    if node.output is Registration and (mlflow := server_address(address(ports.mlflow))):
        run = Records(folder).load(node.key, Registration)
        found["MLflow run"] = f"{mlflow}/#/experiments/{run.experiment_id}/runs/{run.run_id}?{MODEL_PAGES}"
    if node.output in (Registration, Report, CohortReport):
        page = page_path("cohorts" if node.output is CohortReport else "studies", node.owner)
        found["report"] = f"{address(ports.reports)}/{quote(page)}"
    return {name: dg.MetadataValue.url(link) for name, link in found.items()}


def mlflow_address(folder: Folder, graph: Graph) -> str | None:
    """Of the studies' runs. MLflow's own first page is about tracing."""
    if not (server := server_address(address(Ports.of(folder).mlflow))):
        return None
    records = Records(folder)
    keys = [key for key, node in graph.items() if node.output is Registration and records.is_stored(key)]
    ids = [records.load(key, Registration).experiment_id for key in keys]
    if len(ids) > 1:
        return f"{server}/#/compare-experiments/s?experiments={quote(json.dumps(ids))}&{MODEL_PAGES}"
    return f"{server}/#/experiments{''.join(f'/{it}/runs' for it in ids)}?{MODEL_PAGES}"
