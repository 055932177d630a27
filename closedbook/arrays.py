"""NumPy and Numba plumbing: a typed compiler decorator and a cache of plain arrays."""

import hashlib
import inspect
import shutil
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.core.event
import numpy as np
import numpy.typing as npt
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from closedbook.paths import cache_folder
from closedbook.progress import say

Array = npt.NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

signed = cast(Callable[[Any], int], np.int64)
"""In compiled code, where `int()` leaves an unsigned number unsigned, and mixing the two gives a float."""

# Once glibc has freed a block this large, it reuses such blocks and stops mapping fresh pages for each
# batch's arrays, which took a fifth of an audit. The block itself is never touched.
np.empty(31 * 2**20, np.uint8)


@cache
def source_stamp(folder: Path) -> str:
    """A hash of the code in a folder and of the tokeniser, for naming what was built by that code."""
    shared = [Path(__file__).with_name(name) for name in ("arrays.py", "characters.py", "text.py")]
    files = shared if folder == shared[0].parent else shared + sorted(folder.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def compiled(function: F) -> F:
    """Compile with Numba: cached on disk, and free of the GIL so that the runner's threads overlap.

    Numba notices a change only in the function's own file, and would go on running an old copy of
    what it calls. So the cache is named after all the code beside it.
    """
    stamp = source_stamp(Path(inspect.getfile(function)).parent)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / "compiled" / stamp)
    try:
        dispatcher = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
        dispatcher._cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = usual
    return cast(F, dispatcher)


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's own imports its whole compiler before it loads anything: a third of a short command."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    """Compiling is silent and takes up to a minute, so give a sign of life."""

    said_at = 0.0

    def on_start(self, event: Any) -> None:
        if isinstance(event.data["dispatcher"]._cache, _Cache) and time.time() > self.said_at + 15:
            say("Still compiling." if self.said_at else "Compiling (once for each install; up to a minute).")
            self.said_at = time.time()

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _Announcer())


def cached_arrays(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Build arrays once, then map them read-only, so that every process shares one copy.

    `name` must change whenever the content would.
    """
    folder = cache_folder() / name
    if not folder.exists():
        say(f"Preparing the {name.partition('/')[0]} (once).")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                scratch = folder.with_name(f"{folder.name}.partial")
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                for key, array in build().items():
                    np.save(scratch / f"{key}.npy", np.ascontiguousarray(array), allow_pickle=False)
                scratch.rename(folder)
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}
