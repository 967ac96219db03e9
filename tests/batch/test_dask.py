"""Result folders on a real scheduler and real worker processes, all on loopback."""

import pickle
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import fcars
from fcars.batch import _dask, _remote
from tests.batch.support import assert_holds, parts, wait_until

# Loaded into a worker: its third part is written, but never gets its name.
HOLD_AT_THIRD_PART = """
import os, pathlib, threading
room = iter(range(2))
def fsync(_):
    if next(room, None) is None:
        pathlib.Path("held").touch()
        threading.Event().wait()
os.fsync = fsync
"""
# Its third part is never uploaded.
HOLD_AT_THIRD_UPLOAD = """
import pathlib, threading
from fcars.batch._remote import Remote
def held_write(*arguments, room=iter(range(2)), write=Remote.write):
    if next(room, None) is None:
        pathlib.Path("held").touch()
        threading.Event().wait()
    return write(*arguments)
Remote.write = held_write
"""
CLIENT = """
import pickle, sys, fcars
context, url, options = pickle.load(sys.stdin.buffer)
fcars.write_concepts(context, url, **options)
"""


class Cluster:
    """Started as the manual says, with `dask scheduler` and `dask worker`."""

    def __init__(self, home):
        self.home = home
        self.processes = []
        file = str(home / "scheduler.json")
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        self.client = Client(scheduler_file=file, set_as_default=False, timeout=120)
        self.address = self.client.scheduler.address

    def start(self, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(subprocess.Popen(command, cwd=self.home, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_workers(self, count, *options):
        n_workers = len(self.client.nthreads()) + count
        arguments = ["worker", self.address, "--nthreads", "1", "--no-nanny", *options]
        workers = [self.start(*arguments) for _ in range(count)]
        self.client.wait_for_workers(n_workers, timeout=120)
        return workers

    def close(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    cluster = Cluster(tmp_path)
    yield cluster
    cluster.close()


def test_a_run_into_a_bucket_outlives_its_client_and_a_worker(
    bucket, cluster, context, expected, finished, tmp_path, monkeypatch
):
    url, storage_options, files = bucket
    options = {"storage_options": storage_options, "scheduler": cluster.address}
    (doomed,) = cluster.add_workers(1, "--preload", HOLD_AT_THIRD_UPLOAD)
    with subprocess.Popen([sys.executable, "-c", CLIENT], stdin=subprocess.PIPE) as client:
        client.stdin.write(pickle.dumps((context, url, options)))
        client.stdin.close()
        wait_until(lambda: (tmp_path / "held").exists() or client.poll() is not None)
        client.kill()
    assert files.exists(f"{url}/_lock-1")
    with pytest.raises(ValueError, match="unfinished"):
        pd.read_parquet(url, storage_options=storage_options)
    assert len(fcars.read_concepts(url, storage_options=storage_options, allow_partial=True)) > 0

    monkeypatch.setattr(_remote, "_LEASE_SECONDS", 0.1)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(fcars.write_concepts, context, url, **options)
        # The worker is stuck, and dies with tasks of the second run in its hands.
        wait_until(lambda: "load" in str(cluster.client.processing()))
        cluster.add_workers(1)
        doomed.kill()
        assert run.result(120) == len(expected)
    written = {path.rpartition("/")[2]: files.cat_file(path) for path in files.ls(url)}
    assert written == {path.name: path.read_bytes() for path in finished.glob("*.parquet")}


def test_a_lost_scheduler_is_reported_and_the_run_resumes(
    cluster, context, expected, folder, tmp_path, monkeypatch
):
    cluster.add_workers(1, "--preload", HOLD_AT_THIRD_PART)
    # A relative path is the caller's, not the workers'.
    folder.mkdir()
    monkeypatch.chdir(folder)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(fcars.write_concepts, context, ".", scheduler=cluster.address)
        wait_until((tmp_path / "held").exists)
        assert len(parts(folder)) == 2
        cluster.client.close()
        cluster.scheduler.kill()
        with pytest.raises(ConnectionError, match="lost the Dask scheduler"):
            run.result(120)
    fcars.write_concepts(context, folder)
    assert_holds(folder, expected)


def test_a_scheduler_that_does_not_answer(context, folder, monkeypatch):
    monkeypatch.setattr(_dask, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ConnectionError, match="no Dask scheduler answers"):
            fcars.write_concepts(context, folder, scheduler=address)
    assert not folder.exists()


def test_a_cluster_writes_itemsets(context, folder):
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, processes=False, **loopback) as cluster,
        Client(cluster) as client,
    ):
        for kind, scheduler in [("frequent", cluster.scheduler_address), ("generators", client)]:
            fcars.write_itemsets(context, folder / kind, 25, kind=kind, scheduler=scheduler)
            assert fcars.read_itemsets(folder / kind) == context.itemsets(25, kind=kind)
