"""`[cluster]`, on real `dask scheduler` and `dask worker` processes."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import ov_assets
from ov_assets.cohorts.assays.scans import ROLES, Scans
from ov_assets.demo.scans import write_patients
from ov_assets.errors import InputError, explained
from ov_assets.methods.parallel import elsewhere, in_parallel
from ov_assets.orchestration import cluster
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import build_graph, load_project
from ov_assets.orchestration.node import Key
from ov_assets.orchestration.records import Records
from ov_assets.project.folder import Folder
from ov_assets.studies.imaging.extraction import measure_all
from ov_assets.studies.imaging.extraction_settings import Extraction
from ov_assets.studies.results import Results, combined
from ov_assets.studies.workspace import Workspace
from ov_assets_tests.projects import edit, not_fresh, refresh
from ov_assets_tests.servers import dask_scheduler, dask_worker

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def staffed(tmp_path_factory):
    """The address of a scheduler with two workers, and their process ids."""
    folder = tmp_path_factory.mktemp("dask")
    # Left on, it frees an idle worker's copy of the shared values at moments that a test cannot foresee.
    steady = {"DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__START": "False"}
    with dask_scheduler(folder, **steady) as (address, _), ExitStack() as stack:
        yield address, {stack.enter_context(dask_worker(folder, address)).pid for _ in range(2)}


@contextmanager
def on(address):
    token = elsewhere.set(cluster.Cluster(address).pool)
    try:
        yield
    finally:
        elsewhere.reset(token)


def failure(address, work=abs, items=(1,)):
    with on(address), pytest.raises(cluster.ClusterError) as caught:
        list(in_parallel(work, items, "fold"))
    return explained(caught.value)


def name_cluster(project, address):
    with (project / "ov.toml").open("a") as file:
        file.write(f'\n[cluster]\nscheduler = "{address}"\n')


def tasks_done(address):
    with distributed.Client(address, set_as_default=False) as client:
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def assert_close(remote, local):
    """The workers may use another of BLAS's kernels, as on other processors, which shows in the last digits."""
    assert_frame_equal(remote, local, rtol=1e-7, atol=1e-9)


def test_a_study_on_the_cluster_gives_the_same_results_and_the_address_makes_nothing_stale(project, staffed):
    refresh(project)
    records, steps = Records(Folder(project)), ("shortlist", "svm_rfe", "nested_validation", "as_published", "model")
    keys, before = [Key("markers", step) for step in steps], tasks_done(staffed[0])
    local = combined(records.load(key, Results) for key in keys).tables
    name_cluster(project, staffed[0])
    assert not not_fresh(project)
    executor = Executor(build_graph(load_project(Folder(project))), records, forced=keys)
    for key in keys:
        executor.refresh(key)
    remote = combined(records.load(key, Results) for key in keys).tables
    assert remote.keys() == local.keys() >= {"panels", "predictions", "performance"}
    for name in local:
        assert_close(remote[name], local[name])
    assert tasks_done(staffed[0]) - before >= 2 * 3 + 2 * 3  # Two loops over resamples, and two over folds.


def test_scans_are_measured_on_the_cluster_as_they_are_here(tmp_path, staffed):
    sheet = write_patients(tmp_path, "lab", 3, read_twice=1).set_index("sample_id")
    files = sheet[list(ROLES)].fillna("")
    files.iloc[2, 1] = files.iloc[2, 0].replace("image", "lost")
    arguments = [Scans("lab", files)], Extraction(filters=["wavelet"]), Workspace(tmp_path), True
    before, (local, findings) = tasks_done(staffed[0]), measure_all(*arguments)
    with on(staffed[0]):
        remote, remote_findings = measure_all(*arguments)
    assert tasks_done(staffed[0]) - before > 3
    assert list(remote) == [("lab", "lab_001"), ("lab", "lab_002")]
    for there, here in zip(remote.values(), local.values(), strict=True):
        assert_close(there.features, here.features)
        assert_close(there.second, here.second)
        assert there.facts == pytest.approx(here.facts, nan_ok=True)
        assert there.habitats == here.habitats
    assert remote_findings == findings != []


def test_a_cluster_that_only_the_environment_names_gets_nothing(project, staffed, monkeypatch):
    monkeypatch.setenv("DASK_SCHEDULER_ADDRESS", staffed[0])
    edit(project / "ov.toml", "trees = 40", "trees = 41")
    executor = Executor(build_graph(load_project(Folder(project))), Records(Folder(project)))
    before = tasks_done(staffed[0])
    with distributed.Client(staffed[0]):  # As in a notebook.
        executor.refresh(Key("markers", "shortlist"))
    assert Key("markers", "shortlist") in executor.computed
    assert tasks_done(staffed[0]) == before


