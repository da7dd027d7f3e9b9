"""Log a study's runs, register its models, and name the champion."""

import errno
import gzip
import os
import re
import shutil
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote, urlparse
from urllib.request import url2pathname

from ov_assets.project.folder import Folder
from ov_assets.tracking import database, outside

os.environ.update(database.PRIVATE, MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true")
# MLflow's own seven tries would hold the project's lock for minutes when a server is down.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")

import mlflow.pyfunc
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag, ViewType
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ParamSchema, ParamSpec

MODEL_MODULE = "ov_assets.model"
_PARAMS = ParamSchema(
    [
        ParamSpec("same_reference", "boolean", False),
        ParamSpec("cohort", "string", ""),
        ParamSpec("as_cohort", "boolean", False),
        ParamSpec("scale", "string", ""),
        ParamSpec("samples", "string", ""),
    ]
)
VALIDATED_BY = "ov.judged_by"
"""Starts the tag of each cohort that validated a run's model. Stored runs have it in these words."""


@dataclass(frozen=True)
class Entry:
    """What a run records."""

    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]


@contextmanager
def open_registry(folder: Folder, study: str) -> Iterator["Registry"]:
    """MLflow's errors become an ``OSError``, which is tried again later, without the login in a server's address."""
    try:
        yield Registry(folder, study)
    except MlflowException as error:
        server = outside.server_address("")
        if server and error.get_http_status_code() in (401, 403):
            message = f"MLflow at {server} refuses the login. Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
        elif server and isinstance(error.__context__, OSError):
            message = f"MLflow does not answer at {server}. Start it, or mend or unset MLFLOW_TRACKING_URI"
        elif "character varying(200)" in error.message or "character varying(256)" in error.message:
            message = "The project's path is too long for MLflow's database. Move it to one of under 120 characters"
        else:
            cause = re.sub(r"(?<=://)[^/\s]*@", "", error.message.partition("\n")[0])
            message = f"MLflow could not record the run: {cause[:300].rstrip('.')}"
        raise OSError(errno.EIO, message) from None


