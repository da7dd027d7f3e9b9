"""Why a download failed, and whether asking again could help."""

RETRIES = 4


class Fault(Exception):
    """Its text completes "could not be downloaded: …", and holds no credential.

    Attributes:
        retries: How many more attempts this sort of fault deserves.
        wait: Seconds that the server asked for.
    """

    def __init__(self, reason: str, retries: int = 0, wait: float = 0) -> None:
        super().__init__(reason)
        self.retries, self.wait = retries, wait


class Absent(Fault):
    """The server says that it has no such file."""


class Unfit(Fault):
    """The bytes are not the whole of a data file, so none of them is kept."""
