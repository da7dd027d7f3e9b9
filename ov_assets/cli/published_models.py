"""``ov predict`` for a published model."""

from pathlib import Path

from ov_assets.cli.output import print_frame, say
from ov_assets.errors import InputError
from ov_assets.orchestration.patient_pages import require_page_path, write_pages
from ov_assets.orchestration.published_models import patient_pages, published_model, score_samples
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.scoring.model import Origin


def predict_published(
    folder: Folder | None, name: str, file: str, probes: str | None, origin: Origin, report: Path | None
) -> None:
    model = published_model(name, folder)
    if report:
        require_page_path(report)
        scored, pages = patient_pages(model, file, probes, origin, folder)
        say(write_pages(report, pages, folder))
    else:
        scored = score_samples(model, file, probes, origin, folder)
    say(model.description)
    for note, count in scored.note.value_counts().items():
        say(f"{count} of {len(scored)} samples. {note}")
    if scored.drop(columns=["sample_id", "note"]).isna().all(axis=None):
        raise InputError(f"{file}: no sample could be scored.")
    print_frame(scored.drop(columns="note"))