def test_a_large_matrix_reaches_each_worker_once(staffed):
    address, pids = staffed
    matrix = np.random.default_rng(0).random((40, 50_000))

    def work(row, values):
        return values[row].sum(), os.getpid(), id(values)

    sizes, write = [], distributed.comm.tcp.TCP.write

    async def counting(self, *arguments, **options):
        sizes.append(await write(self, *arguments, **options))
        return sizes[-1]

    with pytest.MonkeyPatch.context() as patch, on(address):
        patch.setattr(distributed.comm.tcp.TCP, "write", counting)
        sums, workers, copies = zip(*in_parallel(work, range(40), "fold", matrix), strict=True)
    assert list(sums) == [row.sum() for row in matrix]
    assert matrix.nbytes < sum(sizes) < 1.05 * matrix.nbytes
    assert set(workers) == pids
    assert len(set(zip(workers, copies, strict=True))) == 2
    with distributed.Client(address, set_as_default=False) as client:
        fetched = client.run(lambda dask_worker: [each["keys"] for each in dask_worker.transfer_incoming_log])
    keys = [key for log in fetched.values() for each in log for key in each]
    assert len(keys) == len(set(keys))


def test_a_tasks_error_arrives_as_itself(staffed):
    def work(item):
        raise (InputError("Patient 3 has no mask.") if item else FileNotFoundError("the task's own"))

    with on(staffed[0]), pytest.raises(InputError, match=r"^Patient 3 has no mask\.$"):
        list(in_parallel(work, [1], "patient"))
    with on(staffed[0]), pytest.raises(FileNotFoundError):
        list(in_parallel(work, [0], "patient"))


def test_trouble_with_workers_and_scheduler(tmp_path, monkeypatch):
    """One story, since each process takes a second or two to start."""
    with dask_scheduler(tmp_path) as (address, scheduler):
        assert failure(address).startswith(f"The Dask scheduler at {address} has no workers. ")

        other = shutil.copytree(Path(ov_assets.__file__).parent, tmp_path / "other" / "ov_assets")
        edit(other / "errors.py", "The one", "An")
        with dask_worker(tmp_path, address, PYTHONPATH=str(other.parent)):
            assert f"and this run has {cluster.software()}. Install the same" in failure(address)

        # The only worker dies with the only copy of the shared values, and another takes over.
        with dask_worker(tmp_path, address) as first, on(address):
            results = in_parallel(lambda item, values: values[item], range(9), "fold", list("abcdefghi"))
            assert next(results) == "a"
            first.kill()
            with dask_worker(tmp_path, address):
                assert "".join(results) == "bcdefghi"
                monkeypatch.setattr(cluster, "SECONDS_FOR_NEW_WORKERS", 0)
                assert "has no workers" in failure(address, lambda _: os.kill(os.getpid(), signal.SIGKILL))

        with dask_worker(tmp_path, address):
            assert f"at {address} was lost" in failure(
                address, lambda pid: os.kill(pid, signal.SIGKILL), [scheduler.pid]
            )


def test_a_scheduler_that_cannot_be_reached_is_named_and_tried_again(project, monkeypatch):
    address = os.environ["OV_MIRROR"].replace("http", "tcp")  # A port that nothing listens on.
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.3)
    name_cluster(project, address)
    edit(project / "ov.toml", "trees = 40", "trees = 41")
    with pytest.raises(cluster.ClusterError):
        refresh(project)
    failed = Records(Folder(project)).failure(Key("markers", "shortlist"))
    # Dask gives the error of its last try, which may have had no time left.
    opening = f"The Dask scheduler at {address} cannot be reached ("
    assert failed.message.startswith((f"{opening}ConnectionRefusedError", f"{opening}no answer"))
    assert not failed.is_lasting


def test_without_dask_the_extra_is_named(staffed, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install "ov-assets[cluster]"' in failure(staffed[0])


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL is not installed")
def test_tls_as_the_docs_set_it_up(tmp_path):
    import dask.config

    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=dask"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    variables = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(certificate)} | {
        f"DASK_DISTRIBUTED__COMM__TLS__{role}__{name}": str(path)
        for role in ("SCHEDULER", "WORKER", "CLIENT")
        for name, path in (("KEY", key), ("CERT", certificate))
    }
    with dask_scheduler(tmp_path, "tls", **variables) as (address, _), dask_worker(tmp_path, address, **variables):
        assert "Dask's TLS settings" in failure(address)
        files = {"ca-file": str(certificate), "client.key": str(key), "client.cert": str(certificate)}
        with dask.config.set({f"distributed.comm.tls.{name}": path for name, path in files.items()}), on(address):
            assert list(in_parallel(abs, [-1, -2], "fold")) == [1, 2]
