"""A Dask cluster as a pool of workers, and the ways in which one can fail."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from bestguess.errors import InputError
from bestguess.partitioned.workers import STOPPED, Pool

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 60
"""Long enough for a worker to be restarted, or for a cluster to grow from nothing."""


@contextmanager
def dask_pool(cluster: Any) -> Iterator[Pool]:
    """From a scheduler's address, or from a client, which is left open."""
    with ExitStack() as stack:
        client = cluster
        if isinstance(cluster, str):
            # Dask logs a traceback for each failure that our own message explains.
            stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
            client = stack.enter_context(_connected(cluster))
        try:
            slots = max(sum(client.nthreads().values()), 1)
            yield Pool(client.get_executor(pure=False), slots=slots, watch=_Watch(client))
        except KilledWorker as error:
            raise InputError(
                "One part killed every worker that tried it, most likely for lack of memory. "
                "Give each worker 1 GB a thread, and see their logs."
            ) from error


def _connected(address: str) -> Any:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error


@dataclass
class _Watch:
    """Dask would wait for a worker for ever."""

    client: Any
    checks_without: int = 0

    def __call__(self) -> None:
        if self.client.status != "running":
            raise InputError(STOPPED)
        try:
            self.checks_without = 0 if self.client.nthreads() else self.checks_without + 1
        except OSError as error:
            raise InputError(STOPPED) from error
        if self.checks_without >= NO_WORKER_SECONDS:
            raise InputError(
                f"The scheduler has had no workers for {NO_WORKER_SECONDS} seconds. "
                f"Start some with `dask worker {self.client.scheduler.address}`."
            )
