"""Score the files of a study's watched folder into its ledger."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from ov_assets.errors import InputError, explained, listed
from ov_assets.findings import Finding
from ov_assets.orchestration.digests import digest, file_digest
from ov_assets.orchestration.patient_pages import patient_pages
from ov_assets.orchestration.project_colours import project_colours
from ov_assets.orchestration.scoring import ProjectModel, score_file
from ov_assets.project.config import Project
from ov_assets.reports.patient_page import render_patients
from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.scoring.assays import AssaysModel
from ov_assets.studies.shared.scoring.model import Model, Origin
from ov_assets.warehouse.ledger import Ledger

NOT_SCORED = "not_scored"
_IGNORED = re.compile(r"(\.|~\$).*|.*(~|\.(part|partial|filepart|crdownload|tmp))|thumbs\.db|desktop\.ini", re.I)
_PART = re.compile(r"(.+)\.(\w+)\.(?!gz$)\w+(\.gz)?", re.I)
"""As ``NAME.samples.csv`` or ``NAME.copy_number.tsv.gz``."""
_SHEET = "samples"
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_STANDARD = ["sample_id", "score", "call", "note"]


@dataclass(frozen=True)
class Arrival:
    """A file of samples or a folder of their files; and its sheet and other assays, each after the word in its name."""

    matrix: Path | None
    parts: list[tuple[str, Path]]

    @property
    def paths(self) -> list[Path]:
        return [*filter(None, [self.matrix]), *(path for _, path in self.parts)]

    @property
    def file(self) -> str:
        return str(self.matrix or "")

    @property
    def digest(self) -> str:
        return digest(list(map(file_digest, self.paths)), [role for role, _ in self.parts])

    @property
    def origin(self) -> Origin:
        if len(files := dict(self.parts)) < len(self.parts):
            raise InputError(f"Two of these give the same: {listed(it.name for _, it in self.parts)}. Keep one.")
        if not self.matrix and list(files) == [_SHEET]:
            raise InputError("No file of samples has its name.")
        return Origin(samples=files.pop(_SHEET, None), assays=files)


def arrivals(watched: Path, model: Model) -> list[Arrival]:
    paths = sorted(it for it in watched.iterdir() if not _IGNORED.fullmatch(it.name))
    if kinds()[model.kind].score_sheet:  # The other files are the scans that such sheets list.
        return [Arrival(it, []) for it in paths if it.suffix.casefold() in _TABLES]
    roles = {_SHEET, *map(str.casefold, model.inputs if isinstance(model, AssaysModel) else ())}
    matrices, parts = [], dict[str, list[tuple[str, Path]]]()
    for path in paths:
        if (found := _PART.fullmatch(path.name.casefold())) and found[2] in roles:
            parts.setdefault(found[1], []).append((found[2], path))
        else:
            matrices.append(path)
    stems = {
        it: it.name.casefold() if it.is_dir() else Path(it.name.casefold().removesuffix(".gz")).stem for it in matrices
    }
    alone = [Arrival(None, own) for stem, own in parts.items() if stem not in stems.values()]
    return [Arrival(it, parts.get(stem, [])) for it, stem in stems.items()] + alone


def score_arrivals(project: Project, study: str, version: int, watched: Path) -> list[Finding]:
    """One file's fault holds up no other. It is not in the ledger, so it is tried again after any change."""
    ledger, model = Ledger(project.folder, study), ProjectModel.of(project.folder, study, version)
    problems = {}
    for arrival in arrivals(watched, model.model):
        try:
            if not ledger.has(before := arrival.digest):
                rows, pages = _scored(arrival, model, ledger.rows(), project.notice)
                if arrival.digest == before:  # Else it is still being written, and the next run takes it.
                    ledger.add(before, rows, pages)
        except (InputError, OSError) as error:
            problems[arrival.paths[0]] = explained(error).replace(f"{watched}/", "")
    return [Finding(NOT_SCORED, "warning", f"{path.name} was not scored. {why}") for path, why in problems.items()]


def _scored(
    arrival: Arrival, model: ProjectModel, earlier: pd.DataFrame, notice: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows and the pages of the samples that are new, or whose data have changed."""
    scored, pages = patient_pages(model, arrival.file, None, arrival.origin)
    if scored.score.isna().all():
        raise InputError(" ".join(scored.note.dropna().unique()) or "No sample could be scored.")
    rows = scored[_STANDARD].assign(
        model_version=model.version,
        scored_at=datetime.now(UTC).replace(tzinfo=None),
        file=arrival.paths[0].name,
        outputs=_outputs(scored),
    )
    rows = rows[~rows.sample_id.isin(_unchanged(arrival, model, scored, earlier))]
    taken = set(earlier.page.str.casefold())
    rows = rows.assign(page=pd.Series([_page_name(sample, taken) for sample in rows.sample_id], rows.index, "str"))
    colours = project_colours(model.folder)
    return rows, {name: render_patients([pages[at]], notice, colours) for at, name in rows.page.items()}


def _outputs(scored: pd.DataFrame) -> pd.Series:
    others = scored.drop(columns=_STANDARD)
    texts = [None if others.empty else row.to_json(double_precision=6) for _, row in others.iterrows()]
    return pd.Series(texts, scored.index, "str")


def _unchanged(arrival: Arrival, model: ProjectModel, scored: pd.DataFrame, earlier: pd.DataFrame) -> set[str]:
    """The known samples to which the version that scored them gives the same score again, as in a file that grows."""
    same = set[str]()
    for version, rows in earlier[earlier.sample_id.isin(scored.sample_id)].groupby("model_version"):
        with suppress(InputError):  # A file that an earlier version cannot read is not the one that it scored.
            again = scored
            if version != model.version:
                again = score_file(model.folder, model.study, version, arrival.file, None, arrival.origin)
            both = rows.merge(again, on="sample_id")
            same.update(both.sample_id[np.isclose(both.score_x, both.score_y, rtol=0, atol=1e-6, equal_nan=True)])
    return same


def _page_name(sample: str, taken: set[str]) -> str:
    """One that any file system takes, and that is not among the ``taken``, to which it is added."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", sample)[:100] or "_"
    names = (f"{stem}{f'.{count}' * (count > 1)}.html" for count in range(1, len(taken) + 2))
    name = next(it for it in names if it.casefold() not in taken)
    taken.add(name.casefold())
    return name
