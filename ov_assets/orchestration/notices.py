"""What a run mended by itself. Each stays in `ov status` until an `ov run` has printed it."""

from ov_assets.project.folder import Folder

FILE = "notices.txt"


def notices(folder: Folder) -> list[str]:
    path = folder.state / FILE
    return path.read_text(encoding="utf-8", errors="replace").split("\0")[:-1] if path.exists() else []


def add_notice(folder: Folder, text: str) -> None:
    """The caller holds the write lock."""
    texts = dict.fromkeys([*notices(folder), text])
    folder.write(folder.state / FILE, "".join(f"{each}\0" for each in texts).encode(errors="replace"))


def take_notices(folder: Folder) -> list[str]:
    taken = notices(folder)
    (folder.state / FILE).unlink(missing_ok=True)
    return taken
