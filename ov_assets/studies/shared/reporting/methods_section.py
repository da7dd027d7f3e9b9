"""The methods section that ends a study's report, written from the table `provenance`."""

import json
from collections.abc import Mapping

from pydantic import TypeAdapter

from ov_assets.project.study_settings import StudySettings
from ov_assets.studies.kind import Kind
from ov_assets.studies.results import Results
from ov_assets.studies.shared.reporting.sentences import paragraph, series

_OF_THIS_RUN = ("validate", "freeze")


def methods_section(kind: Kind, results: Results, settings: StudySettings) -> list[str]:
    """Paragraphs on the data, the analysis and the software. A frozen model's training is told as it happened."""

    def recorded(run: str, part: str) -> dict[str, str]:
        return dict(results.table("provenance", run=run, kind=part)[["name", "value"]].to_numpy())

    latest = "validation" if settings.freeze else "training"
    then, now = recorded("training", "setting"), recorded(latest, "setting")
    ran = _as_recorded(settings, now | {key: value for key, value in then.items() if key not in _OF_THIS_RUN})
    trained_on = {
        name: text for name, text in recorded("training", "cohort").items() if name not in _validation_cohorts(then)
    }
    cohorts = trained_on | {
        name: text for name, text in recorded(latest, "cohort").items() if name in _validation_cohorts(now) or not then
    }
    files = recorded(latest, "file") | recorded("training", "file")
    data = paragraph(
        *(f"Cohort {name}{_role(name, ran) * bool(kind.model)} has {text}." for name, text in cohorts.items()),
        f"The study was limited to samples where {ran.where}." * bool(ran.where),
        f"The study also read {series(f'its {use} from {text}' for use, text in files.items())}." * bool(files),
    )
    used, using = recorded("training", "software"), recorded(latest, "software")
    if not then:
        frozen = f"The model is version {settings.freeze}, which was stored without a record of its settings."
        return [data, frozen, f"Validation ran in {versions(using)}."]
    changed = [
        f"{key} = {now[key]}"
        for key in now
        if key not in (*_OF_THIS_RUN, "train") and then.get(key, now[key]) != now[key]
    ]
    freezing = paragraph(
        f"The model was frozen as version {settings.freeze}, and later data only validated it.",
        f"Validation ran with other settings than those above: {'; '.join(changed)}." * bool(changed),
        f"Validation ran in {versions(using)}." * (using != used),
    )
    software = f"The analysis ran in {versions(used)}, with the random seed {ran.seed}."
    return [data, kind.methods(results, ran), paragraph(software, freezing * bool(settings.freeze))]


def versions(software: Mapping[str, str]) -> str:
    return series(f"{name} {version}" for name, version in software.items())


def _validation_cohorts(recorded: Mapping[str, str]) -> list[str]:
    return list(json.loads(recorded.get("validate", "[]")))


def _role(cohort: str, settings: StudySettings) -> str:
    return " (training)" if cohort in settings.train else " (validation)" * (cohort in settings.validation)


def _as_recorded(settings: StudySettings, recorded: Mapping[str, str]) -> StudySettings:
    """Key by key, since the rules that held a version's keys together may not be this release's."""
    values = {
        name: TypeAdapter(field.rebuild_annotation()).validate_json(recorded[field.alias or name])
        for name, field in type(settings).model_fields.items()
        if not field.exclude
    }
    return settings.model_copy(update=values)
