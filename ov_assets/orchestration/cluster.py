"""joblib's Dask backend behind `in_parallel`. Only the scheduler that ``ov.toml`` names is ever connected to."""

import errno
import logging
import pickle
import platform
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial, wraps
from importlib.metadata import version
from typing import Any

import cloudpickle

from ov_assets.methods.parallel import Pool, Task, elsewhere, on_one_core, submitting
from ov_assets.orchestration.code_versions import package_version
from ov_assets.orchestration.node import Context, Node

SECONDS_TO_CONNECT = 5
SECONDS_FOR_NEW_WORKERS = 60
"""How long a loop that has lost all its workers waits for others."""

_MEND = "or remove [cluster] from ov.toml to work on this machine"


class ClusterError(OSError):
    """No fault of the project's inputs, so the sensor tries again."""

    def __init__(self, message: str) -> None:
        super().__init__(errno.EIO, message)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClusterError, (self.strerror,)


class Cluster:
    """One run's use of a scheduler. Each loop has a connection of its own, whose end frees what the workers hold."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._unreachable = ""

    def behind(self, node: Node) -> Node:
        """The node, with its loops on the cluster."""

        @wraps(node.compute)
        def compute(context: Context) -> Any:
            token = elsewhere.set(self.pool)
            try:
                return node.compute(context)
            finally:
                elsewhere.reset(token)

        return replace(node, compute=compute)

    @contextmanager
    def pool(self, task: Task) -> Iterator[Pool]:
        from joblib import parallel_config

        def start(item: Any) -> Callable[[], Any]:
            return partial(self._result, client, submit(_do, parcel, cloudpickle.dumps(item)))

        with self.connected() as client, ExitStack() as stack:
            with self._explaining():
                width = max(sum(client.nthreads().values()), 1)
                # Scattered data would be lost with the workers that hold it. The scheduler keeps a task's arguments.
                parcel = client.submit(_Parcel, cloudpickle.dumps(task), software(), pure=False)
                with parallel_config("dask", client=client, wait_for_workers_timeout=0) as config:
                    submit = stack.enter_context(submitting(config["backend"], width))
            yield Pool(width, start)

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A client of a cluster that has workers, all of which compute as this machine does."""
        with self._client() as client:
            with self._explaining():
                try:
                    scheduler = client.run_on_scheduler(software)
                except (ImportError, AttributeError) as error:
                    scheduler = error
                workers = client.run(software, on_error="return")
            # A worker that has just died answers with an OSError.
            workers = {f"worker {name}": found for name, found in workers.items() if not isinstance(found, OSError)}
            for name, found in ({f"scheduler {self._address}": scheduler} | workers).items():
                _require_same(name, found if isinstance(found, str) else "no ov-assets, or an older one", software())
            if not workers:
                raise self._without_workers()
            yield client

    def _client(self) -> Any:
        try:
            import dask.config
            from distributed import Client
        except ImportError:
            raise ClusterError(
                'ov.toml names a cluster, which needs Dask. Install it: pip install "ov-assets[cluster]"'
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"})
        if not self._unreachable:  # The run's other steps need not wait to learn the same.
            try:
                return Client(self._address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
            except (OSError, RuntimeError, TypeError) as error:  # The last is Dask's word for TLS without certificates.
                self._unreachable = str(error.__cause__ or error).rpartition(">: ")[2].rstrip(".") or "no answer"
        certificates = " and Dask's TLS settings" * self._address.startswith("tls")
        raise ClusterError(
            f"The Dask scheduler at {self._address} cannot be reached ({self._unreachable}). Start it, check its "
            f"address{certificates}, {_MEND}"
        )

    def _result(self, client: Any, future: Future[bytes]) -> Any:
        from distributed import KilledWorker

        staffed = time.monotonic()
        with self._explaining():
            while wait([future], timeout=2).not_done:
                if client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > SECONDS_FOR_NEW_WORKERS:
                    raise self._without_workers()
            if isinstance(error := future.exception(), CancelledError):
                raise error
        if isinstance(error, KilledWorker):
            raise ClusterError(f"Each Dask worker that took up one task died. Give the workers more memory, {_MEND}")
        return pickle.loads(future.result())

    def _without_workers(self) -> ClusterError:
        return ClusterError(
            f"The Dask scheduler at {self._address} has no workers. Start some with `dask worker {self._address}`, "
            f"{_MEND}"
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        from distributed.client import ClosedClientError

        try:
            yield
        except ClusterError:
            raise
        except (OSError, CancelledError, ClosedClientError):
            raise ClusterError(
                f"The Dask scheduler at {self._address} was lost. Finished steps are kept. Start it again, {_MEND}"
            ) from None


def software() -> str:
    """What has to agree for results to be equal, and for a task to be understood at all."""
    python = ".".join(platform.python_version_tuple()[:2])
    return f"ov-assets {version('ov-assets')} (code {package_version()}) on Python {python}"


def _require_same(name: str, found: str, wanted: str) -> None:
    if found != wanted:
        raise ClusterError(
            f"The Dask {name} has {found}, and this run has {wanted}. Install the same ov-assets and numerical "
            "libraries there, and restart it"
        )


@dataclass
class _Parcel:
    """A loop's task with all that it holds. A worker fetches it once, and unpacks it once."""

    packed: bytes
    software: str

    @cached_property
    def task(self) -> Task:
        _require_same("worker that joined during the run", software(), self.software)
        task: Task = pickle.loads(self.packed)
        return task

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.packed, self.software)


def _do(parcel: _Parcel, item: bytes) -> bytes:
    """Items and results travel as bytes, since Dask would look inside them for tasks, and make arrays read-only."""
    return bytes(cloudpickle.dumps(on_one_core(parcel.task, pickle.loads(item))))
