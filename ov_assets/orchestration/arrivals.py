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
from ov_assets.orchestration.scoring import ProjectModel, score_file
from ov_assets.project.config import Project
from ov_assets.reports.patient_page import render_patients
from ov_assets.studies.kind import kinds
from ov_assets.studies.shared.scoring.model import Origin
from ov_assets.warehouse.ledger import Ledger

NOT_SCORED = "not_scored"
_IGNORED = re.compile(r"(\.|~\$).*|.*(~|\.(part|partial|filepart|crdownload|tmp))|thumbs\.db|desktop\.ini", re.I)
_SHEET = re.compile(r"(.+)\.samples(\.\w+)(\.gz)?", re.I)
_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_STANDARD = ["sample_id", "score", "call", "note"]


@dataclass(frozen=True)
class Arrival:
    """A file of samples or a folder of their files, and the sample sheets that are named after it."""

    path: Path
    sheets: list[Path]

    @property
    def digest(self) -> str:
        return digest(list(map(file_digest, [self.path, *self.sheets])))

    @property
    def origin(self) -> Origin:
        if len(self.sheets) > 1:
            raise InputError(f"It has several sample sheets: {listed(it.name for it in self.sheets)}. Keep one.")
        return Origin(samples=next(iter(self.sheets), None))


def score_arrivals(project: Project, study: str, version: int, watched: Path) -> list[Finding]:
    """One file's fault holds up no other. It is not in the ledger, so it is tried again after any change."""
    ledger, model = Ledger(project.folder, study), ProjectModel.of(project.folder, study, version)
    paths = sorted(it for it in watched.iterdir() if not _IGNORED.fullmatch(it.name))
    if kinds()[model.model.kind].score_sheet:  # The other files are the scans that such sheets list.
        paths = [it for it in paths if it.suffix.casefold() in _TABLES]
    sheets = {it: found[1].casefold() for it in paths if (found := _SHEET.fullmatch(it.name))}
    arrivals = [
        Arrival(path, [sheet for sheet, stem in sheets.items() if stem in _stems(path)])
        for path in paths
        if path not in sheets
    ]
    problems = {
        sheet: "No file of samples has its name." for sheet in sheets if not any(sheet in it.sheets for it in arrivals)
    }
    for arrival in arrivals:
        try:
            if not ledger.has(before := arrival.digest):
                rows, pages = _scored(arrival, model, ledger.rows(), project.notice)
                if arrival.digest == before:  # Else it is still being written, and the next run takes it.
                    ledger.add(before, rows, pages)
        except (InputError, OSError) as error:
            problems[arrival.path] = explained(error).replace(f"{watched}/", "")
    return [Finding(NOT_SCORED, "warning", f"{path.name} was not scored. {why}") for path, why in problems.items()]


def _stems(path: Path) -> set[str]:
    name = path.name.casefold()
    return {name, Path(name.removesuffix(".gz")).stem}


def _scored(
    arrival: Arrival, model: ProjectModel, earlier: pd.DataFrame, notice: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The rows and the pages of the samples that are new, or whose data have changed."""
    scored, pages = patient_pages(model, str(arrival.path), None, arrival.origin)
    if scored.score.isna().all():
        raise InputError(" ".join(scored.note.dropna().unique()) or "No sample could be scored.")
    rows = scored[_STANDARD].assign(
        model_version=model.version,
        scored_at=datetime.now(UTC).replace(tzinfo=None),
        file=arrival.path.name,
        outputs=_outputs(scored),
    )
    rows = rows[~rows.sample_id.isin(_unchanged(arrival, model, scored, earlier))]
    taken = set(earlier.page.str.casefold())
    rows = rows.assign(page=pd.Series([_page_name(sample, taken) for sample in rows.sample_id], rows.index, "str"))
    return rows, {name: render_patients([pages[at]], notice) for at, name in rows.page.items()}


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
                again = score_file(model.folder, model.study, version, str(arrival.path), None, arrival.origin)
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