class Registry:
    """A study's experiment and registered model. The caller holds the project's write lock."""

    def __init__(self, folder: Folder, study: str) -> None:
        database.prepare_database(folder)
        uri = database.tracking_uri(folder)
        self._folder = folder
        self._client = MlflowClient(uri, uri)
        self.name = database.registered_name(folder, study)
        if experiment := self._client.get_experiment_by_name(self.name):
            self.experiment_id: str = experiment.experiment_id
            if experiment.lifecycle_stage == "deleted":
                self._client.restore_experiment(self.experiment_id)
        else:
            # With a place in the project, MLflow's client writes figures and models there, and sends only the path.
            # PostgreSQL holds MLflow to 200 characters for a run's path, so the long shared names stay out of it.
            place = "shared" if outside.outside_uri() else quote(self.name)
            location = None if outside.uploads() else database.artifact_root(folder) + place
            # Without this tag, MLflow's UI opens the experiment on its pages for language models.
            tags = {"mlflow.experimentKind": "custom_model_development"}
            self.experiment_id = self._client.create_experiment(self.name, location, tags)

    def start_run(self, entry: Entry, children: list[Entry], files: dict[str, bytes]) -> str:
        for cut_short in self._client.search_runs([self.experiment_id], "status = 'RUNNING' AND tags.ov.part != ''"):
            self._client.set_terminated(cut_short.info.run_id, "KILLED")
        number = len(self._refreshes()) + 1
        run_id = self._log(replace(entry, name=f"{entry.name} {number}"), {"ov.part": "study"})
        for child in children:
            self._client.set_terminated(self._log(child, {"ov.part": "model", "mlflow.parentRunId": run_id}))
        with tempfile.TemporaryDirectory(dir=self._folder.scratch) as staging:
            for name, content in files.items():
                (Path(staging) / name).write_bytes(content)
            self._client.log_artifacts(run_id, staging)
        return run_id

    def finish_run(self, run_id: str, model_version: int | None) -> None:
        if model_version:
            self._client.set_tag(run_id, "ov.model_version", str(model_version))
        self._client.set_terminated(run_id)

    def versions(self) -> dict[int, str]:
        """The digest of each version's model."""
        found = self._client.search_model_versions(f"name = '{self.name}'")
        return {int(each.version): each.tags.get("ov.digest", "") for each in found}

    def offer_all_params(self) -> None:
        """MLflow drops a parameter that a version's signature lacks. Versions whose files are local get them all."""
        for each in self._client.search_model_versions(f"name = '{self.name}'"):
            source = urlparse(each.source or "")
            if source.scheme == "file" and (path := Path(url2pathname(source.path)) / "MLmodel").exists():
                text = path.read_text()
                if not all(f'"{param.name}"' in text for param in _PARAMS.params):
                    (described := Model.load(path)).signature = ModelSignature(params=_PARAMS)
                    path.write_text(described.to_yaml())

    def withdraw(self, model_version: int) -> None:
        self._client.delete_model_version(self.name, str(model_version))

    def restore_files(self, model: str, path: Path) -> None:
        with self._saved(model) as saved:
            shutil.copytree(saved, path, dirs_exist_ok=True)

    @contextmanager
    def _saved(self, model: str) -> Iterator[str]:
        with tempfile.TemporaryDirectory(dir=self._folder.scratch) as staging, warnings.catch_warnings():
            data = Path(staging) / "model.json.gz"
            data.write_bytes(gzip.compress(model.encode(), compresslevel=6, mtime=0))
            # An input example, which MLflow asks for, would put a patient's values into the registry.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            mlflow.pyfunc.save_model(
                f"{staging}/model",
                loader_module=MODEL_MODULE,
                data_path=str(data),
                signature=ModelSignature(params=_PARAMS),
                pip_requirements=[f"ov-assets>={version('ov-assets')}"],
            )
            yield f"{staging}/model"

    def register(self, run_id: str, model: str, digest: str, artifact: str = "model") -> int:
        with self._saved(model) as saved:
            self._client.log_artifacts(run_id, saved, artifact)
        if not self._client.search_registered_models(f"name = '{self.name}'"):
            self._client.create_registered_model(self.name)
        source = f"{self._client.get_run(run_id).info.artifact_uri}/{artifact}"
        return int(self._client.create_model_version(self.name, source, run_id, {"ov.digest": digest}).version)

    def champion(self) -> int | None:
        aliases = self._client.get_registered_model(self.name).aliases
        return int(aliases["champion"]) if "champion" in aliases else None

    def set_champion(self, model_version: int) -> None:
        self._client.set_registered_model_alias(self.name, "champion", str(model_version))

    def versions_validated_by(self, cohort: str) -> int:
        """How many model versions a validation cohort has validated, in deleted runs too."""
        tag = f"{VALIDATED_BY}.{cohort.replace('+', '_')}"
        return len({tags["ov.model_version"] for tags in self._refreshes() if tag in tags})

    def _refreshes(self) -> list[dict[str, str]]:
        """The tags of each finished refresh."""
        condition = "status = 'FINISHED' AND tags.ov.part = 'study'"
        runs = self._client.search_runs([self.experiment_id], condition, ViewType.ALL, max_results=50_000)
        return [run.data.tags for run in runs]

    def _log(self, entry: Entry, tags: dict[str, str]) -> str:
        run_id: str = self._client.create_run(self.experiment_id, tags=tags, run_name=entry.name).info.run_id
        now = int(time.time() * 1000)
        # A plus sign is the one character of a cohort's name that MLflow refuses in a key.
        self._client.log_batch(
            run_id,
            [Metric(key.replace("+", "_"), value, now, 0) for key, value in entry.metrics.items()],
            [Param(key.replace("+", "_"), value) for key, value in entry.params.items()],
            [RunTag(key.replace("+", "_"), value) for key, value in entry.tags.items()],
        )
        return run_id
