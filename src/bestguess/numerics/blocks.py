"""Work on many rows in cache-sized blocks, on all cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from bestguess.numerics.arrays import Array, per_row

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Numbers in one working array: few enough for the cache, enough to outweigh Python's overhead.
BLOCK = 1 << 16

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Use at most `count` threads inside the block, as a worker among others should."""
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def thread_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads.get() or allowed or 1


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _Pin:
    """The limit is the whole process's, so the last thread to leave must be the one to lift it."""

    lock, holders, limit = Lock(), 0, ExitStack()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads cost more than they gain on our small matrices, and fight with ours."""
    with _Pin.lock:
        if not _Pin.holders:
            _Pin.limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _Pin.holders += 1
    try:
        yield
    finally:
        with _Pin.lock:
            _Pin.holders -= 1
            if not _Pin.holders:
                _Pin.limit.close()


def map_threads(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`work` on each item, in order. Calls made from inside it start no more threads."""
    threads = min(thread_count(), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        with one_blas_thread(), limit_threads(1):
            context = copy_context()
            return list(pool.map(lambda item: context.copy().run(work, item), items))
    finally:
        pool.shutdown(cancel_futures=True)


def slices(size: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


@one_blas_thread()
def map_blocks(work: Callable[[slice], Array], size: int, cost: int = 1) -> Array:
    """`work` on each block of rows, joined on the last axis; `cost` is its numbers per row."""
    first, *others = slices(size, max(BLOCK // cost, 16)) or [slice(0, 0)]
    head = np.atleast_1d(work(first))
    if head.shape[-1] == size and not others:
        return head
    joined = np.empty((*head.shape[:-1], size), dtype=head.dtype)
    joined[..., first] = per_row(head, first.stop) if size else 0

    def fill(rows: slice) -> None:
        joined[..., rows] = work(rows)

    map_threads(fill, others)
    return joined
