"""Where work runs: on this machine's threads and processes, or on a Ray cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Literal, TypeVar

from closedbook.errors import ClosedbookError

Engine = Literal["local", "ray"]
T = TypeVar("T")
R = TypeVar("R")

_BEFORE_FORKING = 4
"""Tasks that run on threads. They load and compile what the processes then share; a small job ends there."""
_inherited: list[Callable[[Any], Any]] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ordered(
    function: Callable[[T], R],
    tasks: Iterable[T],
    engine: Engine = "local",
    workers: int | None = None,
    wants_gpu: bool = False,
    forks: bool = False,
) -> Iterator[R]:
    """Results in the order of the tasks, with only a few tasks in memory at a time.

    `forks` lets a long job leave the GIL behind, on Linux. It is for functions that use neither PyTorch
    nor FAISS, which can hang after a fork.
    """
    if engine == "ray":
        from closedbook.cluster import map_on_ray

        yield from map_on_ray(function, tasks, wants_gpu)
        return
    if engine != "local":
        raise ClosedbookError(f"There is no engine {engine!r}. Use local or ray.")
    forks = forks and sys.platform == "linux" and cores() > 1 and not multiprocessing.current_process().daemon
    tasks, threads = iter(tasks), workers or cores() + 1  # one is nearly always waiting for the GIL
    first = islice(tasks, _BEFORE_FORKING if forks else None)
    yield from _in_pool(ThreadPoolExecutor(threads), function, first, 3 * threads)
    if more := list(islice(tasks, 1)):
        pool = ProcessPoolExecutor(cores(), multiprocessing.get_context("fork"), _start_worker, (function,))
        yield from _in_pool(pool, _call_inherited, chain(more, tasks), 3 * cores())


def _in_pool(pool: Executor, function: Callable[[T], R], tasks: Iterable[T], depth: int) -> Iterator[R]:
    try:
        yield from ahead((pool.submit(function, task) for task in tasks), Future.result, depth)
    except BrokenExecutor as error:
        raise ClosedbookError(
            "A worker process died, perhaps for want of memory. Run the same command to resume."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle. If that is killed, the worker must not go on holding its lock."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    _inherited.append(function)


def _call_inherited(task: Any) -> Any:
    return _inherited[-1](task)


def ahead(started: Iterable[Any], wait: Callable[[Any], R], depth: int) -> Iterator[R]:
    running: deque[Any] = deque()
    for handle in started:
        running.append(handle)
        if len(running) >= depth:
            yield wait(running.popleft())
    yield from map(wait, running)
