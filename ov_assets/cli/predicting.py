"""``ov predict``. It reads the published model directly, since going through MLflow takes seconds."""

from pathlib import Path

from ov_assets.cli.output import print_table, say
from ov_assets.cohorts.genes import to_genes
from ov_assets.cohorts.probes import possible_probes, probe_map
from ov_assets.errors import InputError, suggestion
from ov_assets.model import load_model
from ov_assets.project.folder import Folder
from ov_assets.sources.matrices import read_matrix
from ov_assets.sources.tables import read_table
from ov_assets.studies.versions import kept_versions, read_model
from ov_assets.warehouse.manifests import published


def predict_file(
    folder: Folder, study: str, file: str, version: int | None, probes: str | None, same_reference: bool
) -> None:
    champions = {name: each.study.version for name, each in published(folder, "studies").items() if each.study}
    if study not in champions and not (version and kept_versions(folder, study)):
        hint = suggestion(study, champions) if champions else "`ov run` trains the studies of ov.toml."
        raise InputError(f'No study "{study}" has a model. {hint}')
    version = champions[study] if version is None else version
    model = load_model(read_model(folder, study, version))

    map_table = read_table(Path(), probes) if probes else None
    matrix = read_matrix(Path(), file, possible_probes(map_table) if map_table else model.features)
    if map_table:
        matrix, _ = to_genes(matrix, probe_map(map_table, matrix.columns.tolist(), file))
    try:
        scored = model.predict(matrix, same_reference=same_reference)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    say(f"Scored with version {version} of {study}{', the champion' * (version == champions.get(study))}.")
    for note, count in scored.note.value_counts().items():
        say(f"{count} of {len(scored)} samples. {note}")
    columns = scored[["sample_id", "score", "call"]]
    print_table(list(columns), columns.astype(object).where(columns.notna(), None).itertuples(index=False))
    if scored.score.isna().all():
        raise InputError(f"{file}: no sample could be scored.")
