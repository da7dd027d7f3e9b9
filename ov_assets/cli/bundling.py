"""``ov bundle``, ``ov verify``, and ``ov predict`` for a bundle."""

from collections.abc import Sequence
from pathlib import Path

from ov_assets.bundles.archive import read_bundle
from ov_assets.cli.output import print_frame, say, showing_progress
from ov_assets.errors import InputError, listed, number_of
from ov_assets.project.folder import Folder
from ov_assets.studies.shared.scoring.model import Origin


def write_bundle(folder: Folder, study: str, file: Path, patient_level: bool, force: bool) -> None:
    from ov_assets.bundles.making import make_bundle

    made = make_bundle(folder, study, file, patient_level, force)
    say(f"Wrote {file}. Read its index.html before you share it.")
    for remark in made.remarks:
        say(remark)


def report_verification(file: Path, data: Sequence[Path]) -> None:
    from ov_assets.bundles.verifying import verify_bundle

    with showing_progress() as step:
        found = verify_bundle(file, data, lambda node, total: step(str(node.key), total))
    print_frame(found.checks)
    if len(found.software):
        versions = (f"{it.name} {it.here} (bundle: {it.bundle})" for it in found.software.itertuples())
        say(f"Other software ran here: {listed(versions, 8)}. The bundle's requirements.txt has its own.")
    if found.not_compared and "table" in set(found.checks.part):
        say(f"Not compared with the rerun: {', '.join(found.not_compared)}.")
    if not found.is_equal:
        rows = found.differences.groupby("status", sort=False).name
        problems = [f"{status.capitalize()}: {listed(names)}." for status, names in rows]
        stops = found.differences.detail[found.differences.part == "study"]
        raise InputError(" ".join([f"{file} is not verified.", *problems, *stops]))
    counts = found.checks.part.value_counts()
    parts = [number_of(counts.get(part, 0), part) for part in ("input", "table")] + ["the model"] * ("model" in counts)
    parts += [f"the text of {name}" for name in found.checks.name[found.checks.part == "text"]]
    say(f"Verified. The rerun agrees with {file} in {', '.join(parts[:-1])} and {parts[-1]}.")


def predict_bundled(path: str, file: str, probes: str | None, origin: Origin) -> None:
    from ov_assets.bundles.scoring import bundled_model, score_with
    from ov_assets.cli.predicting import print_scores

    bundle = read_bundle(Path(path))
    scored = score_with(bundle, file, probes, origin)
    say(f"Scored with the model of the study {bundle.record.study}, bundled on {bundle.record.made}.")
    if origin.has_sheet and not bundled_model(bundle).covariates:
        say("It takes no covariates from --samples, so the sheet was not read.")
    print_scores(scored, file, origin)
