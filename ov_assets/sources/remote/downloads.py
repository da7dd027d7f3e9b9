"""A project's downloads. A file placed by hand comes first, then the cache, and only then the network."""

import hashlib
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from ov_assets.errors import InputError
from ov_assets.findings import Finding
from ov_assets.project.folder import Folder
from ov_assets.sources.remote.addresses import mirrored, public
from ov_assets.sources.remote.faults import Absent, Fault
from ov_assets.sources.remote.integrity import check_body, checksum
from ov_assets.sources.remote.receipts import Origin, Receipt

BY_HAND = "downloads"
"""The folder of a project in which a file stands in for the download of the same name."""


@dataclass(frozen=True)
class Remote:
    """A file to download.

    Attributes:
        name: Its path below the cache and below ``downloads/``.
        md5: As its publisher gives it.
        is_fixed: Its address names a release, so that it is not checked for updates.
    """

    name: str
    url: str = field(repr=False)
    md5: str = ""
    is_fixed: bool = False


class NotFound(InputError):
    """The server has none of the files that were asked for."""


def safe_name(text: str) -> str:
    """A file's own name from text that a server or a user wrote. It cannot lead to another folder."""
    return re.sub(r"[^\w.+ -]", "_", re.split(r"[/\\]", text)[-1])[-100:].strip(". ") or "file"


def short_digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class Downloads:
    """Hands out files, and keeps the origin of each. Whoever calls `get` holds the project's write lock."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.cache = folder, folder.state / "downloads"
        self.origins: dict[str, Origin] = {}
        self.findings: list[Finding] = []
        self._paths: dict[str, Path] = {}

    def get(self, *choices: Remote) -> Path:
        """The first of several forms of one file that is at hand or, failing that, that the server has."""
        if path := self.at_hand(*choices):
            return path
        absences = []
        for remote in choices:
            try:
                return self._fetch(remote, None)
            except Absent as absence:
                absences.append(absence)
            except Fault as fault:
                raise InputError(_failure(choices, fault)) from None
        raise NotFound(_failure(choices, absences[0]))

    def at_hand(self, *choices: Remote) -> Path | None:
        """As `get`, but of files placed by hand or cached."""
        for find in (self._by_hand, self._cached):
            for remote in choices:
                if path := self._paths.get(remote.name) or find(remote):
                    return self._paths.setdefault(remote.name, path)
        return None

    def names_at_hand(self, pattern: str) -> list[str]:
        """Of the files that are placed by hand or cached, the names that match a glob pattern."""
        folders = self.folder.root / BY_HAND, self.cache / "files"
        return sorted({path.name for folder in folders for path in folder.glob(pattern)})

    def look_up(self, url: str) -> str:
        """A short page that helps to find a file. It is not kept, and empty if the server does not give it."""
        from ov_assets.sources.remote.transfer import read_text

        try:
            return read_text(url)
        except Fault:
            return ""

    def note(self, message: str) -> None:
        """Record a decision that a source took."""
        self.findings.append(Finding("source", "info", message))

    def shown(self, path: Path) -> str:
        """A path as the readers take it, and as it stays right when the project moves."""
        return path.relative_to(self.folder.root).as_posix()

    def is_current(self, origin: Origin) -> bool:
        """Whether the cache still holds these bytes, which another cohort's update may have replaced."""
        return not origin.retrieved or self._receipt_path(origin.name, origin.sha256).exists()

    def recheck(self, origin: Origin, url: str = "") -> bool:
        """Ask the server, and say whether what was made from this file must be made again. The next `get` fetches it.

        Args:
            url: The address with its credentials, which the receipt lacks.
        """
        receipt = Receipt.read(self._receipt_path(origin.name, origin.sha256))
        if not (origin.retrieved and receipt and receipt.url):
            return False
        from ov_assets.sources.remote.transfer import has_changed

        outdated = self._outdated_path(origin.name)
        was_in_doubt = outdated.exists()
        try:
            changed = has_changed(url or receipt.url, receipt.stamp, origin.sha256, origin.size)
        except Fault:  # The next `get` then reports the fault beside the cached copy, unless it has passed.
            changed = True
        if changed:
            outdated.touch()
        else:
            outdated.unlink(missing_ok=True)
        return changed or was_in_doubt

    def _by_hand(self, remote: Remote) -> Path | None:
        # Some browsers unpack what they download.
        for name in (remote.name, remote.name.removesuffix(".gz"), f"{remote.name}.gz"):
            if (path := self.folder.root / BY_HAND / name).is_file():
                try:
                    check_body(path, name, remote.md5)
                except Fault as fault:
                    raise InputError(
                        f"{BY_HAND}/{name} cannot be used: {fault}. Download {public(mirrored(remote.url))} again, "
                        "or delete the file."
                    ) from None
                origin = Origin(name, public(remote.url), "", path.stat().st_size, checksum(path))
                self.origins[remote.name] = origin
                return path
        return None

    def _cached(self, remote: Remote) -> Path | None:
        path = self.cache / "files" / remote.name
        receipt = Receipt.read(self._receipt_path(remote.name, checksum(path))) if path.is_file() else None
        if receipt is None:
            return None
        if self._outdated_path(remote.name).exists():
            try:
                return self._fetch(remote, receipt)
            except Fault as fault:
                message = (
                    f"{remote.name} could not be brought up to date: {fault}. "
                    f"The copy of {receipt.origin.retrieved[:10]} was used."
                )
                self.findings.append(Finding("outdated_source", "warning", message))
        self.origins[remote.name] = receipt.origin
        return path

    def _fetch(self, remote: Remote, last: Receipt | None) -> Path:
        from ov_assets.sources.remote.transfer import download

        path, partial = self.cache / "files" / remote.name, self.cache / "partial" / short_digest(remote.name)
        partial.parent.mkdir(parents=True, exist_ok=True)
        stamp = download(remote.url, partial, path.name, lambda body: check_body(body, remote.name, remote.md5))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        origin = Origin(remote.name, public(mirrored(remote.url)), now, partial.stat().st_size, checksum(partial))
        if last and last.origin.sha256 == origin.sha256:
            origin = last.origin
        receipt = Receipt(origin=origin, stamp=stamp, url="" if remote.is_fixed else public(remote.url))
        # A receipt is named after its bytes, and written first: whenever the process dies, the file in place has one.
        receipt_path = self._receipt_path(remote.name, origin.sha256)
        self.folder.write(receipt_path, receipt.model_dump_json(indent=2).encode())
        with self.folder.replacing(path) as draft:
            partial.replace(draft)
        for other in set(receipt_path.parent.iterdir()) - {receipt_path}:
            other.unlink()
        self.origins[remote.name] = origin
        return path

    def _receipt_path(self, name: str, sha256: str) -> Path:
        return self.cache / "receipts" / name / f"{sha256}.json"

    def _outdated_path(self, name: str) -> Path:
        return self.cache / "receipts" / name / "outdated"


def _failure(choices: tuple[Remote, ...], fault: Fault) -> str:
    first, *others = (
        f"{public(mirrored(it.url))} by hand, and save it in the project as {BY_HAND}/{it.name}" for it in choices
    )
    return (
        f"{Path(choices[0].name).name} could not be downloaded: {fault}. Run again later, or download {first}"
        + "".join(f" (if that does not exist, download {other})" for other in others)
    )
