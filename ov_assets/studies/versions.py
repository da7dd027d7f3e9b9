"""Model versions, each stored for good as one zip file with the results of its training."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError, listed
from ov_assets.findings import Finding
from ov_assets.project.folder import Folder
from ov_assets.reports.picture import Picture
from ov_assets.studies.kind import kinds
from ov_assets.studies.results import Trained
from ov_assets.studies.shared.scoring.model import Model


@dataclass(frozen=True, kw_only=True)
class Version(Trained):
    """``learned_from`` has the data version of each training cohort, as `Dataset.digests` gave it."""

    learned_from: dict[str, str]


def load_model(text: str) -> Model:
    """From the model's JSON, which holds numbers and names only: loading it runs no stored code."""
    kind = kinds()[(fields := json.loads(text))["kind"]]
    model = kind.other_models.get(fields.get("form"), kind.model)
    assert model is not None, "only a kind with a model stores one"
    return model.from_json(text)


@dataclass(frozen=True, kw_only=True)
class Frozen(Version):
    """A version that `freeze` pins. ``data_versions`` are those of the training cohorts as they are now."""

    data_versions: dict[str, str]


def model_digest(model: str) -> str:
    return hashlib.sha256(model.encode()).hexdigest()[:16]


def store_version(folder: Folder, study: str, number: int, version: Version) -> None:
    # The digest keeps two models apart if a new registry gives out a number again.
    target = folder.state / "versions" / study / f"{number}-{model_digest(version.model)}.zip"
    with folder.replacing(target) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", version.model)
        archive.writestr("learned_from.json", json.dumps(version.learned_from))
        archive.writestr("findings.json", json.dumps([asdict(finding) for finding in version.findings]))
        for name, rows in version.tables.items():
            archive.writestr(f"tables/{name}.parquet", rows.to_parquet(compression="zstd"))
        for name, picture in version.pictures.items():
            archive.writestr(f"figures/{name}.svg", picture.svg)


def version_of(folder: Folder, model: str) -> tuple[str, int] | None:
    """The study that has this model among its versions, if one has, and its number there."""
    paths = (folder.state / "versions").glob(f"*/*-{model_digest(model)}.zip")
    return next(((it.parent.name, int(it.name.partition("-")[0])) for it in paths), None)


def stored_versions(folder: Folder, study: str) -> dict[int, Path]:
    paths = sorted((folder.state / "versions" / study).glob("*.zip"), key=lambda path: path.stat().st_mtime_ns)
    return {int(path.name.partition("-")[0]): path for path in paths}


def _archive(folder: Folder, study: str, number: int) -> zipfile.ZipFile:
    stored = stored_versions(folder, study)
    if number not in stored:
        known = (
            f"Its versions are {listed(sorted(stored), limit=30)}." if stored else "It has none yet: run it unfrozen."
        )
        raise InputError(f'Study "{study}" has no version {number}. {known}')
    return zipfile.ZipFile(stored[number])


def read_model(folder: Folder, study: str, number: int) -> str:
    with _archive(folder, study, number) as archive:
        return archive.read("model.json").decode()


def read_version(folder: Folder, study: str, number: int) -> Version:
    with _archive(folder, study, number) as archive:
        members = {Path(name): archive.read(name) for name in archive.namelist()}
    return Version(
        model=members[Path("model.json")].decode(),
        learned_from=json.loads(members[Path("learned_from.json")]),
        findings=[Finding(**fields) for fields in json.loads(members[Path("findings.json")])],
        tables={at.stem: pd.read_parquet(io.BytesIO(data)) for at, data in members.items() if at.suffix == ".parquet"},
        pictures={at.stem: Picture(data.decode()) for at, data in members.items() if at.suffix == ".svg"},
    )
