"""An output folder belongs to one command, and to one process at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from closedbook.errors import ClosedbookError
from closedbook.paths import replacing

REJECTED = "rejected/rows.jsonl"
WORK = ".closedbook"
"""The subfolder for the lock, the owner's name and unfinished work."""


def side_folder(out: Path) -> Path:
    """Where a release keeps what must not be published. It is on the same file system as the release."""
    place = out.resolve() if out.is_symlink() or out.name in ("", "..") else out
    return Path(f"{place}.audit")


def refuse_inputs(out: Path, inputs: Iterable[Path | None]) -> None:
    """A link counts as lying both where it is and where it points."""
    root = out.resolve()
    for path in inputs:
        if path and any(place.is_relative_to(root) for place in (path.resolve(), path.parent.resolve())):
            raise ClosedbookError(f"The output folder {out} holds the input {path}. Choose another folder.")


@contextmanager
def claim(out: Path, command: str, inputs: Iterable[Path | None] = ()) -> Iterator[Path]:
    """Lock `out`, which must be new, empty, or this command's own, and must hold no input."""
    refuse_inputs(out, inputs)
    if out.exists() and not (out / WORK).is_dir() and (not out.is_dir() or any(out.iterdir())):
        raise ClosedbookError(f"{out} exists and closedbook did not write it. Choose a new or empty folder.")
    (out / WORK).mkdir(parents=True, exist_ok=True)
    lock, owner = FileLock(out / WORK / "lock"), out / WORK / "owner"
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ClosedbookError(
            f"Another closedbook is writing to {out}. Wait, or choose another folder."
        ) from None
    try:
        if not owner.exists():
            with replacing(owner) as scratch:
                scratch.write_text(command)
        if (name := owner.read_text()) != command:
            raise ClosedbookError(f"{out} holds the output of `closedbook {name}`. Choose another folder.")
        yield out
    finally:
        lock.release()
