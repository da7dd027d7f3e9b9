"""The root assets that are downloaded. Only computing and rechecking them touch the network."""

import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import TypeAdapter

from ov_assets.errors import InputError
from ov_assets.orchestration.digests import content_size, digest, file_digest
from ov_assets.orchestration.node import Context, Key, Node
from ov_assets.orchestration.nodes.input_file import InputFile
from ov_assets.project.folder import Folder
from ov_assets.project.lock import writing
from ov_assets.sources.remote.downloads import BY_HAND, Downloads
from ov_assets.sources.remote.receipts import Origin
from ov_assets.sources.remote.remote_file import RemoteFile

_ORIGINS = TypeAdapter(list[Origin])


def remote_node(
    folder: Folder,
    key: Key,
    owner: str,
    place: str,
    remote_file: RemoteFile,
    settings: str,
    inputs: tuple[Key, ...] = (),
) -> Node:
    """A node whose output is an ``InputFile``. ``place`` starts its error messages."""
    cache, by_hand = Downloads(folder).cache, folder.root / BY_HAND
    revision, attempt = (cache / "steps" / f"{key}.{part}" for part in ("revision", "origins"))

    def fetch(_: Context) -> InputFile:
        downloads = Downloads(folder)
        with writing(folder):  # ``ov check`` computes without the lock.
            try:
                made = remote_file.make(downloads)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            finally:
                # Kept after a failure too: a file that was of no use may be mended at its source.
                folder.write(attempt, _ORIGINS.dump_json(list(downloads.origins.values())))
            path = _written(folder, made, cache / "tables" / f"{key}.tsv") if isinstance(made, pd.DataFrame) else made
            file = (downloads.shown(path), file_digest(path), content_size(path)) if path else ("", "", 0)
        return InputFile(*file, list(downloads.origins.values()), downloads.findings)

    def observe() -> str:
        """Downloading leaves this as it is, so that a node is fresh once it has run."""
        placed = sorted({path for pattern in remote_file.by_hand for path in by_hand.glob(pattern)})
        contents = [(path.name, file_digest(path)) for path in placed if not path.name.startswith(".")]
        return digest(contents, revision.read_text() if revision.exists() else "")

    def is_intact(context: Context) -> bool:
        last = context.load(key, InputFile)
        is_there = not last.path or file_digest(folder.root / last.path) == last.sha256
        return is_there and all(map(Downloads(folder).is_current, last.origins))

    def recheck() -> None:
        origins = _ORIGINS.validate_json(attempt.read_bytes()) if attempt.exists() else []
        if [origin for origin in origins if Downloads(folder).recheck(origin, remote_file.url)]:
            revision.write_text(uuid.uuid4().hex)

    return Node(
        key,
        owner,
        remote_file.description,
        fetch,
        InputFile,
        inputs,
        settings=settings,
        observe=observe,
        watched=(by_hand,),
        recheck=recheck,
        is_intact=is_intact,
        checks={"outdated_source": "The last check for updates reached the source, and any update was downloaded."},
        tools=("file",),
        is_quick=True,
    )


def _written(folder: Folder, table: pd.DataFrame, path: Path) -> Path:
    with folder.replacing(path) as draft:
        pyarrow.csv.write_csv(
            pa.Table.from_pandas(table, preserve_index=False), draft, pyarrow.csv.WriteOptions(delimiter="\t")
        )
    return path
