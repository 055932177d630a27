"""Where work runs: on this machine's threads and processes, or on a Ray cluster."""

import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Literal, TypeVar

from closedbook.errors import ClosedbookError
from closedbook.workers import forked

Engine = Literal["local", "ray"]
T = TypeVar("T")
R = TypeVar("R")

_BEFORE_FORKING = 4
"""Tasks that run on threads. They load and compile what the processes then share; a small job ends there."""
_MOST_WORKERS = 32
"""One process reads all the input, and cannot feed more."""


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
    yield from _on_threads(function, first, threads)
    if more := list(islice(tasks, 1)):
        from joblib import cpu_count  # it knows a container's quota

        count = min(cpu_count(), _MOST_WORKERS) + 1  # one is often waiting for its next task
        with forked(function, count) as call:
            yield from _on_threads(call, chain(more, tasks), count)


def _on_threads(function: Callable[[T], R], tasks: Iterable[T], threads: int) -> Iterator[R]:
    pool = ThreadPoolExecutor(threads)
    try:
        yield from ahead((pool.submit(function, task) for task in tasks), Future.result, 3 * threads)
    finally:
        pool.shutdown(cancel_futures=True)


def ahead(started: Iterable[Any], wait: Callable[[Any], R], depth: int) -> Iterator[R]:
    running: deque[Any] = deque()
    for handle in started:
        running.append(handle)
        if len(running) >= depth:
            yield wait(running.popleft())
    yield from map(wait, running)
