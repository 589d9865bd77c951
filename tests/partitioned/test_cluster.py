"""Real processes on loopback."""

import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest
from distributed import Client

from bestguess import InputError, partitioned, shrink
from bestguess.partitioned import cluster

MEANS = {"values": "beta", "se": "se", "chunk_bytes": 6000}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def dask(tmp_path):
    """Starts `dask scheduler` or `dask worker`, in a folder of its own."""
    started = []
    (home := tmp_path / "dask").mkdir()

    def start(kind, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *LOOPBACK, *options]
        command += ["--scheduler-file", "scheduler.json"]
        started.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_killed_worker_loses_and_doubles_nothing(
    dask, tmp_path, monkeypatch, simulated, in_parts, assert_same
):
    scheduler = dask("scheduler", "--port", "0")
    options = ("--nthreads", "1", "--no-nanny", "--local-directory", ".")
    workers = [dask("worker", *options) for _ in range(2)]
    in_parts(frame := simulated(600), [0, 100, 450])
    monkeypatch.chdir(tmp_path)
    client_id, once = os.getpid(), tmp_path / "killed"

    def die_halfway(part):
        assert os.getpid() != client_id
        if 300 in part["id"] and not once.exists():
            once.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    with Client(scheduler_file="dask/scheduler.json", timeout=60, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        address = client.scheduler.address
        partitioned.run(
            shrink.means, "parts", "out/", scheduler=address, before_writing=die_halfway, **MEANS
        )
        assert {worker.poll() for worker in workers} == {None, -signal.SIGKILL}
        assert_same(pl.read_parquet("out"), shrink.means("beta", "se", data=frame).table())

        keys = {"by": "unit", "within": "site", "prior": "normal"}
        partitioned.run(shrink.means, "parts", "units.parquet", executor=client, **keys, **MEANS)
        expected = shrink.means("beta", "se", **keys, data=frame).table()
        assert_same(pl.read_parquet("units.parquet"), expected)

        with pytest.raises(InputError, match=r"row \d+ of .*part-0.parquet, is -"):
            partitioned.run(shrink.means, "parts", None, executor=client, values="se", se="beta")

        for worker in workers:
            worker.kill()
        monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
        with pytest.raises(InputError, match="has had no workers"):
            partitioned.run(shrink.means, "parts", "none/", executor=client, **MEANS)
    assert scheduler.poll() is None
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "dask",
        "killed",
        "out",
        "parts",
        "units.parquet",
    ]


def test_an_unreachable_scheduler(tmp_path, monkeypatch, simulated, in_parts):
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    parts = in_parts(simulated(30), [0])
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
        partitioned.run(shrink.means, parts, f"{tmp_path}/out/", scheduler=address, **MEANS)
    assert [path.name for path in tmp_path.iterdir()] == ["parts"]


def test_a_pool_of_processes(tmp_path, simulated, in_parts, assert_same):
    parts, output = in_parts(frame := simulated(90), [0, 40]), tmp_path / "out.parquet"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        partitioned.run(shrink.means, parts, output, executor=pool, **MEANS)
    assert_same(pl.read_parquet(output), shrink.means("beta", "se", data=frame).table())
    forking = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with forking, pytest.raises(InputError, match="spawn"):
        partitioned.run(shrink.means, parts, output, executor=forking, **MEANS)
