"""The root assets that are downloaded. Only computing and rechecking them touch the network."""

import uuid
from pathlib import Path

import pandas as pd

from ov_assets.errors import InputError
from ov_assets.orchestration.digests import content_size, digest, file_digest
from ov_assets.orchestration.input_file import InputFile
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.sources.remote.downloads import BY_HAND, Downloads
from ov_assets.sources.remote.supply import Supply


def remote_node(
    folder: Folder, key: Key, owner: str, place: str, supply: Supply, settings: str, inputs: tuple[Key, ...] = ()
) -> Node:
    """A node whose output is an ``InputFile``. ``place`` starts its error messages."""
    cache, by_hand = Downloads(folder).cache, folder.root / BY_HAND
    revision = cache / "revisions" / key.group / key.step

    def fetch(_: Context) -> InputFile:
        downloads = Downloads(folder)
        try:
            made = supply.make(downloads)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        path = _written(folder, made, cache / "tables" / f"{key}.tsv") if isinstance(made, pd.DataFrame) else made
        file = (downloads.shown(path), file_digest(path), content_size(path)) if path else ("", "", 0)
        return InputFile(*file, list(downloads.origins.values()), downloads.findings)

    def observe() -> str:
        """Downloading leaves this as it is, so that a node is fresh once it has run."""
        placed = sorted({path for pattern in supply.by_hand for path in by_hand.glob(pattern)})
        contents = [(path.name, file_digest(path)) for path in placed if not path.name.startswith(".")]
        return digest(contents, revision.read_text() if revision.exists() else "")

    def is_intact(context: Context) -> bool:
        last = context.load(key, InputFile)
        is_there = not last.path or file_digest(folder.root / last.path) == last.sha256
        return is_there and all(map(Downloads(folder).is_current, last.origins))

    def recheck() -> None:
        records, downloads = Records(folder), Downloads(folder)
        success = records.success(key)
        is_stored = success is not None and records.store.path(success.version).exists()
        origins = records.load(key, InputFile).origins if is_stored else []
        changes = [downloads.recheck(origin, supply.url) for origin in origins]
        # A download that failed is tried again with each check, and no sooner.
        if any(changes) or records.failure(key):
            revision.parent.mkdir(parents=True, exist_ok=True)
            revision.write_text(uuid.uuid4().hex)

    return Node(
        key,
        owner,
        supply.description,
        fetch,
        InputFile,
        inputs,
        settings=settings,
        observe=observe,
        watched=(by_hand,),
        recheck=recheck,
        is_intact=is_intact,
        checks={"outdated_source": "No newer version is known to be at the source."},
        tools=("file",),
        is_quick=True,
    )


def _written(folder: Folder, table: pd.DataFrame, path: Path) -> Path:
    with folder.replacing(path) as draft:
        table.to_csv(draft, sep="\t", index=False, lineterminator="\n")
    return path
