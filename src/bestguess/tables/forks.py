"""A forked process has none of the threads that Polars started, and would wait for them forever.

Polars does not say whether it has started them, and some of its work needs none. So in a forked
process the work is tried, and given up if it comes to a standstill.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar, copy_context
from functools import wraps
from threading import Thread
from typing import ParamSpec, TypeVar

Call = ParamSpec("Call")
Answer = TypeVar("Answer")

_FIRST_PROCESS = os.getpid()
# A standstill: less processor time than the first in a wait of the second, both in seconds.
_IDLE, _PATIENCE = 0.02, 1.0
_IDLE_WAITS = 3
_STUCK = (
    "Polars hangs in a process that was forked after it had been used. Start the workers with the "
    '"spawn" method, as in multiprocessing.get_context("spawn").Pool().'
)

_watching = ContextVar("watching", default=False)


def _is_forked() -> bool:
    if os.getpid() != _FIRST_PROCESS:
        return True
    # This module may have been imported only after the fork.
    pools = sys.modules.get("multiprocessing")
    return bool(pools and pools.parent_process() and pools.get_start_method(True) == "fork")


def watched(work: Callable[Call, Answer]) -> Callable[Call, Answer]:
    """Raise an error where `work` would hang. It must not wait for anything but Polars."""

    @wraps(work)
    def guarded(*arguments: Call.args, **keywords: Call.kwargs) -> Answer:
        if _watching.get() or not _is_forked():
            return work(*arguments, **keywords)
        return _unless_stuck(lambda: work(*arguments, **keywords))

    return guarded


@watched
def check_polars() -> None:
    """For work that needs Polars' threads, and cannot be `watched` as it also waits for files."""
    if _watching.get():
        import polars as pl

        pl.LazyFrame({"key": [1, 2]}).group_by("key").len().collect()


def _unless_stuck(work: Callable[[], Answer]) -> Answer:
    outcome: Future[Answer] = Future()

    def run() -> None:
        _watching.set(True)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # An executor's thread would be joined at exit, and hang there.
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    idle = 0
    while idle < _IDLE_WAITS:
        before = time.process_time()
        if wait([outcome], _PATIENCE).done:
            return outcome.result()
        idle = idle + 1 if time.process_time() - before < _IDLE else 0
    raise RuntimeError(_STUCK)
