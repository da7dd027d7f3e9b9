"""``ov predict``."""

from ov_assets.api import Project
from ov_assets.cli.output import print_frame, say
from ov_assets.errors import InputError, listed
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.scoring.model import Origin


def predict_file(
    folder: Folder, study: str, file: str, version: int | None, probes: str | None, origin: Origin
) -> None:
    project = Project(folder)
    champions = project.champions
    version = champions.get(study) if version is None else version
    scored = project.predict(study, file, version, probes, origin)

    say(f"Scored with version {version} of {study}{', the champion' * (version == champions.get(study))}.")
    for note, count in scored.note.value_counts().items():
        say(f"{count} of {len(scored)} samples. {note}")
    for column in scored.columns.difference(["sample_id", "score", "call", "note"]):
        values = scored.set_index("sample_id")[column].dropna()
        say(f"{column}: {listed((f'{sample} {value:.3f}' for sample, value in values.items()), 50) or 'none'}.")
    print_frame(scored[["sample_id", "score", "call"]])
    if scored.score.isna().all():
        raise InputError(f"{file}: no sample could be scored.")
