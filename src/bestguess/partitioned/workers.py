"""Tasks on any `concurrent.futures.Executor`, with a progress bar."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from bestguess.errors import InputError
from bestguess.numerics.arrays import quiet
from bestguess.numerics.blocks import limit_threads, one_blas_thread, thread_count
from bestguess.partitioned.allocator import reuse_freed_memory
from bestguess.partitioned.scratch import Scratch

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Report = Callable[[str, int, int], None]

# Further cores work inside these tasks, so that memory does not grow with the machine.
_MOST_LOCAL_TASKS = 4

STOPPED = (
    "The workers or their scheduler stopped during the job, and nothing was written. "
    "Start them and run it again."
)
_NEEDS_EXTRA = "Workers in other processes need the extra `dask`: pip install 'bestguess[dask]'."


@dataclass(frozen=True)
class Pool:
    executor: Executor
    threads: int = 1
    """The cores to share out among the tasks that run at one time."""
    slots: int = 1
    """How many tasks it takes to keep all workers busy."""
    watch: Callable[[], None] = lambda: None
    """Called every second of waiting. It raises if the tasks will never end."""

    @property
    def is_local(self) -> bool:
        return isinstance(self.executor, ThreadPoolExecutor)


@dataclass(frozen=True)
class Workers:
    pool: Pool
    scratch: Scratch
    report: Report
    singly: bool = False

    def map(
        self, step: str, work: Callable[[Item], Answer], items: Sequence[Item]
    ) -> Iterator[Answer]:
        """`work` on each item, in order. The first error in that order ends the step."""
        task: Callable[[Any], Any]
        ahead = 1 if self.singly else max(len(items), 1)
        task = partial(_on_cores, work, -(-self.pool.threads // min(ahead, _MOST_LOCAL_TASKS)))
        if not self.pool.is_local:
            # It may hold thousands of priors, so it is written once and not sent with each task.
            (path := self.scratch.new_path()).write_bytes(_packed(task))
            task = partial(_from_file, path)
        futures: deque[Future[Any]] = deque()
        submitted = (self.pool.executor.submit(task, item) for item in items)
        waits = self.pool.is_local
        try:
            for done in range(len(items)):
                futures.extend(islice(submitted, ahead))
                self.report(step, done, len(items))
                answer = self._result(futures[0])
                futures.popleft()
                yield answer if self.pool.is_local else pickle.loads(answer)
        except (KeyboardInterrupt, SystemExit):
            waits = False  # a task can take many seconds, and cannot be stopped
            raise
        finally:
            running = [future for future in reversed(futures) if not future.cancel()]
            if waits:
                wait(running)  # or they would write into a folder that is being removed

    def once(self, step: str, work: Callable[[], Answer]) -> Answer:
        [answer] = self.map(step, lambda _: work(), [None])
        return answer

    def one_by_one(self) -> "Workers":
        """For tasks that take much memory. On a cluster each worker has its own."""
        return replace(self, singly=self.pool.is_local)

    def _result(self, future: Future[Any]) -> Any:
        while not wait([future], timeout=1).done:
            self.pool.watch()
        try:
            return future.result()
        except (BrokenExecutor, CancelledError) as error:
            raise InputError(STOPPED) from error


@contextmanager
def pool_of(executor: Any, scheduler: str | None) -> Iterator[Pool]:
    """The caller's executor, a Dask cluster, or else threads on all cores."""
    if executor is not None and scheduler is not None:
        raise InputError("Give `executor` or `scheduler`, not both.")
    if executor is None and scheduler is None:
        threads = ThreadPoolExecutor(min(thread_count(), _MOST_LOCAL_TASKS))
        try:
            with one_blas_thread():
                yield Pool(threads, thread_count())
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
    elif isinstance(executor, Executor):
        _check(executor)
        with one_blas_thread():
            yield Pool(executor, slots=getattr(executor, "_max_workers", 1))
    elif scheduler is not None or hasattr(executor, "get_executor"):
        if find_spec("distributed") is None:
            raise InputError(_NEEDS_EXTRA)
        from bestguess.partitioned.cluster import dask_pool

        with dask_pool(executor if scheduler is None else scheduler) as pool:
            yield pool
    else:
        raise InputError(
            "`executor` must be a concurrent.futures.Executor or a Dask client. "
            "Give an address as `scheduler`."
        )


def _check(executor: Executor) -> None:
    if not isinstance(executor, ThreadPoolExecutor) and find_spec("cloudpickle") is None:
        raise InputError(_NEEDS_EXTRA)
    context = getattr(executor, "_mp_context", None)
    if (
        isinstance(executor, ProcessPoolExecutor)
        and context
        and context.get_start_method() == "fork"
    ):
        raise InputError(
            "Polars hangs in a forked process. Make the pool with "
            'ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")).'
        )


@contextmanager
def progress_bar(shown: bool) -> Iterator[Report]:
    """A function of (step, tasks done, tasks in all) that draws on the standard error."""
    if not shown:
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        line = bar.add_task("Starting", total=None)
        yield lambda step, done, total: bar.update(
            line, description=step, completed=done, total=total
        )


@quiet
def _on_cores(work: Callable[[Any], Any], threads: int, item: Any) -> Any:
    with limit_threads(threads):
        return work(item)


def _packed(value: Any) -> bytes:
    import cloudpickle  # fits hand us closures, which plain pickle refuses

    return cloudpickle.dumps(value)


def _from_file(path: Path, item: Any) -> bytes:
    if not path.exists():
        raise InputError(
            f"A worker cannot see {path.parent}. The input, the output and `scratch` must be on "
            "storage that this machine and all workers reach by the same paths."
        )
    reuse_freed_memory()
    with one_blas_thread():
        return _packed(pickle.loads(path.read_bytes())(item))
