"""Forked processes that call one function, each for whichever thread asks."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from closedbook.errors import ClosedbookError


@contextmanager
def forked(function: Callable[[Any], Any], count: int) -> Iterator[Callable[[Any], Any]]:
    """The same function, for up to `count` threads at once.

    Each worker has a pipe of its own. With the shared one of `ProcessPoolExecutor`, a worker that dies
    while it writes leaves the job waiting for ever.
    """
    idle: SimpleQueue[Connection] = SimpleQueue()
    workers = []

    def call(task: Any) -> Any:
        pipe = idle.get()
        try:
            pipe.send(task)
            reply = pipe.recv_bytes()
        except RecursionError:  # a row that is nested too deeply to be sent
            reply = b""
        except (EOFError, OSError) as error:
            raise ClosedbookError(
                "A worker process died, perhaps for want of memory. Run the same command to resume."
            ) from error
        finally:
            idle.put(pipe)
        # What failed there fails here too, with its own error and traceback.
        return pickle.loads(reply) if reply else function(task)

    try:
        for _ in range(count):
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                worker = multiprocessing.get_context("fork").Process(target=_serve, args=(function, theirs))
                worker.daemon = True
                worker.start()
            workers.append(worker)
            idle.put(ours)
        yield call
    finally:
        for worker in workers:
            worker.kill()
            worker.join()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_follow_parent, daemon=True).start()
    while True:
        task = pipe.recv_bytes()
        try:
            reply = pickle.dumps(function(pickle.loads(task)))
        except Exception:
            reply = b""
        pipe.send_bytes(reply)


def _follow_parent() -> None:
    """A killed job's workers must not go on holding its folder's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)
